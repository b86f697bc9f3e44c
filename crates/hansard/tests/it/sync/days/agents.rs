//! Transcripts of three agents, written through one interface.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use hansard_model::Time;
use serde_json::{Value, json};

use crate::support::{Sandbox, fed, succeeded};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Pi,
}

pub struct Session {
    pub agent: Agent,
    pub id: String,
    path: PathBuf,
    pub cwd: PathBuf,
    /// How far the agent's clock is off, in milliseconds.
    pub skew: i64,
    records: u64,
}

impl Session {
    pub fn start(sandbox: &Sandbox, agent: Agent, id: String, cwd: PathBuf) -> Self {
        let name = match agent {
            Agent::ClaudeCode => format!(".claude/projects/p/{id}.jsonl"),
            Agent::Codex => format!(".codex/sessions/rollout-{id}.jsonl"),
            Agent::Pi => format!(".pi/agent/sessions/p/t_{id}.jsonl"),
        };
        let mut session = Self { agent, path: sandbox.write(&name, ""), id, cwd, skew: 0, records: 0 };
        let (id, cwd) = (&session.id, &session.cwd);
        match agent {
            Agent::ClaudeCode => {}
            Agent::Codex => session.append(json!({ "type": "session_meta", "payload": { "id": id, "cwd": cwd } })),
            Agent::Pi => session.append(json!({ "type": "session", "id": id, "cwd": cwd })),
        }
        session
    }

    /// A copy under a new id, as Claude Code and pi make.
    pub fn fork(&self, id: String) -> Self {
        let path = PathBuf::from(self.path.to_string_lossy().replace(&self.id, &id));
        let copy = fs::read_to_string(&self.path).unwrap().replace(&format!("\"{}\"", self.id), &format!("\"{id}\""));
        fs::write(&path, copy).unwrap();
        Self { agent: self.agent, id, path, cwd: self.cwd.clone(), skew: 0, records: 0 }
    }

    fn append(&mut self, mut record: Value) {
        self.records += 1;
        record["timestamp"] = json!(Time(Time::now().0 + self.skew));
        if self.agent == Agent::ClaudeCode {
            record["uuid"] = format!("{}-{}", self.id, self.records).into();
            record["sessionId"] = self.id.clone().into();
            record["cwd"] = json!(self.cwd);
        }
        writeln!(fs::File::options().append(true).open(&self.path).unwrap(), "{record}").unwrap();
    }

    fn message(&mut self, role: &str, content: Value) {
        self.append(match self.agent {
            Agent::ClaudeCode => json!({ "type": role, "message": { "content": content } }),
            Agent::Codex => {
                json!({ "type": "response_item", "payload": { "type": "message", "role": role, "content": content } })
            }
            Agent::Pi => json!({ "type": "message", "message": { "role": role, "content": content } }),
        });
    }

    pub fn say(&mut self, role: &str, text: &str) {
        self.message(role, json!([{ "type": "text", "text": text }]));
    }

    pub fn run(&mut self, command: &str, output: &str) {
        let call = format!("call-{}-{}", self.id, self.records);
        let input = json!({ "command": command });
        match self.agent {
            Agent::ClaudeCode => {
                self.message("assistant", json!([{ "type": "tool_use", "id": call, "name": "Bash", "input": input }]));
                self.message("user", json!([{ "type": "tool_result", "tool_use_id": call, "content": output }]));
            }
            Agent::Codex => {
                let asked = json!({ "type": "function_call", "call_id": call, "name": "shell", "arguments": input });
                let answered = json!({ "type": "function_call_output", "call_id": call, "output": output });
                for payload in [asked, answered] {
                    self.append(json!({ "type": "response_item", "payload": payload }));
                }
            }
            Agent::Pi => {
                self.message(
                    "assistant",
                    json!([{ "type": "toolCall", "id": call, "name": "bash", "arguments": input }]),
                );
                let result = json!({ "role": "toolResult", "toolCallId": call, "content": output });
                self.append(json!({ "type": "message", "message": result }));
            }
        }
    }

    /// pi stays in the folder that it started in.
    pub fn move_to(&mut self, folder: &Path) {
        self.cwd = folder.to_owned();
        if self.agent == Agent::Codex {
            self.append(json!({ "type": "turn_context", "payload": { "cwd": folder } }));
        }
    }

    /// Calls the agent's hook, and returns what it prints.
    pub fn hook(&self, sandbox: &Sandbox, event: &str, is_off: bool, extra: Value) -> String {
        let mut payload =
            json!({ "hook_event_name": event, "session_id": self.id, "transcript_path": self.path, "cwd": self.cwd });
        payload.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
        let name = match self.agent {
            Agent::ClaudeCode => "claude-code",
            Agent::Codex => "codex",
            Agent::Pi => "pi",
        };
        let mut command = sandbox.command(&["hook", name]);
        command.env("HANSARD_OFF", if is_off { "1" } else { "0" });
        succeeded(fed(command, payload.to_string().as_bytes()))
    }
}
