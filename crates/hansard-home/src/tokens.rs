//! Who may see what of a served store: named tokens, and their limits.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use hansard_model::Time;
use hansard_request::Refusal;
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::platform;
use crate::reach::Reach;

const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub writes: bool,
    /// The keys of addresses. None for the whole store.
    pub projects: Option<Vec<String>>,
    pub created: Time,
}

impl Token {
    pub fn check_name(name: &str) -> Result<()> {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.@".contains(c));
        if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(Refusal::invalid(format!(
                "a token's name is up to {MAX_NAME_BYTES} letters, digits and any of - _ . @"
            )));
        }
        Ok(())
    }

    /// What the token may see. The first of its projects is the current one.
    pub fn reach(&self) -> Reach {
        let current = self.projects.as_ref().and_then(|keys| keys.first()).cloned();
        Reach { projects: self.projects.clone(), current }
    }
}

/// A token as it is kept: with a hash of its secret, never the secret.
#[derive(Serialize, Deserialize)]
struct Kept {
    #[serde(flatten)]
    token: Token,
    hash: String,
}

/// 192 random bits, as text.
pub struct TokenSecret(String);

impl TokenSecret {
    pub fn new() -> Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
        Ok(Self(hex::encode(bytes)))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Whether `given` is this secret. The hashes are compared in constant time.
    pub fn is(&self, given: &str) -> bool {
        hash(&self.0) == hash(given)
    }
}

fn hash(secret: &str) -> blake3::Hash {
    blake3::hash(secret.as_bytes())
}

impl Home {
    pub fn token_file(&self) -> PathBuf {
        self.folder.join("tokens.json")
    }

    fn kept_tokens(&self) -> Result<Vec<Kept>> {
        let read = || match fs::read(self.token_file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(Vec::new()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        };
        read().with_context(|| format!("cannot read {}; deleting it revokes every token", self.token_file().display()))
    }

    fn change_tokens(&self, change: impl FnOnce(&mut Vec<Kept>) -> Result<()>) -> Result<()> {
        self.create()?;
        let lock = File::create(self.folder.join("tokens.lock"))?;
        lock.lock()?;
        let mut tokens = self.kept_tokens()?;
        change(&mut tokens)?;
        platform::write_durably(&self.token_file(), |file| Ok(serde_json::to_writer_pretty(file, &tokens)?))
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        Ok(self.kept_tokens()?.into_iter().map(|kept| kept.token).collect())
    }

    /// The token with this secret. The file is read each time, so that a revocation holds from the next request on.
    pub fn token_with(&self, secret: &str) -> Result<Option<Token>> {
        let given = hash(secret);
        let fits = |kept: &Kept| blake3::Hash::from_hex(&kept.hash).is_ok_and(|hash| hash == given);
        Ok(self.kept_tokens()?.into_iter().find(fits).map(|kept| kept.token))
    }

    /// Makes a token for the addresses with these keys. With none, it reaches the whole store.
    pub fn add_token(&self, name: &str, writes: bool, keys: Vec<String>) -> Result<TokenSecret> {
        let secret = TokenSecret::new()?;
        let projects = if keys.is_empty() { None } else { Some(keys) };
        self.change_tokens(|tokens| {
            if tokens.iter().any(|kept| kept.token.name == name) {
                return Err(Refusal::invalid(format!("there is a token called `{name}`; revoke it first")));
            }
            let token = Token { name: name.to_owned(), writes, projects, created: Time::now() };
            tokens.push(Kept { token, hash: hash(secret.text()).to_string() });
            Ok(())
        })?;
        Ok(secret)
    }

    pub fn revoke_token(&self, name: &str) -> Result<()> {
        self.change_tokens(|tokens| {
            let at = tokens.iter().position(|kept| kept.token.name == name).ok_or_else(|| {
                Refusal::not_found(format!("no token is called `{name}`; `hansard tokens` lists them"))
            })?;
            tokens.remove(at);
            Ok(())
        })
    }
}
