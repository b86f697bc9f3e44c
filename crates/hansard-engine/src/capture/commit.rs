//! The serial half of capture: events and the cursor that covers them go into the record in one transaction.

use anyhow::Result;
use hansard_model::Time;
use hansard_projects::regroup;
use hansard_store::Tx;

use super::read::Prepared;
use super::ready::store_run;
use super::state::Capture;
use super::task::Task;
use crate::jobs;

const TRANSACTION_BYTES: usize = 6 << 20;

pub(super) fn fills_transaction(batches: &[Prepared]) -> bool {
    batches.iter().map(Prepared::bytes_to_store).sum::<usize>() >= TRANSACTION_BYTES
}

impl Capture<'_> {
    /// Reads the files on this thread, and returns once all of them are committed.
    pub(super) fn read_in_turn(&mut self, tasks: &[Task]) -> Result<()> {
        let mut batches = Vec::new();
        for task in tasks {
            self.reader.read(&self.writer.record, task, &mut |prepared| {
                batches.push(prepared);
                if fills_transaction(&batches) {
                    self.commit(std::mem::take(&mut batches))?;
                }
                Ok(())
            })?;
        }
        self.commit(batches)
    }

    /// Stores the batches in one transaction.
    pub(super) fn commit(&mut self, batches: Vec<Prepared>) -> Result<()> {
        if batches.is_empty() {
            return Ok(());
        }
        self.writer.wait_for_log()?;
        self.writer.record.write_bulk(|tx| {
            for prepared in batches {
                self.store_batch(tx, prepared)?;
            }
            regroup(tx)
        })
    }

    fn store_batch(&mut self, tx: &Tx, prepared: Prepared) -> Result<()> {
        let Prepared { path, state, batch, runs, left_out, failure, .. } = prepared;
        for run in runs {
            if let Some((session, gained)) = store_run(tx, run)? {
                self.ingested.events += gained.new;
                jobs::session_grew(tx, self.writer.config, &session, &gained, Time::now())?;
            }
        }
        tx.put_file(&path, &state, &batch.cursor, &batch.unread, batch.restarted)?;
        self.ingested.files += u64::from(batch.last);
        self.ingested.left_out += left_out;
        self.ingested.unread += batch.unread.len() as u64;
        if let Some(failure) = failure {
            self.ingested.failures.push(failure);
        }
        Ok(())
    }
}
