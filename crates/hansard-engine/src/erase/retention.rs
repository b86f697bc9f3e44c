//! The limits on age and size that the user has set. Notes and facts are never touched.

use std::time::Duration;

use anyhow::{Context, Result};
use hansard_home::{Store, Writer};
use hansard_model::{Kind, Time};
use hansard_projects::Projects;
use hansard_store::{EventRow, Project, Session, SessionFilter};

use super::rows::{Cause, Eraser};

/// The projects that each rule names. A name that fits none stops retention altogether, since a slip in the rule that
/// was to protect a project would otherwise leave it to a stricter one.
fn named_projects(writer: &Writer) -> Result<Vec<Option<Vec<Project>>>> {
    let store = Store::open(writer.home.clone())?;
    let called = |name: &str| {
        let in_home = name.strip_prefix("~/").map(|rest| writer.home.environment.home.join(rest).display().to_string());
        let projects = Projects::of(&store).projects_called(in_home.as_deref().unwrap_or(name))?;
        anyhow::ensure!(!projects.is_empty(), "{name} has no history");
        Ok(projects)
    };
    let named = writer.config.retention.iter().map(|rule| rule.project.as_deref().map(called).transpose());
    named.collect::<Result<_>>().context("nothing expires until the project of a [[retention]] rule is corrected")
}

/// A session is governed by the first rule that names its project, or else by the first that names none.
pub fn apply(writer: &Writer, now: Time) -> Result<()> {
    let (rules, named) = (&writer.config.retention, named_projects(writer)?);
    let rule_of = |session: &Session| {
        let names_it = |projects: &Option<Vec<Project>>| projects.iter().flatten().any(|own| *own == session.project);
        named.iter().position(names_it).or_else(|| named.iter().position(Option::is_none))
    };
    let cut_off =
        |days: Option<u64>| days.map_or(Time(i64::MIN), |days| now - Duration::from_secs(days.saturating_mul(86_400)));
    let filter =
        SessionFilter { not_agent: Some(hansard_agents::DOCUMENTS.name.to_owned()), ..SessionFilter::default() };
    let mut eraser = Eraser::new(writer, Cause::Retention);
    // Age goes first, so that what it removes does not count towards a size.
    writer.record.each_session(&filter, |session| {
        let Some(rule) = rule_of(&session).map(|at| &rules[at]) else { return Ok(()) };
        let (all_before, output_before) = (cut_off(rule.days), cut_off(rule.tool_output_days));
        let is_old =
            |row: &EventRow| row.time < all_before || (row.kind == Kind::ToolResult && row.time < output_before);
        let is_reached = session.started < all_before.max(output_before);
        if is_reached { eraser.take(&session, &is_old) } else { Ok(()) }
    })?;
    eraser.finish()?;
    let mut eraser = Eraser::new(writer, Cause::Retention);
    let (mut seen, mut before) = (vec![0; rules.len()], None);
    while let page @ [.., last] = &writer.record.sessions(&filter, before, 200)?[..] {
        before = Some((last.ended, last.id));
        for (session, at) in page.iter().filter_map(|session| Some((session, rule_of(session)?))) {
            // The latest session stays whatever its size.
            let is_latest = seen[at] == 0;
            seen[at] += session.prose_bytes + session.tool_bytes;
            if !is_latest && rules[at].megabytes.is_some_and(|most| seen[at] > most.saturating_mul(1_000_000)) {
                eraser.take(session, &|_| true)?;
            }
        }
    }
    eraser.finish().map(drop)
}
