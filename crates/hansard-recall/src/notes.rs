//! Lists of notes: for people, for a session's context, and of those that say nearly the same.

use std::cmp::Reverse;

use anyhow::Result;
use hansard_model::{Kind, Note, NoteKind, Origin, ProjectId, TaskStatus, Time};
use hansard_notes::{NoteView, Notes};
use hansard_projects::{Projects, Trust};
use hansard_request::{Page, Paging};
use hansard_store::StoredNote;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::recaller::Recaller;
use crate::request::SearchRequest;
use crate::scope::Scope;

/// Of each project, this many notes besides the pinned ones compete for a session's context, which holds far fewer.
const CONTENDERS: usize = 60;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct NoteFilter {
    /// This project instead of the current one: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Every project's notes
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "project"))]
    pub all: bool,
    /// Only this kind
    #[cfg_attr(feature = "clap", arg(long))]
    pub kind: Option<NoteKind>,
    /// Only notes with this tag
    #[cfg_attr(feature = "clap", arg(long))]
    pub tag: Option<String>,
    /// Only pinned notes
    #[cfg_attr(feature = "clap", arg(long))]
    pub pinned: bool,
    /// Also superseded, rejected and expired notes, and finished tasks
    #[cfg_attr(feature = "clap", arg(long))]
    pub past: bool,
}

impl NoteFilter {
    fn admits(&self, note: &Note, now: Time) -> bool {
        let is_finished = matches!(note.status, Some(TaskStatus::Done | TaskStatus::Dropped));
        self.kind.map_or(note.kind != NoteKind::Skill, |kind| kind == note.kind)
            && self.tag.as_ref().is_none_or(|tag| note.tags.contains(&tag.to_lowercase()))
            && (note.pinned || !self.pinned)
            && (self.past || (note.stands(now) && !is_finished))
    }
}

impl Recaller<'_> {
    /// The standing notes of a project, and the global ones, that best match a text.
    pub fn similar_notes(&self, text: &str, project: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        let mut request = SearchRequest {
            query: text.replace('"', " "),
            scope: Scope { project: project.map(str::to_owned), ..Scope::default() },
            kinds: vec![Kind::Note],
            limit: Some(limit),
            lexical: true,
            strict: true,
            ..SearchRequest::default()
        };
        let mut notes = Vec::new();
        loop {
            let results = self.search_quietly(&request)?;
            for hit in results.hits {
                notes.extend(
                    self.store
                        .record
                        .note_at(hit.seq)?
                        .map(|stored| stored.note)
                        .filter(|note| note.stands(Time::now())),
                );
            }
            if notes.len() >= limit || results.next.is_none() {
                notes.truncate(limit);
                return Ok(notes);
            }
            request.cursor = results.next;
            request.limit = request.limit.map(|limit| 4 * limit);
        }
    }

    /// The global notes and those of these projects that belong in a session's context, most useful first. Every pinned
    /// one is among them.
    pub fn standing_notes(&self, projects: &[(ProjectId, Trust)], now: Time) -> Result<Vec<Note>> {
        let nobody = Trust::default();
        let sources = projects.iter().map(|(project, trust)| (Some(*project), trust)).chain([(None, &nobody)]);
        let mut notes = Vec::new();
        for (project, trust) in sources {
            let mut unpinned = 0;
            for stored in self.store.record.ranked_notes(project, !trust.has_no_teammates()) {
                let stored = stored?;
                if stored.note.stands(now) && trust.covers_note(&self.store.record, &stored)? {
                    unpinned += usize::from(!stored.note.pinned);
                    notes.push(stored.note);
                }
                if unpinned == CONTENDERS {
                    break;
                }
            }
        }
        notes.sort_by_key(|note| Reverse((note.pinned, note.importance, note.origin != Origin::Curator, note.time)));
        Ok(notes)
    }

    /// Notes, latest first: the project's and the global ones. In a submodule, its superprojects' too.
    pub fn notes(&self, filter: &NoteFilter, paging: &Paging) -> Result<Page<NoteView>> {
        let mut projects = Vec::new();
        match filter.project.as_deref() {
            _ if filter.all => {}
            None | Some(".") => {
                for place in Projects::of(self.store).places_around(Projects::of(self.store).place("".as_ref())) {
                    projects.extend(place.project(&self.store.record)?);
                }
            }
            Some(name) => projects = Projects::of(self.store).projects_called(name)?,
        }
        let now = Time::now();
        let is_wanted = |stored: &StoredNote| {
            let is_here =
                stored.project.is_none_or(|own| filter.all || projects.iter().any(|project| project.id == own));
            is_here && filter.admits(&stored.note, now)
        };
        let fetch = |before: Option<[i64; 2]>, count| {
            let all = self.store.record.latest_notes(before.map(|[time, seq]| (Time(time), seq)));
            Ok(all.filter(|stored| stored.as_ref().map_or(true, is_wanted)).take(count).collect::<Result<_, _>>()?)
        };
        let page = paging.by_key(30, fetch, |last: &StoredNote| [last.note.time.0, last.seq])?;
        let is_filtered_out = page.items.is_empty() && self.store.record.note_count()? > 0;
        let notice = is_filtered_out.then(|| "there are notes, but none of them matches".to_owned());
        page.with_notice(notice).try_map(|stored| Notes::of(self.store).note_view(stored.note))
    }
}
