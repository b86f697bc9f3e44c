//! Finds what may be a path inside a word, in source code, or in text whose syntax is unknown.

use std::sync::LazyLock;

use regex::Regex;

use crate::word::Word;

/// No system takes a longer path.
pub const LONGEST_PATH: usize = 4096;

/// The word, and the paths inside it, as in `if=PATH`, `HEAD:PATH`, `PATH:/mount`, `@PATH` and `-fPATH`.
pub fn parts(word: &Word) -> Vec<Word> {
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

/// What the strings in source code may name, each whole and in fragments.
pub fn words_in_code(code: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for string in strings(code) {
        words.extend(fragments(&string));
        words.push(word_from_code(&string));
    }
    words
}

/// A string from source code as a word. There, a star is more often part of a regular expression than of a glob.
pub fn word_from_code(text: &str) -> Word {
    let is_plain = text.contains(char::is_alphanumeric) && !text.contains([' ', '\n', '\\', '(', '^', '$']);
    Word { text: text.to_owned(), is_glob: is_plain && text.contains('*') && !text.starts_with(".*") }
}

/// The contents of the quoted strings in source code of any language.
pub fn strings(code: &str) -> Vec<String> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#).expect("a valid pattern"));
    let unescaped = |quoted: &str| quoted[1..quoted.len() - 1].replace("\\n", "\n").replace("\\\"", "\"");
    STRING.find_iter(code).map(|found| unescaped(found.as_str())).collect()
}

/// Every run of characters that a path is made of, for text whose syntax is unknown.
pub fn fragments(text: &str) -> Vec<Word> {
    let text = text.replace("${HOME}", "~").replace("$HOME", "~");
    let pieces = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=,{}".contains(c));
    pieces.filter(|piece| !piece.is_empty()).flat_map(|piece| parts(&word_from_code(piece))).collect()
}
