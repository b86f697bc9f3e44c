//! Times the first ingest, `cat` and the peer, beside which the other figures are given.

use std::path::Path;

use anyhow::Result;

use crate::measure::{Cost, cost, median, megabytes};
use crate::rig::{Rig, run};
use crate::sample::Sample;
use crate::table::row;

const CAT_RUNS: usize = 200;

/// Fills the store, and the peer's index if there is a peer. Returns Hansard's seconds.
pub fn first_ingest(rig: &Rig, peer: Option<&Path>) -> Result<f64> {
    let size = megabytes(&rig.home);
    let Cost { seconds, peak_megabytes } = cost(rig.command(&["ingest"]))?;
    let mut beside_time = String::new();
    let mut beside_size = String::new();
    if let Some(peer) = peer {
        let theirs = cost(rig.program(peer, &["index"]))?;
        let ratio = theirs.seconds / seconds;
        beside_time =
            format!("{ratio:.1}x faster than deja-vu ({:.1} s, {:.0} MB)", theirs.seconds, theirs.peak_megabytes);
        beside_size = format!("deja-vu {:.0} MB", megabytes(&rig.home.join(".cache/deja")));
    }
    let figure = format!("{seconds:.2} s, {:.1} ms/MB, {peak_megabytes:.0} MB peak", seconds * 1e3 / size);
    row(&format!("First ingest of {size:.0} MB"), &figure, &beside_time);
    row("On disk", &format!("{:.1} MB", megabytes(&rig.store)), &beside_size);
    Ok(seconds)
}

/// What a short command is compared with, in milliseconds.
pub struct Baseline {
    /// Running `cat` shows what it costs to start any process.
    cat: f64,
    peer_search: Option<f64>,
}

impl Baseline {
    pub fn measure(rig: &Rig, samples: &[Sample], peer: Option<&Path>) -> Result<Self> {
        let peer_search = match peer {
            Some(peer) => Some(median(samples, |sample| run(rig.program(peer, &["search", &sample.query]), ""))?),
            None => None,
        };
        let cat = median(0..CAT_RUNS, |_| run(rig.program(Path::new("cat"), &[]), "{}"))?;
        row("`cat`", &format!("{cat:.2} ms"), "");
        Ok(Self { cat, peer_search })
    }

    /// Prints a command's milliseconds beside those of `cat`.
    pub fn command_row(&self, what: &str, time: f64) {
        row(what, &format!("{time:.1} ms"), &format!("{:.1}x `cat`", time / self.cat));
    }

    /// Prints a search's milliseconds beside the peer's, or like any other command's if there is no peer.
    pub fn search_row(&self, what: &str, time: f64) {
        let Some(theirs) = self.peer_search else { return self.command_row(what, time) };
        let beside = format!("{:.0}x faster than deja-vu ({theirs:.0} ms)", theirs / time);
        row(what, &format!("{time:.1} ms"), &beside);
    }
}
