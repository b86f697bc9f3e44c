//! Answers `how`: the commands that have succeeded at something, with their real flags.

use std::collections::HashSet;

use anyhow::Result;
use hansard_derive::graph::Edge;
use hansard_model::text::clip;
use hansard_model::{Kind, Ref, Time};
use hansard_request::Page;
use hansard_search::Evidence;
use schemars::JsonSchema;
use serde::Serialize;

use crate::question::Question;
use crate::recaller::Recaller;
use crate::search::SearchRequest;
use crate::thresholds::SAME_COMMAND;

/// How many of the best hits are compared.
const CALLS: usize = 80;
const COMMAND_BYTES: usize = 600;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct How {
    pub command: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub time: Time,
    pub project: Option<String>,
    pub successes: u32,
    pub failures: u32,
}

/// A command without the `2>&1 | tail` that agents put after it, which is not what makes it work.
fn without_paging(mut command: &str) -> &str {
    for paging in [" 2>&1", " | tail", " | head"] {
        if let Some((before, _)) = command.rsplit_once(paging) {
            command = before;
        }
    }
    command
}

/// How often a command succeeded, given how it went in each session.
fn count_successes(runs: &[Edge]) -> u32 {
    runs.iter().filter(|edge| edge.has_passed()).map(|edge| edge.count.saturating_sub(edge.failures).max(1)).sum()
}

/// How good an answer a command is: it matches the question, has worked often, and is short.
fn worth(evidence: &Evidence, successes: u32, command: &str) -> f32 {
    const ORDER_WEIGHT: f32 = 0.3;
    const SUCCESS_WEIGHT: f32 = 0.1;
    const LENGTH_WEIGHT: f32 = 0.08;
    /// Commands up to this length count as equally short.
    const SHORT_BYTES: usize = 40;
    let length = command.len().max(SHORT_BYTES) as f32;
    evidence.coverage + ORDER_WEIGHT * evidence.adjacent + SUCCESS_WEIGHT * (successes as f32).ln()
        - LENGTH_WEIGHT * length.ln()
}

fn search_for_calls(question: &Question) -> SearchRequest {
    SearchRequest {
        query: question.about.clone(),
        scope: question.scope(),
        kinds: vec![Kind::ToolCall],
        limit: Some(CALLS),
        lexical: true,
        per_event: true,
        explain: true,
        ..SearchRequest::default()
    }
}

impl Recaller<'_> {
    /// Commands that have succeeded, with their real flags. Short ones that worked often come first.
    pub fn how(&self, question: &Question) -> Result<Page<How>> {
        let graph = self.live_graph().graph()?;
        let results = self.find_hits(&search_for_calls(question))?;
        let last_hit_matches = results.hits.last().is_some_and(|last| SAME_COMMAND.admits(last.coverage));
        let is_cut = results.next.is_some() && last_hit_matches;
        let mut seen = HashSet::new();
        let mut by_worth = Vec::new();
        for hit in results.hits {
            let Some(call) = self.store.record.event(hit.seq)? else { continue };
            let Some(command) = call.event.details.command else { continue };
            if !seen.insert(without_paging(&command).to_owned()) {
                continue;
            }
            let Some(session) = self.store.record.session(call.row.session)? else { continue };
            let runs = graph.runs(session.project.id, &command)?;
            let successes = count_successes(&runs);
            let evidence = hit.explain.unwrap_or_default();
            if successes == 0 || !SAME_COMMAND.admits(evidence.coverage) {
                continue;
            }
            let how = How {
                command: clip(&command, COMMAND_BYTES).into_owned(),
                reference: hit.reference,
                time: hit.time,
                project: hit.project,
                successes,
                failures: runs.iter().map(|edge| edge.failures).sum(),
            };
            by_worth.push((worth(&evidence, successes, &command), how));
        }
        by_worth.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        let answers = by_worth.into_iter().map(|(_, how)| how).collect();
        self.page_of_answers(question, answers, is_cut, |how| how.reference)
    }
}
