//! Follows where a session is working, which can be elsewhere than the folder that it started in.

use std::collections::BTreeMap;
use std::path::Path;

use hansard_model::text::head;
use hansard_model::{FolderClue, SessionInfo};
use hansard_shell::{Script, path};
use serde::{Deserialize, Serialize};

/// Of one file's sessions, this many have the folder of their shell remembered.
const OPEN_SHELLS: usize = 64;
const LONGEST_PATH: usize = 4096;
/// A command line without any of these cannot move the shell, and is not parsed.
const MOVING_COMMANDS: &[&str] = &["cd", "pushd", "Set-Location"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Whereabouts {
    /// The folder that the transcript gives for the current record.
    pub folder: Option<String>,
    pub clue: Option<FolderClue>,
    /// By session, where `cd` has left a shell that lives on between calls.
    shells: BTreeMap<String, String>,
}

impl Whereabouts {
    /// Notes where `command` leaves the session's shell. Returns the folder in which the command starts, if an earlier
    /// one has moved the shell there.
    pub fn follow_shell(&mut self, session: &SessionInfo, command: &str) -> Option<String> {
        let start = self.shells.get(&session.id).cloned();
        if MOVING_COMMANDS.iter().any(|word| command.contains(word)) {
            let from = start.as_ref().or(self.folder.as_ref()).or(session.cwd.as_ref());
            let end = path::join(from.map_or("", String::as_str), &Script::parse(command).folder);
            if self.shells.len() == OPEN_SHELLS {
                self.shells.pop_first();
            }
            self.shells.insert(session.id.clone(), head(&end, LONGEST_PATH).to_owned());
        }
        start.filter(|start| !start.is_empty() && Some(start) != session.cwd.as_ref())
    }

    /// The folder that the session is working in, if that is not its own. The folder of its shell counts only once the
    /// shell is outside the session's own.
    pub fn moved_to(&self, session: &SessionInfo) -> Option<&String> {
        let own = session.cwd.as_ref();
        let is_outside = |folder: &&String| own.is_some_and(|own| !Path::new(folder).starts_with(own));
        let shell = self.shells.get(&session.id).filter(is_outside);
        shell.or(self.folder.as_ref()).filter(|folder| Some(*folder) != own)
    }
}
