//! The offer to switch curation on. It spends the user's money, so `--yes` is no answer to it.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::home::config::{Config, Curate};

use super::entries::section;
use super::launcher::on_path;
use super::plan::Change;
use crate::cli::Terminal;

/// The providers that need nothing but a program that the user is already logged in to.
pub const PROVIDERS: [&str; 2] = ["claude", "codex"];

pub fn change(home: &Home, provider: &str) -> Result<Option<Change>> {
    let edit = |settings: &mut _| {
        let curate = section(settings, "curate")?;
        // Another provider's program, model, address or key must not be used with this one.
        if curate.insert("provider".to_owned(), provider.into()).is_some_and(|old| old != provider) {
            curate.retain(|key, _| !matches!(key.as_str(), "command" | "model" | "url" | "key_variable"));
        }
        Ok(())
    };
    Change::of_settings(home.config.clone(), edit).with_context(|| format!("cannot change {}", home.config.display()))
}

/// Switches it on if a provider was `chosen`, or the user at `terminal` agrees to one. Returns how things stand.
pub fn settle(home: &Home, now: &Curate, chosen: Option<String>, terminal: Option<Terminal>) -> Result<String> {
    let cost =
        format!("at most {} calls and {} tokens a day", now.daily_calls, indicatif::HumanCount(now.daily_tokens));
    let offer = format!(
        "Curation is off. It sends sessions to a model, which distils them into summaries and notes: {cost}, billed to the account of the agent that you choose."
    );
    let ask = || {
        let terminal = terminal.filter(|_| now.provider.is_none() && std::io::stdin().is_terminal())?;
        let installed: Vec<_> = PROVIDERS.into_iter().filter(|name| on_path(home, name).next().is_some()).collect();
        installed.first().map(|_| crate::render::tell(&offer))?;
        let agrees = |name: &&str| terminal.confirm(&format!("Switch it on, with `{name}`?"), false).is_ok();
        Some(installed.into_iter().find(agrees).map(str::to_owned))
    };
    let answer = if chosen.is_some() { Some(chosen) } else { ask() };
    let later = "To switch it on, run `hansard setup --curate claude` or `--curate codex`.";
    Ok(match (answer, now.provider) {
        (Some(Some(provider)), _) => {
            let planned = change(home, &provider)?.map(|change| Config::parse(change.text_after())).transpose()?;
            let tried = Hansard::open(home.clone())?
                .curator()
                .try_provider(planned.as_ref().map_or(now, |config| &config.curate));
            tried.with_context(|| {
                format!(
                    "curation was not switched on, because a trial call to `{provider}` failed. Log in to it, or name the \
                     variables that hold its login in curate.pass_variables"
                )
            })?;
            Change::carry_out(|| change(home, &provider))?;
            format!("Curation is on: {cost}, billed to the account that `{provider}` is logged in to.")
        }
        (Some(None), _) => format!("Curation stays off. {later}"),
        (None, Some(provider)) => format!(
            "Curation is set to use the provider `{provider}`: {cost}. `hansard usage` shows how its calls went."
        ),
        (None, None) => format!("{offer} {later}"),
    })
}
