//! The commands by which users forget, move, back up and repair their data.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use hansard_core::engine::ForgetRequest;
use hansard_core::home::Home;
use hansard_core::transfer::ExportRequest;
use hansard_core::{Hansard, doctor, transfer};
use hansard_model::text::count;
use hansard_render::describe_forgotten;
use hansard_setup::is_wired;

use super::actor::actor;
use crate::progress::Bar;
use crate::stderr::tell;
use crate::terminal::{Terminal, stream, text_or_stdin};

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
            Self::Forget { request, yes } => forget(home, request, yes, terminal)?,
            Self::Export { markdown: Some(folder), request, .. } => {
                terminal.print(&store()?.transfer().export_markdown(&request, &folder)?)?
            }
            Self::Export { file: Some(file), request, .. } if file.as_os_str() != "-" => {
                terminal.print(&store()?.transfer().export(&request, &file)?)?
            }
            Self::Export { request, .. } => export_to_stdout(home, &request)?,
            Self::Import { path } => {
                let imported = store()?.transfer().import(&path, actor(home), &Bar::new().reporter())?;
                terminal.print(&imported)?;
            }
            Self::Backup { file } => terminal.print(&store()?.transfer().backup(&file)?)?,
            Self::Restore { file, yes } => restore(home, &file, yes, terminal)?,
            Self::Doctor { salvage: Some(folder) } => {
                let salvaged = transfer::salvage(home, &folder, &Bar::new().reporter())?;
                terminal.print(&salvaged)?;
            }
            Self::Doctor { salvage: None } => return diagnose(home, terminal),
            Self::Reindex => {
                let passages = doctor::reindex(home, &Bar::new().reporter())?;
                terminal.say("result", &format!("Indexed {}.", count(passages, "passage")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The store is opened once for the preview and once to forget, so that it is not held while the user decides.
fn forget(home: &Home, mut request: ForgetRequest, yes: bool, terminal: Terminal) -> Result<()> {
    if let Some(text) = request.text.take() {
        let text = text_or_stdin(&[text])?;
        request.text = Some(text.trim_end_matches(['\r', '\n']).to_owned());
    }
    let store = || Hansard::open(home.clone());
    let preview = store()?.forgetter().forget_preview(&request, actor(home), &Bar::new().reporter())?;
    if !yes {
        if preview.is_empty() {
            tell("The record does not have the string. This cuts it out of whatever is recorded later.");
        } else {
            let action = if request.text.is_some() { "cuts the string out of" } else { "removes" };
            let addresses = preview.addresses.join(", ");
            let project = if addresses.is_empty() { String::new() } else { format!(" of {addresses}") };
            tell(&format!("This {action} {}{project}.", describe_forgotten(&preview)));
        }
        if preview.copies > 0 {
            tell("It also deletes the copies of the record that a restore or an upgrade left in the store.");
        }
    }
    terminal.confirm("It cannot be undone. Go ahead?", yes)?;
    let forgotten = store()?.forgetter().forget(&request, actor(home), &Bar::new().reporter())?;
    terminal.print(&forgotten)
}

fn export_to_stdout(home: &Home, request: &ExportRequest) -> Result<()> {
    stream(|out| {
        Hansard::open(home.clone())?.transfer().export_to(request, out)?;
        Ok(())
    })
}

fn restore(home: &Home, backup: &Path, yes: bool, terminal: Terminal) -> Result<()> {
    let has_record = home.record_path().exists();
    let question = "Replace the record with this backup? The present one is kept beside it.";
    terminal.confirm(question, yes || !has_record)?;
    let restored = transfer::restore(home, backup, actor(home), &Bar::new().reporter())?;
    terminal.print(&restored)
}

fn diagnose(home: &Home, terminal: Terminal) -> Result<ExitCode> {
    let diagnosis = doctor::doctor(home, &|agent| is_wired(home, agent));
    terminal.print(&diagnosis)?;
    Ok(if diagnosis.sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
