//! `hansard sync`, which makes and joins spaces, chooses what is shared, and pushes and pulls.

use std::io::{BufRead, IsTerminal, Read};
use std::process::ExitCode;

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::request::Page;
use hansard_core::sync::ShareRequest;
use hansard_render::Text;

use crate::progress::Bar;
use crate::stderr::tell;
use crate::terminal::Terminal;

const MAX_KEY_BYTES: u64 = 4096;

#[derive(clap::Args)]
pub struct Sync {
    #[command(subcommand)]
    action: Option<SyncAction>,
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
enum SyncAction {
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

impl Sync {
    pub fn run(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let space = self.space.as_deref();
        let Some(action) = self.action else { return push_and_pull(home, space, terminal) };
        action.run(home, space, terminal)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl SyncAction {
    /// Each step opens the store for itself, so that it is not held while the user is asked to confirm.
    fn run(self, home: &Home, space: Option<&str>, terminal: Terminal) -> Result<()> {
        let store = || Hansard::open(home.clone());
        match self {
            Self::Init(Address { url, name }) => terminal.print(&store()?.sharing().sync_init(&url, name.as_deref())?),
            Self::Join(Address { url, name }) => {
                terminal.print(&store()?.sharing().sync_join(&url, &read_key()?, name.as_deref())?)
            }
            Self::Key { mine } => terminal.say("key", &store()?.sharing().sync_key(space, mine)?),
            Self::Share { request, yes } => share(home, space, &request, yes, terminal),
            Self::Unshare { project, global } => {
                let request = ShareRequest { project, global, notes_only: false };
                terminal.print(&store()?.sharing().unshare(space, &request)?)
            }
            Self::Accept { project, undo } => {
                terminal.print(&store()?.sharing().accept(space, project.as_deref(), !undo)?)
            }
            Self::Only { projects, .. } => terminal.print(&store()?.sharing().pull_only(space, &projects)?),
            Self::Link { project } => terminal.print(&store()?.sharing().link_project(space, &project)?),
            Self::Status => terminal.print(&Page::whole(store()?.sharing().spaces(space)?)),
            Self::Members => terminal.print(&Page::whole(store()?.sharing().devices(space)?)),
            Self::Remove { who, yes } => remove(home, space, &who, yes, terminal),
            Self::Leave { yes } => leave(home, space, yes, terminal),
        }
    }
}

/// Fails if any space is in trouble.
fn push_and_pull(home: &Home, space: Option<&str>, terminal: Terminal) -> Result<ExitCode> {
    let synced = hansard_core::sync::sync(home, space, &Bar::new().reporter())?;
    terminal.print(&synced)?;
    let mut status = ExitCode::SUCCESS;
    for trouble in synced.spaces.iter().filter_map(|space| space.trouble.as_ref()) {
        tell(&format!("error: {trouble}"));
        status = ExitCode::FAILURE;
    }
    Ok(status)
}

/// The first line of stdin that is not blank, or an empty string if there is none.
fn read_key() -> Result<String> {
    let input = std::io::stdin();
    if input.is_terminal() {
        tell("Paste the key, and press Enter:");
    }
    for line in input.lock().take(MAX_KEY_BYTES).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        let is_blank = line.trim_start_matches('\u{feff}').trim().is_empty();
        if !is_blank {
            return Ok(line);
        }
    }
    Ok(String::new())
}

fn share(home: &Home, space: Option<&str>, request: &ShareRequest, yes: bool, terminal: Terminal) -> Result<()> {
    let preview = Hansard::open(home.clone())?.sharing().share_preview(space, request)?;
    tell(Text::of(&preview).plain().trim_end());
    terminal.confirm("What others have pulled cannot be recalled. Share it?", yes)?;
    terminal.print(&Hansard::open(home.clone())?.sharing().share(space, request)?)
}

fn remove(home: &Home, space: Option<&str>, who: &str, yes: bool, terminal: Terminal) -> Result<()> {
    let question = "They keep what they have pulled, can read nothing new, and can no longer take back what they sent. \
                    Remove them?";
    terminal.confirm(question, yes)?;
    let devices = Hansard::open(home.clone())?.sharing().remove_from_space(space, who)?;
    terminal.print(&Page::whole(devices))?;
    tell(
        "The key has changed, and the other devices take it up by themselves. Revoke their access to the storage too.",
    );
    Ok(())
}

fn leave(home: &Home, space: Option<&str>, yes: bool, terminal: Terminal) -> Result<()> {
    let question = "What this machine has sent stays in the space, and can no longer be taken back from here. Leave?";
    terminal.confirm(question, yes)?;
    let left = Hansard::open(home.clone())?.sharing().sync_leave(space)?;
    terminal.say("result", &format!("Left {left}."))
}
