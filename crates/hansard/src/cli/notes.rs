//! `hansard notes`.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::notes::NoteFields;
use hansard_core::recall::NoteFilter;
use hansard_core::request::Paging;
use hansard_model::{NoteState, TaskStatus};

use super::actor::actor;
use super::terminal::{Terminal, text_or_stdin};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Notes {
    #[command(subcommand)]
    change: Option<Change>,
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
enum Change {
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

impl Notes {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        let actor = actor(store.home());
        let none = NoteFields::default();
        let (target, fields) = match self.change {
            None => return terminal.print(&store.recall().notes(&self.filter, &self.paging)?),
            Some(Change::List { filter, paging }) => return terminal.print(&store.recall().notes(&filter, &paging)?),
            Some(Change::Undo(target)) => {
                return terminal.print(&store.notes().undo_note(&target.note, target.revision.as_deref(), actor)?);
            }
            Some(Change::Supersede { target, with })
                if with.len() == 1 && with[0].starts_with("n-") && !with[0].contains(' ') =>
            {
                return terminal.print(&store.replace_note(
                    &target.note,
                    target.revision.as_deref(),
                    &with[0],
                    actor,
                )?);
            }
            Some(Change::Supersede { target, with }) => {
                return terminal.print(&store.supersede_note(
                    &target.note,
                    target.revision.as_deref(),
                    text_or_stdin(&with)?,
                    actor,
                )?);
            }
            Some(Change::Edit { target, text, fields }) => {
                (target, NoteFields { text: (!text.is_empty()).then(|| text_or_stdin(&text)).transpose()?, ..*fields })
            }
            Some(Change::Pin(target)) => (target, NoteFields { pinned: Some(true), ..none }),
            Some(Change::Unpin(target)) => (target, NoteFields { pinned: Some(false), ..none }),
            Some(Change::Link { target, other }) => (target, NoteFields { links: vec![other], ..none }),
            Some(Change::Done(target)) => (target, NoteFields { status: Some(TaskStatus::Done), ..none }),
            Some(Change::Reject(target)) => (target, NoteFields { state: Some(NoteState::Rejected), ..none }),
        };
        terminal.print(&store.edit_note(&target.note, target.revision.as_deref(), &fields, actor)?)
    }
}
