//! Finds the folders that a command reads with all that is below them, as `grep -r` and `find` do.

use super::options::{Argument, GLOB_OPTIONS, SKIP_OPTIONS, with_options};
use crate::script::{Command, Script};
use crate::word::Word;

/// Ends a glob for every file below a folder, at any depth and hidden or not.
pub const WHOLE_TREE: &str = "***";
/// Programs that take a pattern first, and read all that is below the folders that follow.
const SEARCHERS: &[&str] = &["grep", "egrep", "rg", "ag", "ack"];
/// Other programs that read all that is below a folder.
const WALKERS: &[&str] = &["find", "tar", "zip", "diff", "repomix"];

/// Which files a line prints without their names.
#[derive(Clone, Copy, PartialEq)]
pub enum Printing {
    None,
    /// It runs `cat`, to which `find` may hand what it finds.
    Found,
    /// It runs `xargs cat`, which takes the names that any program lists.
    Listed,
}

impl Printing {
    pub fn of(script: &Script) -> Self {
        let mut cats = script.commands.iter().filter(|command| command.involves(|program| program == "cat")).peekable();
        if cats.peek().is_none() {
            Self::None
        } else if cats.any(|command| command.involves(|program| program == "xargs")) {
            Self::Listed
        } else {
            Self::Found
        }
    }
}

/// A glob for all that is below each operand of a program that walks folders.
pub fn walked_folders(command: &Command, printing: Printing) -> Vec<Word> {
    // The program's name comes before the folders, and a pattern or a subcommand can too.
    let before_operands = match command.program() {
        program if SEARCHERS.contains(&program) => 2,
        program if WALKERS.contains(&program) => 1,
        "ls" if printing == Printing::Listed => 1,
        "git" | "fd" if printing == Printing::Listed => 2,
        _ => return Vec::new(),
    };
    let is_operand =
        |Argument { option, word }: &Argument| !word.text.starts_with('-') && !SKIP_OPTIONS.contains(option);
    let operands = with_options(command.unwrapped()).filter(is_operand).skip(before_operands);
    let plain =
        operands.map(|operand| operand.word).filter(|word| word.is_glob || !word.text.contains(['*', '?', '[']));
    let mut folders: Vec<String> = plain.map(|word| word.text).collect();
    let mut globs: Vec<String> = folders.iter().map(|folder| format!("{folder}/**")).collect();
    if hides_file_names(command, printing) {
        if folders.is_empty() {
            folders.push(".".to_owned());
        }
        globs.extend(folders.iter().map(|folder| format!("{folder}/{WHOLE_TREE}")));
    }
    globs.into_iter().map(Word::glob).collect()
}

/// Whether a walk prints the contents of files without their names, so that its output cannot tell which it has read.
fn hides_file_names(command: &Command, printing: Printing) -> bool {
    let options = || command.unwrapped().iter().map(|word| word.text.as_str()).filter(|text| text.starts_with('-'));
    let has_letter = |letters: &[char]| options().any(|option| !option.starts_with("--") && option.contains(letters));
    let has_option = |names: &[&str]| options().any(|option| names.contains(&option));
    match command.program() {
        "find" => printing != Printing::None && !has_option(GLOB_OPTIONS),
        _ if printing == Printing::Listed => true,
        "rg" => has_letter(&['I']) || has_option(&["--no-filename", "--heading"]),
        "grep" | "egrep" => {
            (has_letter(&['r', 'R']) || has_option(&["--recursive"]))
                && (has_letter(&['h']) || has_option(&["--no-filename"]))
        }
        _ => false,
    }
}
