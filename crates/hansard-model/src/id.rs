//! Identities that are the same on every machine, and the short form that people type.

use std::fmt;
use std::str::FromStr;

/// The identity of an event, session, note or fact.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid(pub [u8; 12]);

impl Uid {
    /// Hashes `parts`. Their boundaries count, so `["ab", "c"]` differs from `["a", "bc"]`.
    pub fn of(parts: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        let mut uid = Self::default();
        hasher.finalize_xof().fill(&mut uid.0);
        uid
    }

    /// Gives the id a prefix that it shares with the rest of `cluster`, so that events which arrive together land on
    /// the same pages of the record's index.
    pub fn clustered(mut self, cluster: &str) -> Self {
        self.0[..2].copy_from_slice(&Self::of(&[cluster]).0[..2]);
        self
    }

    pub fn session(agent: &str, id: &str) -> Self {
        Self::of(&["session", agent, id])
    }

    /// 63 bits of the hash, for tables keyed by a number.
    pub fn number(self) -> i64 {
        self.0[4..].iter().fold(0, |sum: i64, byte| sum << 8 | i64::from(*byte)) & i64::MAX
    }
}

impl fmt::Display for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Uid {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

written_as_string!(Uid);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum RefKind {
    #[strum(serialize = "e")]
    Event,
    #[strum(serialize = "n")]
    Note,
    #[strum(serialize = "s")]
    Session,
    #[strum(serialize = "f")]
    Fact,
}

/// What a search returns and other commands take: a letter and the start of a [`Uid`], as in `e-3f2a9b01c4d5e6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref {
    pub kind: RefKind,
    prefix: [u8; 7],
}

impl Ref {
    pub fn new(kind: RefKind, uid: Uid) -> Self {
        Self { kind, prefix: std::array::from_fn(|i| uid.0[i]) }
    }

    /// The lowest and highest ids that this stands for.
    pub fn bounds(&self) -> (Uid, Uid) {
        let padded = |fill: u8| Uid(std::array::from_fn(|i| self.prefix.get(i).copied().unwrap_or(fill)));
        (padded(0), padded(u8::MAX))
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.kind, hex::encode(self.prefix))
    }
}

impl FromStr for Ref {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.trim().split_once('-').and_then(|(kind, prefix)| {
            Some(Self { kind: kind.parse().ok()?, prefix: hex::FromHex::from_hex(prefix).ok()? })
        });
        parsed.ok_or_else(|| format!("`{text}` is not a ref; a search prints refs, such as e-3f2a9b01c4d5e6"))
    }
}

written_as_string!(Ref);
