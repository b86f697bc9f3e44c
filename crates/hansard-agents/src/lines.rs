//! Follows a JSON Lines file from a cursor. Every line-based format is a [`LineFormat`] driven by [`read`].

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use hansard_model::Cursor;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Result, Skip};
use crate::file::{is_compressed, open_decompressed};
use crate::json;
use crate::seal::Seal;
use crate::sink::Sink;
use crate::source::Deliver;

/// A longer line is skipped and reported.
pub const MAX_RECORD_BYTES: u64 = 256 << 20;
/// The same limit, for messages.
pub const MAX_RECORD_MB: u64 = MAX_RECORD_BYTES >> 20;

/// How much of the head, and of what precedes the offset, must be unchanged for a cursor to hold.
const CHECKED_BYTES: u64 = 4096;
const BUFFER_BYTES: usize = 256 << 10;

/// A parser. Its fields are its state between records, which is stored with the cursor and must stay small.
pub trait LineFormat: Default + Serialize + DeserializeOwned {
    const AGENT: &'static str;
    /// See [`Sink::follows_cd`].
    const FOLLOWS_CD: bool = false;

    /// Reads one record. It must decode before it writes to the sink, since a line that fails to decode is mended and
    /// offered again.
    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip>;
}

pub fn read<F: LineFormat>(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    let mut sealer = Sealer::open(path)?;
    let last_seal = sealer.seal_at(cursor.offset)?;
    let (mut sink, mut format) = Sink::resume::<F>(F::AGENT, path, cursor, last_seal, deliver)?;
    sink.follows_cd = F::FOLLOWS_CD;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, open_at(path, sink.cursor.offset)?);
    let mut spare = Vec::new();
    while read_next_line(&mut input, &mut spare, &mut format, &mut sink)? {
        if sink.is_full() {
            sink.seal = sealer.seal_at(sink.cursor.offset)?;
            sink.flush(&format)?;
        }
    }
    sink.seal = sealer.seal_at(sink.cursor.offset)?;
    sink.finish(&format)
}

fn open_at(path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
    if offset == 0 {
        return open_decompressed(path);
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(Box::new(file))
}

/// Reads one line and moves the cursor past it. False at the end of the file, or at a line that is still being written.
fn read_next_line(
    input: &mut BufReader<Box<dyn Read>>,
    spare: &mut Vec<u8>,
    format: &mut impl LineFormat,
    sink: &mut Sink,
) -> io::Result<bool> {
    // Most lines lie whole in the buffer, and are read there. Only the others are copied.
    let length_in_buffer = memchr::memchr(b'\n', input.fill_buf()?).map(|end| end + 1);
    let line = match length_in_buffer {
        Some(length) => &input.buffer()[..length],
        None => {
            spare.clear();
            input.by_ref().take(MAX_RECORD_BYTES).read_until(b'\n', spare)?;
            spare.as_slice()
        }
    };
    let mut length = line.len() as u64;
    let mut is_ended = line.ends_with(b"\n");
    if !is_ended && length == MAX_RECORD_BYTES {
        length += input.skip_until(b'\n')? as u64;
        is_ended = true;
        sink.unread(format!("longer than the limit of {MAX_RECORD_MB} MB"));
    } else if length == 0 || (!is_ended && json::values(&json::mended(line)).is_damaged) {
        return Ok(false);
    } else {
        sink.offset = Some(sink.cursor.offset);
        parse_line(format, line, sink);
    }
    input.consume(length_in_buffer.unwrap_or(0));
    sink.cursor.offset += length;
    if is_ended {
        sink.cursor.line += 1;
    }
    Ok(true)
}

fn parse_line(format: &mut impl LineFormat, line: &[u8], sink: &mut Sink) {
    match json::check_values(line).and_then(|()| format.record(line, sink)) {
        Err(Skip::Json(_)) => parse_damaged_line(format, line, sink),
        outcome => sink.note_outcome(outcome),
    }
}

/// Mends a line that did not decode, and reads whichever whole records are on it.
fn parse_damaged_line(format: &mut impl LineFormat, line: &[u8], sink: &mut Sink) {
    let line = json::mended(line);
    let values = json::values(&line);
    if values.is_damaged {
        sink.unread("not valid JSON".to_owned());
    }
    for record in values.whole {
        let outcome = format.record(record.as_bytes(), sink);
        sink.note_outcome(outcome);
    }
}

/// Makes the seals for cursors into one file.
struct Sealer {
    /// None for a compressed file, which was written once and cannot be entered half way.
    file: Option<File>,
}

impl Sealer {
    fn open(path: &Path) -> io::Result<Self> {
        let file = if is_compressed(path) { None } else { Some(File::open(path)?) };
        Ok(Self { file })
    }

    /// The seal that is made from the file's head and from the bytes before `offset`.
    fn seal_at(&mut self, offset: u64) -> io::Result<Option<Seal>> {
        let Some(file) = &mut self.file else { return Ok(None) };
        let length = offset.min(CHECKED_BYTES);
        let mut bytes = Vec::new();
        for start in [0, offset - length] {
            file.seek(SeekFrom::Start(start))?;
            file.take(length).read_to_end(&mut bytes)?;
        }
        Ok(Some(Seal::of(&bytes)))
    }
}
