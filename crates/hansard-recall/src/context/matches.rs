//! What a prompt or a failed command brings up from earlier sessions and notes.

use anyhow::Result;
use hansard_derive::commands;
use hansard_model::{Kind, RefKind};
use hansard_projects::Trust;
use hansard_store::Session;

use super::draft::Draft;
use super::lines::{fix_line, hit_line};
use crate::recaller::Recaller;
use crate::scope::{CURRENT_PROJECT, OWNER, Scope};
use crate::search::{Hit, SearchRequest, without_quotes};
use crate::thresholds::{FAILURE, PROMPT};

/// The current project, and in it only the user's own history unless teammates are trusted.
fn trusted_scope(trust: &Trust) -> Scope {
    let author = trust.has_no_teammates().then(|| OWNER.to_owned());
    Scope { project: Some(CURRENT_PROJECT.to_owned()), author, ..Scope::default() }
}

/// A long prompt is about its pasted error, if it has one.
fn subject_of(prompt: &str) -> &str {
    if prompt.len() > PROMPT.long_prompt_bytes { commands::error_line(prompt).unwrap_or(prompt) } else { prompt }
}

fn is_worth_saying(hit: &Hit) -> bool {
    let evidence = hit.explain.unwrap_or_default();
    match hit.kind {
        // A note has a remark once it no longer stands.
        Kind::Note => hit.remark.is_none() && PROMPT.admits_note(&evidence),
        _ => PROMPT.admits_event(&evidence),
    }
}

impl Recaller<'_> {
    /// `own` is the session that receives the lines, from which nothing is taken.
    pub(super) fn add_prompt_matches(
        &self,
        draft: &mut Draft,
        prompt: &str,
        trust: &Trust,
        own: Option<&Session>,
    ) -> Result<()> {
        let query = without_quotes(subject_of(prompt));
        let has_two_words = query.split_whitespace().nth(1).is_some();
        if !has_two_words {
            return Ok(());
        }
        let request = SearchRequest::brief(query, trusted_scope(trust), own.map(|own| own.id), PROMPT.hits);
        for hit in self.find_hits(&request)?.hits.into_iter().filter(is_worth_saying) {
            if let Some(own) = own
                && self.has_inherited(own, &hit)?
            {
                continue;
            }
            if self.is_trusted(&hit, trust)? {
                draft.add("This came up before:", hit.reference, &hit_line(&hit), 0);
            }
        }
        Ok(())
    }

    pub(super) fn add_earlier_fixes(
        &self,
        draft: &mut Draft,
        output: &str,
        trust: &Trust,
        own: Option<&Session>,
    ) -> Result<()> {
        let sightings = self.fixes(output, trusted_scope(trust), own.map(|own| own.id), FAILURE.sightings)?;
        for fix in sightings.iter().filter(|fix| fix.passed.is_some()).take(FAILURE.fixes) {
            if self.is_trusted(&fix.seen, trust)? {
                draft.add("This error was seen before:", fix.seen.reference, &fix_line(fix), 0);
            }
        }
        Ok(())
    }

    fn is_trusted(&self, hit: &Hit, trust: &Trust) -> Result<bool> {
        trust.covers(&self.store.record, hit.author.as_deref(), hit.seq)
    }

    /// Whether a session is a fork that already has the hit's event from its parent.
    fn has_inherited(&self, session: &Session, hit: &Hit) -> Result<bool> {
        if hit.reference.kind != RefKind::Event {
            return Ok(false);
        }
        if session.forked_from == hit.session {
            return Ok(true);
        }
        Ok(self.store.record.forks_holding(hit.seq)?.iter().any(|(_, fork)| *fork == session.id))
    }
}
