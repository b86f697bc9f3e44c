//! Finds punctuation and symbols, which no index holds, by reading the latest events.

use std::collections::HashSet;

use anyhow::Result;
use hansard_derive::event_entry;
use hansard_model::Seq;
use hansard_model::text::one_line;
use hansard_search::{Entry, Evidence, Filter, Ranked, Snippet, Wanted};
use hansard_store::Direction;

use super::hits::Found;
use crate::recaller::Recaller;

/// How much of the latest text is read.
const SCAN_BYTES: usize = 48 << 20;
/// What an event counts for besides its text, so that a scan of very short ones ends too.
const EVENT_OVERHEAD_BYTES: usize = 100;
/// A snippet is cut from this much text besides the match, of which `LEAD_BYTES` come before it.
const CONTEXT_BYTES: usize = 1000;
const LEAD_BYTES: usize = 400;

/// The match of `text` that starts at the byte `at` of an entry.
fn found_at(entry: &Entry, at: usize, text: &str) -> Found {
    let start = entry.text.floor_char_boundary(at.saturating_sub(LEAD_BYTES));
    let line = one_line(&entry.text[start..], CONTEXT_BYTES + text.len());
    // The text is looked for as it is shown, with room for characters that are replaced by longer ones.
    let shown = one_line(text, text.len() * 3);
    let highlight = line.find(&shown).map_or(0..0, |at| at..at + shown.len());
    let evidence = Evidence { coverage: 1.0, ..Evidence::default() };
    Found {
        snippet: Snippet::around(&line, highlight),
        ranked: Ranked { place: entry.place(0), offset: start, passage: String::new(), score: 1.0, evidence },
    }
}

impl Recaller<'_> {
    /// The events that contain `text`, latest first.
    pub(super) fn scan_latest(
        &self,
        text: &str,
        filter: &Filter,
        wanted: Wanted,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        let mut sessions_with_a_hit = HashSet::new();
        let mut until = wanted.as_of.unwrap_or(Seq::MAX);
        let mut bytes = 0;
        while !text.is_empty() && found.len() < wanted.count && bytes < SCAN_BYTES {
            let page = self.store.record.events_between(0, until, Direction::Backward, &filter.kinds)?;
            let Some(oldest) = page.last() else { break };
            until = oldest.row.seq - 1;
            for entry in page.into_iter().map(event_entry) {
                bytes += entry.text.len() + EVENT_OVERHEAD_BYTES;
                let place = entry.place(0);
                if filter.allows(&place)
                    && (wanted.per_event || !sessions_with_a_hit.contains(&place.session))
                    && let Some(at) = entry.text.find(text)
                {
                    sessions_with_a_hit.insert(place.session);
                    found.push(found_at(&entry, at, text));
                }
            }
        }
        if found.len() < wanted.count && bytes >= SCAN_BYTES {
            notices.push(format!("with no word to go by, only the latest {} MB were searched", SCAN_BYTES >> 20));
        }
        Ok(found)
    }
}
