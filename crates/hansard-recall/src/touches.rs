//! Finds the sessions that read or changed a file, in whichever worktree or clone they ran.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use hansard_derive::graph::{Edge, Node, Relation};
use hansard_model::{ProjectId, SessionId};
use hansard_projects::{relative, slashed};

use crate::recaller::Recaller;

/// A session's latest edge to a file, an edit counting before a read.
pub struct Touch {
    pub session: SessionId,
    pub file: Node,
    pub edge: Edge,
}

impl Touch {
    /// Sorts edits before reads, and then the latest first.
    pub fn order(&self) -> [i64; 4] {
        let is_only_read = self.edge.relation != Relation::Edited;
        [is_only_read.into(), -self.edge.time.0, self.session.into(), self.file.id]
    }
}

/// What a path that the user gave stands for.
pub struct FileName {
    /// Its end, by which it is known in any project.
    ending: String,
    whole: String,
    /// Its path in each project that it lies in: its own, and those that have that one as a submodule.
    in_projects: Vec<(ProjectId, String)>,
}

impl FileName {
    pub fn projects(&self) -> Vec<ProjectId> {
        self.in_projects.iter().map(|(project, _)| *project).collect()
    }

    fn is_exactly(&self, file: &Node) -> bool {
        self.in_projects.iter().any(|(project, path)| Some(*project) == file.project && *path == file.name)
    }

    fn may_be(&self, file: &Node) -> bool {
        let name = format!("/{}", file.name);
        // A path in a checkout that the record does not know can still end in the file's.
        let is_in_unknown_checkout =
            self.in_projects.iter().all(|(_, path)| path.starts_with('/')) && self.whole.ends_with(&name);
        self.is_exactly(file) || name.ends_with(&self.ending) || is_in_unknown_checkout
    }

    /// Where a project has the very file, leaves out its namesakes in other folders of that project.
    fn drop_namesakes(&self, touches: &mut Vec<Touch>) {
        let exact = touches.iter().filter(|touch| self.is_exactly(&touch.file));
        let projects_with_the_file: HashSet<_> = exact.map(|touch| touch.file.project).collect();
        touches.retain(|touch| self.is_exactly(&touch.file) || !projects_with_the_file.contains(&touch.file.project));
    }
}

/// None stands for all projects.
fn is_in(file: &Node, projects: Option<&[ProjectId]>) -> bool {
    projects.is_none_or(|projects| file.project.is_some_and(|project| projects.contains(&project)))
}

impl Recaller<'_> {
    pub(crate) fn file_name(&self, path: &str) -> Result<FileName> {
        let given = self.store.home.cwd.join(path);
        let own_place = self.projects().location(given.parent().unwrap_or(&given));
        let mut places = Vec::new();
        if !Path::new(path).is_absolute() {
            places.push(self.projects().location(Path::new("")));
        }
        if own_place.certain || places.is_empty() {
            places.extend(self.projects().locations_around(own_place));
        }
        let whole = relative(&given.to_string_lossy(), None, None);
        let mut in_projects = Vec::new();
        for place in places {
            if let Some(project) = place.project(&self.store.record)? {
                in_projects.push((project.id, relative(&whole, None, Some(&place.checkout))));
            }
        }
        let ending = format!("/{}", slashed(path).trim_start_matches("./"));
        Ok(FileName { ending, whole, in_projects })
    }

    /// One touch for each session and file, in their order, in these projects or else in all.
    pub(crate) fn touches(&self, name: &FileName, projects: Option<&[ProjectId]>) -> Result<Vec<Touch>> {
        let graph = self.live_graph().graph()?;
        let mut touches = Vec::new();
        for file in graph.files_named(&name.whole)? {
            if !name.may_be(&file) || !is_in(&file, projects) {
                continue;
            }
            for edge in graph.edges_into(file.id, &[Relation::Edited, Relation::Read])? {
                let Some(call) = self.store.record.event_row(edge.last)? else { continue };
                if edge.has_succeeded() {
                    touches.push(Touch { session: call.session, file: file.clone(), edge });
                }
            }
        }
        name.drop_namesakes(&mut touches);
        touches.sort_by_key(Touch::order);
        let mut seen = HashSet::new();
        touches.retain(|touch| seen.insert((touch.session, touch.file.id)));
        Ok(touches)
    }

    pub(crate) fn sessions_touching(&self, path: &str) -> Result<Vec<SessionId>> {
        let touches = self.touches(&self.file_name(path)?, None)?;
        Ok(touches.into_iter().map(|touch| touch.session).collect())
    }
}
