//! Keeps the word index and the graph in step with a bulk write, so that what was written can be found on return.

use std::time::Duration;

use anyhow::Result;
use hansard_derive::graph;
use hansard_derive::words::{Follower, Signal};
use hansard_home::{Flag, Writer};

/// How long a write waits for readers to let go of the log. If they do not, a later write empties it.
const LOG_PATIENCE: Duration = Duration::from_millis(20);

/// Runs `write` with the word index and the graph following the record, then settles the projects and empties the log.
pub(crate) fn write_and_derive<T>(writer: &Writer, write: impl FnOnce(&Follower) -> Result<T>) -> Result<T> {
    let outcome = Follower::run(writer, |index| {
        graph::keep_up_during(writer, || {
            let written = write(index)?;
            // Git can take seconds over a large repository, for which a search should not wait.
            index.send(Signal::Commit);
            hansard_projects::survey(&writer.record, &writer.home.environment.home)?;
            index.send(Signal::Finish);
            Ok(written)
        })
    });
    writer.home.lower(Flag::Activity);
    writer.record.empty_log(LOG_PATIENCE)?;
    outcome
}

/// Brings the word index and the graph up to date with the record.
pub fn catch_up(writer: &Writer) -> Result<()> {
    write_and_derive(writer, |_| Ok(()))
}
