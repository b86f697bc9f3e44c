//! The store's log, and how much of a failure is told to whom.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use hansard_model::Time;
use hansard_model::text::one_line;
use hansard_request::Refusal;

use crate::flags::Flag;
use crate::home::Home;
use crate::redact::Redactor;

/// A log file that has grown past this is set aside, and a new one is begun.
const LOG_BYTES: u64 = 256 << 10;
const MESSAGE_BYTES: usize = 1000;

impl Home {
    /// Logs a failure, and keeps it for `status` to show.
    pub fn report(&self, flag: Flag, error: &anyhow::Error) {
        self.raise(flag, &self.log(&format!("{error:#}")));
    }

    /// What a server tells its client of an error. A failure of the store is logged, and since its cause can name
    /// files, it is kept from a client that is confined to projects.
    pub fn explain(&self, error: &anyhow::Error) -> String {
        if let Some(Refusal::NotFound(_) | Refusal::Invalid(_) | Refusal::Conflict(_)) = error.downcast_ref() {
            return one_line(&format!("{error:#}"), MESSAGE_BYTES);
        }
        let logged = self.log(&format!("serving: {error:#}"));
        if self.reach.is_confined() {
            "the store cannot answer now; its owner's log says why".to_owned()
        } else {
            logged
        }
    }

    /// The current log, and the one before it.
    pub fn log_files(&self) -> [PathBuf; 2] {
        ["hansard.log", "hansard.log.old"].map(|name| self.folder.join(name))
    }

    /// Appends a line to the log, of which the last two files are kept. Returns it as written, without secrets.
    pub fn log(&self, message: &str) -> String {
        let [path, old] = self.log_files();
        if path.metadata().is_ok_and(|log| log.len() > LOG_BYTES) {
            let _ = fs::rename(&path, old);
        }
        let line = one_line(&Redactor::default().cleaned(message), MESSAGE_BYTES);
        if let Ok(mut log) = File::options().create(true).append(true).open(path) {
            let _ = log.write_all(format!("{} {line}\n", Time::now()).as_bytes());
        }
        line
    }
}
