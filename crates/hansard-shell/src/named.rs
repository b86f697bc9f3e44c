//! The files that a command line may touch. Any word can be a path, so this errs towards naming too many.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::path::join;
use crate::script::SHELLS;
use crate::{Command, Script, Word};

/// Ends a glob for every file below a folder, at any depth and hidden or not.
pub const WHOLE_TREE: &str = "***";
/// No system takes a longer path.
const LONGEST_PATH: usize = 4096;
/// Programs whose arguments and input are code, in which any string can be a path.
const INTERPRETERS: &[&str] = &[
    "awk", "bun", "deno", "duckdb", "lua", "node", "perl", "php", "psql", "python", "Rscript", "ruby", "sqlite", "tsx",
];
/// Programs that take a pattern first, and read all that is below the folders that follow.
const SEARCHERS: &[&str] = &["grep", "egrep", "rg", "ag", "ack"];
/// Other programs that read all that is below a folder.
const WALKERS: &[&str] = &["find", "tar", "zip", "diff", "repomix"];
/// Options with which a shell or an interpreter still waits for what is typed into it.
const PROMPT_OPTIONS: &[&str] = &["-i", "-l", "-il", "-li", "-q", "-u", "--login", "--norc", "--noprofile", "-NoLogo"];
/// Options that make a program work in another folder.
const FOLDER_OPTIONS: &[&str] = &["-C", "--directory", "--cwd", "--prefix", "--chdir", "--project-directory"];
/// Options whose value is a glob that the program expands by itself.
const GLOB_OPTIONS: &[&str] = &["-name", "-iname", "-path", "-g", "--glob", "--iglob", "--include"];
/// Options whose value is what the program must leave alone.
const SKIP_OPTIONS: &[&str] = &["--exclude", "--exclude-dir", "--ignore"];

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
        words.extend(command.input.iter().filter(|_| runs_code).flat_map(|input| words_in_code(input)));
        words.push(Word::literal("."));
        for folder in folders_of(command) {
            named.extend(words.iter().map(|word| Named { folder: folder.clone(), word: word.clone() }));
        }
    }
    if opens_a_prompt(&script) {
        for root in [".", "~"] {
            let word = Word { text: format!("{root}/{WHOLE_TREE}"), is_glob: true };
            named.push(Named { folder: script.folder.clone(), word });
        }
    }
    if script.is_partial {
        let mut seen = HashSet::new();
        for word in fragments(line).into_iter().filter(|word| seen.insert(word.text.clone())) {
            named.push(Named { folder: script.folder.clone(), word: word.clone() });
            named.push(Named { folder: String::new(), word });
        }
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
        named.push(Named { folder: String::new(), word: maybe_glob(&string) });
    }
    named
}

fn folders_of(command: &Command) -> Vec<String> {
    let mut folders = vec![command.folder.clone()];
    let given = with_options(&command.words).find(|(option, _)| FOLDER_OPTIONS.contains(option));
    folders.extend(given.map(|(_, folder)| join(&command.folder, &folder.text)));
    folders
}

/// Each word with the option whose value it may be: the word before it, or its own part before `=`.
fn with_options(words: &[Word]) -> impl Iterator<Item = (&str, Word)> {
    words.iter().enumerate().map(|(at, word)| match word.text.split_once('=') {
        Some((option, value)) if option.starts_with('-') => {
            (option, Word { text: value.to_owned(), is_glob: word.is_glob })
        }
        _ => {
            let before = at.checked_sub(1).map_or("", |before| words[before].text.as_str());
            (if before.contains('=') { "" } else { before }, word.clone())
        }
    })
}

fn words_of(command: &Command) -> Vec<Word> {
    let mut words = Vec::new();
    for (option, mut word) in with_options(&command.words) {
        if !SKIP_OPTIONS.contains(&option) {
            word.is_glob |= GLOB_OPTIONS.contains(&option);
            words.extend(parts(&word));
        }
    }
    words.extend(command.operands.iter().flat_map(parts));
    if command.program() == "gh" {
        let repositories = command.words.iter().filter(|word| word.text.contains('/'));
        let address = |word: &Word| format!("https://github.com/{}", word.text.trim_start_matches('/'));
        words.extend(repositories.map(|word| Word::literal(&address(word).replace(".com/repos/", ".com/"))));
    }
    words
}

