//! Stores a bundle's entries, as far as its signer has the right.
//!
//! The author of everything is the signer. A teammate adds to the record, and changes or takes back only what is theirs.
//! Another device of the store's owner has the owner's rights. Of two copies of a text, the one with more cut out of it
//! wins, in whatever order they arrive.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use hansard_engine::capture::{ReadyRun, store_run};
use hansard_engine::erase::{self, Forgotten, count_cuts};
use hansard_engine::{Imported, Line, Loader};
use hansard_gate::{Gate, Sieve};
use hansard_home::redact::Redactor;
use hansard_model::{Event, Fact, Kind, Note, Run, SessionInfo, Time, Uid};
use hansard_projects::Location;
use hansard_redact::REDACTED;
use hansard_store::{Erasure, EventRow, Session, Tx};

use crate::bundle::{Entry, Vector};
use crate::seal;
use crate::space::{GLOBAL, Space};
use crate::vectors::Arrivals;

const ALWAYS: Range<Time> = Time(i64::MIN)..Time(i64::MAX);

/// An entry after all the work that needs no transaction.
pub enum Ready {
    /// A project that is in the space, whether or not it is pulled.
    Project(String),
    Run {
        project: String,
        root: Option<String>,
        run: Box<ReadyRun>,
    },
    Note(Box<Note>),
    Fact(Box<Fact>),
    FactEnded(Uid, Time),
    Tombstones(Vec<Uid>),
    Rule(Erasure),
    Untitled(Uid),
    Vector(Vector),
}

#[derive(Clone)]
pub struct Origin {
    pub space: String,
    /// None for another device of the store's owner.
    pub author: Option<String>,
    /// The bundle is this store's own, from before a restore.
    pub is_former: bool,
    pub gate: Arc<Gate>,
}

pub fn prepare(entries: Vec<Entry>, space: &Space, redactor: &Redactor) -> Result<Vec<Ready>> {
    let (mut ready, mut open) = (Vec::new(), None::<(String, Option<String>, SessionInfo)>);
    let mut entries = entries.into_iter().peekable();
    while let Some(entry) = entries.next() {
        let project = match &entry {
            Entry::Line(Line::Session { project, .. }) => Some(project.as_str()),
            Entry::Line(Line::Note(Note { project, .. }) | Line::Fact(Fact { project, .. })) => {
                Some(project.as_deref().unwrap_or(GLOBAL))
            }
            _ => None,
        };
        let is_wanted = project.is_none_or(|project| space.projects.wants(project));
        ready.extend(project.map(|project| Ready::Project(project.to_owned())));
        let (mut events, revises) = (Vec::new(), matches!(entry, Entry::Revised(_)));
        match entry {
            Entry::Line(Line::Session { project, root, info }) => {
                open = is_wanted.then(|| (project, root.map(|root| redactor.cleaned(&root)), info));
                if matches!(entries.peek(), Some(Entry::Line(Line::Event(_)) | Entry::Revised(_))) {
                    continue;
                }
            }
            Entry::Line(Line::Event(event)) | Entry::Revised(event) => {
                events.push(event);
                let is_alike = |next: &Entry| {
                    if revises {
                        matches!(next, Entry::Revised(_))
                    } else {
                        matches!(next, Entry::Line(Line::Event(_)))
                    }
                };
                while let Some(Entry::Line(Line::Event(event)) | Entry::Revised(event)) = entries.next_if(is_alike) {
                    events.push(event);
                }
            }
            other => {
                is_wanted.then(|| prepare_item(other, space, redactor, &mut ready));
                continue;
            }
        }
        if let Some((project, root, session)) = open.clone() {
            let run = ReadyRun::new(
                Run { session, events, revises, ..Run::default() },
                Location::keyed(&project, None),
                redactor,
            )?;
            ready.push(Ready::Run { project, root, run: Box::new(run) });
        }
    }
    Ok(ready)
}

