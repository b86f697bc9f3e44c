//! Applies the limits on age and size that the user has set. Notes and facts are never touched.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hansard_agents::DOCUMENTS;
use hansard_home::{Store, Writer};
use hansard_model::{Kind, Time};
use hansard_projects::Projects;
use hansard_store::{EventRow, Project, Session, SessionFilter};

use super::eraser::Eraser;
use super::rows::Cause;

const SECONDS_PER_DAY: u64 = 86_400;
const BYTES_PER_MEGABYTE: u64 = 1_000_000;
const SESSIONS_PER_PAGE: usize = 200;

/// For each retention rule in the settings, the projects that it names, or None if it names none.
struct Scopes(Vec<Option<Vec<Project>>>);

impl Scopes {
    /// A name that fits no project stops retention altogether, since a slip in the rule that was to protect a project
    /// would otherwise leave it to a stricter one.
    fn of(writer: &Writer) -> Result<Self> {
        let store = Store::open(writer.home.clone())?;
        let mut scopes = Vec::new();
        for rule in &writer.config.retention {
            let projects = rule.project.as_deref().map(|name| projects_called(&store, name)).transpose();
            scopes.push(projects.context("nothing expires until the project of a [[retention]] rule is corrected")?);
        }
        Ok(Self(scopes))
    }

    /// The position of the rule that governs a session: the first that names its project, or else the first that names
    /// none.
    fn rule_for(&self, session: &Session) -> Option<usize> {
        let has_it = |scope: &Option<Vec<Project>>| scope.as_ref().is_some_and(|own| own.contains(&session.project));
        self.0.iter().position(has_it).or_else(|| self.0.iter().position(Option::is_none))
    }
}

fn projects_called(store: &Store, name: &str) -> Result<Vec<Project>> {
    let in_home = name.strip_prefix("~/").map(|rest| store.home.environment.home.join(rest).display().to_string());
    let projects = Projects::of(store).projects_called(in_home.as_deref().unwrap_or(name))?;
    ensure!(!projects.is_empty(), "{name} has no history");
    Ok(projects)
}

pub(super) fn apply_retention(writer: &Writer, now: Time) -> Result<()> {
    let scopes = Scopes::of(writer)?;
    let filter = SessionFilter { not_agent: Some(DOCUMENTS.name.to_owned()), ..SessionFilter::default() };
    // Age goes first, so that what it removes does not count towards a size.
    expire_by_age(writer, &scopes, &filter, now)?;
    expire_by_size(writer, &scopes, &filter)
}

fn expire_by_age(writer: &Writer, scopes: &Scopes, filter: &SessionFilter, now: Time) -> Result<()> {
    let mut eraser = Eraser::new(writer, Cause::Retention);
    writer.record.each_session(filter, |session| {
        let Some(position) = scopes.rule_for(&session) else { return Ok(()) };
        let rule = &writer.config.retention[position];
        let all_before = cut_off(now, rule.days);
        let output_before = cut_off(now, rule.tool_output_days);
        if session.started >= all_before.max(output_before) {
            return Ok(());
        }
        let is_old_output = |row: &EventRow| row.kind == Kind::ToolResult && row.time < output_before;
        eraser.take(&session, &|row| row.time < all_before || is_old_output(row))
    })?;
    eraser.finish()?;
    Ok(())
}

/// The time before which events are too old. Without a limit, it is one that nothing comes before.
fn cut_off(now: Time, days: Option<u64>) -> Time {
    match days {
        Some(days) => now - Duration::from_secs(days.saturating_mul(SECONDS_PER_DAY)),
        None => Time(i64::MIN),
    }
}

/// Adds up the sessions under each rule from the latest back, and removes those that lie beyond the rule's size.
fn expire_by_size(writer: &Writer, scopes: &Scopes, filter: &SessionFilter) -> Result<()> {
    let rules = &writer.config.retention;
    let mut eraser = Eraser::new(writer, Cause::Retention);
    let mut bytes_by_rule = vec![0; rules.len()];
    let mut before = None;
    loop {
        let page = writer.record.sessions(filter, before, SESSIONS_PER_PAGE)?;
        let Some(last) = page.last() else { break };
        before = Some((last.ended, last.id));
        for session in &page {
            let Some(position) = scopes.rule_for(session) else { continue };
            // The latest session stays whatever its size.
            let is_latest = bytes_by_rule[position] == 0;
            bytes_by_rule[position] += session.prose_bytes + session.tool_bytes;
            let limit = rules[position].megabytes.map(|megabytes| megabytes.saturating_mul(BYTES_PER_MEGABYTE));
            if !is_latest && limit.is_some_and(|limit| bytes_by_rule[position] > limit) {
                eraser.take(session, &|_| true)?;
            }
        }
    }
    eraser.finish()?;
    Ok(())
}
