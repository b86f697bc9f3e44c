//! Adding events. Whatever is offered twice is stored once, and whatever was forgotten stays out.

use std::path::Path;

use foldhash::HashSet;
use hansard_model::{Event, Kind, Seq, SessionInfo, ThreadId, Time, Uid};

use crate::{Packed, Result, Session, Tx};

/// What a session gained.
#[derive(Clone, Copy, Debug, Default)]
pub struct Appended {
    /// Events that are new to the record.
    pub new: u64,
    /// Those, and the ones that it shares with another session.
    pub events: u64,
    /// Known events whose text was replaced.
    pub revised: u64,
    /// It was offered an event that has been forgotten.
    pub met_forgotten: bool,
    pub prose_bytes: u64,
    tool_bytes: u64,
    prompts: u64,
    answers: u64,
    last_seq: Seq,
    times: Option<(Time, Time)>,
}

impl Appended {
    /// The time of the latest event gained.
    pub fn latest(&self) -> Option<Time> {
        self.times.map(|(_, last)| last)
    }

    fn count(&mut self, seq: Seq, event: &Event, len: usize) {
        self.events += 1;
        self.prompts += u64::from(event.kind == Kind::Prompt);
        self.answers += u64::from(event.kind == Kind::Answer);
        *(if event.kind.is_tool() { &mut self.tool_bytes } else { &mut self.prose_bytes }) += len as u64;
        self.last_seq = self.last_seq.max(seq);
        let (first, last) = self.times.unwrap_or((event.time, event.time));
        self.times = Some((first.min(event.time), last.max(event.time)));
    }
}

impl Tx<'_> {
    /// Adds events to the thread that `info` names. With `revises`, a known event whose text differs is replaced.
    pub fn append(
        &self,
        session: &Session,
        info: &SessionInfo,
        blocks: Vec<Packed>,
        revises: bool,
    ) -> Result<Appended> {
        let thread = self.describe(session.id, info)?;
        let (mut gained, mut seen, mut revised) = (Appended::default(), HashSet::default(), Vec::new());
        let (erasures, any_tombstones) =
            (self.cached_erasures()?, self.value::<bool>("SELECT 1 FROM tombstones LIMIT 1", [])?.is_some());
        for block in blocks {
            let mut is_new = Vec::with_capacity(block.events.len());
            for (event, span) in block.events.iter().zip(&block.spans) {
                let is_barred = !seen.insert(event.uid)
                    || erasures.iter().any(|rule| rule.covers(session, event.time))
                    || (any_tombstones && self.is_buried(event.uid)?);
                gained.met_forgotten |= is_barred && any_tombstones && self.is_forgotten(event.uid)?;
                let known = self.value::<Seq>("SELECT seq FROM events WHERE uid = ?", [event.uid.0])?;
                is_new.push(!is_barred && known.is_none());
                let Some(seq) = known.filter(|_| !is_barred) else { continue };
                if self.run("INSERT OR IGNORE INTO members VALUES (?, ?, 1)", (thread, seq))? == 1 {
                    gained.count(seq, event, span.len());
                }
                if revises && self.event(seq)?.is_some_and(|stored| stored.event.text != event.text) {
                    gained.revised += 1;
                    revised.push(event.clone());
                } else if let Some(located) = self.with_new_folder(seq, event, session)? {
                    revised.push(located);
                }
            }
            if is_new.iter().all(|is_new| *is_new) {
                self.insert(thread, &block, &mut gained)?;
            } else if is_new.contains(&true) {
                let fresh = block.events.into_iter().zip(is_new).filter_map(|(event, is_new)| is_new.then_some(event));
                self.insert(thread, &Packed::one(fresh.collect())?, &mut gained)?;
            }
        }
        match gained.times {
            Some((first, last)) => {
                let Appended { events, prompts, answers, prose_bytes, tool_bytes, last_seq, .. } = gained;
                self.run(
                    "UPDATE sessions SET started = iif(events, min(started, ?1), ?1), ended = max(ended, ?2), events = events + ?3,
                       prompts = prompts + ?4, answers = answers + ?5, prose_bytes = prose_bytes + ?6, tool_bytes = tool_bytes + ?7,
                       last_seq = max(last_seq, ?8) WHERE id = ?9",
                    (first.0, last.0, events, prompts, answers, prose_bytes, tool_bytes, last_seq, session.id),
                )?;
            }
            None if session.events == 0 => self.recount(session.id)?,
            None => drop(self.run(
                "DELETE FROM threads WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM members WHERE thread = ?1)",
                [thread],
            )?),
        }
        self.revise(revised)?;
        Ok(gained)
    }

    /// The stored event with the folder that a new read has found for it outside the session's checkout, which decides
    /// whether it may be shared. None if there is nothing to add.
    fn with_new_folder(&self, seq: Seq, read: &Event, session: &Session) -> Result<Option<Event>> {
        let is_inside =
            |folder: &&String| session.root.as_ref().is_some_and(|root| Path::new(folder).starts_with(root));
        let Some(folder) = read.details.folder.as_ref().filter(|folder| !is_inside(folder)) else { return Ok(None) };
        let stored = self.event(seq)?.filter(|stored| stored.row.session == session.id);
        let Some(mut event) = stored.map(|stored| stored.event).filter(|event| event.details.folder.is_none()) else {
            return Ok(None);
        };
        event.details.folder = Some(folder.clone());
        Ok(Some(event))
    }

    fn insert(&self, thread: ThreadId, packed: &Packed, gained: &mut Appended) -> Result<()> {
        let count = packed.events.len() as i64;
        let totals = self.adjust(|totals| {
            totals.seq += count;
            totals.events += count;
            totals.bytes += packed.bytes() as i64;
        });
        let first = totals.seq - count + 1;
        let block = self.add_block(first, totals.seq, packed)?;
        let mut add_event = self.connection.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        let mut add_member = self.connection.prepare_cached("INSERT INTO members VALUES (?, ?, 0)")?;
        for ((event, span), seq) in packed.events.iter().zip(&packed.spans).zip(first..) {
            add_event.execute((
                seq,
                event.uid.0,
                thread,
                event.kind as u8,
                event.time.0,
                block,
                span.start,
                span.len(),
            ))?;
            add_member.execute((thread, seq))?;
            gained.count(seq, event, span.len());
        }
        gained.new += count as u64;
        Ok(())
    }

    pub(crate) fn add_block(&self, first: Seq, last: Seq, packed: &Packed) -> Result<i64> {
        self.run("INSERT INTO blocks (first, last, data) VALUES (?, ?, ?)", (first, last, &packed.data))?;
        Ok(self.connection.last_insert_rowid())
    }

    pub(crate) fn is_buried(&self, uid: Uid) -> Result<bool> {
        Ok(self.value::<bool>("SELECT 1 FROM tombstones WHERE uid = ?", [uid.0])?.is_some())
    }
}