fn prepare_item(entry: Entry, space: &Space, redactor: &Redactor, ready: &mut Vec<Ready>) {
    match entry {
        Entry::Line(Line::Note(mut note)) => {
            hansard_notes::clean(&mut note, redactor);
            ready.push(Ready::Note(Box::new(note)));
        }
        Entry::Line(Line::Fact(mut fact)) => {
            redactor.clean_all(fact.texts_mut());
            ready.push(Ready::Fact(Box::new(fact)));
        }
        Entry::Line(Line::Tombstone { id, .. }) => match ready.last_mut() {
            Some(Ready::Tombstones(ids)) if ids.len() < 2000 => ids.push(id),
            _ => ready.push(Ready::Tombstones(vec![id])),
        },
        Entry::Line(Line::Erasure(rule @ Erasure::Span { session: Some(_), .. })) => ready.push(Ready::Rule(rule)),
        Entry::Private(text) => {
            let opened = hex::decode(text)
                .ok()
                .and_then(|bytes| seal::decrypt(std::slice::from_ref(&space.member), &bytes).ok());
            ready.extend(opened.and_then(|(plain, _)| serde_json::from_slice(&plain).ok()).map(Ready::Rule));
        }
        Entry::Untitled(session) => ready.push(Ready::Untitled(session)),
        Entry::FactEnded { id, at } => ready.push(Ready::FactEnded(id, at)),
        Entry::Vector(vector) => ready.push(Ready::Vector(vector)),
        _ => {}
    }
}

/// Hands a bundle to the loader. The projects that it names are added to `seen`.
pub fn store(
    loader: &mut Loader,
    origin: &Origin,
    space: &Space,
    ready: Vec<Ready>,
    seen: &mut BTreeSet<String>,
    arrivals: &mut Arrivals,
) -> Result<()> {
    let record = &loader.writer.record;
    let local = |name: &Option<String>| name.as_deref().map(|name| space.projects.local_key(record, name)).transpose();
    for mut item in ready {
        let mut bytes = 512;
        match &mut item {
            Ready::Project(name) => {
                seen.insert(std::mem::take(name));
                continue;
            }
            Ready::Run { project, root, run } => {
                run.place = Location::keyed(&space.projects.local_key(record, project)?, root.as_deref());
                run.info.author.clone_from(&origin.author);
                bytes += run.bytes();
            }
            Ready::Note(note) => {
                (note.project, note.author) = (local(&note.project)?, origin.author.clone());
                bytes += note.body.len();
            }
            Ready::Fact(fact) => (fact.project, fact.author) = (local(&fact.project)?, origin.author.clone()),
            _ => {}
        }
        if let Ready::Vector(vector) = item {
            arrivals.add(vector, &origin.author);
            continue;
        }
        let origin = origin.clone();
        loader.defer(bytes, move |tx, imported| {
            let apply = || {
                let before = tx.running_totals().seq;
                let answered = origin.apply(tx, item, imported)?;
                tx.mark_pulled(&origin.space, before)?;
                // These tombstones are news: they take back what this store's owner had added to a retracted note.
                answered.into_iter().try_for_each(|note| erase::erase_item(tx, note, &mut Forgotten::default()))
            };
            if origin.author.is_some() { erase::sparing_copies(tx, apply) } else { apply() }
        })?;
    }
    Ok(())
}

impl Origin {
    /// Returns the notes that are still to be erased.
    fn apply(&self, tx: &Tx, item: Ready, imported: &mut Imported) -> Result<Vec<Uid>> {
        let project = match &item {
            Ready::Run { run, .. } => run.place.remote.as_deref(),
            Ready::Note(note) => note.project.as_deref(),
            Ready::Fact(fact) => fact.project.as_deref(),
            _ => None,
        };
        let is_excluded = project.is_some_and(|key| self.gate.bars_project(key));
        match item {
            _ if is_excluded => imported.left_out += 1,
            Ready::Run { run, root, .. } => self.run(tx, *run, root, imported)?,
            // What is for every project would be injected everywhere, so only the owner's own is taken.
            Ready::Note(note) if note.project.is_some() || self.author.is_none() => self.note(tx, *note, imported)?,
            Ready::Fact(fact) if fact.project.is_some() || self.author.is_none() => self.fact(tx, *fact, imported)?,
            Ready::FactEnded(id, at) => match tx.fact(id)? {
                Some(fact) => imported.facts += u64::from(tx.put_fact(&Fact { valid_until: Some(at), ..fact })?),
                None => tx.add_fact_end(id, at)?,
            },
            Ready::Tombstones(ids) => return self.tombstones(tx, ids),
            Ready::Rule(rule) => self.rule(tx, &rule)?,
            Ready::Untitled(uid) => self.session(tx, uid)?.map_or(Ok(()), |session| erase::untitle(tx, session.id))?,
            _ => {}
        }
        Ok(Vec::new())
    }

