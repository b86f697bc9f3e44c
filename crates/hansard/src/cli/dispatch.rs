//! Parses the command line, and hands each command to the code that runs it.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use hansard_core::home::Home;
use hansard_core::{Hansard, curate};
use hansard_setup::is_wired;

use super::arguments::with_text_last;
use super::commands::{Cli, Command};
use super::{ingest, manual, notes, recall, serve};
use crate::terminal::Terminal;
use crate::{browse, demo, hook, program};

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let Cli { command, json } = Cli::parse_from(with_text_last(arguments, Cli::command));
    let home = program::home()?;
    match command {
        Some(command) => run_command(command, home, Terminal { json }),
        None if !json && browse::has_terminal(&home) => browse::run(home),
        None => {
            manual::print_help()?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// The arms that return are those of commands that choose their own exit status.
fn run_command(command: Command, home: Home, terminal: Terminal) -> Result<ExitCode> {
    let store = || Hansard::open(home.clone());
    match command {
        Command::Search { query, request } => recall::search(&home, &query, request, terminal)?,
        Command::Show(request) => terminal.page(&store()?.recall().show(&request)?)?,
        Command::Sessions { scope, paging } => terminal.print(&store()?.recall().sessions(&scope, &paging)?)?,
        Command::Projects(projects) => projects.run(&store()?, terminal)?,
        Command::Digest { session } => terminal.print(&store()?.recall().digest(session.as_deref())?)?,
        Command::Blame { path, question } => recall::blame(&store()?, path, question, terminal)?,
        Command::Fix { error, question } => recall::fix(&store()?, &error, question, terminal)?,
        Command::How { words, question } => recall::how(&store()?, &words, question, terminal)?,
        Command::Handoff { session } => terminal.print(&store()?.recall().handoff(session.as_deref())?)?,
        Command::Resume { session } => terminal.say("command", &store()?.recall().resume(&session)?)?,
        Command::Remember { text, fields } => notes::remember(&store()?, &text, fields, terminal)?,
        Command::Notes(notes) => notes.run(&store()?, terminal)?,
        Command::Context { prompt, failure } => recall::context(&store()?, prompt, failure, terminal)?,
        Command::Recalls(paging) => terminal.print(&store()?.recall().recalls(&paging)?)?,
        Command::Graph(graph) => graph.run(&store()?, terminal)?,
        Command::Facts(facts) => facts.run(&store()?, terminal)?,
        Command::Curation(curation) => curation.run(&store()?, terminal)?,
        Command::Setup(setup) => return setup.run(&home, terminal),
        Command::Uninstall(selection) => return selection.uninstall(&home, terminal),
        Command::Ingest { paths, embed } => return ingest::run(&home, &paths, embed, terminal),
        Command::Status => terminal.print(&store()?.status(&|agent| is_wired(&home, agent))?)?,
        Command::Data(data) => return data.run(&home, terminal),
        Command::Sync(sync) => return sync.run(&home, terminal),
        Command::Demo { view: false } => demo::run(terminal)?,
        Command::Demo { view: true } => demo::view(|home| serve::view(home, serve::Options::default()))?,
        Command::View(options) => serve::view(home, options)?,
        Command::Serve(options) => serve::serve(home, options)?,
        Command::Tokens(tokens) => tokens.run(&store()?, terminal)?,
        Command::Mcp => serve::mcp(home)?,
        Command::Hook { agent } => hook::run(&agent),
        Command::Completions { shell } => manual::print_completions(shell)?,
        Command::Man { folder } => manual::write_man_pages(&folder)?,
        Command::Worker => program::run_worker(&home)?,
        Command::Supervise => print!("{}", curate::supervise(&home, std::io::stdin())?),
    }
    Ok(ExitCode::SUCCESS)
}
