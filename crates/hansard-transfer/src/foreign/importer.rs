//! What every tool's reader shares: ids that stay the same, projects, and leaving out what the record already has.
//!
//! A project is given by the tool's own name for it, which is empty if the tool has none for an item.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use hansard_agents::SOURCES;
use hansard_engine::{Line, Loader};
use hansard_home::redact::Redactor;
use hansard_model::{Details, Event, Fact, Kind, Note, Origin, SessionInfo, Time, Uid};
use hansard_notes::title_and_body;
use hansard_projects::Location;
use hansard_store::{Erasure, Record};

/// The project of a note that belongs to none.
pub(super) const NO_PROJECT: &str = "";

/// An event as another tool has it.
pub(super) struct ForeignEvent<'a> {
    /// It names the event within its session.
    pub(super) id: &'a str,
    pub(super) kind: Kind,
    pub(super) time: Time,
    pub(super) text: &'a str,
}

/// A fact as another tool has it.
pub(super) struct ForeignFact<'a> {
    pub(super) id: &'a str,
    pub(super) subject: &'a str,
    pub(super) predicate: &'a str,
    pub(super) object: &'a str,
    pub(super) from: Time,
    pub(super) until: Option<Time>,
}

/// Whether a note or a fact may come in.
enum Admission {
    /// It may, under this key of a project, which a global item lacks.
    Admitted(Option<String>),
    LeftOut,
}

/// Takes the items of one store of another tool's, and hands them to the loader as lines.
pub(super) struct Importer<'a, 'b> {
    tool: &'static str,
    loader: &'a mut Loader<'b>,
    record: &'b Record,
    redactor: Redactor,
    rules: Vec<Erasure>,
    /// Each project's location by the tool's name for it. None for one that is excluded.
    locations: HashMap<String, Option<Location>>,
    /// The session that the loader's events go to.
    open: Option<SessionInfo>,
    pub(super) left_out: u64,
}

impl<'a, 'b> Importer<'a, 'b> {
    pub(super) fn new(tool: &'static str, loader: &'a mut Loader<'b>) -> Result<Self> {
        let record = &loader.writer.record;
        let rules: Vec<Erasure> = record.erasures()?.into_iter().map(|(_, rule)| rule).collect();
        let redactor = Redactor::with(rules.clone());
        Ok(Self { tool, loader, record, redactor, rules, locations: HashMap::new(), open: None, left_out: 0 })
    }

    /// Our id for the note or fact that has this one in the tool. It is the same in every import.
    pub(super) fn uid_of(&self, id: &str) -> Uid {
        Uid::of(&[self.tool, id])
    }

    /// Says which folder the tool's name for a project stands for. Only the first that is given counts.
    pub(super) fn locate(&mut self, project: &str, folder: &str) {
        if project.is_empty() || !Path::new(folder).has_root() || self.locations.contains_key(project) {
            return;
        }
        let location = Location::of(folder, None, false, &self.loader.writer.home.environment.home);
        let is_excluded = self.loader.gate.bars_folder(folder, false);
        self.locations.insert(project.to_owned(), (!is_excluded).then_some(location));
    }

    /// Whether the user has forgotten the session that an agent knows by this id.
    pub(super) fn is_forgotten(&self, id: &str) -> bool {
        let is_it = |uid: Uid| SOURCES.iter().any(|source| Uid::session(source.name, id) == uid);
        self.rules.iter().any(|rule| matches!(rule, Erasure::Span { session: Some(uid), .. } if is_it(*uid)))
    }

    /// Whether a transcript has given this session, or the user has forgotten it. The project of one that a transcript
    /// gave is from then on the one that the tool calls `project`.
    pub(super) fn has_session(&mut self, id: &str, project: &str) -> Result<bool> {
        let namesakes = self.record.sessions_named(id)?;
        let captured = namesakes.into_iter().find(|session| session.native == id && session.agent != self.tool);
        let Some(session) = captured else { return Ok(self.is_forgotten(id)) };
        if !project.is_empty() {
            let location = || Some(Location::keyed(&session.address.key, None));
            self.locations.entry(project.to_owned()).or_insert_with(location);
        }
        Ok(true)
    }

    /// Whether this file has been read already, or must not be.
    pub(super) fn has_file(&self, path: &str) -> Result<bool> {
        // A document is known by its path as it is, and a transcript by its path without secrets.
        let is_read = self.record.file(path)?.is_some() || self.record.file(&self.redactor.masked(path))?.is_some();
        Ok(is_read || self.loader.gate.bars_path(path))
    }

