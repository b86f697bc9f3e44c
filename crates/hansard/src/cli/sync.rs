//! `hansard sync`.

use std::io::{BufRead, IsTerminal, Read};
use std::process::ExitCode;

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::request::Page;
use hansard_core::sync::ShareRequest;
use hansard_render::Text;

use super::{Bar, Terminal};
use crate::stderr::tell;

const MAX_KEY_BYTES: u64 = 4096;

#[derive(clap::Args)]
pub struct Sync {
    #[command(subcommand)]
    action: Option<Action>,
    /// The space's address or its last part, if this store is in several
    #[arg(long, global = true, value_name = "SPACE")]
    space: Option<String>,
}

#[derive(clap::Args)]
struct Address {
    /// A folder, file:///folder or s3://bucket/prefix
    url: String,
    /// The name that teammates see [default: your user name]
    #[arg(long)]
    name: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a space, and print the key that lets teammates in
    Init(Address),
    /// Join a space, with its key on stdin
    Join(Address),
    /// Print the key that lets a teammate in
    Key {
        /// The key for another machine of your own instead; give it to nobody
        #[arg(long)]
        mine: bool,
    },
    /// Send this project to the space, now and in future
    Share {
        #[command(flatten)]
        request: ShareRequest,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Send no more of this project; what was sent stays
    Unshare {
        /// This project instead of the current one: a folder, a name or a remote
        #[arg(long, value_name = "DIR")]
        project: Option<String>,
        /// The notes and facts that belong to no project
        #[arg(long, conflicts_with = "project")]
        global: bool,
    },
    /// Have teammates' notes and sessions injected in this project, without sharing it
    Accept {
        /// This project instead of the current one: a folder, a name or a remote
        #[arg(long, value_name = "DIR")]
        project: Option<String>,
        /// Stop injecting them
        #[arg(long)]
        undo: bool,
    },
    /// Pull only some of the space's projects
    Only {
        /// Their names in the space, or their folders
        #[arg(value_name = "PROJECT", required_unless_present = "all")]
        projects: Vec<String>,
        /// Pull all of them again
        #[arg(long, conflicts_with = "projects")]
        all: bool,
    },
    /// Say that a project of the space is the one in this folder
    Link {
        /// Its name in the space
        project: String,
    },
    /// Say what is shared, and how far behind each space is
    Status,
    /// List the members and their devices
    Members,
    /// Remove a member or a device, and change the key
    Remove {
        /// A member's name or a device's id
        who: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Delete this machine's keys to the space
    Leave {
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

fn read_key() -> Result<String> {
    let input = std::io::stdin();
    if input.is_terminal() {
        tell("Paste the key, and press Enter:");
    }
    let mut lines = input
        .lock()
        .take(MAX_KEY_BYTES)
        .split(b'\n')
        .map(|line| line.map(|line| String::from_utf8_lossy(&line).into_owned()));
    let is_blank = |line: &String| line.trim_start_matches('\u{feff}').trim().is_empty();
    Ok(lines.find(|line| !line.as_ref().is_ok_and(is_blank)).transpose()?.unwrap_or_default())
}

impl Sync {
    pub fn run(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let (space, store) = (self.space.as_deref(), || Hansard::open(home.clone()));
        let Some(action) = self.action else {
            let synced = hansard_core::sync::sync(home, space, &Bar::new().reporter())?;
            terminal.print(&synced)?;
            let troubles: Vec<_> = synced.spaces.iter().filter_map(|space| space.trouble.as_ref()).collect();
            troubles.iter().for_each(|trouble| tell(&format!("error: {trouble}")));
            return Ok(if troubles.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        };
        match action {
            Action::Init(Address { url, name }) => {
                terminal.print(&store()?.sharing().sync_init(&url, name.as_deref())?)?
            }
            Action::Join(Address { url, name }) => {
                terminal.print(&store()?.sharing().sync_join(&url, &read_key()?, name.as_deref())?)?
            }
            Action::Key { mine } => terminal.say("key", &store()?.sharing().sync_key(space, mine)?)?,
            Action::Share { request, yes } => {
                tell(Text::of(&store()?.sharing().share_preview(space, &request)?).plain().trim_end());
                terminal.confirm("What others have pulled cannot be recalled. Share it?", yes)?;
                terminal.print(&store()?.sharing().share(space, &request)?)?;
            }
            Action::Unshare { project, global } => {
                terminal
                    .print(&store()?.sharing().unshare(space, &ShareRequest { project, global, notes_only: false })?)?;
            }
            Action::Accept { project, undo } => {
                terminal.print(&store()?.sharing().accept(space, project.as_deref(), !undo)?)?
            }
            Action::Only { projects, .. } => terminal.print(&store()?.sharing().pull_only(space, &projects)?)?,
            Action::Link { project } => terminal.print(&store()?.sharing().link_project(space, &project)?)?,
            Action::Status => terminal.print(&Page::whole(store()?.sharing().spaces(space)?))?,
            Action::Members => terminal.print(&Page::whole(store()?.sharing().devices(space)?))?,
            Action::Remove { who, yes } => {
                terminal.confirm("They keep what they have pulled, can read nothing new, and can no longer take back what they sent. Remove them?", yes)?;
                terminal.print(&Page::whole(store()?.sharing().remove_from_space(space, &who)?))?;
                tell(
                    "The key has changed, and the other devices take it up by themselves. Revoke their access to the storage too.",
                );
            }
            Action::Leave { yes } => {
                terminal.confirm(
                    "What this machine has sent stays in the space, and can no longer be taken back from here. Leave?",
                    yes,
                )?;
                terminal.say("result", &format!("Left {}.", store()?.sharing().sync_leave(space)?))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
