//! The command reference, completions and man pages all come from the command line's own definitions.

use std::path::Path;

use crate::support::{Sandbox, files};

/// A command's help, and then that of its subcommands.
fn reference(sandbox: &Sandbox, command: &[&str]) -> String {
    let help = sandbox.run(&[command, &["--help"]].concat());
    let listed = help.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let names = listed
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let is_common = |line: &&str| {
        !command.is_empty() && (line.trim_start().starts_with("--json ") || line.trim_start().starts_with("-h, --help"))
    };
    let own = help.lines().filter(|line| !is_common(line)).map(str::trim_end).collect::<Vec<_>>().join("\n");
    let section = format!(
        "\n## {}\n\n```text\n{}\n```\n",
        [&["hansard"], command].concat().join(" "),
        own.trim_end_matches("Options:").trim_end()
    );
    names.fold(section, |all, name| all + &reference(sandbox, &[command, &[name]].concat()))
}

#[test]
fn the_command_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/commands.md");
    let text = format!(
        "# Commands\n\nGenerated from `--help`. Every command also takes `--json`.\n{}",
        reference(&Sandbox::new(), &[])
    );
    if std::env::var_os("HANSARD_BLESS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "run `HANSARD_BLESS=1 cargo test --test it reference`");
}

#[test]
fn completions_and_man_pages_are_written() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["completions", "zsh"]).contains("--lexical"));
    sandbox.run(&["man", "pages"]);
    assert!(files(&sandbox.project.join("pages")).iter().any(|page| page.ends_with("hansard-search.1")));
}
