//! `hansard tokens`, which lists, adds and revokes the tokens that the HTTP server accepts.

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::request::Page;

use crate::stderr::tell;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Tokens {
    #[command(subcommand)]
    action: Option<TokenAction>,
}

#[derive(clap::Subcommand)]
enum TokenAction {
    /// List the tokens, as `hansard tokens` alone does
    #[command(alias = "ls")]
    List,
    /// Make a token and print it, this once
    Add {
        /// Whom or what it is for
        name: String,
        /// Let it change notes and facts; without --project, let it forget too
        #[arg(long)]
        write: bool,
        /// Show it only this project: a folder, a name or a remote; repeat it for more
        #[arg(long = "project", value_name = "DIR")]
        projects: Vec<String>,
    },
    /// End a token, on running servers too
    Revoke {
        /// The token's name
        name: String,
    },
}

impl Tokens {
    pub fn run(self, store: &Hansard, terminal: Terminal) -> Result<()> {
        match self.action {
            None | Some(TokenAction::List) => terminal.print(&Page::whole(store.home().tokens()?)),
            Some(TokenAction::Add { name, write, projects }) => {
                let secret = store.add_token(&name, write, &projects)?;
                terminal.say("token", secret.text())?;
                tell("Only a hash of it is kept, so it cannot be shown again.");
                Ok(())
            }
            Some(TokenAction::Revoke { name }) => {
                store.home().revoke_token(&name)?;
                terminal.say("message", &format!("Revoked {name}."))
            }
        }
    }
}
