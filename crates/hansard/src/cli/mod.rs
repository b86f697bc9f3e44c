//! The command line. Help, man pages, completions and the command reference all come from these definitions.

mod actor;
mod arguments;
mod curation;
mod data;
mod graph;
mod notes;
mod progress;
mod projects;
mod serve;
mod setup;
mod sync;
mod terminal;
mod tokens;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::notes::NoteFields;
use hansard_core::recall::{Moment, Question, Scope, SearchRequest, ShowRequest};
use hansard_core::request::Paging;

pub use self::progress::Bar;
pub use self::terminal::Terminal;
use self::terminal::text_or_stdin;

#[derive(Parser)]
#[command(version, about = "A memory for coding agents: keeps what they said and did, and hands it back when it helps")]
#[command(after_help = "New here? `hansard demo` shows what it does, and `hansard setup` wires up your agents.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Search everything, by word and by meaning
    Search {
        /// Any text, flags and pasted errors too; double quotes mark a phrase
        #[arg(required = true)]
        query: Vec<String>,
        #[command(flatten)]
        request: SearchRequest,
    },
    /// Read an event among its neighbours, a session, or a note
    Show(ShowRequest),
    /// List sessions, latest first
    Sessions {
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        paging: Paging,
    },
    /// List, merge and rename projects
    Projects(projects::Projects),
    /// Say what a session asked, changed and left open
    Digest {
        /// A session's id or ref [default: this project's latest]
        session: Option<String>,
    },
    /// Which sessions changed or read a file, and what was said then
    Blame {
        /// The file
        path: String,
        #[command(flatten)]
        question: Question,
    },
    /// Where an error was seen before, and what was done before it went away
    Fix {
        /// The error's text, or - to read it from stdin
        #[arg(required = true)]
        error: Vec<String>,
        #[command(flatten)]
        question: Question,
    },
    /// Commands that have really worked here
    How {
        /// What the command does, or part of it
        #[arg(required = true)]
        words: Vec<String>,
        #[command(flatten)]
        question: Question,
    },
    /// Print a session's working state, for another agent to take over
    Handoff {
        /// A session's id or ref [default: this project's latest]
        session: Option<String>,
    },
    /// Print the agent's own command that resumes a session
    Resume {
        /// A session's id or ref
        session: String,
    },
    /// Keep a note
    Remember {
        /// The note, or - to read it from stdin; its first line is the title
        #[arg(required = true, id = "note", value_name = "TEXT")]
        text: Vec<String>,
        #[command(flatten)]
        fields: NoteFields,
    },
    /// List, edit, pin, link and supersede notes
    Notes(notes::Notes),
    /// Print what would be injected at the start of a session here
    Context {
        /// For this prompt instead
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        prompt: Option<String>,
        /// After a command that failed with this output instead
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "prompt")]
        failure: Option<String>,
    },
    /// List what was injected, and whether the agent then opened it
    Recalls(Paging),
    /// Explore how sessions, files, commands and errors are connected
    #[command(subcommand)]
    Graph(graph::Graph),
    /// Assert facts, and ask what held when
    #[command(subcommand)]
    Facts(graph::Facts),
    #[command(flatten)]
    Curation(curation::Curation),
    /// Wire up your agents with hooks and the MCP server, and read their history
    Setup(setup::Setup),
    /// Take Hansard's entries out of your agents' settings; the record stays
    Uninstall(setup::Selection),
    /// Read transcripts, exports or folders of documents
    Ingest {
        /// Files or folders [default: every agent's own folders]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Also make the vectors now, on every core
        #[arg(long)]
        embed: bool,
    },
    /// Say what the store holds, and whether capture keeps up
    Status,
    #[command(flatten)]
    Data(data::Data),
    /// Share projects with your other machines or a team; alone, push and pull now
    Sync(sync::Sync),
    /// Try Hansard on a small made-up history, in a temporary store
    Demo {
        /// Open it in the viewer
        #[arg(long)]
        view: bool,
    },
    /// Open the viewer in a browser
    View(serve::Options),
    /// Serve the viewer, the HTTP API, MCP and metrics
    Serve(serve::Options),
    /// List, add and revoke the tokens that `serve` accepts
    Tokens(tokens::Tokens),
    /// Serve the Model Context Protocol on stdin and stdout
    Mcp,
    /// What an agent's hooks call, with the payload on stdin; always exits 0
    Hook {
        #[arg(help = setup::agents_with_hooks())]
        agent: String,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write man pages into a folder
    Man { folder: PathBuf },
    /// The background process, which hooks start
    #[command(hide = true)]
    Worker,
    /// The process that ends a model's program when its time is up
    #[command(hide = true)]
    Supervise,
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let Cli { command, json } = Cli::parse_from(arguments::with_text_last(arguments, Cli::command));
    let (terminal, home) = (Terminal { json }, crate::program::home()?);
    let store = || Hansard::open(home.clone());
    let Some(command) = command else {
        if !json && crate::browse::has_terminal(&home) {
            return crate::browse::run(home);
        }
        terminal::unless_closed(Cli::command().print_help())?;
        return Ok(ExitCode::SUCCESS);
    };
    match command {
        Command::Search { query, request } => {
            let mut store = store()?;
            if store.recall().is_unscanned()? {
                hansard_core::ingest(&home, &[], false, &Bar::new().reporter())?;
                store = Hansard::open(home.clone())?;
            }
            let results = store.recall().search(&SearchRequest { query: query.join(" "), ..request })?;
            results.notices.iter().for_each(|notice| crate::stderr::tell(notice));
            terminal.print(&results)?;
        }
        Command::Show(request) => terminal.page(&store()?.recall().show(&request)?)?,
        Command::Sessions { scope, paging } => terminal.print(&store()?.recall().sessions(&scope, &paging)?)?,
        Command::Projects(projects) => projects.run(&store()?, terminal)?,
        Command::Digest { session } => terminal.print(&store()?.recall().digest(session.as_deref())?)?,
        Command::Blame { path, question } => {
            terminal.print(&store()?.recall().blame(&Question { about: path, ..question })?)?
        }
        Command::Fix { error, question } => {
            terminal.print(&store()?.recall().fix(&Question { about: text_or_stdin(&error)?, ..question })?)?
        }
        Command::How { words, question } => {
            terminal.print(&store()?.recall().how(&Question { about: words.join(" "), ..question })?)?
        }
        Command::Handoff { session } => terminal.print(&store()?.recall().handoff(session.as_deref())?)?,
        Command::Resume { session } => terminal.say("command", &store()?.recall().resume(&session)?)?,
        Command::Remember { text, fields } => {
            terminal.print(
                &store()?.remember(&NoteFields { text: Some(text_or_stdin(&text)?), ..fields }, actor::actor(&home))?,
            )?;
        }
        Command::Notes(notes) => notes.run(&store()?, terminal)?,
        Command::Context { prompt, failure } => {
            let moment = prompt.map(|text| (Moment::Prompt, text)).or(failure.map(|text| (Moment::Failure, text)));
            let (moment, text) = moment.unwrap_or_default();
            terminal.print(&store()?.recall().context(moment, &text, None)?)?;
        }
        Command::Recalls(paging) => terminal.print(&store()?.recall().recalls(&paging)?)?,
        Command::Graph(graph) => graph.run(&store()?, terminal)?,
        Command::Facts(facts) => facts.run(&store()?, terminal)?,
        Command::Setup(setup) => return setup.run(&home, terminal),
        Command::Uninstall(selection) => return selection.uninstall(&home, terminal),
        Command::Ingest { paths, embed } => return ingest(&home, &paths, embed, terminal),
        Command::Status => terminal.print(&store()?.status(&|agent| hansard_setup::is_wired(&home, agent))?)?,
        Command::Data(data) => return data.run(&home, terminal),
        Command::Curation(curation) => curation.run(&store()?, terminal)?,
        Command::Supervise => print!("{}", hansard_core::curate::supervise(&home, std::io::stdin())?),
        Command::Demo { view: false } => crate::demo::run(terminal)?,
        Command::Demo { view: true } => crate::demo::view(|home| serve::view(home, serve::Options::default()))?,
        Command::View(options) => serve::view(home, options)?,
        Command::Serve(options) => serve::serve(home, options)?,
        Command::Tokens(tokens) => tokens.run(&store()?, terminal)?,
        Command::Sync(sync) => return sync.run(&home, terminal),
        Command::Mcp => serve::mcp(home)?,
        Command::Hook { agent } => crate::hook::run(&agent),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hansard", &mut script);
            terminal::stream(|out| Ok(out.write_all(&script)?))?;
        }
        Command::Man { folder } => {
            std::fs::create_dir_all(&folder)?;
            clap_mangen::generate_to(Cli::command(), folder)?;
        }
        Command::Worker => crate::program::run_worker(&home)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Fails if a path that the user named could not be read. A scan reports such files and goes on.
pub fn ingest(home: &Home, paths: &[PathBuf], embed: bool, terminal: Terminal) -> Result<ExitCode> {
    let summary = hansard_core::ingest(home, paths, embed, &Bar::new().reporter())?;
    summary.failures.iter().for_each(|failure| crate::stderr::tell(&format!("cannot read {failure}")));
    terminal.print(&summary)?;
    Ok(if paths.is_empty() || (summary.failures.is_empty() && (summary.unread == 0 || summary.events > 0)) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
