//! Answers `blame`: which sessions touched a file, and what was said then.

use anyhow::{Context, Result};
use hansard_derive::graph::Relation;
use hansard_model::{Kind, ProjectId, Ref, Time};
use hansard_request::Page;
use hansard_store::Direction;
use schemars::JsonSchema;
use serde::Serialize;

use crate::question::{DEFAULT_ANSWERS, Question};
use crate::recaller::Recaller;
use crate::sessions::SessionView;
use crate::touches::{FileName, Touch};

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

impl Recaller<'_> {
    /// The sessions that changed a file, latest first, and then those that only read it.
    pub fn blame(&self, question: &Question) -> Result<Page<Blame>> {
        let name = self.file_name(&question.about)?;
        let projects = self.projects_to_blame(question, &name)?;
        let touches = self.touches(&name, projects.as_deref())?;
        let is_only_elsewhere = touches.is_empty() && !self.touches(&name, None)?.is_empty();
        let notice =
            is_only_elsewhere.then(|| "only other projects have such a file; ask about all of them".to_owned());
        let page = question.paging.of_all(DEFAULT_ANSWERS, touches, Touch::order)?;
        let page = page.with_notice(self.live_graph().graph_notice()?).with_notice(notice);
        page.try_map(|touch| self.blame_for(touch))
    }

    /// The projects that the question names, or else those in which the file lies. None for all.
    fn projects_to_blame(&self, question: &Question, file: &FileName) -> Result<Option<Vec<ProjectId>>> {
        if question.all {
            return Ok(None);
        }
        let Some(name) = &question.project else { return Ok(Some(file.projects())) };
        Ok(Some(self.projects().projects_called(name)?.iter().map(|project| project.id).collect()))
    }

    fn blame_for(&self, Touch { session, file, edge }: Touch) -> Result<Blame> {
        const GONE: &str = "the session has just been forgotten";
        let call = self.store.record.event_row(edge.last)?.context(GONE)?;
        let session = self.store.record.session(session)?.context(GONE)?;
        Ok(Blame {
            session: self.session_view(&session)?,
            file: file.name,
            changed: edge.relation == Relation::Edited,
            times: edge.count - edge.failures,
            reference: call.reference(),
            time: call.time,
            asked: self.nearest_text(&call, Direction::Backward, Kind::Prompt)?,
            said: self.nearest_text(&call, Direction::Backward, Kind::Answer)?,
        })
    }
}
