//! What every tool's reader shares: ids that stay the same, projects, and leaving out what the record already has.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use hansard_agents::{Loose, SOURCES};
use hansard_engine::{Line, Loader};
use hansard_home::redact::Redactor;
use hansard_model::{Details, Event, Fact, Kind, Note, Origin, SessionInfo, Time, Uid};
use hansard_notes::titled;
use hansard_projects::Location;
use hansard_store::{Erasure, Record};
use jiff::tz::TimeZone;
use serde_json::Value;

/// The importance of what a tool's model wrote unasked.
pub const OBSERVED: u8 = 1;
/// The importance of what someone saved on purpose.
pub const SAVED: u8 = 3;

pub struct Mover<'a, 'b> {
    tool: &'static str,
    loader: &'a mut Loader<'b>,
    record: &'b Record,
    redactor: Redactor,
    rules: Vec<Erasure>,
    /// By the tool's name for a project. None for one that is excluded.
    places: HashMap<String, Option<Location>>,
    open: Option<SessionInfo>,
    pub left_out: u64,
}

/// An instant, or a date or time without a zone, which these tools write in the user's.
pub fn time(value: &Value) -> Option<Time> {
    let local = || value.str().parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok();
    value.time().or_else(|| Some(local()?.timestamp().into())).map(|time| time.clamp(Time::MIN, Time::MAX))
}

impl<'a, 'b> Mover<'a, 'b> {
    pub fn new(tool: &'static str, loader: &'a mut Loader<'b>) -> Result<Self> {
        let writer = loader.writer;
        let rules: Vec<Erasure> = writer.record.erasures()?.into_iter().map(|(_, rule)| rule).collect();
        Ok(Self {
            tool,
            loader,
            record: &writer.record,
            redactor: Redactor::with(rules.clone()),
            rules,
            places: HashMap::new(),
            open: None,
            left_out: 0,
        })
    }

    pub fn id(&self, id: &str) -> Uid {
        Uid::of(&[self.tool, id])
    }

    /// Says which folder the tool's name for a project stands for. The first word on it counts.
    pub fn locate(&mut self, project: &str, folder: &str) {
        if !project.is_empty() && Path::new(folder).has_root() && !self.places.contains_key(project) {
            let place = Location::of(folder, None, false, &self.loader.writer.home.environment.home);
            let is_excluded = self.loader.gate.bars_folder(folder, false);
            self.places.insert(project.to_owned(), (!is_excluded).then_some(place));
        }
    }

    /// A name without a folder joins the one project of that name, or else becomes a project of its own.
    fn place(&mut self, project: &str) -> Result<Option<Location>> {
        self.locate(project, project);
        if !self.places.contains_key(project) {
            let mut named = self.record.projects_named(project)?;
            if named.is_empty() {
                named = self.record.projects_named(&project.replace('_', "-"))?;
            }
            let key = if let [only] = &named[..] { only.key.clone() } else { self.redactor.cleaned(project) };
            self.places.insert(
                project.to_owned(),
                (!self.loader.gate.bars_project(&key)).then(|| Location::keyed(&key, None)),
            );
        }
        Ok(self.places[project].clone())
    }

    /// Whether the user has forgotten the session that an agent knows by this id.
    pub fn is_forgotten(&self, id: &str) -> bool {
        let is_it = |uid: Uid| SOURCES.iter().any(|source| Uid::session(source.name, id) == uid);
        self.rules.iter().any(|rule| matches!(rule, Erasure::Span { session: Some(uid), .. } if is_it(*uid)))
    }

    /// Whether a transcript has given this session. If so, its project is the one that the tool calls `project`.
    pub fn has_session(&mut self, id: &str, project: &str) -> Result<bool> {
        let sessions = self.record.sessions_named(id)?;
        let known = sessions.into_iter().find(|session| session.native == id && session.agent != self.tool);
        if let Some(session) = known.as_ref().filter(|_| !project.is_empty()) {
            self.places.entry(project.to_owned()).or_insert_with(|| Some(Location::keyed(&session.address.key, None)));
        }
        Ok(known.is_some() || self.is_forgotten(id))
    }

