//! Adding events. Whatever is offered twice is stored once, and whatever was forgotten stays out.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashSet;
use hansard_model::{Event, Kind, Seq, SessionId, SessionInfo, ThreadId, Time, Uid};

use crate::block::Packed;
use crate::erasure::Erasure;
use crate::error::Result;
use crate::sessions::Session;
use crate::transaction::Tx;

/// What a session gained.
#[derive(Clone, Copy, Debug, Default)]
pub struct Appended {
    /// Events that are new to the record.
    pub new: u64,
    /// The new events, and those that the session now shares with another.
    pub events: u64,
    /// Known events whose text was replaced.
    pub revised: u64,
    /// Whether one of the events that were offered has been forgotten.
    pub met_forgotten: bool,
    pub prose_bytes: u64,
    tool_bytes: u64,
    prompts: u64,
    answers: u64,
    last_seq: Seq,
    /// The times of the earliest and the latest event gained.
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
        if event.kind.is_tool() {
            self.tool_bytes += len as u64;
        } else {
            self.prose_bytes += len as u64;
        }
        self.last_seq = self.last_seq.max(seq);
        let (first, last) = self.times.unwrap_or((event.time, event.time));
        self.times = Some((first.min(event.time), last.max(event.time)));
    }
}

/// The state of one call of [`Tx::append`].
struct Appending<'a> {
    tx: &'a Tx<'a>,
    session: &'a Session,
    thread: ThreadId,
    revises: bool,
    erasures: Rc<[Erasure]>,
    /// Whether the record has any tombstone. If not, no event needs a look-up.
    has_tombstones: bool,
    seen: HashSet<Uid>,
    /// Known events whose stored form is to be replaced.
    revised: Vec<Event>,
    gained: Appended,
}

impl Appending<'_> {
    /// Stores a block's new events. It is compressed again only if it also has others.
    fn add_events(&mut self, block: Packed) -> Result<()> {
        let mut is_new = Vec::with_capacity(block.events.len());
        for (event, span) in block.events.iter().zip(&block.spans) {
            is_new.push(self.admit(event, span.len())?);
        }
        if !is_new.contains(&false) {
            self.tx.insert(self.thread, &block, &mut self.gained)?;
        } else if is_new.contains(&true) {
            self.tx.insert(self.thread, &Packed::selected(block.events, is_new)?, &mut self.gained)?;
        }
        Ok(())
    }

    /// Returns whether the event is to be inserted. One that the record has already is added to the thread instead.
    fn admit(&mut self, event: &Event, len: usize) -> Result<bool> {
        let is_barred = !self.seen.insert(event.uid)
            || self.erasures.iter().any(|rule| rule.covers(self.session, event.time))
            || (self.has_tombstones && self.tx.has_tombstone(event.uid)?);
        if is_barred {
            self.gained.met_forgotten |= self.has_tombstones && self.tx.is_forgotten(event.uid)?;
            return Ok(false);
        }
        let Some(seq) = self.tx.value("SELECT seq FROM events WHERE uid = ?", [event.uid.0])? else { return Ok(true) };
        self.add_known(seq, event, len)?;
        Ok(false)
    }

    fn add_known(&mut self, seq: Seq, event: &Event, len: usize) -> Result<()> {
        if self.tx.run_counting("INSERT OR IGNORE INTO members VALUES (?, ?, 1)", (self.thread, seq))? == 1 {
            self.gained.count(seq, event, len);
        }
        if self.revises && self.tx.event(seq)?.is_some_and(|stored| stored.event.text != event.text) {
            self.gained.revised += 1;
            self.revised.push(event.clone());
        } else if let Some(located) = self.tx.with_new_folder(seq, event, self.session)? {
            self.revised.push(located);
        }
        Ok(())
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
        let mut appending = Appending {
            tx: self,
            session,
            thread: self.describe(session.id, info)?,
            revises,
            erasures: self.cached_erasures()?,
            has_tombstones: self.exists("SELECT 1 FROM tombstones LIMIT 1", [])?,
            seen: HashSet::default(),
            revised: Vec::new(),
            gained: Appended::default(),
        };
        for block in blocks {
            appending.add_events(block)?;
        }
        let Appending { thread, revised, gained, .. } = appending;
        match gained.times {
            Some((first, last)) => self.add_to_counts(session.id, &gained, first, last)?,
            // Nothing was gained, so a session or a thread that was added for these events goes again.
            None if session.events == 0 => self.recount(session.id)?,
            None => self.drop_thread_if_empty(thread)?,
        }
        self.revise(revised)?;
        Ok(gained)
    }

    fn add_to_counts(&self, session: SessionId, gained: &Appended, first: Time, last: Time) -> Result<()> {
        let Appended { events, prompts, answers, prose_bytes, tool_bytes, last_seq, .. } = *gained;
        let sql = "UPDATE sessions SET started = iif(events, min(started, ?1), ?1), ended = max(ended, ?2),
                     events = events + ?3, prompts = prompts + ?4, answers = answers + ?5,
                     prose_bytes = prose_bytes + ?6, tool_bytes = tool_bytes + ?7, last_seq = max(last_seq, ?8)
                   WHERE id = ?9";
        self.run(sql, (first.0, last.0, events, prompts, answers, prose_bytes, tool_bytes, last_seq, session))
    }

    fn drop_thread_if_empty(&self, thread: ThreadId) -> Result<()> {
        self.run("DELETE FROM threads WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM members WHERE thread = ?1)", [thread])
    }

    /// The stored event with a folder added, if it has none and a new read puts it outside the session's checkout.
    ///
    /// That folder decides whether the event may be shared. None if there is nothing to add.
    fn with_new_folder(&self, seq: Seq, read: &Event, session: &Session) -> Result<Option<Event>> {
        let Some(folder) = &read.details.folder else { return Ok(None) };
        if session.root.as_ref().is_some_and(|root| Path::new(folder).starts_with(root)) {
            return Ok(None);
        }
        let Some(mut stored) = self.event(seq)? else { return Ok(None) };
        if stored.row.session != session.id || stored.event.details.folder.is_some() {
            return Ok(None);
        }
        stored.event.details.folder = Some(folder.clone());
        Ok(Some(stored.event))
    }

    /// Stores a block of events that are all new, under the next numbers of the sequence.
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
            let Event { uid, kind, time, .. } = *event;
            add_event.execute((seq, uid.0, thread, kind as u8, time.0, block, span.start, span.len()))?;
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
}
