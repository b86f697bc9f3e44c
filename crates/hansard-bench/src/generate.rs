//! Made-up histories of any size, in Claude Code's format. No text repeats, and words are as skewed as real ones.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use hansard_model::Time;
use serde_json::{Value, json};

/// The folder of a session that grows while the benchmark runs.
pub const LIVE_FOLDER: &str = "/generated/work/live";
/// Histories with different seeds share no session, so the second can be added to the first.
pub const FIRST_SEED: u64 = 1;
pub const SECOND_SEED: u64 = 2;

/// How many different words there are.
const VOCABULARY: f64 = 400_000.0;
const LETTERS: &[u8] = b"etaoinshrdlucmfwp";
const WORDS_PER_SENTENCE: usize = 12;

/// Sessions start at one of `START_TIMES` times, ten minutes apart.
const FIRST_START_MILLISECONDS: i64 = 1_700_000_000_000;
const MILLISECONDS_BETWEEN_STARTS: i64 = 600_000;
const START_TIMES: u64 = 100_000;

const PROJECTS: u64 = 12;
const SESSION_BYTES: usize = 1_000_000;
const NEW_FILES_PER_SESSION: usize = 100;
const OLD_FILES_PER_SESSION: usize = 200;
const FILES_PER_FOLDER: usize = 100;

/// Whether a tool call succeeded.
#[derive(PartialEq)]
enum Outcome {
    Success,
    Failure,
}

/// A transcript that is being written.
pub struct Transcript {
    file: BufWriter<File>,
    id: String,
    cwd: String,
    clock: Time,
    random: Rng,
    bytes: usize,
}

impl Transcript {
    pub fn new(home: &Path, seed: u64, cwd: &str) -> Result<Self> {
        let id = format!("{seed:016x}-generated");
        let folder = home.join(".claude/projects/generated");
        fs::create_dir_all(&folder)?;
        let file = BufWriter::new(File::create(folder.join(format!("{id}.jsonl")))?);
        let clock = Time(FIRST_START_MILLISECONDS + (seed % START_TIMES) as i64 * MILLISECONDS_BETWEEN_STARTS);
        Ok(Self { file, id, cwd: cwd.to_owned(), clock, random: Rng::with_seed(seed), bytes: 0 })
    }

    /// A word by Zipf's law: the commoner, the shorter.
    fn word(&mut self) -> String {
        let rank = VOCABULARY.powf(self.random.f64()) as u64;
        let length = 2 + rank.ilog(6);
        // Seeding with the rank spells the same word in the same way everywhere.
        let mut spelling = Rng::with_seed(rank);
        (0..length).map(|_| char::from(LETTERS[spelling.usize(..LETTERS.len())])).collect()
    }

    fn words(&mut self, count: usize) -> String {
        let mut text = String::new();
        for number in 1..=count {
            text += &self.word();
            text += if number.is_multiple_of(WORDS_PER_SENTENCE) { ".\n" } else { " " };
        }
        text
    }

    /// Writes one line. Real lines repeat a tool's result and hold much that is not conversation, so this one is padded
    /// with copies of the result.
    fn say(&mut self, role: &str, block: Value) -> Result<()> {
        self.clock.0 += 1000;
        let uuid = format!("{:032x}", self.random.u128(..));
        let padding = [&block["content"]; 3];
        let entry = json!({
            "type": role,
            "uuid": uuid,
            "sessionId": self.id,
            "cwd": self.cwd,
            "gitBranch": "main",
            "timestamp": self.clock,
            "toolUseResult": padding,
            "message": { "content": [&block] },
        });
        let line = format!("{entry}\n");
        self.bytes += line.len();
        Ok(self.file.write_all(line.as_bytes())?)
    }

    fn tool(&mut self, name: &str, input: Value, output: &str, outcome: Outcome) -> Result<()> {
        let failed = outcome == Outcome::Failure;
        let id = format!("toolu_{:x}", self.random.u64(..));
        self.say("assistant", json!({ "type": "tool_use", "id": id, "name": name, "input": input }))?;
        self.say("user", json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed }))
    }

    fn edit(&mut self, file: &str) -> Result<()> {
        let path = format!("{}/{file}", self.cwd);
        let input = json!({ "file_path": path, "old_string": self.word(), "new_string": self.word() });
        self.tool("Edit", input, "Updated.", Outcome::Success)
    }

    /// A prompt, a read, a failing test, an edit, a passing test and an answer.
    pub fn turn(&mut self) -> Result<()> {
        let file = format!("src/{}.rs", self.word());
        let command = json!({ "command": format!("cargo test {}", self.word()) });
        let prompt = self.words(30);
        let source = self.words(1300);
        let error = self.words(8);
        let answer = self.words(90);
        self.say("user", json!({ "type": "text", "text": prompt }))?;
        self.tool("Read", json!({ "file_path": format!("{}/{file}", self.cwd) }), &source, Outcome::Success)?;
        self.tool("Bash", command.clone(), &format!("Exit code 1\nerror: {error}"), Outcome::Failure)?;
        self.edit(&file)?;
        self.tool("Bash", command, "test result: ok", Outcome::Success)?;
        self.say("assistant", json!({ "type": "text", "text": answer }))?;
        Ok(self.file.flush()?)
    }
}

/// Sessions of about a megabyte each, in twelve projects.
pub fn history(home: &Path, megabytes: usize, seed: u64) -> Result<()> {
    for number in 0..megabytes as u64 {
        let folder = format!("/generated/work/project{}", number % PROJECTS);
        let mut transcript = Transcript::new(home, seed << 32 | number, &folder)?;
        while transcript.bytes < SESSION_BYTES {
            transcript.turn()?;
        }
    }
    Ok(())
}

/// Sessions that each edit 100 new files and 200 old ones, and always the same one file.
pub fn edits(home: &Path, nodes: usize) -> Result<()> {
    let mut random = Rng::with_seed(1);
    for number in 0..nodes / NEW_FILES_PER_SESSION {
        let mut transcript = Transcript::new(home, number as u64, "/generated/work/large")?;
        transcript.turn()?;
        transcript.edit("busiest.rs")?;
        let first_new = number * NEW_FILES_PER_SESSION;
        let new_files = first_new..first_new + NEW_FILES_PER_SESSION;
        let old_files = (0..OLD_FILES_PER_SESSION).map(|_| random.usize(..=first_new));
        for file in new_files.chain(old_files) {
            transcript.edit(&format!("part{}/file{file}.rs", file / FILES_PER_FOLDER))?;
        }
    }
    Ok(())
}
