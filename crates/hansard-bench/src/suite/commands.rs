//! Times the short commands and the hook, each in a new process.

use anyhow::Result;
use serde_json::json;

use super::baseline::Baseline;
use crate::generate::{LIVE_FOLDER, Transcript};
use crate::measure::{median, milliseconds, percentile};
use crate::rig::{Rig, run};
use crate::sample::{SAMPLES, Sample};

const HOOK_RUNS: usize = 4 * SAMPLES;

/// What follows a command's name when it is asked about a sample.
type Arguments = fn(&Sample) -> Vec<&str>;

const COMMANDS: [(&str, Arguments); 9] = [
    ("show", |sample| vec![&sample.session]),
    ("handoff", |sample| vec![&sample.session]),
    ("sessions", |_| Vec::new()),
    ("status", |_| Vec::new()),
    ("blame", |sample| vec!["--project", &sample.cwd, "--", &sample.file]),
    ("fix", |sample| vec!["--project", &sample.cwd, "--", &sample.query]),
    ("how", |sample| vec!["--project", &sample.cwd, "test"]),
    ("graph", |sample| vec!["walk", &sample.session]),
    ("remember", |sample| vec!["--", "About", &sample.query]),
];

pub fn cli(rig: &Rig, samples: &[Sample], baseline: &Baseline) -> Result<()> {
    search(rig, samples, baseline, "by word")?;
    for (name, arguments) in COMMANDS {
        let time = median(samples, |sample| rig.json(&[vec![name], arguments(sample)].concat()))?;
        baseline.command_row(&format!("`{name}`"), time);
    }
    ingest_of_one_turn(rig, baseline)
}

/// `how` only labels the row. The store's settings decide how it searches.
pub fn search(rig: &Rig, samples: &[Sample], baseline: &Baseline, how: &str) -> Result<()> {
    let time = median(samples, |sample| rig.json(&["search", "--", &sample.query]))?;
    baseline.search_row(&format!("`search` {how}, cold"), time);
    Ok(())
}

fn ingest_of_one_turn(rig: &Rig, baseline: &Baseline) -> Result<()> {
    let mut transcript = Transcript::new(&rig.home, u64::MAX, LIVE_FOLDER)?;
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        transcript.turn()?;
        times.push(milliseconds(|| rig.json(&["ingest"]))?);
    }
    baseline.command_row("`ingest` of one more turn", percentile(times, 0.5));
    Ok(())
}

pub fn hook(rig: &Rig, samples: &[Sample], baseline: &Baseline) -> Result<()> {
    let path = rig.home.join(".claude/projects/generated/none.jsonl");
    for event in ["Stop", "SessionStart", "UserPromptSubmit", "PostToolUseFailure"] {
        let runs = samples.iter().cycle().take(HOOK_RUNS).enumerate();
        let time = median(runs, |(number, sample)| {
            let payload = json!({
                "hook_event_name": event,
                "session_id": format!("{event}{number}"),
                "transcript_path": path,
                "cwd": sample.cwd,
                "prompt": sample.query,
                "tool_name": "Bash",
                "error": format!("error: {}", sample.query),
            });
            run(rig.command(&["hook", "claude-code"]), &payload.to_string())
        })?;
        baseline.command_row(&format!("Hook: {event}"), time);
    }
    Ok(())
}
