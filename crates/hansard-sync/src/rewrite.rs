//! Replaces this device's older bundles: those that hold something forgotten, and runs of small ones.
//!
//! The replacement is written before the originals are deleted, so a kill leaves both, and the next run finishes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, ensure};
use hansard_engine::Line;
use hansard_home::redact::Redactor;
use hansard_model::{Kind, Seq, Uid};
use hansard_store::Erasure;

use crate::bundle::{self, Draft, Entry, FULL_BYTES, MAX_BYTES, Name, cluster};
use crate::folder::DRAFT;
use crate::link::Link;
use crate::push::Written;
use crate::roster::Card;
use crate::seal::Secret;
use crate::vectors;

/// Small bundles are merged after this many new ones.
const MERGE_EVERY: usize = 32;
/// Merging takes each up to this size again, so it bounds what a merge uploads.
const SMALL_BYTES: u64 = 256 << 10;

/// One of this store's identities, present or former.
struct Shelf {
    device: Secret,
    id: String,
}

impl Link<'_> {
    /// Takes what was forgotten up to `head` out of this store's bundles.
    pub fn rewrite(&mut self, head: Seq) -> Result<()> {
        let (since, mut suspects, mut is_everywhere) = (self.state.rewritten, BTreeSet::new(), false);
        for stone in self.record.tombstones(since) {
            let stone = stone?;
            suspects.extend((!stone.local).then(|| cluster(stone.uid)));
        }
        for (_, rule) in self.record.own_erasures()?.into_iter().filter(|(seq, _)| *seq > since) {
            match rule {
                Erasure::Span { session: Some(session), .. } => drop(suspects.insert(cluster(session))),
                _ => is_everywhere = true,
            }
        }
        if !suspects.is_empty() || is_everywhere {
            // The title and the summary of a session that lost an event can be in other bundles than the event.
            let changes = self.record.changes_between(since, head)?.into_iter();
            for id in changes.filter_map(|change| change.session).collect::<BTreeSet<_>>() {
                suspects.extend(self.record.session(id)?.map(|session| cluster(session.uid)));
            }
            for shelf in self.shelves()? {
                self.rewrite_shelf(&shelf, Some(&suspects).filter(|_| !is_everywhere))?;
            }
        }
        self.state.rewritten = head;
        Ok(())
    }

    fn shelves(&self) -> Result<Vec<Shelf>> {
        let shelf = |device: &Secret| Ok(Shelf { id: Card::of(&self.space, device)?.id(), device: device.clone() });
        [&self.space.device].into_iter().chain(&self.space.former).map(shelf).collect()
    }

    fn rewrite_shelf(&mut self, shelf: &Shelf, suspects: Option<&BTreeSet<u16>>) -> Result<()> {
        let rules: Vec<Erasure> = self.record.own_erasures()?.into_iter().map(|(_, rule)| rule).collect();
        for (name, size) in self.tidy(shelf)? {
            let written = self.record.sharing::<Written>(&self.id, &name.path(&shelf.id))?;
            if written.zip(suspects).is_some_and(|(written, suspects)| written.clusters.is_disjoint(suspects)) {
                continue;
            }
            let (mut before, mut kept) = (Draft::default(), Draft::default());
            let Some(entries) = self.read_own(shelf, name, size)? else {
                // Nobody can read it, but part of its text may be there. All that it held is sent again.
                (self.state.marks, self.state.retracted) = (BTreeMap::new(), 0);
                self.save()?;
                self.replace(shelf, &[name], kept)?;
                continue;
            };
            entries.iter().try_for_each(|entry| before.add(entry))?;
            let cleaned = self.without_forgotten(entries, &rules)?;
            cleaned.iter().try_for_each(|(entry, _)| kept.add(entry))?;
            self.send_cuts(cleaned)?;
            if kept != before {
                self.replace(shelf, &[name], kept)?;
                self.done.bundles_rewritten += 1;
            } else {
                self.note_written(&name.path(&shelf.id), &Written { size, clusters: kept.clusters })?;
            }
        }
        Ok(())
    }

    /// Sends again what a string was cut out of, since nobody reads a rewritten bundle a second time. A push cannot be
    /// relied on for it: the project may no longer be shared, or a restore may have lost track of what was sent.
    fn send_cuts(&mut self, entries: Vec<(Entry, bool)>) -> Result<()> {
        let mut draft = Draft::default();
        let mut heading = None;
        for (entry, is_cut) in entries {
            match entry {
                Entry::Line(Line::Session { .. }) if is_cut => {
                    heading = None;
                    draft.add(&entry)?;
                }
                Entry::Line(Line::Session { .. }) => heading = Some(entry),
                _ if !is_cut => {}
                Entry::Line(Line::Event(event)) | Entry::Revised(event) => {
                    heading.take().map_or(Ok(()), |heading| draft.add(&heading))?;
                    // The agent may have edited the event since this copy was sent.
                    let latest = self.record.event_by_uid(event.uid)?.filter(|_| event.kind != Kind::Summary);
                    draft.add(&Entry::Revised(latest.map_or(event, |stored| stored.event)))?;
                }
                _ => draft.add(&entry)?,
            }
        }
        if draft.bytes() > 0 { self.append(draft) } else { Ok(()) }
    }

    /// The entries that stay, each with whether a string was cut out of it. What this machine's retention has merely
    /// dropped stays, since others may still want it.
    fn without_forgotten(&self, entries: Vec<Entry>, rules: &[Erasure]) -> Result<Vec<(Entry, bool)>> {
        let redactor = Redactor::with(rules.to_vec());
        let (record, mut kept, mut open) = (&self.record, Vec::new(), Uid::default());
        let (mut has_lost, mut has_events) = (HashSet::new(), HashSet::new());
        let (mut key, mut unburied) = (String::new(), Vec::new());
        for mut entry in entries {
            let mut is_cut = false;
            let is_forgotten = match &mut entry {
                Entry::Line(Line::Session { info, root, project }) => {
                    open = info.uid();
                    key = match record.session_by_uid(open)? {
                        Some(session) => session.address.key,
                        None => self.space.projects.local_key(record, project)?,
                    };
                    is_cut = redactor.clean_all(info.texts_mut().chain(root));
                    false
                }
                Entry::Line(Line::Event(event)) | Entry::Revised(event) => {
                    is_cut = redactor.clean_all(event.texts_mut());
                    let is_covered = rules.iter().any(|rule| rule.covers_item(Some(open), Some(&key), event.time));
                    // Retention had dropped it here, so forgetting the span left no tombstone to send.
                    if is_covered && record.event_row_by_uid(event.uid)?.is_none() && !record.is_forgotten(event.uid)? {
                        unburied.push((event.uid, record.address(&key)?.map(|address| address.id)));
                    }
                    let is_withdrawn = event.uid == Uid::summary_of(open)
                        && record.session_by_uid(open)?.is_none_or(|session| session.title.as_deref() == Some(""))
                        && record.event_by_uid(event.uid)?.is_none_or(|stored| stored.event.text != event.text);
                    let is_forgotten = is_covered || is_withdrawn || record.is_forgotten(event.uid)?;
                    if is_forgotten { &mut has_lost } else { &mut has_events }.insert(open);
                    is_forgotten
                }
                Entry::Line(Line::Note(note)) => {
                    is_cut = hansard_notes::clean(note, &redactor);
                    record.is_forgotten(note.id)?
                }
                Entry::Line(Line::Fact(fact)) => {
                    is_cut = redactor.clean_all(fact.texts_mut());
                    record.is_forgotten(fact.id)?
                }
                Entry::Vector(vector) => vectors::subject(record, self.config, vector)?.is_none(),
                _ => false,
            };
            kept.extend((!is_forgotten).then_some((entry, is_cut)));
        }
        if !unburied.is_empty() {
            record.write(|tx| unburied.into_iter().try_for_each(|(uid, project)| tx.bury(uid, project, false)))?;
        }
        let mut cleaned = Vec::new();
        for (mut entry, is_cut) in kept {
            if let Entry::Line(Line::Session { info, .. }) = &mut entry {
                let session = record.session_by_uid(info.uid())?;
                if session.is_none() && !has_events.contains(&info.uid()) {
                    continue;
                } else if has_lost.contains(&info.uid())
                    || session.is_some_and(|session| session.title.as_deref() == Some(""))
                {
                    info.title = Some(String::new());
                }
            }
            cleaned.push((entry, is_cut));
        }
        Ok(cleaned)
    }

    /// Merges runs of small bundles, so that a newcomer has few to fetch.
    pub fn merge_small(&mut self) -> Result<()> {
        if self.state.unmerged < MERGE_EVERY {
            return Ok(());
        }
        let shelf = Shelf { device: self.space.device.clone(), id: self.device_id()? };
        let bundles = self.tidy(&shelf)?;
        let are_mergeable = |(a, a_size): &(Name, u64), (b, b_size): &(Name, u64)| {
            a.last + 1 == b.first && *a_size.max(b_size) < SMALL_BYTES
        };
        for run in bundles.chunk_by(are_mergeable).filter(|run| run.len() > 1) {
            let (mut draft, mut names, mut sealed) = (Draft::default(), Vec::new(), 0);
            for (at, (name, size)) in run.iter().enumerate() {
                let entries = self.read_own(&shelf, *name, *size)?;
                if let Some(entries) = &entries {
                    entries.iter().try_for_each(|entry| draft.add(entry))?;
                    names.push(*name);
                    sealed += size;
                }
                if entries.is_none() || draft.bytes() >= FULL_BYTES || sealed >= 4 * SMALL_BYTES || at + 1 == run.len()
                {
                    let (draft, names) = (std::mem::take(&mut draft), std::mem::take(&mut names));
                    sealed = 0;
                    if names.len() > 1 && (draft.bytes() as u64) < MAX_BYTES / 2 {
                        self.replace(&shelf, &names, draft)?;
                        self.done.bundles_merged += names.len() as u64;
                    }
                }
            }
        }
        self.state.unmerged = 0;
        Ok(())
    }

    /// Lists the bundles in order, with their sizes, and deletes what a kill left: drafts, and those already replaced.
    fn tidy(&self, shelf: &Shelf) -> Result<Vec<(Name, u64)>> {
        let folder = bundle::folder(&shelf.id);
        let listed = self.remote.list(&folder, "")?;
        let drafts = listed.iter().filter(|object| object.name.starts_with(DRAFT));
        drafts.into_iter().try_for_each(|draft| self.remote.delete(&format!("{folder}/{}", draft.name)))?;
        let mut names: Vec<_> =
            listed.iter().filter_map(|object| Some((Name::parse(&object.name)?, object.size))).collect();
        names.sort_by_key(|(name, _)| (name.first, Reverse(name.edition)));
        let (mut kept, mut verified) = (Vec::<(Name, u64)>::new(), None);
        for (name, size) in names {
            match kept.last().copied().filter(|(newer, _)| newer.replaces(name)) {
                // A forged replacement must not make us delete the real one.
                Some((newer, size)) if verified == Some(newer) || self.read_own(shelf, newer, size)?.is_some() => {
                    verified = Some(newer);
                    self.discard(shelf, name)?;
                }
                Some((forged, _)) => {
                    self.discard(shelf, forged)?;
                    kept.pop();
                    kept.push((name, size));
                }
                None => kept.push((name, size)),
            }
        }
        Ok(kept)
    }

    /// None if it is damaged.
    fn read_own(&self, shelf: &Shelf, name: Name, size: u64) -> Result<Option<Vec<Entry>>> {
        let path = name.path(&shelf.id);
        let sealed = if size > MAX_BYTES { Some(Vec::new()) } else { self.remote.get(&path)? };
        let sealed =
            sealed.ok_or_else(|| anyhow::anyhow!("a copy of this device has just replaced {path}; sync again"))?;
        let compressed = bundle::unseal(&self.id, &path, &shelf.device.signer(), &self.space.roster.keys, &sealed);
        Ok(compressed.and_then(|compressed| bundle::read_bundle(&compressed)).ok())
    }

    fn replace(&self, shelf: &Shelf, names: &[Name], draft: Draft) -> Result<()> {
        let join = |a: Name, b: Name| Name { first: a.first, last: b.last, edition: a.edition.max(b.edition) };
        let Some(whole) = names.iter().copied().reduce(join) else { return Ok(()) };
        let path = Name { edition: whole.edition.saturating_add(1), ..whole }.path(&shelf.id);
        let sealed = draft.seal(&self.id, &path, &shelf.device, self.space.secret()?)?;
        ensure!(self.remote.create(&path, &sealed)?, "a copy of this device has just written {path}; sync again");
        self.note_written(&path, &Written { size: sealed.len() as u64, clusters: draft.clusters })?;
        names.iter().try_for_each(|name| self.remote.delete(&name.path(&shelf.id)))?;
        Ok(self
            .record
            .write(|tx| names.iter().try_for_each(|name| tx.drop_sharing_key(&self.id, &name.path(&shelf.id))))?)
    }

    fn discard(&self, shelf: &Shelf, name: Name) -> Result<()> {
        let path = name.path(&shelf.id);
        self.remote.delete(&path)?;
        Ok(self.record.write(|tx| tx.drop_sharing_key(&self.id, &path))?)
    }
}
