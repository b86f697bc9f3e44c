//! Pairs each word of a command with the option whose value it may be.

use crate::word::Word;

/// Options that make a program work in another folder.
pub const FOLDER_OPTIONS: &[&str] = &["-C", "--directory", "--cwd", "--prefix", "--chdir", "--project-directory"];
/// Options whose value is a glob that the program expands by itself.
pub const GLOB_OPTIONS: &[&str] = &["-name", "-iname", "-path", "-g", "--glob", "--iglob", "--include"];
/// Options whose value is what the program must leave alone.
pub const SKIP_OPTIONS: &[&str] = &["--exclude", "--exclude-dir", "--ignore"];

/// A word of a command, or the part of one after `--option=`.
pub struct Argument<'a> {
    /// The word before it, or its own part before `=`. It is empty if neither can be its option.
    pub option: &'a str,
    pub word: Word,
}

pub fn with_options(words: &[Word]) -> impl Iterator<Item = Argument<'_>> {
    (0..words.len()).map(|at| argument_at(words, at))
}

fn argument_at(words: &[Word], at: usize) -> Argument<'_> {
    let word = &words[at];
    if let Some((option, value)) = word.text.split_once('=')
        && option.starts_with('-')
    {
        return Argument { option, word: Word { text: value.to_owned(), is_glob: word.is_glob } };
    }
    let previous = words[..at].last().map_or("", |previous| previous.text.as_str());
    // An option with `=` has its value already.
    let option = if previous.contains('=') { "" } else { previous };
    Argument { option, word: word.clone() }
}
