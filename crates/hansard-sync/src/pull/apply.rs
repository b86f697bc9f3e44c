//! Stores a bundle's entries, as far as its signer has the right.
//!
//! The author of everything is the signer. A teammate adds to the record, and changes or takes back only what is
//! theirs. Another device of the store's owner has the owner's rights. Of two copies of a text, the one with more cut
//! out of it wins, in whatever order they arrive.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use hansard_engine::Imported;
use hansard_engine::capture::{ReadyRun, store_run};
use hansard_engine::erase::{self, Forgotten, count_cuts};
use hansard_gate::{Gate, Sieve};
use hansard_model::{Event, Fact, Kind, Note, SessionId, SessionInfo, Time, Uid};
use hansard_redact::REDACTED;
use hansard_store::{Erasure, EventRow, Session, Tx};

use super::prepare::ReadyEntry;
use crate::space::is_untitled;

const ALWAYS: Range<Time> = Time(i64::MIN)..Time(i64::MAX);

/// Where a bundle comes from, which decides what its entries may do.
#[derive(Clone)]
pub struct Origin {
    pub space_id: String,
    /// The teammate who signed it. None for another device of the store's owner.
    pub author: Option<String>,
    /// The bundle is this store's own, from before a restore.
    pub is_former: bool,
    pub gate: Arc<Gate>,
}

impl Origin {
    pub fn store(&self, tx: &Tx, entry: ReadyEntry, imported: &mut Imported) -> Result<()> {
        if self.is_own() {
            self.apply_as_pulled(tx, entry, imported)
        } else {
            erase::without_losing_copies(tx, || self.apply_as_pulled(tx, entry, imported))
        }
    }

    /// Whether the signer is another device of the store's owner.
    fn is_own(&self) -> bool {
        self.author.is_none()
    }

    /// Marks what the entry adds as pulled, so that no push sends it back.
    fn apply_as_pulled(&self, tx: &Tx, entry: ReadyEntry, imported: &mut Imported) -> Result<()> {
        let before = tx.running_totals().seq;
        let added_here = self.apply(tx, entry, imported)?;
        tx.mark_pulled(&self.space_id, before)?;
        // These items are erased after the marking, so that the next push does send their tombstones. That takes back
        // what this device had added to what is now retracted.
        for item in added_here {
            erase_item(tx, item)?;
        }
        Ok(())
    }

    /// Returns the notes and summaries that this device has to take back in turn, which are still to be erased.
    fn apply(&self, tx: &Tx, entry: ReadyEntry, imported: &mut Imported) -> Result<Vec<Uid>> {
        if self.is_excluded(&entry) {
            imported.left_out += 1;
            return Ok(Vec::new());
        }
        match entry {
            ReadyEntry::Run { run, root, .. } => self.add_run(tx, *run, root, imported)?,
            ReadyEntry::Note(note) if self.may_add_to(&note.project) => self.add_note(tx, *note, imported)?,
            ReadyEntry::Fact(fact) if self.may_add_to(&fact.project) => self.add_fact(tx, *fact, imported)?,
            ReadyEntry::FactEnded(id, at) => end_fact(tx, id, at, imported)?,
            ReadyEntry::Tombstones(ids) => return self.retract_items(tx, ids),
            ReadyEntry::Rule(rule) => self.apply_rule(tx, &rule)?,
            ReadyEntry::Untitled(session) => self.drop_title_and_summary(tx, session)?,
            _ => {}
        }
        Ok(Vec::new())
    }

    fn is_excluded(&self, entry: &ReadyEntry) -> bool {
        let project = match entry {
            ReadyEntry::Run { run, .. } => run.location.remote.as_deref(),
            ReadyEntry::Note(note) => note.project.as_deref(),
            ReadyEntry::Fact(fact) => fact.project.as_deref(),
            _ => None,
        };
        project.is_some_and(|key| self.gate.bars_project(key))
    }

    /// A note or fact of no project would be injected everywhere, so only the owner's own is taken.
    fn may_add_to(&self, project: &Option<String>) -> bool {
        project.is_some() || self.is_own()
    }

