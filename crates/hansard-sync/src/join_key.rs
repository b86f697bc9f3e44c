//! The line of text that lets a device into a space, as `hansard sync key` prints it.

use anyhow::Result;
use hansard_model::Uid;
use hansard_request::Refusal;

use crate::seal::SecretKey;

const PREFIX: &str = "hansard1";
/// Some editors put this at the start of a file, and so of a key that was kept in one.
const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct JoinKey {
    pub space: Uid,
    /// The public key of the member who made the space.
    pub owner: String,
    /// The key of the space.
    pub secret: SecretKey,
    /// With this the device joins as that member, and without as a new one.
    pub member: Option<SecretKey>,
}

impl JoinKey {
    pub fn parse(text: &str) -> Result<Self> {
        let parts: Vec<&str> = text.trim_start_matches(BYTE_ORDER_MARK).trim().split('.').collect();
        Self::from_parts(&parts).ok_or_else(|| {
            Refusal::invalid(format!(
                "that is not a whole key; `hansard sync key` prints one, which starts with {PREFIX}."
            ))
        })
    }

    fn from_parts(parts: &[&str]) -> Option<Self> {
        let [PREFIX, space, owner, secret, ref rest @ ..] = parts[..] else { return None };
        let member = match rest {
            [] => None,
            [member] => Some(SecretKey::parse(member)?),
            _ => return None,
        };
        Some(Self { space: space.parse().ok()?, owner: owner.to_owned(), secret: SecretKey::parse(secret)?, member })
    }

    /// The text, secrets and all.
    pub fn expose(&self) -> String {
        let text = format!("{PREFIX}.{}.{}.{}", self.space, self.owner, self.secret.expose());
        match &self.member {
            Some(member) => format!("{text}.{}", member.expose()),
            None => text,
        }
    }
}
