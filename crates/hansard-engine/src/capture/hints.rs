//! Acts on the hints that hooks have left in the spool.

use std::collections::HashSet;

use anyhow::Result;
use hansard_agents::{Found, Source};
use hansard_home::off_record::{self, Start};
use hansard_home::{Hint, Writer, locked};
use hansard_model::Time;

use super::state::{BusyFiles, Capture};
use super::task::Task;
use crate::jobs;

impl Capture<'_> {
    /// Does what the hints in the spool ask, and removes them only then. Returns true if one asks for a scan.
    pub(super) fn obey_hints(&mut self, busy: &BusyFiles) -> Result<bool> {
        let Writer { home, config, record, .. } = self.writer;
        let claim = home.claim()?;
        // The marks must be there before anything of their sessions is read.
        for hint in &claim.hints {
            if let Hint::Private(session) = hint {
                home.mark_off_the_record(*session, Start::Resumed(0))?;
            }
        }
        if config.capture.enabled {
            self.read_hinted(&claim.hints, busy)?;
        }
        for hint in &claim.hints {
            match hint {
                Hint::Ended(session) => jobs::session_ended(record, config, *session, Time::now())?,
                Hint::Changed { session: Some(session), .. } => off_record::vouch_for(record, *session)?,
                _ => {}
            }
        }
        let is_scan_hinted = claim.hints.iter().any(|hint| matches!(hint, Hint::Scan));
        claim.finish();
        Ok(is_scan_hinted)
    }

    /// Reads the transcripts that the hints name, except those that a reader thread is at.
    fn read_hinted(&mut self, hints: &[Hint], busy: &BusyFiles) -> Result<()> {
        let record = &self.writer.record;
        let mut off_the_record = Vec::new();
        let mut others = Vec::new();
        let mut seen = HashSet::new();
        for hint in hints {
            let Hint::Changed { source, path, .. } = hint else { continue };
            let Some(source) = Source::named(source) else { continue };
            if !seen.insert(path) {
                continue;
            }
            let found = Found { path: path.clone(), source };
            self.hinted.push(found.clone());
            let Some(task) = self.reader.task(record, found)? else { continue };
            if locked(busy).contains(path) {
                continue;
            }
            if task.is_off_the_record {
                off_the_record.push(task);
            } else {
                others.push(task);
            }
        }
        // A new file may be a fork of a session that is off the record and whose last hook was lost.
        if others.iter().any(Task::is_new) {
            for found in self.reader.off_the_record_files() {
                if !seen.contains(&found.path)
                    && let Some(task) = self.reader.task(record, found)?
                {
                    off_the_record.push(task);
                }
            }
        }
        self.read_in_turn(&off_the_record)?;
        self.read_in_turn(&others)
    }
}
