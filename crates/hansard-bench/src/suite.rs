//! What is timed through the command line and the hook. Queries are taken from the history itself.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::generate::Transcript;
use crate::rig::{NO_VECTORS, Rig, long, median, megabytes, milliseconds, percentile, row, run};
use crate::servers;

const SAMPLES: usize = 25;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    Cli,
    Hook,
    Mcp,
    Http,
    /// Downloads the model, and embeds all the prose
    Meaning,
    Sync,
    Data,
}

/// A session to ask about.
pub struct Sample {
    pub session: String,
    pub cwd: String,
    /// The first words of its title.
    pub query: String,
    file: String,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn samples(rig: &Rig) -> Result<Vec<Sample>> {
    let listed = rig.json(&["sessions", "--limit", "500"])?;
    let mut sessions: Vec<&Value> = listed["items"]
        .as_array()
        .context("no sessions")?
        .iter()
        .filter(|session| session["cwd"].as_str().is_some_and(|cwd| cwd.starts_with('/')))
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut sessions);
    let sample = |session: &Value| -> Result<Sample> {
        let words = text(&session["title"]).replace('"', " ").split_whitespace().take(8).collect::<Vec<_>>().join(" ");
        let file = rig.json(&["digest", &text(&session["ref"])])?["files_changed"][0]
            .as_str()
            .unwrap_or("README.md")
            .to_owned();
        Ok(Sample {
            session: text(&session["ref"]),
            cwd: text(&session["cwd"]),
            query: words.trim_start_matches('-').to_owned(),
            file,
        })
    };
    sessions.into_iter().take(SAMPLES).map(sample).collect()
}

pub fn run_all(rig: &Rig, parts: &[Part], peer: Option<&Path>) -> Result<()> {
    let (size, (ingest, peak)) = (megabytes(&rig.home), long(rig.command(&["ingest"]))?);
    let theirs = peer.map(|peer| long(rig.program(peer, &["index"]))).transpose()?;
    let beside = theirs
        .map(|(seconds, peak)| format!("{:.1}x faster than deja-vu ({seconds:.1} s, {peak:.0} MB)", seconds / ingest));
    row(
        &format!("First ingest of {size:.0} MB"),
        format!("{ingest:.2} s, {:.1} ms/MB, {peak:.0} MB peak", ingest * 1e3 / size),
        beside.unwrap_or_default(),
    );
    row(
        "On disk",
        format!("{:.1} MB", megabytes(&rig.store)),
        peer.map(|_| format!("deja-vu {:.0} MB", megabytes(&rig.home.join(".cache/deja")))).unwrap_or_default(),
    );

    let samples = samples(rig)?;
    let their_search = peer
        .map(|peer| median(&samples, |sample| run(rig.program(peer, &["search", &sample.query]), "")))
        .transpose()?;
    let cat = median(0..200, |_| run(rig.program(Path::new("cat"), &[]), "{}"))?;
    let timed = |what: &str, time: f64| row(what, format!("{time:.1} ms"), format!("{:.1}x `cat`", time / cat));
    let searched = |what: &str| -> Result<()> {
        let time = median(&samples, |sample| rig.json(&["search", "--", &sample.query]))?;
        row(
            what,
            format!("{time:.1} ms"),
            their_search.map_or(format!("{:.1}x `cat`", time / cat), |theirs| {
                format!("{:.0}x faster than deja-vu ({theirs:.0} ms)", theirs / time)
            }),
        );
        Ok(())
    };
    row("`cat`", format!("{cat:.2} ms"), String::new());
    for part in parts {
        match part {
            Part::Cli => searched("`search` by word, cold").and_then(|()| cli(rig, &samples, &timed))?,
            Part::Hook => hook(rig, &samples, &timed)?,
            Part::Mcp => servers::mcp(rig, &samples, "by word")?,
            Part::Http => servers::http(rig, &samples)?,
            Part::Meaning => {
                std::fs::write(rig.store.join("config.toml"), "")?;
                let (seconds, peak) = long(rig.command(&["ingest", "--embed"]))?;
                row(
                    "`ingest --embed`",
                    format!(
                        "{seconds:.0} s, {peak:.0} MB peak, {:.1} MB of vectors",
                        rig.json(&["status"])?["disk"]["vectors"].as_f64().unwrap_or(0.0) / 1e6
                    ),
                    String::new(),
                );
                searched("`search` by word and meaning, cold")?;
                servers::mcp(rig, &samples, "by word and meaning")?;
                std::fs::write(rig.store.join("config.toml"), NO_VECTORS)?;
            }
            Part::Sync => sync(rig, ingest)?,
            Part::Data => data(rig, &samples, ingest)?,
        }
    }
    Ok(())
}

type Arguments = fn(&Sample) -> Vec<&str>;

