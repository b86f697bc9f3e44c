//! Previews or carries out a request to forget. The decision is stored first, so that a kill cannot lose it.

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_home::{Lock, Store, Writer};
use hansard_model::{Time, Uid};
use hansard_request::{Actor, Progress, Refusal};
use hansard_store::Erasure;

use super::request::ForgetRequest;
use super::target::Target;
use crate::capture::{self, Targets};
use crate::erase::{self, Cause, Forgotten, Span};

/// Takes requests to forget.
#[derive(Clone, Copy)]
pub struct Forgetter<'a> {
    store: &'a Store,
}

impl<'a> Forgetter<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    /// What [`Self::forget`] would remove. No match is an error, except for a string, which may be yet to come.
    pub fn forget_preview(&self, request: &ForgetRequest, actor: Actor, progress: Progress) -> Result<Forgotten> {
        let store = self.caught_up_for(request, progress)?;
        let target = Target::of(&store, request)?;
        target.check_standing_rules(&store.record, actor)?;
        let found = match target {
            Target::Item(id) => erase::preview_item(&store.record, id)?,
            Target::Text(rules) => erase::preview_scrub(&store.record, &Redactor::only(rules))?,
            Target::Span(span) => {
                let addresses = span.addresses();
                let project = addresses.first().cloned();
                Forgotten { project, addresses, ..erase::preview_span(&store.record, &span)? }
            }
        };
        if found.is_empty() && request.text.is_none() {
            return Err(Refusal::not_found("nothing matches, so nothing was forgotten"));
        }
        Ok(Forgotten { copies: erase::copies_of_record(&self.store.home)?.len(), ..found })
    }

    /// Removes the text from the record and from all that was derived from it. The agent's own transcript is untouched.
    pub fn forget(&self, request: &ForgetRequest, actor: Actor, progress: Progress) -> Result<Forgotten> {
        let store = self.caught_up_for(request, progress)?;
        let target = Target::of(&store, request)?;
        target.check_standing_rules(&store.record, actor)?;

        let _rebuild = self.store.home.lock(Lock::Rebuild)?;
        let writer = Writer::acquire(&self.store.home, &self.store.config, progress)?;
        // Earlier rules go first, since marking the new ones as carried out marks all before them too.
        erase::enforce(&writer)?;
        let mut forgotten = match target {
            Target::Item(id) => forget_item(&writer, id)?,
            Target::Text(rules) => forget_text(&writer, rules)?,
            Target::Span(span) => forget_span(&writer, &span)?,
        };
        erase::update_second_copy(&self.store.home, &writer.record)?;
        forgotten.lingers = !erase::purge(&writer)?;
        self.store.home.request_scan();
        Ok(forgotten)
    }

    /// Opens the store anew, after capturing the turns that wait in transcripts if the request can reach them. Only a
    /// captured event gets a tombstone, without which a fork would bring it back.
    fn caught_up_for(&self, request: &ForgetRequest, progress: Progress) -> Result<Store> {
        if request.can_reach_new_turns() {
            let writer = Writer::acquire(&self.store.home, &self.store.config, progress)?;
            capture::capture(&writer, Targets::full_scan(), &mut Vec::new())?;
        }
        Store::open(self.store.home.clone())
    }
}

fn forget_item(writer: &Writer, id: Uid) -> Result<Forgotten> {
    let mut forgotten = Forgotten::default();
    writer.record.write(|tx| erase::erase_item(tx, id, &mut forgotten))?;
    Ok(forgotten)
}

fn forget_text(writer: &Writer, rules: Vec<Erasure>) -> Result<Forgotten> {
    writer.record.write(|tx| rules.iter().try_for_each(|rule| tx.renew_erasure(rule)))?;
    let forgotten = erase::scrub(writer, &Redactor::only(rules))?;
    writer.record.write(|tx| {
        // The log and the copies of the record can hold the string even if the record does not.
        erase::request_purge(tx)?;
        erase::mark_enforced(tx)
    })?;
    Ok(forgotten)
}

fn forget_span(writer: &Writer, span: &Span) -> Result<Forgotten> {
    writer.record.write(|tx| span.rules.iter().try_for_each(|rule| tx.renew_erasure(&ending_now(rule))))?;
    let forgotten = erase::erase_span(writer, span, Cause::Forgetting)?;
    writer.record.write(erase::mark_enforced)?;
    Ok(forgotten)
}

/// The rule as it is stored. It ends now at the latest, since forgetting must not stop the recording of what comes
/// later. Events that are dated in the future stay out by their tombstones.
fn ending_now(rule: &Erasure) -> Erasure {
    let mut stored = rule.clone();
    if let Erasure::Span { until, .. } = &mut stored {
        *until = Time(Time::now().0 + 1).min(*until);
    }
    stored
}
