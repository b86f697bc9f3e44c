//! The commands and their flags. Help, man pages, completions and the command reference all come from these
//! definitions, so the doc comments here are what users read.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use hansard_core::notes::NoteFields;
use hansard_core::recall::{Question, Scope, SearchRequest, ShowRequest};
use hansard_core::request::Paging;

use super::{curation, data, graph, notes, projects, serve, setup, sync, tokens};

#[derive(Parser)]
#[command(version, about = "A memory for coding agents: keeps what they said and did, and hands it back when it helps")]
#[command(after_help = "New here? `hansard demo` shows what it does, and `hansard setup` wires up your agents.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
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
