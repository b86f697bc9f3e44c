//! A throwaway home folder with a store, and transcripts to put in it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use hansard_model::Time;
use serde_json::{Value, json};

pub const NO_VECTORS: &str = "[semantic]\nenabled = false\n";

pub struct Sandbox {
    _root: tempfile::TempDir,
    pub home: PathBuf,
    pub store: PathBuf,
    /// The folder that commands run in.
    pub project: PathBuf,
    /// This sandbox's own name for the binary, so that removing it ends its worker and no other.
    pub binary: PathBuf,
    pub variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::Builder::new().prefix("sandbox").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let [home, store, binary] = ["home", "store", "hansard"].map(|name| root.path().join(name));
        let project = home.join("shop");
        [&project.join(".git"), &store].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::hard_link(env!("CARGO_BIN_EXE_hansard"), &binary).unwrap();
        let sandbox = Self { _root: root, home, store, project, binary, variables: Vec::new() };
        sandbox.configure("");
        sandbox
    }

    /// Sets everything in `config.toml` besides switching vectors off.
    pub fn configure(&self, toml: &str) {
        fs::write(self.store.join("config.toml"), format!("{NO_VECTORS}{toml}")).unwrap();
    }

    /// Keeps any worker from starting until the lock is dropped, so that a test decides when work is done.
    pub fn without_worker(&self) -> fs::File {
        let lock = fs::File::create(self.store.join("worker.lock")).unwrap();
        lock.lock().unwrap();
        lock
    }

    fn linger_file(&self) -> PathBuf {
        self.binary.with_file_name("linger")
    }

    /// Has an idle worker stay and watch its transcripts, until the guard is dropped.
    pub fn with_lingering_worker(&self) -> tempfile::TempPath {
        fs::write(self.linger_file(), "").unwrap();
        tempfile::TempPath::try_from_path(self.linger_file()).unwrap()
    }

    /// Any program, with the sealed environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.project).stdin(Stdio::null());
        command
            .envs([("PATH", "/usr/bin:/bin"), ("TZ", "UTC"), ("HANSARD_AS_USER", "1")])
            .env("HOME", &self.home)
            .env("HANSARD_HOME", &self.store);
        // No test races a clock: a hook has all the time that it needs, and a worker stays only if it is told to.
        command.env("HANSARD_HOOK_MS", "600000").env("HANSARD_LINGER_WHILE", self.linger_file());
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    /// The output of a command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    /// The message of a command that must fail without crashing.
    pub fn fails(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments:?}: {output:?}");
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The items of a paged list.
    pub fn items(&self, arguments: &[&str]) -> Vec<Value> {
        self.json(arguments)["items"].as_array().unwrap().clone()
    }

    pub fn search(&self, query: &str, flags: &[&str]) -> Vec<Value> {
        let output = self.run(&[&["search", "--json"], flags, &["--", query]].concat());
        serde_json::from_str::<Value>(&output).unwrap()["hits"].as_array().unwrap().clone()
    }

    pub fn finds(&self, text: &str) -> bool {
        self.search(text, &[]).iter().any(|hit| hit["snippet"].as_str().unwrap().contains(text))
    }

    /// The ref of the best hit.
    pub fn top(&self, query: &str) -> String {
        string(&self.search(query, &[])[0]["ref"])
    }

    pub fn count(&self, what: &str) -> u64 {
        self.json(&["status"])[what].as_u64().unwrap()
    }

    /// Saves a note and returns its ref.
    pub fn remember(&self, arguments: &[&str]) -> String {
        string(&self.json(&[&["remember"], arguments].concat())["ref"])
    }

    /// Calls Claude Code's hook, and returns the context that it injects.
    pub fn hook(&self, event: &str, transcript: &Transcript, extra: Value) -> String {
        let mut payload = json!({ "hook_event_name": event, "session_id": transcript.id, "transcript_path": transcript.path, "cwd": transcript.cwd });
        payload.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
        let reply = succeeded(fed(self.command(&["hook", "claude-code"]), payload.to_string().as_bytes()));
        serde_json::from_str::<Value>(&reply).map_or(reply, |reply| {
            reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
        })
    }

    pub fn transcript(&self) -> Transcript {
        self.transcript_in(&self.project)
    }

    pub fn transcript_in(&self, cwd: impl AsRef<Path>) -> Transcript {
        let id = format!("{:08x}-0000-4000-8000-{:012x}", fastrand::u32(..), fastrand::u32(..));
        let path = self.write(&format!(".claude/projects/p/{id}.jsonl"), "");
        Transcript { id, path, cwd: cwd.as_ref().to_owned(), clock: Time::now() - Duration::from_secs(60) }
    }

    /// Writes a file below the home folder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Every file of the store, and every block of text in the record once it is decompressed.
    pub fn contents(&self) -> Vec<Vec<u8>> {
        let record = rusqlite::Connection::open_with_flags(
            self.store.join("hansard.db"),
            rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY,
        )
        .unwrap();
        let mut blocks = record.prepare("SELECT data FROM blocks").unwrap();
        let blocks = blocks.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
        let mut contents: Vec<_> = blocks.map(|block| zstd::decode_all(&block.unwrap()[..]).unwrap()).collect();
        contents.extend(files(&self.store).iter().map(|file| fs::read(file).unwrap_or_default()));
        contents
    }

    /// Whether any file of the store has the text, as it is or inside a compressed block.
    pub fn holds(&self, text: &str) -> bool {
        let pattern = regex::bytes::Regex::new(&format!("(?i){}", regex::escape(text))).unwrap();
        self.contents().iter().any(|bytes| pattern.is_match(bytes))
    }

    pub fn has_worker(&self) -> bool {
        fs::File::open(self.store.join("worker.lock")).is_ok_and(|lock| lock.try_lock().is_err())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // A worker exits when its binary goes.
        let _ = fs::remove_file(&self.binary);
        let deadline = Instant::now() + Duration::from_secs(1);
        while self.has_worker() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
    }
}

