//! Search: the one path that every interface takes.
//!
//! A `request` becomes a `filter`. Passages come from `ranking`, or from a `scan` if the query has no word, and `hits`
//! joins each with what the record says of it.

mod corpus;
mod filter;
mod hits;
mod ranking;
mod request;
mod scan;

use std::time::Duration;

use anyhow::Result;
use hansard_home::Flag;
use hansard_model::Time;
use hansard_model::text::one_line;
use hansard_request::Paging;
use hansard_search::{Query, Wanted};

use self::corpus::RecordCorpus;
use self::hits::Found;
pub use self::request::{Hit, Results, SearchRequest, without_quotes};
use crate::recaller::Recaller;
use crate::thresholds::SEARCH;

const DEFAULT_LIMIT: usize = 10;
/// Sessions whose best passages are read and compared with the query, whatever the limit.
const FIRST_BATCH: usize = 14;
/// A search asks for a scan of the agents' folders if the last one is older than this.
const NUDGE_AFTER: Duration = Duration::from_secs(5);
const PROJECT_NAME_BYTES: usize = 100;

/// What tells a hit from the others between pages. A session is the same hit, whichever of its passages is shown.
fn paging_id(found: &Found, request: &SearchRequest) -> i64 {
    match found.ranked.place.session {
        Some(session) if request.session.is_none() => session.into(),
        // The sign keeps events and notes apart from sessions.
        _ => -found.ranked.place.key.seq(),
    }
}

impl Recaller<'_> {
    /// Whether nothing has ever been captured, so that a search had better ingest first.
    pub fn is_unscanned(&self) -> Result<bool> {
        Ok(self.store.record.totals()?.events == 0 && self.is_scan_due())
    }

    fn is_scan_due(&self) -> bool {
        self.store.home.flag_age(Flag::Scanned).is_none_or(|age| age > NUDGE_AFTER)
    }

    /// Searches, and has the worker look for what is new.
    pub fn search(&self, request: &SearchRequest) -> Result<Results> {
        let is_capturing = self.store.config.capture.enabled;
        let mut outcome = self.find_hits(request);
        if let Ok(results) = &mut outcome
            && results.hits.is_empty()
            && is_capturing
            && self.store.home.flag_age(Flag::Scanned).is_none()
        {
            let notice = "the agents' transcripts are being read for the first time; try again shortly";
            results.notices.push(notice.to_owned());
        }
        // The worker may be able to mend what an error or a notice is about.
        let is_complete = outcome.as_ref().is_ok_and(|results| results.notices.is_empty());
        if (self.is_scan_due() && is_capturing) || !is_complete {
            self.store.home.request_scan();
        }
        let mut results = outcome?;
        if let Some(project) = self.project_with_better_match(request, results.hits.first())? {
            let project = one_line(&project, PROJECT_NAME_BYTES);
            results.notices.push(format!("the project `{project}` has a strong match; search it, or all projects"));
        }
        Ok(results)
    }

    /// For a search of one project that has found little: the name of another project that has what was asked for.
    fn project_with_better_match(&self, request: &SearchRequest, best: Option<&Hit>) -> Result<Option<String>> {
        let is_first_page_of_a_project =
            request.scope.project.is_some() && request.session.is_none() && request.cursor.is_none();
        if !is_first_page_of_a_project || best.is_some_and(|best| SEARCH.is_good_enough(best.coverage)) {
            return Ok(None);
        }
        let everywhere = SearchRequest {
            scope: request.scope.in_all_projects(),
            limit: Some(1),
            lexical: true,
            brief: true,
            ..request.clone()
        };
        let Some(hit) = self.find_hits(&everywhere)?.hits.pop() else { return Ok(None) };
        let is_elsewhere = best.is_none_or(|best| best.project != hit.project);
        Ok(if SEARCH.is_strong(hit.coverage) && is_elsewhere { hit.project } else { None })
    }

    /// The search itself, which neither wakes the worker nor looks at other projects.
    pub(crate) fn find_hits(&self, request: &SearchRequest) -> Result<Results> {
        let (filter, note_scope) = self.filters(request)?;
        let totals = self.store.record.totals()?;
        let current_project = self.projects().current_project()?.map(|project| project.id);
        let mut corpus = RecordCorpus::new(&self.store.record, &totals, note_scope, current_project);
        let mut results = Results::default();
        if request.file.is_some() {
            results.notices.extend(self.live_graph().graph_notice()?);
        }
        let query = Query::new(&request.query, Time::now());
        let fetch = |count, as_of| {
            let wanted = Wanted {
                count,
                first_batch: if request.brief { count } else { FIRST_BATCH },
                per_event: request.per_event || request.session.is_some(),
                as_of: (as_of < totals.seq).then_some(as_of),
            };
            if query.has_words() {
                self.rank_passages(query, request, &filter, wanted, &mut corpus, &mut results)
            } else {
                self.scan_latest(&query.text, &filter, wanted, &mut results.notices)
            }
        };
        let paging = Paging { limit: request.limit, cursor: request.cursor.clone() };
        let page = paging.by_rank(DEFAULT_LIMIT, totals.seq, fetch, |found| paging_id(found, request))?;
        let page = page.try_map(|found| self.hit(found, request.explain, &mut corpus))?;
        results.notices.extend(page.notice);
        Ok(Results { hits: page.items.into_iter().flatten().collect(), next: page.next, ..results })
    }
}
