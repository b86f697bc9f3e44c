//! Turns a search's request into the filters that its passages must pass.

use anyhow::Result;
use hansard_model::{Kind, ProjectId, SessionId};
use hansard_search::Filter;
use hansard_store::StoredNote;

use super::request::SearchRequest;
use crate::recaller::Recaller;

/// Which notes a search wants. The indexes know no note's project or author, so this is checked against the record.
pub struct NoteScope {
    /// The projects whose notes are wanted besides the global ones. None for all.
    projects: Option<Vec<ProjectId>>,
    /// The author whose notes are wanted, with the empty string for the store's owner. None for all.
    author: Option<String>,
}

impl NoteScope {
    pub fn admits(&self, stored: &StoredNote) -> bool {
        if let Some(project) = stored.project
            && let Some(wanted) = &self.projects
            && !wanted.contains(&project)
        {
            return false;
        }
        let author = stored.note.author.as_deref().unwrap_or_default();
        self.author.as_deref().is_none_or(|wanted| author.eq_ignore_ascii_case(wanted))
    }
}

/// Keeps only those of the filter's sessions that are among `ids`.
fn narrow(filter: &mut Filter, ids: Vec<SessionId>) {
    let is_allowed = |id: &SessionId| filter.sessions.as_ref().is_none_or(|so_far| so_far.contains(id));
    filter.sessions = Some(ids.into_iter().filter(is_allowed).collect());
}

impl Recaller<'_> {
    pub(super) fn filters(&self, request: &SearchRequest) -> Result<(Filter, NoteScope)> {
        let scope = &request.scope;
        let in_scope = self.session_filter(scope)?;
        // A folder with no history has no filter, but the times and the author still apply to the global notes.
        let anywhere = self.session_filter(&scope.in_all_projects())?.unwrap_or_default();
        let mut filter = Filter {
            since: anywhere.since,
            until: anywhere.until,
            kinds: request.kinds.clone(),
            not_session: request.not_session,
            ..Filter::default()
        };
        let picks_sessions = scope.project.is_some() || scope.agent.is_some() || scope.author.is_some();
        if picks_sessions || self.store.home.reach.is_confined() {
            let ids = match &in_scope {
                Some(in_scope) => self.store.record.session_ids(in_scope)?,
                None => Vec::new(),
            };
            narrow(&mut filter, ids);
        }
        if let Some(file) = &request.file {
            narrow(&mut filter, self.sessions_touching(file)?);
        }
        if let Some(session) = &request.session {
            let id = self.store.session_called(session)?.id;
            narrow(&mut filter, vec![id]);
            filter.inherited = self.store.record.inherited(id)?.into_iter().collect();
        }
        // A note has no agent, file or session, and would pass those filters.
        let is_about_sessions = scope.agent.is_some() || request.file.is_some() || request.session.is_some();
        if filter.kinds.is_empty() && is_about_sessions {
            filter.kinds = (0..).map_while(Kind::from_repr).filter(|kind| *kind != Kind::Note).collect();
        }
        let projects = in_scope.map(|in_scope| in_scope.projects).unwrap_or_default();
        let notes = NoteScope { projects: scope.project.is_some().then_some(projects), author: anywhere.author };
        Ok((filter, notes))
    }
}
