//! Does all the work on a bundle's entries that needs no transaction: it leaves out the projects that are not pulled,
//! redacts the rest, and compresses events in runs.

use std::iter::Peekable;
use std::vec::IntoIter;

use anyhow::Result;
use hansard_engine::Line;
use hansard_engine::capture::ReadyRun;
use hansard_home::redact::Redactor;
use hansard_model::{Event, Fact, Note, Run, SessionInfo, Time, Uid};
use hansard_projects::Location;
use hansard_store::Erasure;

use crate::bundle::{BundleEntry, Vector};
use crate::seal;
use crate::space::{GLOBAL, Space};

/// The tombstones of one entry are applied in one transaction, so this bounds its size.
const MOST_TOMBSTONES_AT_ONCE: usize = 2000;

/// An entry that is ready to store.
pub enum ReadyEntry {
    /// A project that is in the space, whether or not it is pulled.
    Project(String),
    /// A session's description, with any events that follow it.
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

/// The session that the events which follow belong to.
#[derive(Clone)]
struct Heading {
    project: String,
    root: Option<String>,
    info: SessionInfo,
}

struct Preparation<'a> {
    space: &'a Space,
    redactor: &'a Redactor,
    rest: Peekable<IntoIter<BundleEntry>>,
    /// None while the session last named is of a project that is not pulled.
    heading: Option<Heading>,
    ready: Vec<ReadyEntry>,
}

pub fn prepare(entries: Vec<BundleEntry>, space: &Space, redactor: &Redactor) -> Result<Vec<ReadyEntry>> {
    let rest = entries.into_iter().peekable();
    let mut preparation = Preparation { space, redactor, rest, heading: None, ready: Vec::new() };
    while let Some(entry) = preparation.rest.next() {
        preparation.take(entry)?;
    }
    Ok(preparation.ready)
}

impl Preparation<'_> {
    fn take(&mut self, entry: BundleEntry) -> Result<()> {
        let mut is_wanted = true;
        if let Some(project) = project_of(&entry) {
            is_wanted = self.space.projects.wants(project);
            self.ready.push(ReadyEntry::Project(project.to_owned()));
        }
        match entry {
            BundleEntry::Line(Line::Session { .. }) if !is_wanted => self.heading = None,
            BundleEntry::Line(Line::Session { project, root, info }) => {
                let root = root.map(|root| self.redactor.cleaned(&root));
                self.heading = Some(Heading { project, root, info });
                // A heading without events is there to change the session's description.
                if !self.rest.peek().is_some_and(|next| is_new_event(next) || is_revised_event(next)) {
                    self.add_run(Run::default())?;
                }
            }
            BundleEntry::Line(Line::Event(first)) => {
                let events = self.take_events(first, is_new_event);
                self.add_run(Run { events, ..Run::default() })?;
            }
            BundleEntry::Revised(first) => {
                let events = self.take_events(first, is_revised_event);
                self.add_run(Run { events, revises: true, ..Run::default() })?;
            }
            other if is_wanted => self.add_item(other),
            _ => {}
        }
        Ok(())
    }

    /// `first`, and the events of its sort that directly follow it.
    fn take_events(&mut self, first: Event, is_alike: fn(&BundleEntry) -> bool) -> Vec<Event> {
        let mut events = vec![first];
        while let Some(BundleEntry::Line(Line::Event(event)) | BundleEntry::Revised(event)) =
            self.rest.next_if(is_alike)
        {
            events.push(event);
        }
        events
    }

    /// Adds the run to the session last named, if that is pulled.
    fn add_run(&mut self, run: Run) -> Result<()> {
        let Some(Heading { project, root, info }) = self.heading.clone() else { return Ok(()) };
        let run = ReadyRun::new(Run { session: info, ..run }, Location::keyed(&project, None), self.redactor)?;
        self.ready.push(ReadyEntry::Run { project, root, run: Box::new(run) });
        Ok(())
    }

    /// Takes an entry that is neither a session nor an event. Lines that only an export may hold are ignored.
    fn add_item(&mut self, entry: BundleEntry) {
        match entry {
            BundleEntry::Line(Line::Note(mut note)) => {
                hansard_notes::clean(&mut note, self.redactor);
                self.ready.push(ReadyEntry::Note(Box::new(note)));
            }
            BundleEntry::Line(Line::Fact(mut fact)) => {
                self.redactor.clean_all(fact.texts_mut());
                self.ready.push(ReadyEntry::Fact(Box::new(fact)));
            }
            BundleEntry::Line(Line::Tombstone { id, .. }) => match self.ready.last_mut() {
                Some(ReadyEntry::Tombstones(ids)) if ids.len() < MOST_TOMBSTONES_AT_ONCE => ids.push(id),
                _ => self.ready.push(ReadyEntry::Tombstones(vec![id])),
            },
            BundleEntry::Line(Line::Erasure(rule @ Erasure::Span { session: Some(_), .. })) => {
                self.ready.push(ReadyEntry::Rule(rule));
            }
            BundleEntry::Private(text) => {
                if let Some(rule) = self.open_private(&text) {
                    self.ready.push(ReadyEntry::Rule(rule));
                }
            }
            BundleEntry::Untitled(session) => self.ready.push(ReadyEntry::Untitled(session)),
            BundleEntry::FactEnded { id, at } => self.ready.push(ReadyEntry::FactEnded(id, at)),
            BundleEntry::Vector(vector) => self.ready.push(ReadyEntry::Vector(vector)),
            _ => {}
        }
    }

    /// None if the rule is for another member's devices, or is damaged.
    fn open_private(&self, text: &str) -> Option<Erasure> {
        let encrypted = hex::decode(text).ok()?;
        let decrypted = seal::decrypt(std::slice::from_ref(&self.space.member), &encrypted).ok()?;
        serde_json::from_slice(&decrypted.plain).ok()
    }
}

/// The name in the space of the project that an entry names.
fn project_of(entry: &BundleEntry) -> Option<&str> {
    match entry {
        BundleEntry::Line(Line::Session { project, .. }) => Some(project),
        BundleEntry::Line(Line::Note(Note { project, .. }) | Line::Fact(Fact { project, .. })) => {
            Some(project.as_deref().unwrap_or(GLOBAL))
        }
        _ => None,
    }
}

fn is_new_event(entry: &BundleEntry) -> bool {
    matches!(entry, BundleEntry::Line(Line::Event(_)))
}

fn is_revised_event(entry: &BundleEntry) -> bool {
    matches!(entry, BundleEntry::Revised(_))
}
