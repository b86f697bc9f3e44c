//! Times the commands that go through the whole history, each beside the first ingest.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::generate::{LIVE_FOLDER, Transcript};
use crate::measure::{Cost, cost, megabytes, milliseconds};
use crate::rig::{Rig, run, text};
use crate::sample::Sample;
use crate::table::row;

/// Times how a new device catches up with a space, and shows how much one more turn adds to the space.
pub fn sync(rig: &Rig, ingest_seconds: f64) -> Result<()> {
    let space = rig.scratch_path("space");
    let other = rig.another()?;
    let key = text(&rig.json(&["sync", "init", &space])?["key"]);
    let mut transcript = Transcript::new(&rig.home, u64::MAX - 1, LIVE_FOLDER)?;
    transcript.turn()?;
    rig.json(&["ingest"])?;
    share_all_projects(rig)?;
    rig.json(&["sync"])?;

    let join = || {
        run(other.command(&["sync", "join", &space]), &key)?;
        other.json(&["sync"])
    };
    let seconds = milliseconds(join)? / 1e3;
    let theirs = &other.json(&["status"])?["events"];
    let ours = &rig.json(&["status"])?["events"];
    ensure!(theirs == ours, "the new device has {theirs} of {ours} events");
    let size = megabytes(Path::new(&space));
    let figure = format!("{seconds:.2} s for {size:.0} MB of bundles");
    row("`sync` on a new device", &figure, &beside_ingest(seconds, ingest_seconds));

    transcript.turn()?;
    rig.json(&["ingest"])?;
    rig.json(&["sync"])?;
    let added_kilobytes = (megabytes(Path::new(&space)) - size) * 1e3;
    row("`sync` of one more turn", &format!("{added_kilobytes:.1} KB"), "");
    Ok(())
}

fn share_all_projects(rig: &Rig) -> Result<()> {
    let listed = rig.json(&["projects", "--limit", "500"])?;
    let Some(projects) = listed["items"].as_array() else { return Ok(()) };
    for project in projects {
        rig.json(&["sync", "share", "--yes", &format!("--project={}", text(&project["key"]))])?;
    }
    Ok(())
}

/// Also checks that an export, imported elsewhere and exported again, gives the same bytes.
pub fn transfer_and_upkeep(rig: &Rig, samples: &[Sample], ingest_seconds: f64) -> Result<()> {
    let time = |what: &str, command: Command| cost_row(what, command, ingest_seconds);
    let other = rig.another()?;
    let first = rig.scratch_path("first");
    let second = rig.scratch_path("second");
    time("`export`", rig.command(&["export", &first]))?;
    time("`import`", other.command(&["import", &first]))?;
    cost(other.command(&["export", &second]))?;
    run(rig.program(Path::new("cmp"), &[&first, &second]), "").context("the second export differs from the first")?;

    time("`backup`", rig.command(&["backup", &rig.scratch_path("backup")]))?;
    time("`doctor`", rig.command(&["doctor"]))?;
    time("`reindex`", rig.command(&["reindex"]))?;
    let sample = samples.first().context("no sessions")?;
    time("`forget` one session", other.command(&["forget", "--yes", &sample.session]))
}

fn cost_row(what: &str, command: Command, ingest_seconds: f64) -> Result<()> {
    let Cost { seconds, peak_megabytes } = cost(command)?;
    row(what, &format!("{seconds:.2} s, {peak_megabytes:.0} MB peak"), &beside_ingest(seconds, ingest_seconds));
    Ok(())
}

fn beside_ingest(seconds: f64, ingest_seconds: f64) -> String {
    format!("{:.2}x the first ingest", seconds / ingest_seconds)
}
