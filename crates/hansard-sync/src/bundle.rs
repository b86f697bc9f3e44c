//! A bundle: a numbered, immutable object of one device. Inside its envelope are zstd-compressed JSON lines.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hansard_agents::MAX_RECORD_BYTES;
use hansard_engine::Line;
use hansard_model::{Event, Kind, Time, Uid};
use serde::{Deserialize, Serialize};

use crate::seal::{self, SecretKey};
use crate::storage::Object;

pub const FORMAT: u32 = 1;
/// A bundle is closed once its lines pass this.
const FULL_BYTES: usize = 4 << 20;
/// Room for a full bundle and one event of the largest size.
pub const MAX_BYTES: u64 = 2 * MAX_RECORD_BYTES;
pub const MAX_MEGABYTES: u64 = MAX_BYTES >> 20;

/// A bundle below this size is compressed harder. A turn or two is worth a few more milliseconds; a whole history is
/// not.
const THOROUGH_BELOW_BYTES: usize = 512 << 10;
const THOROUGH_ZSTD_LEVEL: i32 = 15;
const QUICK_ZSTD_LEVEL: i32 = 3;

/// One line of a bundle. Projects go by their name in the space. Whatever a line says of its author is ignored.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BundleEntry {
    /// The first line.
    Format(u32),
    /// A line as an export has it. An event belongs to the session last named.
    Line(Line),
    /// The new text of an event in the session last named.
    Revised(Event),
    /// Something was forgotten from this session, so its title and summary go too.
    Untitled(Uid),
    /// Any member can end a fact.
    FactEnded {
        id: Uid,
        at: Time,
    },
    /// The rule for a forgotten string, encrypted to the member's own key, since a short string can be guessed from it.
    Private(String),
    Vector(Vector),
}

/// The vector of one passage of an event or a note.
#[derive(Debug, Serialize, Deserialize)]
pub struct Vector {
    pub id: Uid,
    pub part: u8,
    /// A hash of the model's name and the text, so that it is used for no other.
    pub check: Uid,
    pub scale: f32,
    /// The vector's components, four bits each, in hex.
    pub nibbles: String,
}

impl BundleEntry {
    /// The item that this holds text of.
    fn subject(&self) -> Option<Uid> {
        match self {
            Self::Line(Line::Session { info, .. }) => Some(info.uid()),
            Self::Line(Line::Event(event)) | Self::Revised(event) => Some(event.uid),
            Self::Line(Line::Note(note)) => Some(note.id),
            Self::Line(Line::Fact(fact)) => Some(fact.id),
            Self::Vector(vector) => Some(vector.id),
            _ => None,
        }
    }
}

/// The first two bytes of an id. Events that arrive together share them, so a few of these say what a bundle may hold.
pub type Cluster = u16;

pub fn cluster(uid: Uid) -> Cluster {
    u16::from_be_bytes([uid.0[0], uid.0[1]])
}

/// A bundle first takes the next number. A rewritten or merged one takes the numbers of those that it replaces, and a
/// higher edition, so history keeps its order and a reader who is past it never fetches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BundleName {
    pub first: u64,
    pub last: u64,
    pub edition: u32,
}

impl BundleName {
    pub fn numbered(number: u64) -> Self {
        Self { first: number, last: number, edition: 0 }
    }

