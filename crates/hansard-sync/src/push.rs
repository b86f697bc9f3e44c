//! Sends what the record has gained since each shared project's mark. Only the owner's own history goes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use hansard_engine::Line;
use hansard_model::{AddressId, Fact, Kind, Note, Ref, RefKind, Seq, SessionId, SessionInfo, ThreadId, Uid, Withheld};
use hansard_projects::Share;
use hansard_redact::REDACTED;
use hansard_store::{Change, Erasure, Record, Session, StoredEvent, StoredNote, Thread, Tombstone};
use serde::{Deserialize, Serialize};

use crate::bundle::{self, Draft, Entry, FULL_BYTES, MAX_BYTES, Name};
use crate::link::Link;
use crate::projects::Outlet;
use crate::screen::Screen;
use crate::seal;
use crate::space::{Mark, State, is_shareable};
use crate::vectors::{self, Source};

/// What is remembered of a bundle that this store wrote.
#[derive(Serialize, Deserialize)]
pub struct Written {
    pub size: u64,
    pub clusters: BTreeSet<u16>,
}

impl Link<'_> {
    /// Starts the numbering again if the device's identity is a new one.
    pub fn adopt_device(&mut self) -> Result<()> {
        let device = self.device_id()?;
        if self.state.device != device {
            self.state = State { device, number: 0, pending: None, unmerged: 0, ..std::mem::take(&mut self.state) };
        }
        Ok(())
    }

    /// Whether something else has written under this device's name: a copy of the store, or the store before a restore.
    pub fn is_clone(&mut self) -> Result<bool> {
        self.adopt_device()?;
        let (device, number) = (self.state.device.clone(), self.state.number);
        let listed = self.remote.list(&bundle::folder(&device), &Name::after(number.saturating_sub(1)))?;
        let names: Vec<_> =
            listed.iter().filter_map(|object| Some((Name::parse(&object.name)?, object.size))).collect();
        let mut has_last = number == 0;
        for (name, size) in names.iter().filter(|(name, _)| name.first <= number) {
            let written = self.record.sharing::<Written>(&self.id, &name.path(&device))?;
            has_last |= written.is_none_or(|written| written.size == *size);
        }
        if !has_last {
            // Both wrote it while apart and the other's copy won, or the storage lost it.
            (self.state.marks, self.state.retracted) = (BTreeMap::new(), 0);
            return Ok(true);
        }
        let beyond: Vec<Name> = names.iter().map(|(name, _)| *name).filter(|name| name.last > number).collect();
        if let ([name], Some(pending)) = (&beyond[..], &self.state.pending)
            && self.remote.get(&name.path(&device))?.is_some_and(|sealed| blake3::hash(&sealed).to_string() == *pending)
        {
            (self.state.number, self.state.pending) = (name.last, None);
            self.state.unmerged += 1;
            return Ok(false);
        }
        Ok(!beyond.is_empty())
    }

    /// Returns the number up to which everything has been sent.
    pub fn push(&mut self) -> Result<Seq> {
        let record = Record::open_to_read(&self.home.record())?;
        // Opened first, so that no vector is ahead of its text.
        let made = vectors::open(self.home, self.config, &record).filter(|_| !self.space.projects.shares.is_empty());
        let (head, last_session) = record.snapshot(|| anyhow::Ok((record.totals()?.seq, record.last_session_id()?)))?;
        self.state.projects.extend(self.space.projects.shares.keys().cloned());
        let screen = Screen::new(self, &record)?;
        let mut push = Push {
            link: self,
            record: &record,
            screen,
            head,
            draft: Draft::default(),
            marks: BTreeMap::new(),
            scrubbed: 0,
        };
        push.retractions()?;
        for outlet in push.link.space.outlets(&record)? {
            let mut mark = push.link.state.mark(&outlet.mark, outlet.share);
            if let Some(address) = &outlet.address {
                push.sessions(&outlet, address.id, &mark)?;
            }
            push.notes_and_facts(&outlet, mark.seq)?;
            if let Some(made) = &made {
                let source = Source { record: &record, space: &push.link.id.clone(), outlet: &outlet };
                let mut screen = Screen::new(push.link, &record)?;
                let config = push.link.config;
                mark.vectors = source
                    .each_new(made, config, &mut screen, &mark.vectors, |vector| push.add(&Entry::Vector(vector)))?;
            }
            push.marks
                .insert(outlet.mark, Mark { seq: head, session: last_session, partial: Default::default(), ..mark });
        }
        push.flush()?;
        self.state.retracted = head;
        Ok(head)
    }

    pub fn append(&mut self, draft: Draft) -> Result<()> {
        for item in &draft.left_out {
            let reason = format!("it was not sent, since it would make a bundle of over {} MB", MAX_BYTES >> 20);
            self.state.refused.insert(Ref::new(RefKind::Event, *item).to_string(), (reason, String::new()));
        }
        let path = Name::numbered(self.state.number + 1).path(&self.state.device);
        let sealed = draft.seal(&self.id, &path, &self.space.device, self.space.secret()?)?;
        self.state.pending = Some(blake3::hash(&sealed).to_string());
        self.save()?;
        ensure!(self.remote.create(&path, &sealed)?, "a copy of this device has just written {path}; sync again");
        (self.state.number, self.state.pending) = (self.state.number + 1, None);
        self.state.unmerged += 1;
        self.done.bundles_pushed += 1;
        self.note_written(&path, &Written { size: sealed.len() as u64, clusters: draft.clusters })
    }

    pub fn note_written(&self, path: &str, written: &Written) -> Result<()> {
        Ok(self.record.write(|tx| tx.put_sharing(&self.id, path, written))?)
    }
}

