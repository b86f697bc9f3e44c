//! A request to forget. The decision is stored first, and then carried out.

mod target;

use anyhow::{Result, ensure};
use hansard_home::redact::Redactor;
use hansard_home::{Lock, Store, Writer};
use hansard_model::Time;
use hansard_request::{Actor, Progress, Refusal};
use hansard_store::Erasure;

pub use self::target::ForgetRequest;
use self::target::Target;
use crate::capture::{self, Targets};
use crate::erase::{
    self, Cause, Forgotten, copies, count_as_enforced, enforce, erase_item, mark_unpurged, preview_item, purge,
};

/// Takes requests to forget.
#[derive(Clone, Copy)]
pub struct Forgetter<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Forgetter<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }
}

impl Forgetter<'_> {
    /// The store with the turns that wait in transcripts, if the request can reach them. Only a captured event gets a
    /// tombstone, without which a fork would bring it back.
    fn caught_up_for(&self, request: &ForgetRequest, progress: Progress) -> Result<Store> {
        if request.can_reach_new_turns() {
            capture::capture(
                &Writer::acquire(&self.store.home, &self.store.config, progress)?,
                Targets::named(&[])?,
                &mut Vec::new(),
            )?;
        }
        Store::open(self.store.home.clone())
    }

    /// What [`Self::forget`] would remove. No match is an error, except for a string, which may be yet to come.
    pub fn forget_preview(&self, request: &ForgetRequest, actor: Actor, progress: Progress) -> Result<Forgotten> {
        let store = self.caught_up_for(request, progress)?;
        let target = Forgetter::of(&store).target(request)?;
        Forgetter::of(&store).check_rules_are_safe(&target, actor)?;
        let found = match target {
            Target::Item(id) => preview_item(&store.record, id)?,
            Target::Text(rules) => erase::scrub(&store.record, &Redactor::only(rules), None)?,
            Target::Span(span) => {
                let addresses = span.addresses();
                Forgotten { project: addresses.first().cloned(), addresses, ..erase::preview(&store.record, &span)? }
            }
        };
        ensure!(
            !found.is_empty() || request.text.is_some(),
            Refusal::NotFound("nothing matches, so nothing was forgotten".to_owned())
        );
        Ok(Forgotten { copies: copies(&self.store.home)?.len(), ..found })
    }

    /// Removes the text from the record and from all that was derived from it. The agent's own transcript is untouched.
    pub fn forget(&self, request: &ForgetRequest, actor: Actor, progress: Progress) -> Result<Forgotten> {
        let store = self.caught_up_for(request, progress)?;
        let target = Forgetter::of(&store).target(request)?;
        Forgetter::of(&store).check_rules_are_safe(&target, actor)?;
        let _rebuild = self.store.home.lock(Lock::Rebuild)?;
        let writer = Writer::acquire(&self.store.home, &self.store.config, progress)?;
        enforce(&writer)?;
        let mut forgotten = Forgotten::default();
        match target {
            Target::Item(id) => writer.record.write(|tx| erase_item(tx, id, &mut forgotten))?,
            Target::Text(rules) => {
                writer.record.write(|tx| rules.iter().try_for_each(|rule| tx.renew_erasure(rule)))?;
                forgotten = erase::scrub(&writer.record, &Redactor::only(rules), Some(&writer))?;
                // The log and the copies of the record can hold the string even if the record does not.
                writer.record.write(|tx| mark_unpurged(tx).and_then(|()| count_as_enforced(tx)))?;
            }
            Target::Span(span) => {
                writer.record.write(|tx| span.0.iter().try_for_each(|rule| tx.renew_erasure(&ending_now(rule))))?;
                forgotten = erase::erase(&writer, &span, Cause::Forgetting)?;
                writer.record.write(count_as_enforced)?;
            }
        }
        erase::update(&self.store.home, &writer.record)?;
        forgotten.lingers = !purge(&writer)?;
        self.store.home.nudge();
        Ok(forgotten)
    }
}

/// Forgetting is no way to stop recording. What is dated in the future stays out by its tombstones.
fn ending_now(span: &Erasure) -> Erasure {
    let mut standing = span.clone();
    if let Erasure::Span { until, .. } = &mut standing {
        *until = Time(Time::now().0 + 1).min(*until);
    }
    standing
}