    /// None for whatever else is in the folder, such as the draft of a program that copies it.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| part.parse::<u32>().ok());
        let last = u64::from(parts.next()??);
        let first = u64::from(parts.next()??);
        let edition = parts.next()??;
        let name = Self { first, last, edition };
        let is_valid = (1..=last).contains(&first) && name.to_string() == text;
        is_valid.then_some(name)
    }

    /// Sorts after the names of all bundles up to `number`, and before the rest.
    pub fn after(number: u64) -> String {
        format!("{number:010}_")
    }

    /// The name of the bundle that replaces these, which are in order. None if there are none.
    pub fn replacing(names: &[Self]) -> Option<Self> {
        let edition = names.iter().map(|name| name.edition).max()?.saturating_add(1);
        Some(Self { first: names.first()?.first, last: names.last()?.last, edition })
    }

    pub fn replaces(self, other: Self) -> bool {
        self.edition > other.edition && self.first <= other.first && other.last <= self.last
    }

    /// Sorts bundles as their history runs, with each replacement ahead of what it replaces.
    pub fn reading_order(self) -> (u64, Reverse<u32>) {
        (self.first, Reverse(self.edition))
    }

    pub fn path(self, device: &str) -> String {
        format!("{}/{self}", folder(device))
    }
}

impl fmt::Display for BundleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010}-{}-{}", self.last, self.first, self.edition)
    }
}

/// A bundle that is in the storage.
#[derive(Clone, Copy)]
pub struct StoredBundle {
    pub name: BundleName,
    pub size: u64,
}

impl StoredBundle {
    /// The objects of a listing that are named as bundles are.
    pub fn among(listed: &[Object]) -> Vec<Self> {
        let bundle = |object: &Object| Some(Self { name: BundleName::parse(&object.name)?, size: object.size });
        listed.iter().filter_map(bundle).collect()
    }
}

/// The folder of the space that holds a device's bundles.
pub fn folder(device: &str) -> String {
    format!("bundles/{device}")
}

/// A bundle that is being filled.
#[derive(Default, PartialEq)]
pub struct BundleDraft {
    lines: Vec<u8>,
    pub clusters: BTreeSet<Cluster>,
    /// The items that grew too large as JSON. With one of them in it, every reader would refuse the whole bundle.
    pub left_out: Vec<Uid>,
}

impl BundleDraft {
    pub fn add(&mut self, entry: &BundleEntry) -> Result<()> {
        let before = self.lines.len();
        self.clusters.extend(entry.subject().map(cluster));
        serde_json::to_writer(&mut self.lines, entry)?;
        self.lines.push(b'\n');
        if (self.lines.len() + FULL_BYTES) as u64 > MAX_BYTES {
            self.lines.truncate(before);
            self.left_out.extend(entry.subject());
        }
        Ok(())
    }

    pub fn add_all<'a>(&mut self, entries: impl IntoIterator<Item = &'a BundleEntry>) -> Result<()> {
        entries.into_iter().try_for_each(|entry| self.add(entry))
    }

    pub fn bytes(&self) -> usize {
        self.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() >= FULL_BYTES
    }

    /// Compresses it, encrypts it with the space's `key`, and signs it as `device`.
    pub fn seal(&self, space: &str, path: &str, device: &SecretKey, key: &SecretKey) -> Result<Vec<u8>> {
        let first_line = serde_json::to_vec(&BundleEntry::Format(FORMAT))?;
        let plain = [&first_line[..], b"\n", &self.lines].concat();
        let level = if plain.len() < THOROUGH_BELOW_BYTES { THOROUGH_ZSTD_LEVEL } else { QUICK_ZSTD_LEVEL };
        seal::seal(space, path, device, &[key.recipient()?], &zstd::bulk::compress(&plain, level)?)
    }
}

/// Checks and decrypts a bundle. Nothing is unpacked that `signer` did not sign.
pub fn unseal(space: &str, path: &str, signer: &str, keys: &[SecretKey], sealed: &[u8]) -> Result<Vec<u8>> {
    let encrypted = seal::verified(space, path, signer, sealed)?;
    Ok(seal::decrypt(keys, encrypted)?.plain)
}

/// Why a bundle above [`MAX_BYTES`] is refused.
pub fn too_large() -> anyhow::Error {
    anyhow!("it holds more than {MAX_MEGABYTES} MB")
}

/// Reads what is inside a bundle's envelope: all of it, or none.
pub fn read_bundle(compressed: &[u8]) -> Result<Vec<BundleEntry>> {
    read_within(compressed, MAX_BYTES)?.ok_or_else(too_large)
}