    fn is_author_of(&self, tx: &Tx, row: &EventRow) -> Result<bool> {
        Ok(tx.session(row.session)?.is_some_and(|session| session.author == self.author))
    }

    /// Remembers how much a teammate has cut out of an item. What the owner cuts on another device comes with its rule,
    /// and needs no such note.
    fn note_cuts(&self, tx: &Tx, id: Uid, count: usize) -> Result<()> {
        if !self.is_own() && count > 0 {
            erase::note_cuts(tx, id, count)?;
        }
        Ok(())
    }

    /// The spans of an item or a session that this teammate has taken back.
    fn retracted_spans(&self, tx: &Tx, id: Uid) -> Result<Vec<Range<Time>>> {
        let Some(author) = &self.author else { return Ok(Vec::new()) };
        Ok(tx.retracted(author, id)?)
    }

    fn has_retracted(&self, tx: &Tx, id: Uid) -> Result<bool> {
        Ok(!self.retracted_spans(tx, id)?.is_empty())
    }

    fn has_retracted_anything(&self, tx: &Tx) -> Result<bool> {
        let Some(author) = &self.author else { return Ok(false) };
        Ok(tx.has_retracted_any(author)?)
    }

    fn add_run(&self, tx: &Tx, mut run: ReadyRun, root: Option<String>, imported: &mut Imported) -> Result<()> {
        if let Some(known) = tx.session_by_uid(run.info.uid())? {
            if known.author != self.author {
                return Ok(());
            }
            self.update_description(tx, known, &mut run.info, root)?;
        }
        let mut filter = EventFilter::new(self, tx, &run.info, run.revises)?;
        for block in &mut run.blocks {
            block.retain(|event| filter.keeps(event))?;
        }
        let has_cuts = filter.has_cuts;
        run.blocks.retain(|block| block.bytes() > 0);
        if let Some((_, gained)) = store_run(tx, run)? {
            imported.events += gained.new;
        }
        if has_cuts {
            erase::request_purge(tx)?;
        }
        Ok(())
    }

    fn update_description(
        &self,
        tx: &Tx,
        mut known: Session,
        sent: &mut SessionInfo,
        mut sent_root: Option<String>,
    ) -> Result<()> {
        take_if_more_cut(&mut known.cwd, &mut sent.cwd);
        take_if_more_cut(&mut known.root, &mut sent_root);
        take_if_more_cut(&mut known.branch, &mut sent.branch);
        take_if_more_cut(&mut known.model, &mut sent.model);
        take_if_more_cut(&mut known.title, &mut sent.title);
        tx.reword_session(&known)?;
        self.note_cuts(tx, known.uid, count_cuts(known.texts_mut()))
    }

    fn add_note(&self, tx: &Tx, mut note: Note, imported: &mut Imported) -> Result<()> {
        let known = tx.revisions(note.id)?.into_iter().find(|stored| stored.note.revision == note.revision);
        let Some(mut stored) = known else {
            if !self.has_retracted(tx, note.id)? {
                imported.notes += u64::from(tx.add_revision(&note)?);
            }
            return Ok(());
        };
        // A stored revision changes only when its author has cut more out of it.
        if stored.note.author == self.author && count_cuts(note.texts_mut()) > count_cuts(stored.note.texts_mut()) {
            let Note { title, body, tags, recipient, .. } = note;
            stored.note = Note { title, body, tags, recipient, ..stored.note };
            tx.reword_revision(&stored)?;
            self.note_cuts(tx, stored.note.revision, count_cuts(stored.note.texts_mut()))?;
            erase::request_purge(tx)?;
        }
        Ok(())
    }

    fn add_fact(&self, tx: &Tx, mut fact: Fact, imported: &mut Imported) -> Result<()> {
        // Another member's end of the fact may have arrived first. The earlier end holds.
        if let Some(ended) = tx.fact_end(fact.id)? {
            fact.valid_until = Some(fact.valid_until.map_or(ended, |until| until.min(ended)));
        }
        if let Some(mut known) = tx.fact(fact.id)?
            && known.author == self.author
            && count_cuts(fact.texts_mut()) > count_cuts(known.texts_mut())
        {
            tx.reword_fact(&Fact { valid_until: known.valid_until, ..fact.clone() })?;
            self.note_cuts(tx, fact.id, count_cuts(fact.texts_mut()))?;
            erase::request_purge(tx)?;
        }
        if !self.has_retracted(tx, fact.id)? {
            imported.facts += u64::from(tx.put_fact(&fact)?);
        }
        Ok(())
    }

