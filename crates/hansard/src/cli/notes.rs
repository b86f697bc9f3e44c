//! `hansard remember`, which keeps a note, and `hansard notes`, which lists and changes them.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::notes::NoteFields;
use hansard_core::recall::NoteFilter;
use hansard_core::request::{Actor, Paging};
use hansard_model::{NoteState, TaskStatus};

use super::actor::actor;
use crate::terminal::{Terminal, text_or_stdin};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Notes {
    #[command(subcommand)]
    action: Option<NoteAction>,
    #[command(flatten)]
    filter: NoteFilter,
    #[command(flatten)]
    paging: Paging,
}

#[derive(clap::Args)]
struct Target {
    /// The note's ref
    #[arg(value_name = "REF")]
    note: String,
    /// The revision that you saw; what has been changed since is not overwritten
    #[arg(long, value_name = "ID")]
    revision: Option<String>,
}

#[derive(clap::Subcommand)]
enum NoteAction {
    /// List notes, as `hansard notes` alone does
    #[command(alias = "ls")]
    List {
        #[command(flatten)]
        filter: NoteFilter,
        #[command(flatten)]
        paging: Paging,
    },
    /// Change a note's text or anything about it
    Edit {
        #[command(flatten)]
        target: Target,
        /// The new text, or - to read it from stdin
        #[arg(id = "new", value_name = "TEXT")]
        text: Vec<String>,
        #[command(flatten)]
        fields: Box<NoteFields>,
    },
    /// Replace a note with another, or with new text
    Supersede {
        #[command(flatten)]
        target: Target,
        /// The ref of the note that replaces it, or the new note's text
        #[arg(required = true)]
        with: Vec<String>,
    },
    /// Make a note a standing rule, given to every session
    Pin(Target),
    /// Make a pinned note an ordinary one
    Unpin(Target),
    /// Mark a note as related to another
    Link {
        #[command(flatten)]
        target: Target,
        /// The other note's ref
        other: String,
    },
    /// Mark a task as done
    Done(Target),
    /// Withdraw a note that is wrong, keeping its history
    Reject(Target),
    /// Take back a note's last change; again, the one before
    Undo(Target),
}

pub fn remember(store: &Hansard, words: &[String], fields: NoteFields, terminal: Terminal) -> Result<()> {
    let fields = NoteFields { text: Some(text_or_stdin(words)?), ..fields };
    terminal.print(&store.remember(&fields, actor(store.home()))?)
}

impl Notes {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        let actor = actor(store.home());
        let edit = |target: Target, fields: NoteFields| {
            terminal.print(&store.edit_note(&target.note, target.revision.as_deref(), &fields, actor)?)
        };
        let unchanged = NoteFields::default();
        match self.action.unwrap_or(NoteAction::List { filter: self.filter, paging: self.paging }) {
            NoteAction::List { filter, paging } => terminal.print(&store.recall().notes(&filter, &paging)?),
            NoteAction::Edit { target, text, fields } => {
                let text = if text.is_empty() { None } else { Some(text_or_stdin(&text)?) };
                edit(target, NoteFields { text, ..*fields })
            }
            NoteAction::Supersede { target, with } => supersede(store, &target, &with, actor, terminal),
            NoteAction::Pin(target) => edit(target, NoteFields { pinned: Some(true), ..unchanged }),
            NoteAction::Unpin(target) => edit(target, NoteFields { pinned: Some(false), ..unchanged }),
            NoteAction::Link { target, other } => edit(target, NoteFields { links: vec![other], ..unchanged }),
            NoteAction::Done(target) => edit(target, NoteFields { status: Some(TaskStatus::Done), ..unchanged }),
            NoteAction::Reject(target) => edit(target, NoteFields { state: Some(NoteState::Rejected), ..unchanged }),
            NoteAction::Undo(target) => {
                terminal.print(&store.notes().undo_note(&target.note, target.revision.as_deref(), actor)?)
            }
        }
    }
}

/// A single word that looks like a note's ref names the note that takes over. Anything else is a new note's text.
fn supersede(store: &Hansard, target: &Target, with: &[String], actor: Actor, terminal: Terminal) -> Result<()> {
    let revision = target.revision.as_deref();
    match with {
        [other] if other.starts_with("n-") && !other.contains(' ') => {
            terminal.print(&store.replace_note(&target.note, revision, other, actor)?)
        }
        words => terminal.print(&store.supersede_note(&target.note, revision, text_or_stdin(words)?, actor)?),
    }
}
