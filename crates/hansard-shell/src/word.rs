//! What one word of a command line can stand for, once its quotes are gone and its variables are filled in.

use std::collections::HashMap;

use tree_sitter::Node;

use crate::path::{MOST_ALTERNATIVES, expand_braces};

/// No system takes a longer path, and variables that double each other must not fill the memory.
const LONGEST_VALUE: usize = 4096;

/// One word, as the program that is run would get it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// It has a wildcard outside quotes, or a `*` in the place of a variable whose value is unknown.
    pub is_glob: bool,
}

impl Word {
    pub(crate) fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), is_glob: false }
    }

    pub(crate) fn glob(text: String) -> Self {
        Self { text, is_glob: true }
    }
}

/// The values that one part of a word can have, or None if they are unknown.
type Piece = Option<Vec<Word>>;

/// The values that the line itself has given to variables. A loop gives one several.
pub(crate) type Variables = HashMap<String, Vec<Word>>;

/// The words that a node expands to. There are none if nothing at all is known of it.
pub(crate) fn expand(node: Node, source: &str, variables: &Variables) -> Vec<Word> {
    let mut pieces = Vec::new();
    collect_pieces(node, source, variables, &mut pieces);
    if pieces.iter().all(Option::is_none) {
        return Vec::new();
    }
    let mut words = vec![Word::default()];
    for (at, piece) in pieces.iter().enumerate() {
        let next = pieces.get(at + 1).and_then(|next| next.as_ref()?.first());
        let choices = match piece {
            Some(choices) => choices.clone(),
            // An unknown value that leads a path is most often the project's folder.
            None if at == 0 && next.is_some_and(|next| next.text.starts_with('/')) => vec![Word::literal(".")],
            None => vec![Word::glob("*".to_owned())],
        };
        words = combined(&words, &choices);
    }
    if pieces.contains(&None) {
        // Unknown values with only punctuation between them could be any file, and so name none.
        words.retain(|word| word.text.contains(|c: char| c.is_alphanumeric() || c == '~'));
    }
    if matches!(node.kind(), "string" | "raw_string") {
        return words;
    }
    words.iter().flat_map(each_brace_choice).collect()
}

fn each_brace_choice(word: &Word) -> Vec<Word> {
    if word.text.len() > LONGEST_VALUE {
        return vec![word.clone()];
    }
    expand_braces(&word.text).into_iter().map(|text| Word { text, is_glob: word.is_glob }).collect()
}

/// Each start followed by each end.
fn combined(starts: &[Word], ends: &[Word]) -> Vec<Word> {
    let pairs = starts.iter().flat_map(|start| ends.iter().map(move |end| (start, end)));
    let joined = pairs.map(|(start, end)| Word {
        text: format!("{}{}", start.text, end.text),
        is_glob: start.is_glob || end.is_glob,
    });
    joined.take(MOST_ALTERNATIVES).collect()
}

/// Adds the parts of the word at `node`, from left to right.
fn collect_pieces(node: Node, source: &str, variables: &Variables, pieces: &mut Vec<Piece>) {
    let text = &source[node.byte_range()];
    match node.kind() {
        "concatenation" | "command_name" | "translated_string" => {
            for child in node.children(&mut node.walk()) {
                collect_pieces(child, source, variables, pieces);
            }
        }
        "string" => collect_quoted_pieces(node, source, variables, pieces),
        "raw_string" | "ansi_c_string" => {
            pieces.push(Some(vec![Word::literal(text.trim_start_matches('$').trim_matches('\''))]));
        }
        "simple_expansion" | "expansion" => pieces.push(value_of(text, variables)),
        "command_substitution" | "process_substitution" | "arithmetic_expansion" => pieces.push(None),
        _ => pieces.push(Some(unquoted(text))),
    }
}

/// The parser gives no node for some of the white space in a string, so the text is taken from between the expansions.
fn collect_quoted_pieces(node: Node, source: &str, variables: &Variables, pieces: &mut Vec<Piece>) {
    let plain = |text: &str| Some(vec![Word::literal(&text.replace("\\\"", "\"").replace("\\$", "$"))]);
    let mut done = node.start_byte() + 1;
    for child in node.named_children(&mut node.walk()).filter(|child| child.kind() != "string_content") {
        let whole = &source[child.byte_range()];
        let start = child.end_byte() - whole.trim_start().len();
        if let Some(before) = source.get(done..start).filter(|before| !before.is_empty()) {
            pieces.push(plain(before));
        }
        collect_pieces(child, source, variables, pieces);
        done = child.end_byte();
    }
    if let Some(rest) = source.get(done..node.end_byte().saturating_sub(1)).filter(|rest| !rest.is_empty()) {
        pieces.push(plain(rest));
    }
}

/// A backslash escapes in a Unix shell and parts folders in PowerShell, so both readings are given.
fn unquoted(text: &str) -> Vec<Word> {
    let is_glob = text.contains(['*', '?', '[']);
    let mut readings = vec![Word { text: text.replace("\\\n", "").replace('\\', ""), is_glob }];
    if text.contains('\\') {
        readings.push(Word { text: text.to_owned(), is_glob });
    }
    readings
}

/// The values of `$NAME`, `${NAME}` or `${NAME:-default}`.
fn value_of(expansion: &str, variables: &Variables) -> Option<Vec<Word>> {
    let inside = expansion.trim().trim_start_matches('$').trim_start_matches('{').trim_end_matches('}');
    let name_length = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
    let (name, operation) = inside.split_at(name_length);
    if let Some(values) = variables.get(name) {
        let values: Vec<Word> = values.iter().filter(|value| value.text.len() <= LONGEST_VALUE).cloned().collect();
        return (!values.is_empty()).then_some(values);
    }
    let default = operation.trim_start_matches(':').strip_prefix(['-', '=']);
    let value = match name {
        "HOME" | "USERPROFILE" => "~",
        "PWD" => ".",
        "XDG_CONFIG_HOME" => "~/.config",
        "XDG_DATA_HOME" => "~/.local/share",
        _ => default?.trim_matches(['"', '\'']),
    };
    Some(vec![Word::literal(&value.replace("$HOME", "~"))])
}
