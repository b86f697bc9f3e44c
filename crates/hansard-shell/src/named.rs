//! The files that a command line may touch. Any word can be a path, so this errs towards naming too many.

mod options;
mod text;
mod walks;

use std::collections::HashSet;

use self::options::{Argument, FOLDER_OPTIONS, GLOB_OPTIONS, SKIP_OPTIONS, with_options};
use self::text::{LONGEST_PATH, fragments, parts, strings, word_from_code, words_in_code};
pub use self::walks::WHOLE_TREE;
use self::walks::{Printing, walked_folders};
use crate::path::join;
use crate::script::{Command, SHELLS, Script};
use crate::word::Word;

/// Programs whose arguments and input are code, in which any string can be a path.
const INTERPRETERS: &[&str] = &[
    "awk", "bun", "deno", "duckdb", "lua", "node", "perl", "php", "psql", "python", "Rscript", "ruby", "sqlite", "tsx",
];
/// Options with which a shell or an interpreter still waits for what is typed into it.
const PROMPT_OPTIONS: &[&str] = &["-i", "-l", "-il", "-li", "-q", "-u", "--login", "--norc", "--noprofile", "-NoLogo"];

/// A word that may be a path or an address, and the folder from which it would be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub folder: String,
    pub word: Word,
}

/// Every folder that the line works in, and every part of it that may name a file.
pub fn named_in_line(line: &str) -> Vec<Named> {
    let script = Script::parse(line);
    let mut named = Vec::new();
    // A script can be written by one command and run by the next.
    let runs_code = script.commands.iter().any(|command| command.involves(is_interpreter));
    let printing = Printing::of(&script);
    for command in &script.commands {
        let mut words = words_of(command);
        words.extend(walked_folders(command, printing));
        if command.involves(is_interpreter) {
            words.extend(command.words.iter().flat_map(|word| words_in_code(&word.text)));
        }
        if runs_code && let Some(input) = &command.input {
            words.extend(words_in_code(input));
        }
        words.push(Word::literal("."));
        for folder in folders_of(command) {
            named.extend(words.iter().map(|word| Named { folder: folder.clone(), word: word.clone() }));
        }
    }
    if opens_a_prompt(&script) {
        for root in [".", "~"] {
            let word = Word::glob(format!("{root}/{WHOLE_TREE}"));
            named.push(Named { folder: script.folder.clone(), word });
        }
    }
    if script.is_partial {
        named.extend(named_in_unparsed(line, &script.folder));
    }
    named.retain(|named| (1..=LONGEST_PATH).contains(&named.word.text.len()));
    named
}

/// What the strings in a program's source may name, each read as a path and as a command line.
pub fn named_in_code(code: &str) -> Vec<Named> {
    let mut named = Vec::new();
    // A patch's files are in its headers, and the rest of it is their contents.
    for string in strings(code).into_iter().filter(|string| !string.starts_with("*** Begin Patch")) {
        if string.contains(' ') {
            named.extend(named_in_line(&string));
        }
        named.push(Named { folder: String::new(), word: word_from_code(&string) });
    }
    named
}

/// Every fragment of a line that could not be parsed whole, from the folder where it ends and from where it starts.
fn named_in_unparsed(line: &str, last_folder: &str) -> Vec<Named> {
    let mut named = Vec::new();
    let mut seen = HashSet::new();
    for word in fragments(line) {
        if seen.insert(word.text.clone()) {
            named.push(Named { folder: last_folder.to_owned(), word: word.clone() });
            named.push(Named { folder: String::new(), word });
        }
    }
    named
}

/// The folder in which the command starts, and the one to which an option such as `-C` moves it.
fn folders_of(command: &Command) -> Vec<String> {
    let mut folders = vec![command.folder.clone()];
    if let Some(given) = with_options(&command.words).find(|argument| FOLDER_OPTIONS.contains(&argument.option)) {
        folders.push(join(&command.folder, &given.word.text));
    }
    folders
}

/// What the command's own words and operands may name.
fn words_of(command: &Command) -> Vec<Word> {
    let mut words = Vec::new();
    for Argument { option, mut word } in with_options(&command.words) {
        if !SKIP_OPTIONS.contains(&option) {
            word.is_glob |= GLOB_OPTIONS.contains(&option);
            words.extend(parts(&word));
        }
    }
    words.extend(command.operands.iter().flat_map(parts));
    if command.program() == "gh" {
        let repositories = command.words.iter().filter(|word| word.text.contains('/'));
        words.extend(repositories.map(github_address));
    }
    words
}