fn words_in_code(code: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for string in strings(code) {
        words.extend(fragments(&string));
        words.push(maybe_glob(&string));
    }
    words
}

fn is_interpreter(program: &str) -> bool {
    INTERPRETERS.contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// The word, and the paths inside it, as in `if=PATH`, `HEAD:PATH`, `PATH:/mount`, `@PATH` and `-fPATH`.
fn parts(word: &Word) -> Vec<Word> {
    let mut texts = vec![word.text.as_str()];
    if word.text.len() <= LONGEST_PATH && word.text.contains(['=', ':', ',', '@']) && !word.text.contains('\n') {
        // A lone `*` here stands for an unknown variable, as in `code=$?`.
        texts.extend(word.text.split(['=', ':', ',', '@']).filter(|part| *part != "*"));
    }
    if word.text.starts_with('-') && !word.text.starts_with("--") {
        texts.extend(word.text.get(2..));
    }
    texts.into_iter().map(|text| Word { text: text.to_owned(), is_glob: word.is_glob }).collect()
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

/// Which files a line prints without their names.
#[derive(Clone, Copy, PartialEq)]
enum Printing {
    None,
    /// It runs `cat`, to which `find` may hand what it finds.
    Found,
    /// It runs `xargs cat`, which takes the names that any program lists.
    Listed,
}

impl Printing {
    fn of(script: &Script) -> Self {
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
fn walked_folders(command: &Command, printing: Printing) -> Vec<Word> {
    let before_operands = match command.program() {
        program if SEARCHERS.contains(&program) => 2,
        program if WALKERS.contains(&program) => 1,
        "ls" if printing == Printing::Listed => 1,
        "git" | "fd" if printing == Printing::Listed => 2,
        _ => return Vec::new(),
    };
    let is_operand = |(option, word): &(&str, Word)| !word.text.starts_with('-') && !SKIP_OPTIONS.contains(option);
    let operands = with_options(command.unwrapped()).filter(is_operand).skip(before_operands);
    let plain = operands.filter(|(_, word)| word.is_glob || !word.text.contains(['*', '?', '[']));
    let mut folders: Vec<String> = plain.map(|(_, word)| word.text).collect();
    let mut globs: Vec<String> = folders.iter().map(|folder| format!("{folder}/**")).collect();
    if hides_file_names(command, printing) {
        if folders.is_empty() {
            folders.push(".".to_owned());
        }
        globs.extend(folders.iter().map(|folder| format!("{folder}/{WHOLE_TREE}")));
    }
    globs.into_iter().map(|text| Word { text, is_glob: true }).collect()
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

/// In a program, a star is more often part of a regular expression than of a glob.
fn maybe_glob(text: &str) -> Word {
    let is_plain = text.contains(char::is_alphanumeric) && !text.contains([' ', '\n', '\\', '(', '^', '$']);
    Word { text: text.to_owned(), is_glob: is_plain && text.contains('*') && !text.starts_with(".*") }
}

/// The contents of the quoted strings in source code of any language.
fn strings(code: &str) -> Vec<String> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#).expect("a valid pattern"));
    let unescaped = |quoted: &str| quoted[1..quoted.len() - 1].replace("\\n", "\n").replace("\\\"", "\"");
    STRING.find_iter(code).map(|found| unescaped(found.as_str())).collect()
}

/// Every run of characters that a path is made of, for text whose syntax is unknown.
fn fragments(text: &str) -> Vec<Word> {
    let text = text.replace("${HOME}", "~").replace("$HOME", "~");
    let pieces = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=,{}".contains(c));
    pieces.filter(|piece| !piece.is_empty()).flat_map(|piece| parts(&maybe_glob(piece))).collect()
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
