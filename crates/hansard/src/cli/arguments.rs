//! People search for flags, so where a command takes free text, a word that is not one of its options is text.

use std::ffi::OsString;

const TAKES_TEXT: &[&str] = &["search", "fix", "how", "remember"];

/// The option that is one slip of the fingers from `name`, or two if it is long.
fn likely_option<'a>(name: &str, options: impl Iterator<Item = &'a clap::Arg>) -> Option<&'a str> {
    let most_slips = if name.len() >= 8 { 2 } else { 1 };
    let names = options.filter_map(clap::Arg::get_long).chain(["json"]);
    names
        .filter(|own| own.len().abs_diff(name.len()) <= most_slips)
        .find(|own| strsim::osa_distance(own, name) <= most_slips)
}

/// Moves the text behind `--`, and leaves the command's own options in front of it.
pub fn with_text_last(arguments: Vec<OsString>, definition: fn() -> clap::Command) -> Vec<OsString> {
    let at = arguments.iter().skip(1).position(|word| word != "--json").map(|at| at + 1);
    let Some(at) = at.filter(|at| TAKES_TEXT.iter().any(|name| arguments[*at] == *name)) else { return arguments };
    let definition = definition();
    let options = || definition.find_subcommand(&arguments[at]).into_iter().flat_map(clap::Command::get_arguments);
    let (mut front, mut text) = (arguments[..=at].to_vec(), vec![OsString::from("--")]);
    let mut rest = arguments[at + 1..].iter().cloned();
    while let Some(word) = rest.next() {
        let spelt = word.to_string_lossy().into_owned();
        let name = spelt.strip_prefix("--").map(|option| option.split('=').next().unwrap_or(option));
        match options().find(|option| name.is_some() && option.get_long() == name) {
            Some(option) => {
                let takes_value =
                    option.get_num_args().map_or(option.get_action().takes_values(), |range| range.takes_values());
                front.push(word);
                front.extend((takes_value && !spelt.contains('=')).then(|| rest.next()).flatten());
            }
            None if spelt == "--" => text.extend(rest.by_ref()),
            None if spelt == "--json" || spelt == "--help" || (spelt == "-h" && text.len() == 1) => front.push(word),
            None => {
                if let Some(meant) = name.and_then(|name| likely_option(name, options())) {
                    crate::stderr::tell(&format!("`{spelt}` is taken as text; did you mean the option --{meant}?"));
                }
                text.push(spelt.into());
            }
        }
    }
    [front, text].concat()
}