    /// The session, if it is the signer's.
    fn session(&self, tx: &Tx, uid: Uid) -> Result<Option<Session>> {
        Ok(tx.session_by_uid(uid)?.filter(|session| session.author == self.author))
    }

    fn owns(&self, tx: &Tx, row: &EventRow) -> Result<bool> {
        Ok(tx.session(row.session)?.is_some_and(|session| session.author == self.author))
    }

    /// What the store wrote before a restore may be older than any number of things that it has forgotten since.
    fn is_stale_summary(&self, tx: &Tx, sent: &SessionInfo, event: &Event) -> Result<bool> {
        if self.is_former && event.kind == Kind::Summary && event.uid == Uid::summary_of(sent.uid()) {
            return Ok(tx.session_by_uid(sent.uid())?.is_none_or(|own| own.title.as_deref() == Some("")));
        }
        Ok(self.author.is_none() && erase::is_stale_summary(tx, sent, event)?)
    }

    /// What the owner cuts on another device comes with its rule, and needs no note.
    fn note_cuts(&self, tx: &Tx, id: Uid, count: usize) -> Result<()> {
        if self.author.is_some() && count > 0 { erase::note_cuts(tx, id, count) } else { Ok(()) }
    }

    fn retracted(&self, tx: &Tx, id: Uid) -> Result<Vec<Range<Time>>> {
        Ok(self.author.as_deref().map(|author| tx.retracted(author, id)).transpose()?.unwrap_or_default())
    }

    fn run(&self, tx: &Tx, mut run: ReadyRun, root: Option<String>, imported: &mut Imported) -> Result<()> {
        if let Some(known) = tx.session_by_uid(run.info.uid())? {
            if known.author != self.author {
                return Ok(());
            }
            let (mut known, mut root, info) = (known, root, &mut run.info);
            let stored = [&mut known.cwd, &mut known.root, &mut known.branch, &mut known.model, &mut known.title];
            for (stored, sent) in
                stored.into_iter().zip([&mut info.cwd, &mut root, &mut info.branch, &mut info.model, &mut info.title])
            {
                if stored.is_none() || count_cuts(sent.iter_mut()) > count_cuts(stored.iter_mut()) {
                    stored.clone_from(sent);
                }
            }
            tx.reword_session(&known)?;
            self.note_cuts(tx, known.uid, count_cuts(known.texts_mut()))?;
        }
        let spans = self.retracted(tx, run.info.uid())?;
        let has_retracted =
            self.author.as_deref().map(|author| tx.has_retracted_any(author)).transpose()? == Some(true);
        let mut is_revised = false;
        let mut sieve = Sieve::default();
        let session = run.info.uid();
        if self.gate.bars_session(tx, &run.info, None)? {
            sieve.bar(session);
        }
        for block in &mut run.blocks {
            block.retain(|event| {
                let known = tx.event_row_by_uid(event.uid)?;
                let is_cut = known.is_some() && run.revises && event.text.contains(REDACTED);
                is_revised |= is_cut;
                // A stored event is not judged again, or it could never have a string cut out of it.
                let is_wanted = match known {
                    Some(row) => self.owns(tx, &row)?,
                    None if self.is_stale_summary(tx, &run.info, event)? => false,
                    None => sieve.admits(&self.gate, tx, &run.info, session, event)?,
                };
                if is_cut && is_wanted {
                    self.note_cuts(tx, event.uid, count_cuts(event.clone().texts_mut()))?;
                }
                anyhow::Ok(
                    is_wanted
                        && !spans.iter().any(|span| span.contains(&event.time))
                        && (!has_retracted || self.retracted(tx, event.uid)?.is_empty()),
                )
            })?;
        }
        run.blocks.retain(|block| block.bytes() > 0);
        imported.events += store_run(tx, run)?.map_or(0, |(_, gained)| gained.new);
        if is_revised { erase::mark_unpurged(tx) } else { Ok(()) }
    }

