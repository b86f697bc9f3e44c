//! A bundle: a numbered, immutable object of one device. Inside its envelope are zstd-compressed JSON lines.

use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use hansard_engine::Line;
use hansard_model::{Event, Kind, Time, Uid};
use serde::{Deserialize, Serialize};

use crate::seal::{self, Secret};

pub const FORMAT: u32 = 1;
/// A bundle is closed once its lines pass this.
pub const FULL_BYTES: usize = 4 << 20;
/// Room for a full bundle and one event of the largest size.
pub const MAX_BYTES: u64 = 2 * hansard_agents::MAX_RECORD_BYTES;

/// Projects go by their name in the space. Whatever a line says of its author is ignored.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The first line.
    Format(u32),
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
    /// In hex.
    pub nibbles: String,
}

impl Entry {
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

/// Events that arrive together share the start of their ids, so a few of these say what a bundle may hold.
pub fn cluster(uid: Uid) -> u16 {
    u16::from_be_bytes([uid.0[0], uid.0[1]])
}

/// A bundle first takes the next number. A rewritten or merged one takes the numbers of those that it replaces, and a
/// higher edition, so history keeps its order and a reader who is past it never fetches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    pub first: u64,
    pub last: u64,
    pub edition: u32,
}

impl Name {
    pub fn numbered(number: u64) -> Self {
        Self { first: number, last: number, edition: 0 }
    }

    /// None for whatever else is in the folder, such as the draft of a program that copies it.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| part.parse::<u32>().ok());
        let (last, first) = (parts.next()??.into(), parts.next()??.into());
        Some(Self { first, last, edition: parts.next()?? })
            .filter(|name| (1..=name.last).contains(&name.first) && name.to_string() == text)
    }

    /// Sorts after the names of all bundles up to `number`, and before the rest.
    pub fn after(number: u64) -> String {
        format!("{number:010}_")
    }

    pub fn replaces(self, other: Self) -> bool {
        self.edition > other.edition && self.first <= other.first && other.last <= self.last
    }

    pub fn path(self, device: &str) -> String {
        format!("{}/{self}", folder(device))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010}-{}-{}", self.last, self.first, self.edition)
    }
}

pub fn folder(device: &str) -> String {
    format!("bundles/{device}")
}

/// A bundle that is being filled.
#[derive(Default, PartialEq)]
pub struct Draft {
    lines: Vec<u8>,
    pub clusters: BTreeSet<u16>,
    /// What grew too large as JSON, and would have had every reader refuse the rest.
    pub left_out: Vec<Uid>,
}

impl Draft {
    pub fn add(&mut self, entry: &Entry) -> Result<()> {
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

    pub fn bytes(&self) -> usize {
        self.lines.len()
    }

    pub fn seal(&self, space: &str, path: &str, device: &Secret, key: &Secret) -> Result<Vec<u8>> {
        let plain = [&serde_json::to_vec(&Entry::Format(FORMAT))?[..], b"\n", &self.lines].concat();
        // A turn or two is worth a few more milliseconds; a whole history is not.
        let level = if plain.len() < 512 << 10 { 15 } else { 3 };
        seal::seal(space, path, device, &[key.recipient()?], &zstd::bulk::compress(&plain, level)?)
    }
}

/// Checks and decrypts a bundle. Nothing is unpacked that `signer` did not sign.
pub fn unseal(space: &str, path: &str, signer: &str, keys: &[Secret], sealed: &[u8]) -> Result<Vec<u8>> {
    Ok(seal::decrypt(keys, seal::verified(space, path, signer, sealed)?)?.0)
}

/// Reads what is inside a bundle's envelope: all of it, or none.
pub fn read_bundle(compressed: &[u8]) -> Result<Vec<Entry>> {
    read_within(compressed, MAX_BYTES)?.with_context(|| format!("it holds more than {} MB", MAX_BYTES >> 20))
}

/// As [`read_bundle`], or None if its lines take more than `most` bytes.
pub fn read_within(compressed: &[u8], most: u64) -> Result<Option<Vec<Entry>>> {
    let declared = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten();
    if declared.is_some_and(|bytes| bytes > most) {
        return Ok(None);
    }
    let mut lines = Vec::with_capacity(declared.unwrap_or(0) as usize);
    zstd::Decoder::with_buffer(compressed)?.take(most + 1).read_to_end(&mut lines).context("it does not decompress")?;
    if lines.len() as u64 > most { Ok(None) } else { read_lines(&lines).map(Some) }
}

/// As [`read_bundle`], after decompression.
pub fn read_lines(lines: &[u8]) -> Result<Vec<Entry>> {
    let mut parsed = serde_json::Deserializer::from_slice(lines).into_iter::<Entry>();
    match parsed.next() {
        Some(Ok(Entry::Format(FORMAT))) => {}
        Some(Ok(Entry::Format(format))) => bail!("it has format {format}, which needs a newer Hansard"),
        _ => bail!("it is not a bundle"),
    }
    let (mut entries, mut has_session) = (Vec::new(), false);
    let is_time = |time: Time| time.0.unsigned_abs() <= Time::MAX.0.unsigned_abs();
    for entry in parsed {
        // The parser's own message could quote the text.
        let entry = entry.map_err(|error| anyhow::anyhow!("line {} is not valid", error.line()))?;
        let is_valid = match &entry {
            Entry::Line(Line::Session { project, .. }) => {
                has_session = true;
                !project.is_empty()
            }
            Entry::Line(Line::Event(event)) | Entry::Revised(event) => {
                has_session && event.kind != Kind::Note && is_time(event.time)
            }
            Entry::Line(Line::Note(note)) => is_time(note.time),
            Entry::Vector(vector) => vector.scale > 0.0 && vector.scale <= 1.0,
            _ => true,
        };
        ensure!(is_valid, "line {} is not valid", entries.len() + 2);
        entries.push(entry);
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_sort_by_their_last_number_and_strays_are_not_names() {
        let merged = Name { first: 3, last: 12, edition: 1 };
        assert_eq!(Name::parse(&merged.to_string()), Some(merged));
        assert!(Name::after(11) < merged.to_string() && merged.to_string() < Name::after(12));
        for stray in ["0000000012-3-1.tmp", "0000000012-3-1 (conflicted copy)", "0000000002-3-1", "12-3-1", ".draft"] {
            assert_eq!(Name::parse(stray), None);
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
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn noise_is_refused(bytes: Vec<u8>) {
            prop_assert!(read_bundle(&bytes).is_err());
            prop_assert!(read_bundle(&zstd::bulk::compress(&bytes, 1).unwrap()).is_err());
        }
    }
}
