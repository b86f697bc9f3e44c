//! Takes a stream of events through the gate, and leaves out with each what follows from it: a call's result, the
//! output of a command in the background, and the summaries and titles that retell it.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use hansard_home::redact;
use hansard_model::text::head;
use hansard_model::{Event, Kind, Omissions, Run, SessionInfo, Uid, Withheld};
use hansard_store::Record;
use regex::Regex;

use crate::gate::Gate;

/// This many background commands of a file are remembered.
const REMEMBERED_JOBS: usize = 64;
/// A background command's id is looked for in this much of the start of a call or a result.
const JOB_ID_WITHIN_BYTES: usize = 1000;

/// Remembers what has been left out of one file, so that what follows from it is left out too.
#[derive(Default)]
pub struct Sieve {
    /// The calls that have passed, which may not be in the record yet.
    calls: HashSet<Uid>,
    pub omissions: Omissions,
}

impl Sieve {
    /// Goes on from what an earlier read of the same file left out.
    pub fn after(omissions: Omissions) -> Self {
        Self { omissions, ..Self::default() }
    }

    fn withheld(&self, session: Uid) -> Withheld {
        self.omissions.sessions.get(&session).copied().unwrap_or_default()
    }

    fn withhold(&mut self, session: Uid, part: Withheld) {
        let so_far = self.omissions.sessions.entry(session).or_default();
        *so_far = part.max(*so_far);
    }

    /// Removes from the run what must stay out, and returns how many events that was.
    pub fn filter(&mut self, gate: &Gate, record: &Record, run: &mut Run) -> Result<u64> {
        let session = run.session.uid();
        if gate.bars_session(record, &run.session, run.clue.as_ref())? {
            self.bar(session);
        }
        let mut info = run.session.clone();
        if info.cwd.is_none() && gate.excludes_anything() {
            info.cwd = record.session_by_uid(session)?.and_then(|known| known.cwd);
        }
        let mut left_out = 0;
        for event in std::mem::take(&mut run.events) {
            if self.admits(gate, record, &info, session, &event)? {
                run.events.push(event);
            } else {
                left_out += 1;
            }
        }
        if self.withheld(session) >= Withheld::Prompt {
            run.session.title = None;
        }
        Ok(left_out)
    }

    /// Leaves out all of the session from here on.
    pub fn bar(&mut self, session: Uid) {
        self.withhold(session, Withheld::Everything);
    }

    /// Whether nothing at all of the session may be stored.
    pub fn has_barred(&self, session: Uid) -> bool {
        self.withheld(session) == Withheld::Everything
    }

    /// Notes that a part of the session, which the gate has not seen, was left out for another reason.
    pub fn note_omission(&mut self, session: Uid) {
        self.withhold(session, Withheld::Prompt);
    }

    /// Whether the event may be stored. `session` is the id of `info`, and is passed in since it costs a hash to make.
    pub fn admits(
        &mut self,
        gate: &Gate,
        record: &Record,
        info: &SessionInfo,
        session: Uid,
        event: &Event,
    ) -> Result<bool> {
        let withheld = self.withheld(session);
        if withheld == Withheld::Everything || (event.kind == Kind::Summary && withheld != Withheld::Nothing) {
            return Ok(false);
        }
        if event.kind == Kind::Prompt && redact::has_private_part(&event.text) {
            self.withhold(session, Withheld::Prompt);
        }
        if !gate.excludes_anything() {
            return Ok(true);
        }
        let cwd = info.cwd.as_deref();
        let is_admitted = self.follows_admitted(gate, record, event, cwd)? && !gate.bars_event(event, cwd);
        if is_admitted {
            if event.kind == Kind::ToolCall {
                self.calls.insert(event.uid);
            }
        } else if event.kind == Kind::Prompt {
            self.withhold(session, Withheld::Prompt);
        } else {
            self.withhold(session, Withheld::Work);
            self.note_job(event);
        }
        Ok(is_admitted)
    }

    /// False for the result of a call that is not known to have passed, and for a call that asks after a background
    /// command which was left out.
    fn follows_admitted(&self, gate: &Gate, record: &Record, event: &Event, cwd: Option<&str>) -> Result<bool> {
        let Some(call) = event.details.call else { return Ok(!self.asks_after_omitted_job(event)) };
        if self.calls.contains(&call) {
            return Ok(true);
        }
        Ok(record.event_by_uid(call)?.is_some_and(|call| !gate.bars_event(&call.event, cwd)))
    }

    fn asks_after_omitted_job(&self, event: &Event) -> bool {
        if event.kind != Kind::ToolCall || self.omissions.jobs.is_empty() {
            return false;
        }
        let start = head(&event.text, JOB_ID_WITHIN_BYTES);
        let mut words = start.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        words.any(|word| self.omissions.jobs.contains(&Uid::of(&[word])))
    }

    /// Remembers the background command that an omitted result says has been started, if it says so.
    fn note_job(&mut self, result: &Event) {
        static JOB: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?:background with ID|shellId|session_id)"?: *"?([\w-]{5,})"#).expect("a valid pattern")
        });
        let Some(found) = JOB.captures(head(&result.text, JOB_ID_WITHIN_BYTES)) else { return };
        let jobs = &mut self.omissions.jobs;
        if jobs.len() == REMEMBERED_JOBS {
            jobs.pop_front();
        }
        jobs.push_back(Uid::of(&[&found[1]]));
    }
}
