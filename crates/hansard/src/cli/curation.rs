//! The commands for curation by a model.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use hansard_core::Hansard;
use hansard_core::recall::Scope;
use hansard_core::request::Paging;
use hansard_model::text::count;
use hansard_render::Text;

use super::Terminal;
use crate::stderr::tell;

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
            Self::Curate { session, scope, dry_run, yes } => {
                let estimate = store.curator().curation_estimate(session.as_deref(), &scope)?;
                if dry_run {
                    return terminal.print(&estimate);
                }
                tell(Text::of(&estimate).plain().trim_end());
                terminal.confirm(
                    "Go ahead?",
                    yes || session.is_some() || estimate.calls == 0 || store.config().curate.provider.is_none(),
                )?;
                let left = store.curator().curate(session.as_deref(), &scope)?;
                terminal.print(&left)?;
                left.failed.map_or(Ok(()), |failure| Err(anyhow!("not everything was curated: {failure}")))
            }
            Self::Jobs { change: None, paging } | Self::Jobs { change: Some(JobChange::List(paging)), .. } => {
                terminal.print(&store.curator().jobs(&paging)?)
            }
            Self::Jobs { change: Some(JobChange::Retry { id }), .. } => terminal.say(
                "result",
                &format!("{} due now.", count(store.curator().change_jobs(id.as_deref(), false)?, "job")),
            ),
            Self::Jobs { change: Some(JobChange::Cancel { id }), .. } => terminal.say(
                "result",
                &format!("{} cancelled.", count(store.curator().change_jobs(id.as_deref(), true)?, "job")),
            ),
            Self::Usage(paging) => terminal.print(&store.curator().usage(&paging)?),
            Self::Skills { action: None, paging } | Self::Skills { action: Some(SkillAction::List(paging)), .. } => {
                terminal.print(&store.curator().skills(&paging)?)
            }
            Self::Skills { action: Some(SkillAction::Show { skill }), .. } => {
                terminal.say("markdown", &store.curator().skill(&skill)?.markdown)
            }
            Self::Skills { action: Some(SkillAction::Install { skill, dir }), .. } => {
                terminal.say("path", &store.curator().install_skill(&skill, dir.as_deref())?.display().to_string())
            }
        }
    }
}
