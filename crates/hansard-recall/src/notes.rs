//! Lists of notes: for people, for a session's context, and of those that say nearly the same.

use std::cmp::Reverse;

use anyhow::Result;
use hansard_model::{Kind, Note, NoteKind, Origin, ProjectId, TaskStatus, Time};
use hansard_notes::NoteView;
use hansard_projects::Trust;
use hansard_request::{Page, Paging};
use hansard_store::{Project, StoredNote};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::recaller::Recaller;
use crate::scope::{CURRENT_PROJECT, Scope};
use crate::search::{SearchRequest, without_quotes};

const DEFAULT_LIMIT: usize = 30;
/// Of each project, this many notes besides the pinned ones compete for a session's context, which holds far fewer.
const CONTENDERS: usize = 60;
/// While too few of the hits are notes that stand, each page is this many times as long as the last.
const PAGE_GROWTH: usize = 4;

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
        // Skills are listed only when asked for as the kind.
        self.kind.map_or(note.kind != NoteKind::Skill, |kind| kind == note.kind)
            && self.tag.as_ref().is_none_or(|tag| note.tags.contains(&tag.to_lowercase()))
            && (note.pinned || !self.pinned)
            && (self.past || (note.stands(now) && !is_finished))
    }
}

/// Whether a note is global or in one of the projects, where None stands for all.
fn applies_in(stored: &StoredNote, projects: Option<&[Project]>) -> bool {
    let Some(projects) = projects else { return true };
    stored.project.is_none_or(|own| projects.iter().any(|project| project.id == own))
}

impl Recaller<'_> {
    /// The standing notes of a project, and the global ones, that best match a text.
    pub fn similar_notes(&self, text: &str, project: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        let mut request = SearchRequest {
            query: without_quotes(text),
            scope: Scope { project: project.map(str::to_owned), ..Scope::default() },
            kinds: vec![Kind::Note],
            limit: Some(limit),
            lexical: true,
            strict: true,
            ..SearchRequest::default()
        };
        let mut notes = Vec::new();
        loop {
            let results = self.find_hits(&request)?;
            for hit in results.hits {
                if let Some(stored) = self.store.record.note_at(hit.seq)?
                    && stored.note.stands(Time::now())
                {
                    notes.push(stored.note);
                }
            }
            if notes.len() >= limit || results.next.is_none() {
                notes.truncate(limit);
                return Ok(notes);
            }
            request.cursor = results.next;
            request.limit = request.limit.map(|limit| PAGE_GROWTH * limit);
        }
    }

    /// The global notes and those of these projects that belong in a session's context, most useful first. Every pinned
    /// one is among them.
    pub fn standing_notes(&self, projects: &[(ProjectId, Trust)], now: Time) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        for (project, trust) in projects {
            notes.extend(self.contenders(Some(*project), trust, now)?);
        }
        let no_teammates = Trust::default();
        notes.extend(self.contenders(None, &no_teammates, now)?);
        notes.sort_by_key(|note| Reverse((note.pinned, note.importance, note.origin != Origin::Curator, note.time)));
        Ok(notes)
    }

    /// The pinned notes and the best of the others, of one project or else of the global ones.
    fn contenders(&self, project: Option<ProjectId>, trust: &Trust, now: Time) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        let mut unpinned = 0;
        for stored in self.store.record.ranked_notes(project, !trust.has_no_teammates()) {
            let stored = stored?;
            if !stored.note.stands(now) || !trust.covers_note(&self.store.record, &stored)? {
                continue;
            }
            if !stored.note.pinned {
                unpinned += 1;
            }
            notes.push(stored.note);
            if unpinned == CONTENDERS {
                break;
            }
        }
        Ok(notes)
    }

    /// Notes, latest first: the project's and the global ones. In a submodule, its superprojects' too.
    pub fn notes(&self, filter: &NoteFilter, paging: &Paging) -> Result<Page<NoteView>> {
        let projects = match filter.project.as_deref() {
            _ if filter.all => None,
            None | Some(CURRENT_PROJECT) => Some(self.enclosing_projects()?),
            Some(name) => Some(self.projects().projects_called(name)?),
        };
        let now = Time::now();
        let is_wanted =
            |stored: &StoredNote| applies_in(stored, projects.as_deref()) && filter.admits(&stored.note, now);
        let fetch = |before: Option<[i64; 2]>, count| {
            let latest = self.store.record.latest_notes(before.map(|[time, seq]| (Time(time), seq)));
            let wanted_or_errors = latest.filter(|stored| stored.as_ref().map_or(true, is_wanted));
            Ok(wanted_or_errors.take(count).collect::<Result<_, _>>()?)
        };
        let page = paging.by_key(DEFAULT_LIMIT, fetch, |last: &StoredNote| [last.note.time.0, last.seq])?;
        let is_filtered_out = page.items.is_empty() && self.store.record.note_count()? > 0;
        let notice = is_filtered_out.then(|| "there are notes, but none of them matches".to_owned());
        page.with_notice(notice).try_map(|stored| self.notebook().note_view(stored.note))
    }
}