    fn drop_title_and_summary(&self, tx: &Tx, uid: Uid) -> Result<()> {
        if let Some(session) = tx.session_by_uid(uid)?
            && session.author == self.author
        {
            erase::drop_title_and_summary(tx, session.id)?;
        }
        Ok(())
    }

    /// Obeys tombstones. Returns the notes that were edited here and the summaries that are left over, to be erased.
    fn retract_items(&self, tx: &Tx, ids: Vec<Uid>) -> Result<Vec<Uid>> {
        let mut events_by_session: BTreeMap<SessionId, Vec<Uid>> = BTreeMap::new();
        let mut added_here = Vec::new();
        for id in BTreeSet::from_iter(ids) {
            if let Some(author) = &self.author {
                erase::note_retraction(tx, author, id, &ALWAYS)?;
            }
            if let Some(row) = tx.event_row_by_uid(id)? {
                if self.is_own() || self.is_author_of(tx, &row)? {
                    events_by_session.entry(row.session).or_default().push(id);
                }
            } else if self.is_own() || tx.fact(id)?.is_some_and(|fact| fact.author == self.author) {
                erase_item(tx, id)?;
            } else {
                self.retract_note(tx, id, &mut added_here)?;
            }
        }
        for (session, ids) in events_by_session {
            let summary = self.own_summary_of(tx, session)?;
            // Erasing from one session can take a summary out of another, so the rows are read only now.
            let mut rows = Vec::new();
            for id in ids {
                rows.extend(tx.event_row_by_uid(id)?);
            }
            erase::erase_rows(tx, &rows, &mut Forgotten::default())?;
            // The device that forgot the whole session may never have seen a summary that this one has sent.
            if let Some(summary) = summary
                && tx.session(session)?.is_none()
                && !tx.is_forgotten(summary)?
            {
                added_here.push(summary);
            }
        }
        Ok(added_here)
    }

    /// The id of a session's summary, if it has one and is the owner's.
    fn own_summary_of(&self, tx: &Tx, session: SessionId) -> Result<Option<Uid>> {
        let Some(session) = tx.session(session)? else { return Ok(None) };
        let summary = tx.event_row_by_uid(Uid::summary_of(session.uid))?;
        Ok(if self.is_own() { summary.map(|row| row.uid) } else { None })
    }

    /// The teammate who began a note takes back all of it. Any other takes back only their edits.
    fn retract_note(&self, tx: &Tx, id: Uid, added_here: &mut Vec<Uid>) -> Result<()> {
        let revisions = tx.revisions(id)?.into_iter().map(|stored| stored.note);
        let (theirs, others): (Vec<_>, Vec<_>) = revisions.partition(|note| note.author == self.author);
        let has_first = |revisions: &[Note]| revisions.iter().any(|note| note.parents.is_empty());
        let began_it = has_first(&theirs) && !has_first(&others);
        if !began_it {
            erase::take_back_edits(tx, self.author.as_deref(), id)?;
        } else if others.iter().any(|note| note.author.is_none()) {
            added_here.push(id);
        } else {
            erase_item(tx, id)?;
        }
        Ok(())
    }

    fn apply_rule(&self, tx: &Tx, rule: &Erasure) -> Result<()> {
        // The owner's own rule is only stored here. `erase::enforce` carries it out at the end of the batch.
        let Some(author) = &self.author else { return Ok(tx.add_erasure(rule)?) };
        // A teammate's can only be a span of one of their sessions.
        let Erasure::Span { session: Some(session), .. } = rule else { return Ok(()) };
        erase::note_retraction(tx, author, *session, &rule.times())?;
        erase::take_back_span(tx, author, *session, &rule.times())
    }
}

