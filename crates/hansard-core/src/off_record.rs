//! Sessions that run under `HANSARD_OFF`.
//!
//! A hook cannot wait for the record, so it leaves a mark: an empty file whose name says it all, since that can be made
//! even on a full disk. Capture heeds a mark at once, and `forget::enforce` turns it into a rule. Nothing here depends on
//! the clock or on an event's date.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use anyhow::Result;
use hansard_model::{Seq, Uid, fault};
use hansard_store::{Record, Tx};

use crate::home::Home;

/// Set this to keep one run of an agent out of the record, and to have nothing injected into it.
pub const OFF_SWITCH: &str = "HANSARD_OFF";
const PREFIX: &str = "off";
/// Empty files that a hook renames into its mark when the disk has no room for another.
const SPARES: usize = 4;
const SPARE: &str = "off-spare";
/// The start of the settings that hold, for each session, how many bytes of its transcript came before the switch.
pub const RECORDED_BYTES: &str = "off.bytes.";
/// The start of the settings that hold each session's last event at the time of its last ordinary hook.
const VOUCHED: &str = "off.vouched.";

/// Where in its session the run began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// After all that the record has, and after this many bytes of the transcript.
    Resumed(u64),
    /// The session is new, or the hook is not the run's first, so a scan may have recorded some of it.
    Unknown,
}

impl Start {
    pub fn recorded_bytes(self) -> u64 {
        match self {
            Self::Resumed(bytes) => bytes,
            Self::Unknown => 0,
        }
    }
}

pub struct Mark {
    pub session: Uid,
    pub start: Start,
    pub file: PathBuf,
}

impl Home {
    /// The marks that have yet to become rules.
    pub(crate) fn off_marks(&self) -> io::Result<Vec<Mark>> {
        let parse = |name: &String| {
            let (session, start) = name[PREFIX.len() + 1..].split_once('-')?;
            let start = start.parse().map_or(Start::Unknown, Start::Resumed);
            Some(Mark { session: session.parse().ok()?, start, file: self.folder.join(name) })
        };
        Ok(self.generations(PREFIX)?.iter().filter_map(parse).collect())
    }

    /// Only the first hook of a run knows where it began, so a later one leaves its mark as it is.
    pub(crate) fn mark_off_the_record(&self, session: Uid, start: Start) -> Result<()> {
        self.create()?;
        if self.off_marks()?.iter().any(|mark| mark.session == session) {
            return Ok(());
        }
        let mark = self.folder.join(match start {
            Start::Resumed(bytes) => format!("{PREFIX}-{session}-{bytes}"),
            Start::Unknown => format!("{PREFIX}-{session}-unknown"),
        });
        let Err(full) = fault::point().and_then(|()| File::create(&mark)) else { return Ok(()) };
        let has_spare = self.generations(SPARE)?.iter().any(|spare| fs::rename(self.folder.join(spare), &mark).is_ok());
        if has_spare { Ok(()) } else { Err(full.into()) }
    }

    /// A disk that is already full is no reason to fail, so this does what it can.
    pub(crate) fn keep_spare_marks(&self) {
        for number in 0..SPARES {
            let _ = File::create_new(self.folder.join(format!("{SPARE}-{number}")));
        }
    }
}

/// How many bytes of a session's transcript may still be recorded, if it has been taken off the record.
pub fn recorded_bytes(record: &Record, session: Uid) -> Result<Option<u64>> {
    Ok(record.setting(&format!("{RECORDED_BYTES}{session}"))?.map(|bytes| bytes.parse().unwrap_or(0)))
}

pub fn set_recorded_bytes(tx: &Tx, session: Uid, bytes: u64) -> Result<()> {
    Ok(tx.set(&format!("{RECORDED_BYTES}{session}"), &bytes.to_string())?)
}

/// The last of a session's events that is known to have been on the record.
pub fn vouched(record: &Record, session: Uid) -> Result<Option<Seq>> {
    Ok(record.setting(&format!("{VOUCHED}{session}"))?.and_then(|seq| seq.parse().ok()))
}

/// Notes that an ordinary hook has run, so that all which the record has of the session is meant to be there.
pub fn vouch_for(record: &Record, session: Uid) -> Result<()> {
    let Some(known) = record.session_by_uid(session)? else { return Ok(()) };
    if vouched(record, session)? != Some(known.last_seq) {
        record.write(|tx| tx.set(&format!("{VOUCHED}{session}"), &known.last_seq.to_string()))?;
    }
    Ok(())
}
