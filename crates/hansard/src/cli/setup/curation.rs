//! The offer to switch curation on. It spends the user's money, so `--yes` is no answer to it.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::home::config::{Config, Curate};
use hansard_setup::{Change, on_path, section};

use crate::stderr::tell;
use crate::terminal::Terminal;

/// The providers that need nothing but a program that the user is already logged in to.
pub const PROVIDERS: [&str; 2] = ["claude", "codex"];

const HOW_TO_SWITCH_ON: &str = "To switch it on, run `hansard setup --curate claude` or `--curate codex`.";

/// What became of the offer.
enum Choice {
    Provider(String),
    Declined,
    NotAsked,
}

/// The change to Hansard's own settings that selects `provider`.
pub fn change(home: &Home, provider: &str) -> Result<Option<Change>> {
    let edit = |settings: &mut _| {
        let curate = section(settings, "curate")?;
        let previous = curate.insert("provider".to_owned(), provider.into());
        // Another provider's program, model, address or key must not be used with this one.
        if previous.is_some_and(|old| old != provider) {
            curate.retain(|key, _| !matches!(key.as_str(), "command" | "model" | "url" | "key_variable"));
        }
        Ok(())
    };
    Change::of_settings(home.config.clone(), edit).with_context(|| format!("cannot change {}", home.config.display()))
}

/// Switches it on if a provider was `chosen`, or the user at `terminal` agrees to one. Returns how things stand.
pub fn settle(home: &Home, now: &Curate, chosen: Option<String>, terminal: Option<Terminal>) -> Result<String> {
    let choice = match (chosen, terminal) {
        (Some(provider), _) => Choice::Provider(provider),
        (None, Some(terminal)) => ask(home, now, terminal),
        (None, None) => Choice::NotAsked,
    };
    let cost = cost(now);
    Ok(match (choice, now.provider) {
        (Choice::Provider(provider), _) => {
            switch_on(home, now, &provider)?;
            format!("Curation is on: {cost}, billed to the account that `{provider}` is logged in to.")
        }
        (Choice::Declined, _) => format!("Curation stays off. {HOW_TO_SWITCH_ON}"),
        (Choice::NotAsked, Some(provider)) => format!(
            "Curation is set to use the provider `{provider}`: {cost}. `hansard usage` shows how its calls went."
        ),
        (Choice::NotAsked, None) => format!("{} {HOW_TO_SWITCH_ON}", offer(now)),
    })
}

fn cost(settings: &Curate) -> String {
    format!("at most {} calls and {} tokens a day", settings.daily_calls, indicatif::HumanCount(settings.daily_tokens))
}

fn offer(settings: &Curate) -> String {
    format!(
        "Curation is off. It sends sessions to a model, which distils them into summaries and notes: {}, billed to \
         the account of the agent that you choose.",
        cost(settings)
    )
}

/// Offers each installed provider in turn, if curation is off and someone is there to answer.
fn ask(home: &Home, now: &Curate, terminal: Terminal) -> Choice {
    if now.provider.is_some() || !std::io::stdin().is_terminal() {
        return Choice::NotAsked;
    }
    let installed: Vec<&str> = PROVIDERS.into_iter().filter(|name| on_path(home, name).next().is_some()).collect();
    if installed.is_empty() {
        return Choice::NotAsked;
    }
    tell(&offer(now));
    for name in installed {
        if terminal.confirm(&format!("Switch it on, with `{name}`?"), false).is_ok() {
            return Choice::Provider(name.to_owned());
        }
    }
    Choice::Declined
}

/// The settings are written only after a trial call with them has worked.
fn switch_on(home: &Home, now: &Curate, provider: &str) -> Result<()> {
    let planned = change(home, provider)?.map(|change| Config::parse(change.text_after())).transpose()?;
    let settings = planned.as_ref().map_or(now, |config| &config.curate);
    Hansard::open(home.clone())?.curator().try_provider(settings).with_context(|| {
        format!(
            "curation was not switched on, because a trial call to `{provider}` failed. Log in to it, or name the \
             variables that hold its login in curate.pass_variables"
        )
    })?;
    Change::carry_out(|| change(home, provider))
}
