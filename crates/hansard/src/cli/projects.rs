//! `hansard projects`, which lists projects and corrects how they are grouped and named.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::request::Paging;
use hansard_model::text::count;

use super::actor::actor;
use crate::stderr::tell;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Projects {
    #[command(subcommand)]
    action: Option<ProjectAction>,
    #[command(flatten)]
    paging: Paging,
}

#[derive(clap::Subcommand)]
enum ProjectAction {
    /// List projects, as `hansard projects` alone does
    #[command(alias = "ls")]
    List(Paging),
    /// Make two projects one; what is shared and what a token sees stay as they are
    Merge {
        /// The project that gives up its name: a folder, a name or a remote
        from: String,
        /// The project that it becomes a part of
        into: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Give a project another name
    Rename {
        /// A folder, a name or a remote
        project: String,
        /// Its new name
        name: String,
    },
    /// Take a remote or a folder out of its project, to be a project by itself
    Split {
        /// As `hansard projects` lists it
        address: String,
    },
    /// Take back the last merge, rename or split
    Undo,
}

impl Projects {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        let actor = actor(store.home());
        let project = match self.action.unwrap_or(ProjectAction::List(self.paging)) {
            ProjectAction::List(paging) => return terminal.print(&store.projects().projects(&paging)?),
            ProjectAction::Merge { from, into, yes } => {
                if !yes {
                    let merged = store.projects().project_called(&from)?;
                    let sessions = count(merged.sessions, "session");
                    tell(&format!("This makes {}, with {sessions}, a part of {into}.", merged.key));
                }
                terminal.confirm("`hansard projects undo` takes it back. Go ahead?", yes)?;
                store.decisions().merge_projects(&from, &into, actor)?
            }
            ProjectAction::Rename { project, name } => store.decisions().rename_project(&project, &name, actor)?,
            ProjectAction::Split { address } => store.decisions().split_project(&address, actor)?,
            ProjectAction::Undo => store.decisions().undo_project_change(actor)?,
        };
        terminal.print(&project)
    }
}
