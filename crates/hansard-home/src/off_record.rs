//! Sessions that run under `HANSARD_OFF`.
//!
//! A hook cannot wait for the record, so it leaves a mark: an empty file whose name says it all, since that can be made
//! even on a full disk. Capture heeds a mark at once, and the engine later turns it into an erasure. What stays out is
//! decided by its place in the transcript, never by its date.
//!
//! A scan may have recorded part of a run before its first hook fires. That part is taken back, but never what has been
//! *vouched* for: what the record had at a session's last ordinary hook, and whatever is a day old.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use hansard_model::{Seq, Time, Uid, fault};
use hansard_store::{Record, Tx};

use crate::home::Home;

/// Set this to keep one run of an agent out of the record, and to have nothing injected into it.
pub const OFF_SWITCH: &str = "HANSARD_OFF";
/// A mark's file is named `off-SESSION-START`.
const PREFIX: &str = "off";
/// Empty files that a hook renames into its mark when the disk has no room for another.
const SPARES: usize = 4;
const SPARE: &str = "off-spare";
/// The start of the settings that hold, for each session, how many bytes of its transcript came before the switch.
pub const RECORDED_BYTES: &str = "off.bytes.";
/// The start of the settings that hold each session's last event at the time of its last ordinary hook.
const VOUCHED: &str = "off.vouched.";

/// The setting with the sequence number up to which events are too old for a late hook to erase
/// them.
const SETTLED: &str = "off.settled";
/// The setting with a time and the sequence number at that time. A day later, that number becomes [`SETTLED`].
const SETTLING: &str = "off.settling";
const SETTLES_AFTER: Duration = Duration::from_secs(24 * 3600);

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

/// The sign that a hook has left of a run that is off the record.
pub struct Mark {
    pub session: Uid,
    pub start: Start,
    pub file: PathBuf,
}

impl Home {
    /// The marks that have yet to become erasures.
    pub fn off_marks(&self) -> io::Result<Vec<Mark>> {
        Ok(self.generations(PREFIX)?.iter().filter_map(|name| self.mark_named(name)).collect())
    }

    /// None for a file that only starts like a mark, as a spare does.
    fn mark_named(&self, name: &str) -> Option<Mark> {
        let (session, start) = name[PREFIX.len() + 1..].split_once('-')?;
        let start = start.parse().map_or(Start::Unknown, Start::Resumed);
        Some(Mark { session: session.parse().ok()?, start, file: self.folder.join(name) })
    }

    /// Only the first hook of a run knows where it began, so a later one leaves its mark as it is.
    pub fn mark_off_the_record(&self, session: Uid, start: Start) -> Result<()> {
        self.create()?;
        if self.off_marks()?.iter().any(|mark| mark.session == session) {
            return Ok(());
        }
        let mark = self.folder.join(match start {
            Start::Resumed(bytes) => format!("{PREFIX}-{session}-{bytes}"),
            Start::Unknown => format!("{PREFIX}-{session}-unknown"),
        });
        let Err(full) = fault::point().and_then(|()| File::create(&mark)) else { return Ok(()) };
        for spare in self.generations(SPARE)? {
            if fs::rename(self.folder.join(spare), &mark).is_ok() {
                return Ok(());
            }
        }
        Err(full.into())
    }

    /// Makes the spare files that are missing. A disk that is already full is no reason to fail, so errors are ignored.
    pub fn keep_spare_marks(&self) {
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

fn seq_setting(record: &Record, setting: &str) -> Result<Option<Seq>> {
    Ok(record.setting(setting)?.and_then(|seq| seq.parse().ok()))
}

/// The number up to which a session's events are known to have been on the record.
pub fn vouched(record: &Record, session: Uid) -> Result<Seq> {
    let by_hook = seq_setting(record, &format!("{VOUCHED}{session}"))?;
    let by_age = seq_setting(record, SETTLED)?;
    Ok(by_hook.max(by_age).unwrap_or(0))
}

/// Vouches for all that was recorded a day ago, and at first for all that the store has, so that a late hook can take
/// back only what is recent.
pub fn settle_old_events(record: &Record, now: Time) -> Result<()> {
    let head = record.totals()?.seq;
    let settling = record.setting(SETTLING)?.and_then(|text| serde_json::from_str::<(Time, Seq)>(&text).ok());
    let settled = match settling {
        None => head,
        Some((since, seq)) if now >= since + SETTLES_AFTER => seq,
        Some(_) => return Ok(()),
    };
    record.write(|tx| {
        tx.set(SETTLED, &settled.to_string())?;
        Ok(tx.set(SETTLING, &serde_json::to_string(&(now, head))?)?)
    })
}

/// Notes that an ordinary hook has run, so that all which the record has of the session is meant to be there.
pub fn vouch_for(record: &Record, session: Uid) -> Result<()> {
    let Some(known) = record.session_by_uid(session)? else { return Ok(()) };
    if vouched(record, session)? < known.last_seq {
        record.write(|tx| tx.set(&format!("{VOUCHED}{session}"), &known.last_seq.to_string()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use hansard_model::{Note, Time};

    use super::*;

    #[test]
    fn what_a_store_has_at_first_and_what_is_a_day_old_is_vouched_for() {
        let folder = tempfile::tempdir().unwrap();
        let record = Record::open_to_write(&folder.path().join("hansard.db")).unwrap();
        let grow_and_settle = |hours: u32| {
            let id = Uid::of(&[&hours.to_string()]);
            record.write(|tx| tx.add_revision(&Note { id, revision: id, ..Note::default() })).unwrap();
            settle_old_events(&record, Time(0) + hours * Duration::from_secs(3600)).unwrap();
            vouched(&record, Uid::default()).unwrap()
        };
        assert_eq!([0, 1, 25, 26, 50].map(grow_and_settle), [1, 1, 1, 1, 3]);
    }
}
