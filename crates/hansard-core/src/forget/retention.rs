//! The limits on age and size that the user has set. Notes and facts are never touched.

use std::time::Duration;

use anyhow::Result;
use hansard_model::{Kind, Time};
use hansard_store::SessionFilter;

use super::Forgotten;
use super::erase::erase_from;
use crate::Hansard;
use crate::capture::Writer;

/// A session is governed by the first rule that names its project, or else by the first that names none.
pub fn apply(writer: &Writer, now: Time) -> Result<Forgotten> {
    let (rules, store) = (&writer.config.retention, Hansard::open(writer.home.clone())?);
    let named = rules.iter().map(|rule| rule.project.as_deref().map(|name| store.projects_called(name)).transpose());
    let named = named.collect::<Result<Vec<_>>>()?;
    let (mut kept, mut forgotten, mut before) = (vec![0; rules.len()], Forgotten::default(), None);
    while let page @ [.., last] = &writer.record.sessions(&SessionFilter::default(), before, 200)?[..] {
        before = Some((last.ended, last.id));
        for session in page.iter().filter(|session| session.agent != hansard_sources::DOCUMENTS.name) {
            let own = named
                .iter()
                .position(|projects| projects.as_ref().is_some_and(|projects| projects.contains(&session.project)));
            let Some(at) = own.or_else(|| named.iter().position(Option::is_none)) else { continue };
            let cut_off = |days: Option<u64>| {
                days.map_or(Time(i64::MIN), |days| now - Duration::from_secs(days.saturating_mul(86_400)))
            };
            let (all_before, output_before) = (cut_off(rules[at].days), cut_off(rules[at].tool_output_days));
            // The latest session stays whatever its size.
            let is_over = kept[at] > 0
                && rules[at].megabytes.is_some_and(|most| {
                    kept[at] + session.prose_bytes + session.tool_bytes > most.saturating_mul(1_000_000)
                });
            kept[at] += session.prose_bytes + session.tool_bytes;
            if is_over || session.started < all_before.max(output_before) {
                let is_old = |row: &hansard_store::EventRow| {
                    is_over || row.time < all_before || (row.kind == Kind::ToolResult && row.time < output_before)
                };
                erase_from(writer, session, &is_old, true, &mut forgotten)?;
            }
        }
    }
    Ok(forgotten)
}
