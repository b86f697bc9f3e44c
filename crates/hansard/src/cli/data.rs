//! The commands by which users own their data.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::engine::ForgetRequest;
use hansard_core::home::Home;
use hansard_core::transfer::ExportRequest;
use hansard_render::describe_forgotten;

use super::actor::actor;
use super::terminal::{stream, text_or_stdin};
use super::{Bar, Terminal};
use crate::stderr::tell;

#[derive(clap::Subcommand)]
pub enum Data {
    /// Remove an event, note, session, project, span of time or string, for good
    Forget {
        #[command(flatten)]
        request: ForgetRequest,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Write the record or a part of it as JSON Lines, or sessions and notes as Markdown
    Export {
        /// The file, or - for stdout
        #[arg(required_unless_present = "markdown")]
        file: Option<PathBuf>,
        /// Write Markdown files for Obsidian into this new folder instead
        #[arg(long, value_name = "DIR", conflicts_with = "file")]
        markdown: Option<PathBuf>,
        #[command(flatten)]
        request: ExportRequest,
    },
    /// Add what an export holds, or a store of MemPalace, claude-mem, Rememora or agentmemory
    Import {
        /// The file, or the other tool's folder
        path: PathBuf,
    },
    /// Take a verified copy of the record, while everything runs
    Backup {
        /// Where to write it
        file: PathBuf,
    },
    /// Replace the record with a backup
    Restore {
        /// The backup
        file: PathBuf,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Check the store, and name the remedy for each fault; exits 0 if it is sound
    Doctor {
        /// Copy all that can be read of a damaged record into a new store here
        #[arg(long, value_name = "NEW_FOLDER")]
        salvage: Option<PathBuf>,
    },
    /// Build the word index again, while the old one still answers
    Reindex,
}

impl Data {
    pub fn run(self, home: &Home, terminal: Terminal) -> Result<ExitCode> {
        let store = || Hansard::open(home.clone());
        match self {
            Self::Forget { mut request, yes } => {
                request.text = request
                    .text
                    .map(|text| text_or_stdin(&[text]))
                    .transpose()?
                    .map(|text| text.trim_end_matches(['\r', '\n']).to_owned());
                let preview = store()?.forgetter().forget_preview(&request, actor(home), &Bar::new().reporter())?;
                if !yes && preview.is_empty() {
                    tell("The record does not have the string. This cuts it out of whatever is recorded later.");
                } else if !yes {
                    let action = if request.text.is_some() { "cuts the string out of" } else { "removes" };
                    let addresses = preview.addresses.join(", ");
                    let project = if addresses.is_empty() { addresses } else { format!(" of {addresses}") };
                    tell(&format!("This {action} {}{project}.", describe_forgotten(&preview)));
                }
                if !yes && preview.copies > 0 {
                    tell("It also deletes the copies of the record that a restore or an upgrade left in the store.");
                }
                terminal.confirm("It cannot be undone. Go ahead?", yes)?;
                let forgotten = store()?.forgetter().forget(&request, actor(home), &Bar::new().reporter())?;
                terminal.print(&forgotten)?;
            }
            Self::Export { markdown: Some(folder), request, .. } => {
                terminal.print(&store()?.transfer().export_markdown(&request, &folder)?)?
            }
            Self::Export { file, request, .. } => match file.filter(|file| file.as_os_str() != "-") {
                Some(file) => terminal.print(&store()?.transfer().export(&request, &file)?)?,
                None => stream(|out| store()?.transfer().export_to(&request, out).map(drop))?,
            },
            Self::Import { path } => {
                let imported = store()?.transfer().import(&path, actor(home), &Bar::new().reporter())?;
                terminal.print(&imported)?;
            }
            Self::Backup { file } => terminal.print(&store()?.transfer().backup(&file)?)?,
            Self::Restore { file, yes } => {
                let is_empty = !home.record_path().exists();
                terminal.confirm(
                    "Replace the record with this backup? The present one is kept beside it.",
                    yes || is_empty,
                )?;
                let restored = hansard_core::transfer::restore(home, &file, actor(home), &Bar::new().reporter())?;
                terminal.print(&restored)?;
            }
            Self::Doctor { salvage: Some(folder) } => {
                let salvaged = hansard_core::transfer::salvage(home, &folder, &Bar::new().reporter())?;
                terminal.print(&salvaged)?;
            }
            Self::Doctor { salvage: None } => {
                let diagnosis = hansard_core::doctor::doctor(home, &|agent| hansard_setup::is_wired(home, agent));
                terminal.print(&diagnosis)?;
                return Ok(if diagnosis.sound { ExitCode::SUCCESS } else { ExitCode::FAILURE });
            }
            Self::Reindex => {
                let passages = hansard_core::doctor::reindex(home, &Bar::new().reporter())?;
                terminal.say("result", &format!("Indexed {}.", hansard_model::text::count(passages, "passage")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
