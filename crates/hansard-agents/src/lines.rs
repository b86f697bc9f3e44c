//! Follows a JSON Lines file from a cursor. Every line-based format is a [`LineFormat`] driven by [`read`].

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use hansard_model::Cursor;
use hansard_model::text::one_line;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::discover::has_extension;
use crate::seal::Seal;
use crate::sink::Sink;
use crate::{Deliver, Result, json};

/// A longer line is skipped and reported.
pub const MAX_RECORD_BYTES: u64 = 256 << 20;

/// How much of the head, and of what precedes the offset, must be unchanged for a cursor to hold.
const CHECKED_BYTES: u64 = 4096;

/// Of a record's type that is quoted in a report.
const LONGEST_TYPE: usize = 60;

/// Why a record gave nothing.
pub enum Skip {
    Json(serde_json::Error),
    /// A type that this version has never seen, which may hold conversation.
    Unknown(String),
    Invalid(&'static str),
}

impl From<serde_json::Error> for Skip {
    fn from(error: serde_json::Error) -> Self {
        Self::Json(error)
    }
}

impl Skip {
    pub fn reason(&self) -> String {
        match self {
            Self::Json(error) => json::describe(error),
            // A long one is not cut short, since half of a secret is known to no rule of redaction.
            Self::Unknown(kind) if kind.len() > LONGEST_TYPE => "unknown record type".to_owned(),
            Self::Unknown(kind) => format!("unknown record type `{}`", one_line(kind, 4 * LONGEST_TYPE)),
            Self::Invalid(reason) => (*reason).to_owned(),
        }
    }
}

/// A parser. Its fields are its state between records, which is stored with the cursor and must stay small.
pub trait LineFormat: Default + Serialize + DeserializeOwned {
    const AGENT: &'static str;
    /// See [`Sink::follows_cd`].
    const FOLLOWS_CD: bool = false;

    /// Reads one record. It must decode before it writes to the sink, since a line that fails to decode is mended and
    /// offered again.
    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip>;
}

/// The file's contents, decompressed if its name says so.
pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(if has_extension(path, "zst") { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}

pub fn read<F: LineFormat>(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    // A compressed file was written once and cannot be entered half way.
    let mut seekable = (!has_extension(path, "zst")).then(|| File::open(path)).transpose()?;
    let mut seal_at = |offset: u64| seekable.as_mut().map(|file| seal(file, offset)).transpose();
    let last_seal = seal_at(cursor.offset)?;
    let (mut sink, mut format) = Sink::resume::<F>(F::AGENT, path, cursor, last_seal, deliver)?;
    sink.follows_cd = F::FOLLOWS_CD;
    let input: Box<dyn Read> = match sink.cursor.offset {
        0 => open(path)?,
        offset => {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(offset))?;
            Box::new(file)
        }
    };
    let mut input = BufReader::with_capacity(256 << 10, input);
    let mut gathered = Vec::new();
    loop {
        // Most lines lie whole in the buffer, and are read there.
        let buffered = memchr::memchr(b'\n', input.fill_buf()?).map(|end| end + 1);
        let line = match buffered {
            Some(length) => &input.buffer()[..length],
            None => {
                gathered.clear();
                input.by_ref().take(MAX_RECORD_BYTES).read_until(b'\n', &mut gathered)?;
                &gathered
            }
        };
        let (mut length, mut ended) = (line.len() as u64, line.ends_with(b"\n"));
        if !ended && length == MAX_RECORD_BYTES {
            length += input.skip_until(b'\n')? as u64;
            ended = true;
            sink.unread(format!("longer than the limit of {} MB", MAX_RECORD_BYTES >> 20));
        } else if length == 0 || (!ended && json::values(&json::mended(line)).1) {
            break;
        } else {
            sink.offset = Some(sink.cursor.offset);
            read_line(&mut format, line, &mut sink);
        }
        input.consume(buffered.unwrap_or(0));
        sink.cursor.offset += length;
        sink.cursor.line += u64::from(ended);
        if sink.is_full() {
            sink.seal = seal_at(sink.cursor.offset)?;
            sink.flush(&format, false)?;
        }
    }
    sink.seal = seal_at(sink.cursor.offset)?;
    sink.flush(&format, true)
}

fn read_line<F: LineFormat>(format: &mut F, line: &[u8], sink: &mut Sink) {
    match json::check_values(line).and_then(|()| format.record(line, sink)) {
        Err(Skip::Json(_)) => {
            let line = json::mended(line);
            let (records, damaged) = json::values(&line);
            if damaged {
                sink.unread("not valid JSON".to_owned());
            }
            for record in records {
                let outcome = format.record(record.as_bytes(), sink);
                sink.account(outcome);
            }
        }
        outcome => sink.account(outcome),
    }
}

fn seal(file: &mut File, offset: u64) -> io::Result<Seal> {
    let (span, mut bytes) = (offset.min(CHECKED_BYTES), Vec::new());
    for start in [0, offset - span] {
        file.seek(SeekFrom::Start(start))?;
        file.take(span).read_to_end(&mut bytes)?;
    }
    Ok(Seal::of(&bytes))
}