pub fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}: {}{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a command with this on its stdin.
pub fn fed(mut command: Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).to_owned()
}

/// Every file below a folder.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Waits for another process. The deadline only ends a test that would otherwise hang.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came true");
        thread::sleep(Duration::from_millis(20));
    }
}

/// About `bytes` of made-up words.
pub fn filler(bytes: usize) -> String {
    (0..bytes / 7).map(|_| format!("w{:05} ", fastrand::u32(..30_000))).collect()
}

/// A Claude Code transcript that grows.
pub struct Transcript {
    pub id: String,
    pub path: PathBuf,
    pub cwd: PathBuf,
    pub clock: Time,
}

impl Transcript {
    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        fs::File::options().append(true).open(&self.path).unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// A record, without its newline.
    pub fn record(&mut self, role: &str, content: Value) -> String {
        self.clock.0 += 1;
        let uuid = format!("{:032x}", fastrand::u128(..));
        json!({ "type": role, "uuid": uuid, "sessionId": self.id, "cwd": self.cwd, "timestamp": self.clock, "message": { "role": role, "content": content } }).to_string()
    }

    pub fn say(&mut self, role: &str, content: Value) -> &mut Self {
        let record = self.record(role, content);
        self.append(record + "\n");
        self
    }

    pub fn turn(&mut self, prompt: &str, answer: &str) -> &mut Self {
        self.say("user", prompt.into()).say("assistant", json!([{ "type": "text", "text": answer }]))
    }

    pub fn tool(&mut self, name: &str, input: Value, output: &str, failed: bool) -> &mut Self {
        let id = format!("toolu_{:x}", fastrand::u64(..));
        self.say("assistant", json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]));
        self.say("user", json!([{ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed }]))
    }

    pub fn shell(&mut self, command: &str, exit: i32, output: &str) -> &mut Self {
        let output = if exit == 0 { output.to_owned() } else { format!("Exit code {exit}\n{output}") };
        self.tool("Bash", json!({ "command": command }), &output, exit != 0)
    }

    pub fn edit(&mut self, file: &str) -> &mut Self {
        self.tool(
            "Edit",
            json!({ "file_path": self.cwd.join(file), "old_string": "a", "new_string": "b" }),
            "Updated.",
            false,
        )
    }

    /// A new transcript that starts with a copy of this one's records, as `--fork-session` makes.
    pub fn fork(&self, sandbox: &Sandbox) -> Self {
        let fork = Self { clock: self.clock, ..sandbox.transcript_in(&self.cwd) };
        fork.append(fs::read_to_string(&self.path).unwrap().replace(&self.id, &fork.id));
        fork
    }
}
