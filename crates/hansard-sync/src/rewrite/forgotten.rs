//! Finds the bundles of this store that may hold something forgotten, and writes them again without it.

use std::collections::BTreeSet;

use anyhow::Result;
use hansard_engine::Line;
use hansard_model::{Event, Kind, Seq, SessionId};
use hansard_store::Erasure;

use super::clean::{CleanedEntry, without_forgotten};
use super::own_bundles::OwnDevice;
use crate::append::WrittenBundle;
use crate::bundle::{BundleDraft, BundleEntry, Cluster, StoredBundle, cluster};
use crate::visit::SpaceVisit;

/// Where what has been forgotten since the last rewrite may be.
#[derive(Default)]
struct Suspects {
    clusters: BTreeSet<Cluster>,
    /// A string, or a span of more than one session, can be in any bundle.
    is_everywhere: bool,
}

impl Suspects {
    fn is_empty(&self) -> bool {
        self.clusters.is_empty() && !self.is_everywhere
    }

    fn may_be_in(&self, written: &WrittenBundle) -> bool {
        self.is_everywhere || !written.clusters.is_disjoint(&self.clusters)
    }
}

impl SpaceVisit<'_> {
    /// Takes what was forgotten up to `head` out of this store's bundles.
    pub fn rewrite(&mut self, head: Seq) -> Result<()> {
        let suspects = self.suspects(self.state.rewritten, head)?;
        if !suspects.is_empty() {
            for device in OwnDevice::all(&self.space)? {
                self.rewrite_device(&device, &suspects)?;
            }
        }
        self.state.rewritten = head;
        Ok(())
    }

    fn suspects(&self, since: Seq, head: Seq) -> Result<Suspects> {
        let mut suspects = Suspects::default();
        for tombstone in self.record.tombstones(since) {
            let tombstone = tombstone?;
            if !tombstone.local {
                suspects.clusters.insert(cluster(tombstone.uid));
            }
        }
        for (_, rule) in self.record.own_erasures()?.into_iter().filter(|(seq, _)| *seq > since) {
            if let Erasure::Span { session: Some(session), .. } = rule {
                suspects.clusters.insert(cluster(session));
            } else {
                suspects.is_everywhere = true;
            }
        }
        if suspects.is_empty() {
            return Ok(suspects);
        }
        // The title and the summary of a session that lost an event can be in other bundles than the event.
        let changes = self.record.changes_between(since, head)?;
        let changed: BTreeSet<SessionId> = changes.into_iter().filter_map(|change| change.session).collect();
        for id in changed {
            if let Some(session) = self.record.session(id)? {
                suspects.clusters.insert(cluster(session.uid));
            }
        }
        Ok(suspects)
    }

    fn rewrite_device(&mut self, device: &OwnDevice, suspects: &Suspects) -> Result<()> {
        let rules: Vec<Erasure> = self.record.own_erasures()?.into_iter().map(|(_, rule)| rule).collect();
        for bundle in self.list_and_delete_leftovers(device)? {
            let written = self.written(&bundle.name.path(&device.id))?;
            if written.is_none_or(|written| suspects.may_be_in(&written)) {
                self.rewrite_bundle(device, bundle, &rules)?;
            }
        }
        Ok(())
    }

    fn rewrite_bundle(&mut self, device: &OwnDevice, bundle: StoredBundle, rules: &[Erasure]) -> Result<()> {
        let Some(entries) = self.read_own(device, bundle)? else {
            // Nobody can read it, but part of its text may be there. It is emptied, and all that it held is sent again.
            self.state.send_everything_again();
            self.save_state()?;
            return self.replace(device, &[bundle.name], BundleDraft::default());
        };
        let mut before = BundleDraft::default();
        before.add_all(&entries)?;
        let cleaned = without_forgotten(self, entries, rules)?;
        let mut after = BundleDraft::default();
        after.add_all(cleaned.iter().map(|cleaned| &cleaned.entry))?;
        self.send_cuts(cleaned)?;
        if after == before {
            let written = WrittenBundle { size: bundle.size, clusters: after.clusters };
            return self.note_written(&bundle.name.path(&device.id), &written);
        }
        self.replace(device, &[bundle.name], after)?;
        self.done.bundles_rewritten += 1;
        Ok(())
    }

    /// Sends again what a string was cut out of, since nobody reads a rewritten bundle a second time. A push cannot be
    /// relied on for it: the project may no longer be shared, or a restore may have lost track of what was sent.
    fn send_cuts(&mut self, entries: Vec<CleanedEntry>) -> Result<()> {
        let mut draft = BundleDraft::default();
        // A heading that is itself unchanged goes only once an event needs it.
        let mut unsent_heading = None;
        for CleanedEntry { entry, is_cut } in entries {
            match entry {
                BundleEntry::Line(Line::Session { .. }) if is_cut => {
                    unsent_heading = None;
                    draft.add(&entry)?;
                }
                BundleEntry::Line(Line::Session { .. }) => unsent_heading = Some(entry),
                _ if !is_cut => {}
                BundleEntry::Line(Line::Event(event)) | BundleEntry::Revised(event) => {
                    if let Some(heading) = unsent_heading.take() {
                        draft.add(&heading)?;
                    }
                    draft.add(&BundleEntry::Revised(self.latest_copy(event)?))?;
                }
                _ => draft.add(&entry)?,
            }
        }
        if !draft.is_empty() {
            self.append(draft)?;
        }
        Ok(())
    }

    /// The agent may have edited an event since it was sent. A summary goes as it was.
    fn latest_copy(&self, sent: Event) -> Result<Event> {
        Ok(match self.record.event_by_uid(sent.uid)? {
            Some(stored) if sent.kind != Kind::Summary => stored.event,
            _ => sent,
        })
    }
}