fn cli(rig: &Rig, samples: &[Sample], timed: &dyn Fn(&str, f64)) -> Result<()> {
    let commands: [(&str, Arguments); 9] = [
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
    for (name, arguments) in commands {
        timed(&format!("`{name}`"), median(samples, |sample| rig.json(&[vec![name], arguments(sample)].concat()))?);
    }
    let mut transcript = Transcript::new(&rig.home, u64::MAX, "/generated/work/live")?;
    let turns = (0..SAMPLES).map(|_| transcript.turn().and_then(|()| milliseconds(|| rig.json(&["ingest"]))));
    timed("`ingest` of one more turn", percentile(turns.collect::<Result<_>>()?, 0.5));
    Ok(())
}

fn hook(rig: &Rig, samples: &[Sample], timed: &dyn Fn(&str, f64)) -> Result<()> {
    let path = rig.home.join(".claude/projects/generated/none.jsonl");
    for event in ["Stop", "SessionStart", "UserPromptSubmit", "PostToolUseFailure"] {
        let time = median(samples.iter().cycle().take(4 * SAMPLES).enumerate(), |(number, sample)| {
            let (session, error) = (format!("{event}{number}"), format!("error: {}", sample.query));
            let payload = json!({ "hook_event_name": event, "session_id": session, "transcript_path": path, "cwd": sample.cwd, "prompt": sample.query, "tool_name": "Bash", "error": error });
            run(rig.command(&["hook", "claude-code"]), &payload.to_string())
        })?;
        timed(&format!("Hook: {event}"), time);
    }
    Ok(())
}

fn sync(rig: &Rig, ingest: f64) -> Result<()> {
    let (space, other) = (rig.root.path().join("space").display().to_string(), rig.another()?);
    let key = text(&rig.json(&["sync", "init", &space])?["key"]);
    let mut transcript = Transcript::new(&rig.home, u64::MAX - 1, "/generated/work/live")?;
    transcript.turn().and_then(|()| rig.json(&["ingest"]))?;
    for project in rig.json(&["projects", "--limit", "500"])?["items"].as_array().into_iter().flatten() {
        rig.json(&["sync", "share", "--yes", &format!("--project={}", text(&project["key"]))])?;
    }
    rig.json(&["sync"])?;
    let joined =
        milliseconds(|| run(other.command(&["sync", "join", &space]), &key).and_then(|_| other.json(&["sync"])))? / 1e3;
    let [theirs, ours] = [other.json(&["status"])?, rig.json(&["status"])?].map(|status| status["events"].clone());
    ensure!(theirs == ours, "the new device has {theirs} of {ours} events");
    row(
        "`sync` on a new device",
        format!("{joined:.2} s for {:.0} MB of bundles", megabytes(Path::new(&space))),
        format!("{:.2}x the first ingest", joined / ingest),
    );
    let before = megabytes(Path::new(&space));
    transcript.turn().and_then(|()| rig.json(&["ingest"])).and_then(|_| rig.json(&["sync"]))?;
    row("`sync` of one more turn", format!("{:.1} KB", (megabytes(Path::new(&space)) - before) * 1e3), String::new());
    Ok(())
}

fn data(rig: &Rig, samples: &[Sample], ingest: f64) -> Result<()> {
    let timed = |what: &str, (seconds, peak): (f64, f64)| {
        row(what, format!("{seconds:.2} s, {peak:.0} MB peak"), format!("{:.2}x the first ingest", seconds / ingest))
    };
    let (other, [first, second, backup]) =
        (rig.another()?, ["first", "second", "backup"].map(|name| rig.root.path().join(name).display().to_string()));
    timed("`export`", long(rig.command(&["export", &first]))?);
    timed("`import`", long(other.command(&["import", &first]))?);
    long(other.command(&["export", &second]))?;
    run(rig.program(Path::new("cmp"), &[&first, &second]), "").context("the second export differs from the first")?;
    timed("`backup`", long(rig.command(&["backup", &backup]))?);
    timed("`doctor`", long(rig.command(&["doctor"]))?);
    timed("`reindex`", long(rig.command(&["reindex"]))?);
    timed(
        "`forget` one session",
        long(other.command(&["forget", "--yes", &samples.first().context("no sessions")?.session]))?,
    );
    Ok(())
}

pub fn graph(rig: &Rig) -> Result<()> {
    long(rig.command(&["ingest"]))?;
    let ((seconds, peak), stats) = (long(rig.command(&["graph", "rebuild"]))?, rig.json(&["graph", "stats"])?);
    let per_node = seconds * 1e6 / stats["nodes"].as_f64().context("no nodes")?;
    row(
        &format!("`graph rebuild`, {} nodes and {} edges", stats["nodes"], stats["edges"]),
        format!("{seconds:.1} s, {peak:.0} MB peak"),
        format!("{per_node:.1} µs per node"),
    );
    let busiest = format!("#{}", rig.json(&["graph", "top"])?["items"][0]["id"]);
    for moment in ["", ", during a rebuild"] {
        let rebuild = (!moment.is_empty()).then(|| rig.command(&["graph", "rebuild"]).spawn()).transpose()?;
        for (query, from) in [
            ("neighbours", "a file"),
            ("walk", "a file"),
            ("neighbours", "the busiest node"),
            ("walk", "the busiest node"),
        ] {
            let node =
                |number: usize| if from == "a file" { format!("file{}.rs", number * 37) } else { busiest.clone() };
            let time = median(0..SAMPLES, |number| rig.json(&["graph", query, &node(number)]))?;
            row(&format!("`graph {query}` from {from}{moment}"), format!("{time:.1} ms"), String::new());
        }
        rebuild.map(|rebuild| rebuild.wait_with_output()).transpose()?;
    }
    Ok(())
}
