//! Made-up histories of any size, in Claude Code's format. No text repeats, and words are as skewed as real ones.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use hansard_model::Time;
use serde_json::{Value, json};

const VOCABULARY: f64 = 400_000.0;

pub struct Transcript {
    file: BufWriter<File>,
    pub id: String,
    cwd: String,
    clock: Time,
    random: Rng,
    bytes: usize,
}

impl Transcript {
    pub fn new(home: &Path, seed: u64, cwd: &str) -> Result<Self> {
        let (id, folder) = (format!("{seed:016x}-generated"), home.join(".claude/projects/generated"));
        fs::create_dir_all(&folder)?;
        let (file, clock) = (
            BufWriter::new(File::create(folder.join(format!("{id}.jsonl")))?),
            Time(1_700_000_000_000 + (seed % 100_000) as i64 * 600_000),
        );
        Ok(Self { file, id, cwd: cwd.to_owned(), clock, random: Rng::with_seed(seed), bytes: 0 })
    }

    /// A word by Zipf's law: the commoner, the shorter.
    fn word(&mut self) -> String {
        let rank = VOCABULARY.powf(self.random.f64()) as u64;
        let mut letters = Rng::with_seed(rank);
        (0..2 + rank.ilog(6)).map(|_| char::from(b"etaoinshrdlucmfwp"[letters.usize(..17)])).collect()
    }

    fn words(&mut self, count: usize) -> String {
        (0..count).map(|at| self.word() + if at % 12 == 11 { ".\n" } else { " " }).collect()
    }

    /// Real records carry a result twice, and much that is not conversation.
    fn say(&mut self, role: &str, block: Value) -> Result<()> {
        self.clock.0 += 1000;
        let (uuid, echo) = (format!("{:032x}", self.random.u128(..)), [&block["content"]; 3]);
        let record = json!({ "type": role, "uuid": uuid, "sessionId": self.id, "cwd": self.cwd, "gitBranch": "main", "timestamp": self.clock, "toolUseResult": echo, "message": { "content": [&block] } });
        let line = format!("{record}\n");
        self.bytes += line.len();
        Ok(self.file.write_all(line.as_bytes())?)
    }

    fn tool(&mut self, name: &str, input: Value, output: &str, failed: bool) -> Result<()> {
        let id = format!("toolu_{:x}", self.random.u64(..));
        self.say("assistant", json!({ "type": "tool_use", "id": id, "name": name, "input": input }))?;
        self.say("user", json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed }))
    }

    fn edit(&mut self, file: &str) -> Result<()> {
        let input = json!({ "file_path": format!("{}/{file}", self.cwd), "old_string": self.word(), "new_string": self.word() });
        self.tool("Edit", input, "Updated.", false)
    }

    /// A prompt, a read, a failing test, an edit, a passing test and an answer.
    pub fn turn(&mut self) -> Result<()> {
        let (file, command) =
            (format!("src/{}.rs", self.word()), json!({ "command": format!("cargo test {}", self.word()) }));
        let [prompt, source, error, answer] = [30, 1300, 8, 90].map(|count| self.words(count));
        self.say("user", json!({ "type": "text", "text": prompt }))?;
        self.tool("Read", json!({ "file_path": format!("{}/{file}", self.cwd) }), &source, false)?;
        self.tool("Bash", command.clone(), &format!("Exit code 1\nerror: {error}"), true)?;
        self.edit(&file)?;
        self.tool("Bash", command, "test result: ok", false)?;
        self.say("assistant", json!({ "type": "text", "text": answer }))?;
        Ok(self.file.flush()?)
    }
}

/// Sessions of about a megabyte each, in twelve projects.
pub fn history(home: &Path, megabytes: usize, seed: u64) -> Result<()> {
    for number in 0..megabytes as u64 {
        let mut transcript =
            Transcript::new(home, seed << 32 | number, &format!("/generated/work/project{}", number % 12))?;
        while transcript.bytes < 1_000_000 {
            transcript.turn()?;
        }
    }
    Ok(())
}

/// Sessions that each edit 100 new files and 200 old ones, and always the same one file.
pub fn edits(home: &Path, nodes: usize) -> Result<()> {
    let mut random = Rng::with_seed(1);
    for number in 0..nodes / 100 {
        let mut transcript = Transcript::new(home, number as u64, "/generated/work/large")?;
        transcript.turn()?;
        transcript.edit("busiest.rs")?;
        for file in (0..100).map(|new| number * 100 + new).chain((0..200).map(|_| random.usize(..=number * 100))) {
            transcript.edit(&format!("part{}/file{file}.rs", file / 100))?;
        }
    }
    Ok(())
}