/// What happened to a session besides gaining events.
#[derive(Default)]
struct Edits {
    /// It came from another address.
    moved: bool,
    events: BTreeSet<Seq>,
}

struct Push<'a, 'b> {
    link: &'a mut Link<'b>,
    record: &'a Record,
    screen: Screen<'a>,
    head: Seq,
    draft: Draft,
    /// The marks that will hold once the draft is written.
    marks: BTreeMap<String, Mark>,
    /// The number of the latest rule about a string.
    scrubbed: Seq,
}

impl Push<'_, '_> {
    fn add(&mut self, entry: &Entry) -> Result<()> {
        if self.draft.bytes() >= FULL_BYTES {
            self.flush()?;
        }
        self.draft.add(entry)
    }

    fn flush(&mut self) -> Result<()> {
        if self.draft.bytes() > 0 {
            self.link.append(std::mem::take(&mut self.draft))?;
        }
        self.link.state.marks.append(&mut self.marks);
        Ok(())
    }

    fn is_news(&self, seq: Seq) -> Result<bool> {
        Ok(seq <= self.head && !self.record.was_pulled(&self.link.id, seq)?)
    }

    /// Whether anything was said in the thread here. A summary can be made of another device's session.
    fn has_news(&self, thread: ThreadId) -> Result<bool> {
        for row in self.record.rows_of(thread, 0) {
            let row = row?;
            if row.kind != Kind::Summary && self.is_news(row.seq)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// After a string was forgotten even pulled edits go back out: only this device may have applied all the rules.
    fn is_edit_news(&self, change: Seq, since: Seq) -> Result<bool> {
        Ok(self.scrubbed > since || self.is_news(change)?)
    }

    /// They go first, so that they apply to all that follows. They hold ids and times, never text.
    fn retractions(&mut self) -> Result<()> {
        let (rules, since) = (self.record.own_erasures()?, self.link.state.retracted);
        let literals = rules.iter().filter(|(_, rule)| matches!(rule, Erasure::Literal { .. }));
        self.scrubbed = literals.map(|(seq, _)| *seq).max().unwrap_or(0);
        let keys = self.link.space.keys_ever_sent(self.record, &self.link.state.projects)?;
        if keys.is_empty() {
            return Ok(());
        }
        for stone in self.record.tombstones(since) {
            let Tombstone { seq, uid, project, local, imported } = stone?;
            let is_here = project.is_none_or(|key| keys.contains(&key));
            if is_here && !local && !imported && self.is_news(seq)? {
                self.add(&Entry::Line(Line::Tombstone { id: uid, project: None, local: false }))?;
            }
        }
        for (seq, rule) in rules.into_iter().filter(|(seq, _)| *seq > since) {
            match rule {
                _ if !self.is_news(seq)? => {}
                Erasure::Literal { .. } => {
                    let encrypted = seal::encrypt(&[self.link.space.member.recipient()?], &serde_json::to_vec(&rule)?)?;
                    self.add(&Entry::Private(hex::encode(encrypted)))?;
                }
                // A span without an end keeps a session off the record, and that is nobody else's business.
                Erasure::Span { session: Some(_), .. } if rule.session_off_the_record().is_none() => {
                    self.add(&Entry::Line(Line::Erasure(rule)))?
                }
                // A wider span has left a tombstone for each item.
                Erasure::Span { .. } => {}
            }
        }
        Ok(())
    }

    fn sessions(&mut self, outlet: &Outlet, address: AddressId, mark: &Mark) -> Result<()> {
        // After a string was forgotten, any session's description may have changed.
        let grown = self.record.own_sessions_after(
            address,
            if self.scrubbed > mark.seq { 0 } else { mark.seq },
            mark.session,
        )?;
        let mut changed: BTreeMap<SessionId, Edits> = grown.into_iter().map(|id| (id, Edits::default())).collect();
        let since = if mark.seq > 0 || mark.partial.1 == 0 { mark.seq } else { mark.partial.1 };
        for change in if since > 0 { self.record.changes_between(since, self.head)? } else { Vec::new() } {
            let Some(session) = change.session else { continue };
            if change.target == Change::MOVED {
                changed.entry(session).or_default().moved = true;
            } else if change.is_of_an_item() && self.is_edit_news(change.seq, since)? {
                changed.entry(session).or_default().events.insert(change.target);
            }
        }
        for (id, edits) in changed {
            let is_shared = |session: &Session| session.address.id == address && is_shareable(session);
            let Some(session) = self.record.session(id)?.filter(is_shared) else { continue };
            let sent = match id {
                _ if edits.moved => 0,
                id if id <= mark.partial.0 => mark.partial.1,
                id if id <= mark.session => mark.seq,
                _ => 0,
            };
            self.session(&outlet.name, &session, outlet.share, sent, &edits)?;
            if id > mark.partial.0 {
                let reached = if mark.partial.1 > 0 { mark.partial.1 } else { self.head };
                self.marks.insert(outlet.mark.clone(), Mark { partial: (id, reached), ..mark.clone() });
            }
        }
        Ok(())
    }

    fn session(&mut self, name: &str, session: &Session, share: Share, sent: Seq, edits: &Edits) -> Result<()> {
        let held = self.screen.review(session, sent, &self.link.record)?;
        if held.part == Withheld::Everything {
            return Ok(());
        }
        let title = session.title.clone().filter(|title| title.is_empty() || held.part < Withheld::Prompt);
        let session = &Session { title, ..session.clone() };
        let summary = self.record.event_row_by_uid(Uid::summary_of(session.uid))?;
        let mut revised = Vec::new();
        for seq in &edits.events {
            revised.extend(self.record.event_row(*seq)?);
        }
        if revised.len() < edits.events.len() && session.title.as_deref() == Some("") {
            self.add(&Entry::Untitled(session.uid))?;
            revised.extend(summary);
        }
        let is_shared = |seq: Seq| share == Share::Sessions || summary.is_some_and(|summary| summary.seq == seq);
        let is_scrubbed = |text: &String| sent > 0 && self.scrubbed > sent && text.contains(REDACTED);
        let is_reworded = share == Share::Sessions
            && [&session.cwd, &session.root, &session.branch, &session.model, &session.title]
                .into_iter()
                .flatten()
                .any(is_scrubbed);
        for thread in self.record.threads(session.id)? {
            let (heading, mut is_open) = (heading(name, session, &thread, share), false);
            if is_reworded {
                self.add(&heading)?;
            }
            let mut send = |push: &mut Self, entry: Entry| {
                // Each bundle stands alone, so the heading is repeated in the next.
                if push.draft.bytes() >= FULL_BYTES {
                    push.flush()?;
                    is_open = false;
                }
                if !std::mem::replace(&mut is_open, true) {
                    push.draft.add(&heading)?;
                }
                push.draft.add(&entry)
            };
            // A new fork may begin with events that were pulled, and the space knows those only as its parent's.
            let sends_pulled = sent == 0 && self.has_news(thread.id)?;
            for row in self.record.rows_of(thread.id, sent) {
                let seq = row?.seq;
                if is_shared(seq)
                    && !held.events.contains(&seq)
                    && (self.is_news(seq)? || (sends_pulled && seq <= self.head))
                    && let Some(StoredEvent { event, .. }) = self.record.event(seq)?
                {
                    // A summary can be made again under the same id.
                    let is_summary = summary.is_some_and(|summary| summary.seq == seq);
                    send(self, if is_summary { Entry::Revised(event) } else { Entry::Line(Line::Event(event)) })?;
                }
            }
            for row in revised.iter().filter(|row| row.thread == thread.id && is_shared(row.seq)) {
                if let Some(stored) = self.record.event(row.seq)?
                    && !self.screen.holds_back(session, &stored)?
                {
                    send(self, Entry::Revised(stored.event))?;
                }
            }
        }
        Ok(())
    }

    fn notes_and_facts(&mut self, outlet: &Outlet, since: Seq) -> Result<()> {
        let named = outlet.address.as_ref().map(|_| outlet.name.clone());
        // Text that was cut out of a revision leaves its number as it was.
        let is_scrubbed = self.scrubbed > since;
        let (record, after) = (self.record, if is_scrubbed { 0 } else { since });
        let changes = if since > 0 { record.changes_between(since, self.head)? } else { Vec::new() };
        let changed = changes.iter().filter(|change| change.session.is_none() && change.target <= since);
        let moved = changed.filter_map(|change| record.note_at(change.target).transpose()).map(|stored| (stored, true));
        for (stored, is_moved) in moved.chain(record.revisions_after(after).map(|stored| (stored, false))) {
            let StoredNote { seq, mut note, .. } = stored?;
            if note.project.as_deref() == outlet.key() && note.author.is_none() {
                let is_reworded = is_scrubbed && note.texts_mut().any(|text| text.contains(REDACTED));
                if is_reworded || ((is_moved || seq > since) && self.is_news(seq)?) {
                    self.add(&Entry::Line(Line::Note(Note { project: named.clone(), ..note })))?;
                }
            }
        }
        for stored in record.facts_after(since) {
            let (seq, fact) = stored?;
            match (&fact.author, fact.valid_until) {
                _ if fact.project.as_deref() != outlet.key() || !self.is_edit_news(seq, since)? => {}
                (None, _) => self.add(&Entry::Line(Line::Fact(Fact { project: named.clone(), ..fact })))?,
                (Some(_), Some(at)) => self.add(&Entry::FactEnded { id: fact.id, at })?,
                (Some(_), None) => {}
            }
        }
        Ok(())
    }
}

/// Where only notes are shared, a summary goes without its session's title, folders and branch.
fn heading(name: &str, session: &Session, thread: &Thread, share: Share) -> Entry {
    let (project, info) = (name.to_owned(), session.info(thread));
    Entry::Line(match share {
        Share::Sessions => Line::Session { project, root: session.root.clone(), info },
        Share::Notes => {
            let SessionInfo { agent, id, thread, automated, .. } = info;
            Line::Session {
                project,
                root: None,
                info: SessionInfo { agent, id, thread, automated, ..SessionInfo::default() },
            }
        }
    })
}
