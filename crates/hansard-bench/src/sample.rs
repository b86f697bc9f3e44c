//! Picks the sessions that the benchmark asks about, so that its queries come from the history itself.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::rig::{Rig, text};

/// How many sessions are picked, and so how many times most commands are timed.
pub const SAMPLES: usize = 25;
const QUERY_WORDS: usize = 8;

/// A session to ask about.
pub struct Sample {
    /// Its ref.
    pub session: String,
    pub cwd: String,
    /// The first words of its title.
    pub query: String,
    /// A file that it changed.
    pub file: String,
}

/// Picks sessions at random, but the same ones in each run on the same history.
pub fn pick(rig: &Rig) -> Result<Vec<Sample>> {
    let listed = rig.json(&["sessions", "--limit", "500"])?;
    let listed = listed["items"].as_array().context("no sessions")?;
    let has_folder = |session: &&Value| session["cwd"].as_str().is_some_and(|cwd| cwd.starts_with('/'));
    let mut sessions: Vec<&Value> = listed.iter().filter(has_folder).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut sessions);
    sessions.into_iter().take(SAMPLES).map(|session| Sample::of(rig, session)).collect()
}

impl Sample {
    fn of(rig: &Rig, listed: &Value) -> Result<Self> {
        let session = text(&listed["ref"]);
        let digest = rig.json(&["digest", &session])?;
        let file = digest["files_changed"][0].as_str().unwrap_or("README.md").to_owned();
        Ok(Self { session, cwd: text(&listed["cwd"]), query: query_from(&text(&listed["title"])), file })
    }
}

/// Leaves out quotes and a leading dash, which a query would read as operators.
fn query_from(title: &str) -> String {
    let title = title.replace('"', " ");
    let words: Vec<_> = title.split_whitespace().take(QUERY_WORDS).collect();
    words.join(" ").trim_start_matches('-').to_owned()
}
