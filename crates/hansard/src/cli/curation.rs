//! The commands for curation by a model: `curate`, `jobs`, `usage` and `skills`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use hansard_core::Hansard;
use hansard_core::recall::Scope;
use hansard_core::request::Paging;
use hansard_model::text::count;
use hansard_render::Text;

use crate::stderr::tell;
use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum Curation {
    /// Have the model that you named summarise sessions and distil notes
    Curate {
        /// A session's id or ref [default: all that have not been curated]
        session: Option<String>,
        #[command(flatten)]
        scope: Scope,
        /// Only say how many calls and tokens it would take
        #[arg(long)]
        dry_run: bool,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// List what waits for the model, and why
    #[command(args_conflicts_with_subcommands = true)]
    Jobs {
        #[command(subcommand)]
        change: Option<JobChange>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show the model calls made, against the daily budget
    Usage(Paging),
    /// List, show and install drafted skills
    #[command(args_conflicts_with_subcommands = true)]
    Skills {
        #[command(subcommand)]
        action: Option<SkillAction>,
        #[command(flatten)]
        paging: Paging,
    },
}

#[derive(clap::Subcommand)]
pub enum JobChange {
    /// List the jobs, as `hansard jobs` alone does
    #[command(alias = "ls")]
    List(Paging),
    /// Make a job due now, and end the provider's pause
    Retry {
        /// The job [default: all]
        id: Option<String>,
    },
    /// Take a job off the queue
    Cancel {
        /// The job [default: all]
        id: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum SkillAction {
    /// List the drafts, as `hansard skills` alone does
    #[command(alias = "ls")]
    List(Paging),
    /// Print a draft's SKILL.md
    Show {
        /// The draft's ref
        #[arg(value_name = "REF")]
        skill: String,
    },
    /// Write a draft where an agent will find it
    Install {
        /// The draft's ref
        #[arg(value_name = "REF")]
        skill: String,
        /// The folder of skills [default: Claude Code's]
        #[arg(long)]
        dir: Option<PathBuf>,
    },
}

impl Curation {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        match self {
            Self::Curate { session, scope, dry_run: true, .. } => {
                terminal.print(&store.curator().curation_estimate(session.as_deref(), &scope)?)
            }
            Self::Curate { session, scope, yes, .. } => curate(store, session.as_deref(), &scope, yes, terminal),
            Self::Jobs { change, paging } => change.unwrap_or(JobChange::List(paging)).run(store, terminal),
            Self::Usage(paging) => terminal.print(&store.curator().usage(&paging)?),
            Self::Skills { action, paging } => action.unwrap_or(SkillAction::List(paging)).run(store, terminal),
        }
    }
}

fn curate(store: &Hansard, session: Option<&str>, scope: &Scope, yes: bool, terminal: Terminal) -> Result<()> {
    let estimate = store.curator().curation_estimate(session, scope)?;
    tell(Text::of(&estimate).plain().trim_end());
    // The user is not asked about one session that they named, nor when no model will be called.
    let is_agreed = yes || session.is_some() || estimate.calls == 0 || store.config().curate.provider.is_none();
    terminal.confirm("Go ahead?", is_agreed)?;
    let outcome = store.curator().curate(session, scope)?;
    terminal.print(&outcome)?;
    if let Some(failure) = outcome.failed {
        bail!("not everything was curated: {failure}");
    }
    Ok(())
}

impl JobChange {
    fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        match self {
            Self::List(paging) => terminal.print(&store.curator().jobs(&paging)?),
            Self::Retry { id } => {
                let due = store.curator().retry_jobs(id.as_deref())?;
                terminal.say("result", &format!("{} due now.", count(due, "job")))
            }
            Self::Cancel { id } => {
                let cancelled = store.curator().cancel_jobs(id.as_deref())?;
                terminal.say("result", &format!("{} cancelled.", count(cancelled, "job")))
            }
        }
    }
}

impl SkillAction {
    fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        match self {
            Self::List(paging) => terminal.print(&store.curator().skills(&paging)?),
            Self::Show { skill } => terminal.say("markdown", &store.curator().skill(&skill)?.markdown),
            Self::Install { skill, dir } => {
                let path = store.curator().install_skill(&skill, dir.as_deref())?;
                terminal.say("path", &path.display().to_string())
            }
        }
    }
}
