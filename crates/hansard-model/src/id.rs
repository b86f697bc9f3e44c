//! Identities that are the same on every machine, and the short form that people type.

use std::fmt;
use std::str::FromStr;

/// How many bytes at the start of a [`Uid`] it shares with the rest of its cluster.
const CLUSTER_BYTES: usize = 2;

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
        self.0[..CLUSTER_BYTES].copy_from_slice(&Self::of(&[cluster]).0[..CLUSTER_BYTES]);
        self
    }

    /// The id of the session that an agent knows by `id`.
    pub fn session(agent: &str, id: &str) -> Self {
        Self::of(&["session", agent, id])
    }

    /// The id of the event that holds the curator's summary of a session.
    pub fn summary_of(session: Self) -> Self {
        Self::of(&["summary", &session.to_string()])
    }

    /// 63 bits of the hash, for tables keyed by a number.
    pub fn number(self) -> i64 {
        // The end is used, since the start may be shared with a cluster.
        let [_, _, _, _, end @ ..] = self.0;
        i64::from_be_bytes(end) & i64::MAX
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

/// The bytes of a [`Uid`] that a ref shows.
const SHORT_BYTES: usize = 7;

/// What a search returns and other commands take: a letter and the start of a [`Uid`], as in `e-3f2a9b01c4d5e6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref {
    pub kind: RefKind,
    /// Filled up with zeros after `length`.
    prefix: Uid,
    length: usize,
}

impl Ref {
    pub fn new(kind: RefKind, mut uid: Uid) -> Self {
        uid.0[SHORT_BYTES..].fill(0);
        Self { kind, prefix: uid, length: SHORT_BYTES }
    }

    /// With all of the id, for the rare two items whose ids start alike.
    pub fn whole(kind: RefKind, uid: Uid) -> Self {
        Self { kind, prefix: uid, length: uid.0.len() }
    }

    /// The lowest and highest ids that this stands for.
    pub fn bounds(&self) -> (Uid, Uid) {
        let mut highest = self.prefix;
        highest.0[self.length..].fill(u8::MAX);
        (self.prefix, highest)
    }

    /// Takes the short form and the whole one.
    fn parse(text: &str) -> Option<Self> {
        let (kind, digits) = text.trim().split_once('-')?;
        let kind = kind.parse().ok()?;
        if let Ok(uid) = digits.parse() {
            return Some(Self::whole(kind, uid));
        }
        let mut uid = Uid::default();
        hex::decode_to_slice(digits, &mut uid.0[..SHORT_BYTES]).ok()?;
        Some(Self::new(kind, uid))
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.kind, hex::encode(&self.prefix.0[..self.length]))
    }
}

impl FromStr for Ref {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text)
            .ok_or_else(|| format!("`{text}` is not a ref; a search prints refs, such as e-3f2a9b01c4d5e6"))
    }
}

written_as_string!(Ref);
