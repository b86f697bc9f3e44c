//! Which sessions touched a file.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use hansard_derive::graph::{Edge, LiveGraph, Node, Relation};
use hansard_model::{Kind, ProjectId, Ref, SessionId, Time};
use hansard_projects::{Projects, relative, slashed};
use hansard_request::Page;
use hansard_store::Direction;
use schemars::JsonSchema;
use serde::Serialize;

use crate::questions::Question;
use crate::recaller::Recaller;
use crate::sessions::SessionView;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Blame {
    pub session: SessionView,
    pub file: String,
    pub changed: bool,
    pub times: u32,
    /// The last call that touched it.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub time: Time,
    /// The prompt before that call.
    pub asked: Option<String>,
    /// The answer before it.
    pub said: Option<String>,
}

/// A session's latest edge to a file, an edit counting before a read.
struct Touch {
    session: SessionId,
    file: Node,
    edge: Edge,
}

impl Touch {
    fn order(&self) -> [i64; 4] {
        [(self.edge.relation != Relation::Edited).into(), -self.edge.time.0, self.session.into(), self.file.id]
    }
}

/// What a path that the user gave stands for.
struct FileName {
    /// Its end, by which it is known in any project.
    ending: String,
    whole: String,
    /// Its path in each project that it lies in: its own, and those that have that one as a submodule.
    in_projects: Vec<(ProjectId, String)>,
}

impl FileName {
    fn is_exactly(&self, file: &Node) -> bool {
        self.in_projects.iter().any(|(project, path)| *project == file.project && *path == file.name)
    }

    fn may_be(&self, file: &Node) -> bool {
        let name = format!("/{}", file.name);
        // A path in a checkout that the record does not know can still end in the file's.
        let is_in_unknown_checkout =
            self.in_projects.iter().all(|(_, path)| path.starts_with('/')) && self.whole.ends_with(&name);
        self.is_exactly(file) || name.ends_with(&self.ending) || is_in_unknown_checkout
    }
}

impl Recaller<'_> {
    fn file_name(&self, path: &str) -> Result<FileName> {
        let given = self.store.home.cwd.join(path);
        let own = Projects::of(self.store).place(given.parent().unwrap_or(&given));
        let mut places = Vec::new();
        if !Path::new(path).is_absolute() {
            places.push(Projects::of(self.store).place(Path::new("")));
        }
        if own.certain || places.is_empty() {
            places.extend(Projects::of(self.store).places_around(own));
        }
        let whole = relative(&given.to_string_lossy(), None, None);
        let mut in_projects = Vec::new();
        for place in places {
            let project = place.project(&self.store.record)?;
            in_projects.extend(project.map(|project| (project.id, relative(&whole, None, Some(&place.checkout)))));
        }
        let ending = format!("/{}", slashed(path).trim_start_matches("./"));
        Ok(FileName { ending, whole, in_projects })
    }

    /// Where a project has the very file, its namesakes in other folders of that project are left out.
    fn touches(&self, name: &FileName, projects: Option<&[ProjectId]>) -> Result<Vec<Touch>> {
        let graph = LiveGraph::of(self.store).graph()?;
        let mut touches = Vec::new();
        for file in graph.files_named(&name.whole)? {
            if !name.may_be(&file) || projects.is_some_and(|projects| !projects.contains(&file.project)) {
                continue;
            }
            for edge in graph.edges_into(file.id, &[Relation::Edited, Relation::Read])? {
                let row = self.store.record.event_row(edge.last)?.filter(|_| edge.count > edge.failures);
                touches.extend(row.map(|row| Touch { session: row.session, file: file.clone(), edge }));
            }
        }
        let exact = touches.iter().filter(|touch| name.is_exactly(&touch.file));
        let with_the_file: HashSet<ProjectId> = exact.map(|touch| touch.file.project).collect();
        touches.retain(|touch| name.is_exactly(&touch.file) || !with_the_file.contains(&touch.file.project));
        touches.sort_by_key(Touch::order);
        let mut seen = HashSet::new();
        touches.retain(|touch| seen.insert((touch.session, touch.file.id)));
        Ok(touches)
    }

    pub(crate) fn sessions_touching(&self, path: &str) -> Result<Vec<SessionId>> {
        Ok(self.touches(&self.file_name(path)?, None)?.into_iter().map(|touch| touch.session).collect())
    }

    /// The sessions that changed a file, latest first, and then those that only read it.
    pub fn blame(&self, question: &Question) -> Result<Page<Blame>> {
        let name = self.file_name(&question.about)?;
        let projects: Vec<ProjectId> = match question.project.as_deref().filter(|_| !question.all) {
            Some(project) => {
                Projects::of(self.store).projects_called(project)?.iter().map(|project| project.id).collect()
            }
            None => name.in_projects.iter().map(|(project, _)| *project).collect(),
        };
        let touches = self.touches(&name, (!question.all).then_some(&projects))?;
        let is_only_elsewhere = touches.is_empty() && !self.touches(&name, None)?.is_empty();
        let elsewhere =
            is_only_elsewhere.then(|| "only other projects have such a file; ask about all of them".to_owned());
        let page = question.paging.of_all(8, touches, Touch::order)?;
        page.with_notice(LiveGraph::of(self.store).graph_notice()?)
            .with_notice(elsewhere)
            .try_map(|touch| self.blame_for(touch))
    }

    fn blame_for(&self, Touch { session, file, edge }: Touch) -> Result<Blame> {
        const GONE: &str = "the session has just been forgotten";
        let row = self.store.record.event_row(edge.last)?.context(GONE)?;
        Ok(Blame {
            session: self.session_view(&self.store.record.session(session)?.context(GONE)?)?,
            file: file.name,
            changed: edge.relation == Relation::Edited,
            times: edge.count - edge.failures,
            reference: row.reference(),
            time: row.time,
            asked: self.said(&row, Direction::Backward, Kind::Prompt)?,
            said: self.said(&row, Direction::Backward, Kind::Answer)?,
        })
    }
}
