//! Takes what was forgotten out of the entries of one bundle.
//!
//! What this machine's retention has merely dropped stays, since others may still want it.

use std::collections::HashSet;

use anyhow::Result;
use hansard_engine::Line;
use hansard_home::redact::Redactor;
use hansard_model::{AddressId, Event, Uid};
use hansard_store::{Erasure, Record};

use crate::bundle::BundleEntry;
use crate::space::is_untitled;
use crate::vectors::subject_of;
use crate::visit::SpaceVisit;

/// An entry that stays.
pub struct CleanedEntry {
    pub entry: BundleEntry,
    /// Whether a string was cut out of it.
    pub is_cut: bool,
}

/// The entries that stay. Forgotten events that have no tombstone yet are given one.
pub fn without_forgotten(
    visit: &SpaceVisit,
    entries: Vec<BundleEntry>,
    rules: &[Erasure],
) -> Result<Vec<CleanedEntry>> {
    let redactor = Redactor::with(rules.to_vec());
    let mut cleaner = Cleaner::new(visit, rules);
    let mut kept = Vec::new();
    for mut entry in entries {
        if let BundleEntry::Line(Line::Session { info, project, .. }) = &entry {
            cleaner.enter_session(info.uid(), project)?;
        }
        let is_cut = cut_strings(&mut entry, &redactor);
        if !cleaner.is_forgotten(&entry)? {
            kept.push(CleanedEntry { entry, is_cut });
        }
    }
    cleaner.write_missing_tombstones()?;
    cleaner.clean_headings(kept)
}

/// Returns whether anything was cut.
fn cut_strings(entry: &mut BundleEntry, redactor: &Redactor) -> bool {
    match entry {
        BundleEntry::Line(Line::Session { info, root, .. }) => redactor.clean_all(info.texts_mut().chain(root)),
        BundleEntry::Line(Line::Event(event)) | BundleEntry::Revised(event) => redactor.clean_all(event.texts_mut()),
        BundleEntry::Line(Line::Note(note)) => hansard_notes::clean(note, redactor),
        BundleEntry::Line(Line::Fact(fact)) => redactor.clean_all(fact.texts_mut()),
        _ => false,
    }
}

/// Follows a bundle from entry to entry.
struct Cleaner<'a> {
    visit: &'a SpaceVisit<'a>,
    record: &'a Record,
    rules: &'a [Erasure],
    /// The session last named.
    session: Uid,
    /// The key of that session's address.
    address_key: String,
    /// The sessions of which an event goes.
    have_lost_events: HashSet<Uid>,
    /// The sessions of which an event stays.
    have_kept_events: HashSet<Uid>,
    missing_tombstones: Vec<(Uid, Option<AddressId>)>,
}

impl<'a> Cleaner<'a> {
    fn new(visit: &'a SpaceVisit<'a>, rules: &'a [Erasure]) -> Self {
        Self {
            visit,
            record: &visit.record,
            rules,
            session: Uid::default(),
            address_key: String::new(),
            have_lost_events: HashSet::new(),
            have_kept_events: HashSet::new(),
            missing_tombstones: Vec::new(),
        }
    }

    fn enter_session(&mut self, session: Uid, project: &str) -> Result<()> {
        self.session = session;
        self.address_key = match self.record.session_by_uid(session)? {
            Some(stored) => stored.address.key,
            None => self.visit.space.projects.local_key(self.record, project)?,
        };
        Ok(())
    }

    fn is_forgotten(&mut self, entry: &BundleEntry) -> Result<bool> {
        Ok(match entry {
            BundleEntry::Line(Line::Event(event)) | BundleEntry::Revised(event) => self.is_event_forgotten(event)?,
            BundleEntry::Line(Line::Note(note)) => self.record.is_forgotten(note.id)?,
            BundleEntry::Line(Line::Fact(fact)) => self.record.is_forgotten(fact.id)?,
            BundleEntry::Vector(vector) => subject_of(self.record, self.visit.config, vector)?.is_none(),
            _ => false,
        })
    }

    fn is_event_forgotten(&mut self, event: &Event) -> Result<bool> {
        let record = self.record;
        let covers = |rule: &Erasure| rule.covers_item(Some(self.session), Some(&self.address_key), event.time);
        let is_covered = self.rules.iter().any(covers);
        // If retention had dropped the event here, forgetting its span left no tombstone to send.
        if is_covered && record.event_row_by_uid(event.uid)?.is_none() && !record.is_forgotten(event.uid)? {
            let address = record.address(&self.address_key)?.map(|address| address.id);
            self.missing_tombstones.push((event.uid, address));
        }
        let is_withdrawn = self.is_withdrawn_summary(event)?;
        let is_forgotten = is_covered || is_withdrawn || record.is_forgotten(event.uid)?;
        if is_forgotten {
            self.have_lost_events.insert(self.session);
        } else {
            self.have_kept_events.insert(self.session);
        }
        Ok(is_forgotten)
    }

    /// Whether the event is a summary from before its session lost something, which it may retell.
    fn is_withdrawn_summary(&self, event: &Event) -> Result<bool> {
        Ok(event.uid == Uid::summary_of(self.session)
            && self.record.session_by_uid(self.session)?.is_none_or(|session| is_untitled(&session))
            && self.record.event_by_uid(event.uid)?.is_none_or(|stored| stored.event.text != event.text))
    }

    fn write_missing_tombstones(&self) -> Result<()> {
        if self.missing_tombstones.is_empty() {
            return Ok(());
        }
        let is_local = false;
        self.record.write(|tx| {
            for (event, address) in &self.missing_tombstones {
                tx.add_tombstone(*event, *address, is_local)?;
            }
            Ok(())
        })
    }

    /// Drops the headings of sessions of which nothing is left, and empties the title of those that have lost anything.
    fn clean_headings(&self, entries: Vec<CleanedEntry>) -> Result<Vec<CleanedEntry>> {
        let mut kept = Vec::new();
        for mut cleaned in entries {
            if let BundleEntry::Line(Line::Session { info, .. }) = &mut cleaned.entry {
                let uid = info.uid();
                let stored = self.record.session_by_uid(uid)?;
                if stored.is_none() && !self.have_kept_events.contains(&uid) {
                    continue;
                }
                if self.have_lost_events.contains(&uid) || stored.as_ref().is_some_and(is_untitled) {
                    info.title = Some(String::new());
                }
            }
            kept.push(cleaned);
        }
        Ok(kept)
    }
}