/// The address that `owner/name`, or the API's `repos/owner/name`, stands for in a command of `gh`.
fn github_address(word: &Word) -> Word {
    let address = format!("https://github.com/{}", word.text.trim_start_matches('/'));
    Word::literal(&address.replace(".com/repos/", ".com/"))
}

/// Leaves a version out of the name, as in `python3.12`.
fn is_interpreter(program: &str) -> bool {
    INTERPRETERS.contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Whether the line only starts a shell or an interpreter. What is typed into that later can read any file, and agents
/// record the output as this line's.
fn opens_a_prompt(script: &Script) -> bool {
    let has_prompt = |command: &Command| SHELLS.contains(&command.program()) || is_interpreter(command.program());
    let Some((last, earlier)) = script.commands.split_last() else { return false };
    let is_bare = last.unwrapped().iter().skip(1).all(|word| PROMPT_OPTIONS.contains(&word.text.as_str()));
    let has_input = last.input.is_some() || !last.operands.is_empty();
    let only_prepares = |command: &Command| ["", "cd"].contains(&command.program()) || has_prompt(command);
    has_prompt(last) && is_bare && !has_input && earlier.iter().all(only_prepares)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(line: &str) -> Vec<String> {
        named_in_line(line).iter().map(|named| join(&named.folder, &named.word.text)).collect()
    }

    #[test]
    fn a_file_is_found_however_it_is_named() {
        for (line, path) in [
            ("cat .env|sort", ".env"),
            ("sort <.env", ".env"),
            ("echo A=1 >>'.env'", ".env"),
            ("echo \"$(cat .e\"nv\")\"", ".env"),
            ("echo `cat .env`", ".env"),
            ("diff <(sort .env) b", ".env"),
            ("docker run --env-file=.env img", ".env"),
            ("docker run -v ./.env:/app/conf img", ".env"),
            ("curl -d @.env localhost", ".env"),
            ("git show HEAD~1:.env", ".env"),
            ("[ -f .env ] && echo yes", ".env"),
            ("cat {README,.env}", ".env"),
            ("cat ${FILE:-.env}", ".env"),
            ("cat \"$(git rev-parse --show-toplevel)/.env\"", ".env"),
            ("python3 -c \"print(open('.env').read())\"", ".env"),
            ("python - <<'EOF'\nprint(open(\".env\").read())\nEOF", ".env"),
            ("docker exec web sh -c 'cat .env'", ".env"),
            ("bash <<EOF\ncat .env\nEOF", ".env"),
            ("cat <<EOF > .env\nA=1\nEOF", ".env"),
            ("cat .env 'never closed", ".env"),
            ("cat $HOME/clients/a", "~/clients/a"),
            ("cat \"${HOME}\"/clients/a\\ b", "~/clients/a b"),
            ("Get-Content $env:USERPROFILE\\clients\\a", "~/clients/a"),
            ("cd secrets && cat prod.json", "secrets/prod.json"),
            ("git -C secrets show :prod.json", "secrets/prod.json"),
            ("D=secrets; for f in a b; do cat \"$D/$f.json\"; done", "secrets/b.json"),
            ("cat secrets/$STAGE.json", "secrets/*.json"),
            ("grep -rh key secrets", "secrets/**"),
        ] {
            assert!(paths(line).contains(&path.to_owned()), "{line}: {:?}", paths(line));
        }
    }

    #[test]
    fn text_that_only_mentions_a_file_does_not_name_it() {
        for line in [
            "git commit -m 'Stop reading .env at start'",
            "cat > README.md <<EOF\nCopy .env first\nEOF",
            "node -e 'console.log(process.env.HOME)'",
            "grep -r --exclude=.env key src",
            "make # reads .env",
        ] {
            assert!(!paths(line).contains(&".env".to_owned()), "{line}");
        }
    }

    #[test]
    fn a_quoted_star_is_a_glob_only_where_the_program_expands_it() {
        let is_glob = |line: &str, text: &str| {
            named_in_line(line).iter().any(|named| named.word.text == text && named.word.is_glob)
        };
        assert!(is_glob("cat .env*", ".env*") && is_glob("find . -name '*.pem'", "*.pem"));
        assert!(!is_glob("grep '.*' a", ".*"));
    }
}