/// As [`read_bundle`], or None if its lines take more than `most` bytes.
pub fn read_within(compressed: &[u8], most: u64) -> Result<Option<Vec<BundleEntry>>> {
    let declared = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten();
    if declared.is_some_and(|bytes| bytes > most) {
        return Ok(None);
    }
    let mut lines = Vec::with_capacity(declared.unwrap_or(0) as usize);
    // The declared size may be missing or false, so the reading has its own limit.
    zstd::Decoder::with_buffer(compressed)?.take(most + 1).read_to_end(&mut lines).context("it does not decompress")?;
    if lines.len() as u64 > most { Ok(None) } else { read_lines(&lines).map(Some) }
}

/// As [`read_bundle`], after decompression.
pub fn read_lines(lines: &[u8]) -> Result<Vec<BundleEntry>> {
    let mut parsed = serde_json::Deserializer::from_slice(lines).into_iter::<BundleEntry>();
    match parsed.next() {
        Some(Ok(BundleEntry::Format(FORMAT))) => {}
        Some(Ok(BundleEntry::Format(format))) => bail!("it has format {format}, which needs a newer Hansard"),
        _ => bail!("it is not a bundle"),
    }
    let mut entries = Vec::new();
    let mut has_session = false;
    for entry in parsed {
        // The parser's own message could quote the text.
        let entry = entry.map_err(|error| anyhow!("line {} is not valid", error.line()))?;
        // Lines count from one, and the first names the format.
        let line_number = entries.len() + 2;
        ensure!(is_valid(&entry, has_session), "line {line_number} is not valid");
        has_session |= matches!(entry, BundleEntry::Line(Line::Session { .. }));
        entries.push(entry);
    }
    Ok(entries)
}

fn is_valid(entry: &BundleEntry, follows_a_session: bool) -> bool {
    let is_time = |time: Time| time.0.unsigned_abs() <= Time::MAX.0.unsigned_abs();
    match entry {
        BundleEntry::Line(Line::Session { project, .. }) => !project.is_empty(),
        BundleEntry::Line(Line::Event(event)) | BundleEntry::Revised(event) => {
            follows_a_session && event.kind != Kind::Note && is_time(event.time)
        }
        BundleEntry::Line(Line::Note(note)) => is_time(note.time),
        BundleEntry::Vector(vector) => vector.scale > 0.0 && vector.scale <= 1.0,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_sort_by_their_last_number_and_strays_are_not_names() {
        let merged = BundleName { first: 3, last: 12, edition: 1 };
        assert_eq!(BundleName::parse(&merged.to_string()), Some(merged));
        assert!(BundleName::after(11) < merged.to_string() && merged.to_string() < BundleName::after(12));
        for stray in ["0000000012-3-1.tmp", "0000000012-3-1 (conflicted copy)", "0000000002-3-1", "12-3-1", ".draft"] {
            assert_eq!(BundleName::parse(stray), None);
        }
    }

    #[test]
    fn a_newer_format_and_an_event_without_a_session_are_refused() {
        assert!(read_lines(br#"{"format":2}"#).unwrap_err().to_string().contains("newer"));
        let event =
            r#"{"revised":{"uid":"000000000000000000000000","kind":"prompt","time":"2026-01-01T00:00:00Z","text":""}}"#;
        let session = r#"{"line":{"session":{"project":"p","root":null,"info":{}}}}"#;
        assert!(read_lines(format!("{{\"format\":1}}\n{event}").as_bytes()).is_err());
        assert_eq!(read_lines(format!("{{\"format\":1}}\n{session}\n{event}").as_bytes()).unwrap().len(), 2);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn noise_is_refused(bytes: Vec<u8>) {
            prop_assert!(read_bundle(&bytes).is_err());
            prop_assert!(read_bundle(&zstd::bulk::compress(&bytes, 1).unwrap()).is_err());
        }
    }
}
