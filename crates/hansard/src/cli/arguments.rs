//! Rearranges the arguments before they are parsed. People search for flags, so where a command takes free text, a word
//! that is not one of its options is text.

use std::ffi::OsString;

use clap::{Arg, Command};

use crate::stderr::tell;

const COMMANDS_WITH_TEXT: &[&str] = &["search", "fix", "how", "remember"];
/// From this length on, a name with two typos in it is still recognised.
const LONG_NAME_BYTES: usize = 8;

/// Moves the text behind `--`, and leaves the command's own options in front of it.
pub fn with_text_last(arguments: Vec<OsString>, definition: fn() -> Command) -> Vec<OsString> {
    let Some(command_at) = command_with_text(&arguments) else { return arguments };
    let definition = definition();
    let command = definition.find_subcommand(&arguments[command_at]);
    let options: Vec<&Arg> = command.into_iter().flat_map(Command::get_arguments).collect();

    let mut front = arguments[..=command_at].to_vec();
    let mut text = Vec::new();
    let mut rest = arguments[command_at + 1..].iter().cloned();
    while let Some(word) = rest.next() {
        let spelt = word.to_string_lossy().into_owned();
        if let Some(option) = find_option(&spelt, &options) {
            front.push(word);
            if takes_value(option) && !spelt.contains('=') {
                front.extend(rest.next());
            }
        } else if spelt == "--" {
            text.extend(rest.by_ref());
        } else if spelt == "--json" || spelt == "--help" || (spelt == "-h" && text.is_empty()) {
            front.push(word);
        } else {
            if let Some(meant) = likely_option(&spelt, &options) {
                tell(&format!("`{spelt}` is taken as text; did you mean the option --{meant}?"));
            }
            text.push(spelt.into());
        }
    }
    front.push("--".into());
    front.extend(text);
    front
}

/// Where the command's name is among the arguments, if it is one that takes free text.
fn command_with_text(arguments: &[OsString]) -> Option<usize> {
    let (at, command) = arguments.iter().enumerate().skip(1).find(|(_, word)| *word != "--json")?;
    COMMANDS_WITH_TEXT.iter().any(|name| command == name).then_some(at)
}

/// The name in `--name` or `--name=value`.
fn option_name(word: &str) -> Option<&str> {
    word.strip_prefix("--")?.split('=').next()
}

fn find_option<'a>(word: &str, options: &[&'a Arg]) -> Option<&'a Arg> {
    let name = option_name(word)?;
    options.iter().copied().find(|option| option.get_long() == Some(name))
}

fn takes_value(option: &Arg) -> bool {
    match option.get_num_args() {
        Some(range) => range.takes_values(),
        None => option.get_action().takes_values(),
    }
}

/// The name of the option that is one typo away from the word, or two if the word is long.
fn likely_option<'a>(word: &str, options: &[&'a Arg]) -> Option<&'a str> {
    let typed = option_name(word)?;
    let most_typos = if typed.len() >= LONG_NAME_BYTES { 2 } else { 1 };
    let names = options.iter().filter_map(|option| option.get_long()).chain(["json"]);
    names
        .filter(|name| name.len().abs_diff(typed.len()) <= most_typos)
        .find(|name| strsim::osa_distance(name, typed) <= most_typos)
}
