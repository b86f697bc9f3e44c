//! The request that `blame`, `fix` and `how` share, and the paging of answers that are picked from a search's hits.

use anyhow::Result;
use hansard_model::{Ref, Uid};
use hansard_request::{Page, Paging};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::recaller::Recaller;
use crate::scope::{CURRENT_PROJECT, Scope};

/// How many answers a page has by default.
pub const DEFAULT_ANSWERS: usize = 8;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Question {
    /// A path, an error or some words.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub about: String,
    /// This project instead of the current one: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Look in every project
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "project"))]
    pub all: bool,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub paging: Paging,
}

impl Question {
    pub(crate) fn scope(&self) -> Scope {
        if self.all {
            return Scope::default();
        }
        let project = self.project.as_deref().unwrap_or(CURRENT_PROJECT);
        Scope { project: Some(project.to_owned()), ..Scope::default() }
    }
}

impl Recaller<'_> {
    /// A page of answers that were picked from the best hits. With `is_cut`, further hits would have given more.
    pub(crate) fn page_of_answers<T>(
        &self,
        question: &Question,
        answers: Vec<T>,
        is_cut: bool,
        reference: fn(&T) -> Ref,
    ) -> Result<Page<T>> {
        let id = |answer: &T| Uid::of(&[&reference(answer).to_string()]).number();
        let page = question.paging.by_rank(DEFAULT_ANSWERS, 0, |_, _| Ok(answers), id)?;
        let ends_early = is_cut && page.next.is_none();
        let notice = ends_early.then(|| "these are from the closest matches only; a search lists them all".to_owned());
        Ok(page.with_notice(self.live_graph().graph_notice()?).with_notice(notice))
    }
}