    /// Whether this file has been read already, or must not be.
    pub fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.loader.gate.bars_path(path) || self.record.file(path)?.is_some())
    }

    /// Adds an event to a session of this tool's. `id` names it within that session.
    pub fn event(&mut self, session: &SessionInfo, project: &str, id: &str, said: (Kind, Time, &str)) -> Result<()> {
        let ((kind, time, text), session) = (said, SessionInfo { agent: self.tool.to_owned(), ..session.clone() });
        let Some(place) = self.place(if project.is_empty() { self.tool } else { project })? else {
            self.left_out += 1;
            return Ok(());
        };
        if text.trim().is_empty() {
            return Ok(());
        }
        let uid = Uid::of(&[self.tool, &session.id, id]).clustered(&session.id);
        if self.open.as_ref() != Some(&session) {
            self.loader.enter(session.clone(), place)?;
            self.open = Some(session);
        }
        self.loader.push(Line::Event(Event { uid, kind, time, text: text.to_owned(), details: Details::default() }))
    }

    /// The key of an item's project, which a global item lacks. None, and counted, if the item must stay out.
    fn admit(&mut self, project: &str, time: Time) -> Result<Option<Option<String>>> {
        let key = match project {
            "" => Some(None),
            name => self.place(name)?.map(|place| place.key(self.record)).transpose()?.map(Some),
        };
        let key = key.filter(|key| !self.rules.iter().any(|rule| rule.covers_item(None, key.as_deref(), time)));
        self.left_out += u64::from(key.is_none());
        Ok(key)
    }

    /// Adds a note, whose `body` is its whole text and whose `title` may be empty. One that has changed in the other
    /// tool since the last import gets a new revision.
    pub fn note(&mut self, id: &str, project: &str, mut note: Note) -> Result<()> {
        let (state, status) = (note.state.to_string(), note.status.unwrap_or_default().to_string());
        (note.id, note.revision) = (self.id(id), Uid::of(&[self.tool, id, &note.title, &note.body, &state, &status]));
        (note.title, note.body) = titled(&note.body, Some(&note.title), &self.redactor);
        if note.title.is_empty() {
            return Ok(());
        }
        let Some(project) = self.admit(project, note.time)? else { return Ok(()) };
        let tags = [hansard_notes::tags(&note.tags, &self.redactor), vec![self.tool.to_owned()]].concat();
        let parents = self.record.heads(note.id)?.iter().map(|head| head.note.revision).collect();
        self.loader.push(Line::Note(Note { project, tags, parents, ..note }))
    }

    /// Adds a fact from its subject, predicate and object.
    pub fn fact(&mut self, id: &str, parts: [&str; 3], from: Time, until: Option<Time>) -> Result<()> {
        let [subject, predicate, object] =
            parts.map(|part| self.redactor.cleaned(part).split_whitespace().collect::<Vec<_>>().join(" "));
        if [&subject, &predicate, &object].iter().any(|part| part.is_empty()) || self.admit("", from)?.is_none() {
            return Ok(());
        }
        self.loader.push(Line::Fact(Fact {
            id: self.id(id),
            subject,
            predicate: predicate.to_lowercase().replace(' ', "_"),
            object,
            valid_from: from,
            valid_until: until,
            origin: Origin::Agent,
            ..Fact::default()
        }))
    }
}

/// The start of a note that an agent or a tool's model wrote, which is nearly all that these stores hold.
pub fn by_agent(importance: u8, written: &Value, title: &str, body: String) -> Note {
    let time = time(written).unwrap_or_default();
    Note { time, title: title.to_owned(), body, importance, origin: Origin::Agent, ..Note::default() }
}