    /// Adds an event to a session of this tool's. Without a project, it goes to one that is named after the tool.
    pub(super) fn add_event(&mut self, session: &SessionInfo, project: &str, event: ForeignEvent) -> Result<()> {
        let ForeignEvent { id, kind, time, text } = event;
        let project = if project.is_empty() { self.tool } else { project };
        let Some(location) = self.location_of(project)? else {
            self.left_out += 1;
            return Ok(());
        };
        if text.trim().is_empty() {
            return Ok(());
        }
        let session = SessionInfo { agent: self.tool.to_owned(), ..session.clone() };
        let uid = Uid::of(&[self.tool, &session.id, id]).clustered(&session.id);
        if self.open.as_ref() != Some(&session) {
            self.loader.enter(session.clone(), location)?;
            self.open = Some(session);
        }
        self.loader.push(Line::Event(Event { uid, kind, time, text: text.to_owned(), details: Details::default() }))
    }

    /// Adds a note, whose `body` is its whole text and whose `title` may be empty. One that has changed in the other
    /// tool since the last import gets a new revision.
    pub(super) fn add_note(&mut self, id: &str, project: &str, note: Note) -> Result<()> {
        let uid = self.uid_of(id);
        let state = note.state.to_string();
        let status = note.status.unwrap_or_default().to_string();
        let revision = Uid::of(&[self.tool, id, &note.title, &note.body, &state, &status]);
        let (title, body) = title_and_body(&note.body, Some(&note.title), &self.redactor);
        if title.is_empty() {
            return Ok(());
        }
        let Admission::Admitted(project) = self.admit(project, note.time)? else { return Ok(()) };
        let mut tags = hansard_notes::tags(&note.tags, &self.redactor);
        tags.push(self.tool.to_owned());
        let parents = self.record.heads(uid)?.iter().map(|head| head.note.revision).collect();
        self.loader.push(Line::Note(Note { id: uid, revision, title, body, project, tags, parents, ..note }))
    }

    /// Adds a fact, which belongs to no project. One that lacks a part is passed over.
    pub(super) fn add_fact(&mut self, fact: ForeignFact) -> Result<()> {
        let subject = self.clean_phrase(fact.subject);
        let predicate = self.clean_phrase(fact.predicate);
        let object = self.clean_phrase(fact.object);
        if subject.is_empty() || predicate.is_empty() || object.is_empty() {
            return Ok(());
        }
        let Admission::Admitted(_) = self.admit(NO_PROJECT, fact.from)? else { return Ok(()) };
        self.loader.push(Line::Fact(Fact {
            id: self.uid_of(fact.id),
            subject,
            predicate: predicate.to_lowercase().replace(' ', "_"),
            object,
            valid_from: fact.from,
            valid_until: fact.until,
            origin: Origin::Agent,
            ..Fact::default()
        }))
    }

    /// The text without its secrets, and with single spaces between its words.
    fn clean_phrase(&self, text: &str) -> String {
        self.redactor.cleaned(text).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Leaves out, and counts, a note or a fact whose project is excluded or whose time has been forgotten.
    fn admit(&mut self, project: &str, time: Time) -> Result<Admission> {
        let mut key = None;
        if project != NO_PROJECT {
            let Some(location) = self.location_of(project)? else {
                self.left_out += 1;
                return Ok(Admission::LeftOut);
            };
            key = Some(location.key(self.record)?);
        }
        if self.rules.iter().any(|rule| rule.covers_item(None, key.as_deref(), time)) {
            self.left_out += 1;
            return Ok(Admission::LeftOut);
        }
        Ok(Admission::Admitted(key))
    }

    /// None if the project is excluded.
    fn location_of(&mut self, project: &str) -> Result<Option<Location>> {
        // A tool's name for a project may itself be a folder.
        self.locate(project, project);
        if !self.locations.contains_key(project) {
            let key = self.key_for_name(project)?;
            let is_excluded = self.loader.gate.bars_project(&key);
            self.locations.insert(project.to_owned(), (!is_excluded).then(|| Location::keyed(&key, None)));
        }
        Ok(self.locations[project].clone())
    }

    /// A name without a folder joins the one project of that name, or else becomes a project of its own.
    fn key_for_name(&self, name: &str) -> Result<String> {
        let mut namesakes = self.record.projects_named(name)?;
        if namesakes.is_empty() {
            namesakes = self.record.projects_named(&name.replace('_', "-"))?;
        }
        Ok(match &namesakes[..] {
            [only] => only.key.clone(),
            _ => self.redactor.cleaned(name),
        })
    }
}