/// Decides which events of one run are stored.
struct EventFilter<'a> {
    origin: &'a Origin,
    tx: &'a Tx<'a>,
    info: &'a SessionInfo,
    session: Uid,
    /// Whether the run holds new texts of events, and not new events.
    revises: bool,
    sieve: Sieve,
    /// The spans of the session that the signer has taken back.
    retracted_spans: Vec<Range<Time>>,
    /// If false, no event needs to be looked up among the retractions.
    has_retracted_anything: bool,
    /// Whether a stored event came again with something cut out, so that its old text is to be purged.
    has_cuts: bool,
}

impl<'a> EventFilter<'a> {
    fn new(origin: &'a Origin, tx: &'a Tx<'a>, info: &'a SessionInfo, revises: bool) -> Result<Self> {
        let session = info.uid();
        let retracted_spans = origin.retracted_spans(tx, session)?;
        let has_retracted_anything = origin.has_retracted_anything(tx)?;
        let mut sieve = Sieve::default();
        if origin.gate.bars_session(tx, info, None)? {
            sieve.bar(session);
        }
        Ok(Self { origin, tx, info, session, revises, sieve, retracted_spans, has_retracted_anything, has_cuts: false })
    }

    fn keeps(&mut self, event: &Event) -> Result<bool> {
        let is_admitted = match self.tx.event_row_by_uid(event.uid)? {
            Some(stored) => self.admits_again(&stored, event)?,
            None => self.admits_new(event)?,
        };
        Ok(is_admitted && !self.is_retracted(event)?)
    }

    /// The gate does not judge a stored event again, or it could never have a string cut out of it.
    fn admits_again(&mut self, stored: &EventRow, event: &Event) -> Result<bool> {
        let is_cut = self.revises && event.text.contains(REDACTED);
        self.has_cuts |= is_cut;
        let is_author = self.origin.is_author_of(self.tx, stored)?;
        if is_cut && is_author {
            self.origin.note_cuts(self.tx, event.uid, count_cuts(event.clone().texts_mut()))?;
        }
        Ok(is_author)
    }

    fn admits_new(&mut self, event: &Event) -> Result<bool> {
        if self.is_stale_summary(event)? {
            return Ok(false);
        }
        self.sieve.admits(&self.origin.gate, self.tx, self.info, self.session, event)
    }

    /// Whether the event is a summary that may retell something which this store has forgotten.
    fn is_stale_summary(&self, event: &Event) -> Result<bool> {
        // What the store wrote before a restore may be older than any number of things that it has forgotten since.
        if self.origin.is_former && event.kind == Kind::Summary && event.uid == Uid::summary_of(self.session) {
            return Ok(self.tx.session_by_uid(self.session)?.is_none_or(|own| is_untitled(&own)));
        }
        // A member's other device may have written it before it heard of what was forgotten.
        erase::is_stale_summary(self.tx, self.info, event)
    }

    fn is_retracted(&self, event: &Event) -> Result<bool> {
        if self.retracted_spans.iter().any(|span| span.contains(&event.time)) {
            return Ok(true);
        }
        Ok(self.has_retracted_anything && self.origin.has_retracted(self.tx, event.uid)?)
    }
}

/// Fills in a missing text, or replaces it with a copy that has more cut out of it.
fn take_if_more_cut(stored: &mut Option<String>, sent: &mut Option<String>) {
    if stored.is_none() || count_cuts(sent.iter_mut()) > count_cuts(stored.iter_mut()) {
        stored.clone_from(sent);
    }
}

/// Any member can end a fact. The end is kept for a fact that has yet to arrive.
fn end_fact(tx: &Tx, id: Uid, at: Time, imported: &mut Imported) -> Result<()> {
    match tx.fact(id)? {
        Some(fact) => imported.facts += u64::from(tx.put_fact(&Fact { valid_until: Some(at), ..fact })?),
        None => tx.add_fact_end(id, at)?,
    }
    Ok(())
}

fn erase_item(tx: &Tx, id: Uid) -> Result<()> {
    erase::erase_item(tx, id, &mut Forgotten::default())
}