    fn note(&self, tx: &Tx, mut note: Note, imported: &mut Imported) -> Result<()> {
        match tx.revisions(note.id)?.into_iter().find(|stored| stored.note.revision == note.revision) {
            Some(mut stored) if stored.note.author == self.author => {
                if count_cuts(note.texts_mut()) <= count_cuts(stored.note.texts_mut()) {
                    return Ok(());
                }
                let Note { title, body, tags, recipient, .. } = note;
                stored.note = Note { title, body, tags, recipient, ..stored.note };
                tx.reword_revision(&stored)?;
                self.note_cuts(tx, stored.note.revision, count_cuts(stored.note.texts_mut()))?;
                erase::mark_unpurged(tx)?;
            }
            None if self.retracted(tx, note.id)?.is_empty() => imported.notes += u64::from(tx.add_revision(&note)?),
            _ => {}
        }
        Ok(())
    }

    fn fact(&self, tx: &Tx, mut fact: Fact, imported: &mut Imported) -> Result<()> {
        fact.valid_until = fact.valid_until.into_iter().chain(tx.fact_end(fact.id)?).min();
        if let Some(mut known) = tx.fact(fact.id)?.filter(|known| known.author == self.author)
            && count_cuts(fact.texts_mut()) > count_cuts(known.texts_mut())
        {
            tx.reword_fact(&Fact { valid_until: known.valid_until, ..fact.clone() })?;
            self.note_cuts(tx, fact.id, count_cuts(fact.texts_mut()))?;
            erase::mark_unpurged(tx)?;
        }
        if self.retracted(tx, fact.id)?.is_empty() {
            imported.facts += u64::from(tx.put_fact(&fact)?);
        }
        Ok(())
    }

    fn tombstones(&self, tx: &Tx, ids: Vec<Uid>) -> Result<Vec<Uid>> {
        let (mut rows, mut answered) = (BTreeMap::<_, Vec<Uid>>::new(), Vec::new());
        let erase = |id| erase::erase_item(tx, id, &mut Forgotten::default());
        for id in ids.into_iter().collect::<BTreeSet<_>>() {
            self.author.iter().try_for_each(|author| erase::note_retraction(tx, author, id, &ALWAYS))?;
            if let Some(row) = tx.event_row_by_uid(id)? {
                if self.author.is_none() || self.owns(tx, &row)? {
                    rows.entry(row.session).or_default().push(id);
                }
            } else if self.author.is_none() || tx.fact(id)?.is_some_and(|fact| fact.author == self.author) {
                erase(id)?;
            } else {
                let (theirs, others): (Vec<_>, Vec<_>) = tx
                    .revisions(id)?
                    .into_iter()
                    .map(|stored| stored.note)
                    .partition(|note| note.author == self.author);
                // Whoever began a note takes back all of it. Anyone else takes back only their edits.
                let began = |notes: &[Note]| notes.iter().any(|note| note.parents.is_empty());
                if began(&theirs) && !began(&others) {
                    if others.iter().any(|note| note.author.is_none()) { answered.push(id) } else { erase(id)? }
                } else {
                    erase::take_back_edits(tx, self.author.as_deref(), id)?;
                }
            }
        }
        for ids in rows.into_values() {
            // Erasing from one session can take a summary out of another, so the rows are read only now.
            let rows = ids.into_iter().filter_map(|id| tx.event_row_by_uid(id).transpose());
            erase::erase_rows(tx, &rows.collect::<Result<Vec<_>, _>>()?, &mut Forgotten::default())?;
        }
        Ok(answered)
    }

    /// The owner's own rule waits for `enforce`. A teammate's can only be a span of one of their sessions.
    fn rule(&self, tx: &Tx, rule: &Erasure) -> Result<()> {
        let (Some(author), Erasure::Span { session: Some(uid), .. }) = (&self.author, rule) else {
            return Ok(self.author.is_none().then(|| tx.add_erasure(rule)).transpose().map(drop)?);
        };
        erase::note_retraction(tx, author, *uid, &rule.times())?;
        erase::take_back_span(tx, author, *uid, &rule.times())
    }
}
