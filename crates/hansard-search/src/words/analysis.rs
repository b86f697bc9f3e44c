//! From one word to its list of terms: splitting identifiers, folding and stemming.

use frostem::{Algorithm, Stemmer};
use hansard_model::text::head;
use unicode_normalization::UnicodeNormalization;

use super::characters::is_unspaced;

/// Ends each term in a list of terms.
pub const END: u8 = b' ';
/// Ends a term that overlaps its neighbours: a whole identifier, or a pair of characters. Phrases skip these.
pub const OVERLAP: u8 = b'+';

const MAX_TERM_BYTES: usize = 48;
/// A longer run of letters is encoded data, whose parts mean nothing.
pub const MAX_IDENTIFIER_BYTES: usize = 160;

/// Adds to `list` the terms of a word, or of one or two unspaced characters.
#[cold]
pub fn analyse(word: &str, list: &mut String) {
    if word.starts_with(is_unspaced) {
        let first = &word[..word.ceil_char_boundary(1)];
        push_term(list, first, END);
        if word != first {
            push_term(list, word, OVERLAP);
        }
        return;
    }
    let parts = if word.len() > MAX_IDENTIFIER_BYTES { vec![word] } else { identifier_parts(word) };
    for part in &parts {
        push_normalised(list, part, END);
    }
    if parts.len() > 1 {
        push_normalised(list, &parts.concat(), OVERLAP);
    }
}

fn push_normalised(list: &mut String, part: &str, end: u8) {
    let folded = fold(head(part, MAX_TERM_BYTES));
    if folded.is_empty() {
        return;
    }
    let could_be_english = folded.bytes().all(|byte| byte.is_ascii_lowercase());
    let term = if could_be_english { stem(&folded) } else { folded };
    push_term(list, &term, end);
}

fn push_term(list: &mut String, term: &str, end: u8) {
    list.push_str(term);
    list.push(char::from(end));
}

pub fn stem(word: &str) -> String {
    Stemmer::new(Algorithm::English).stem(word).into_owned()
}

/// The word in lower case and without accents.
pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let is_accent = |c: char| matches!(c, '\u{300}'..='\u{36f}');
    let bare: String = word.nfkd().filter(|c| c.is_alphanumeric() && !is_accent(*c)).collect();
    // Unicode does not decompose these letters, but people type them in the plain way.
    bare.to_lowercase().replace('ß', "ss").replace('ς', "σ").replace('ø', "o").replace('ł', "l")
}

/// Splits at underscores and where the case changes, as in `parse|HTTP|Header`.
fn identifier_parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let mut start = 0;
        let mut previous = None;
        for (at, c) in piece.char_indices() {
            let rest = &piece[at + c.len_utf8()..];
            if previous.is_some_and(|previous| starts_part(previous, c, rest)) {
                parts.push(&piece[start..at]);
                start = at;
            }
            previous = Some(c);
        }
        parts.push(&piece[start..]);
    }
    parts
}

/// A capital starts a part if a small letter stands before or after it, though the `Ls` of `URLs` is no part.
fn starts_part(previous: char, c: char, rest: &str) -> bool {
    c.is_uppercase() && (previous.is_lowercase() || (rest.starts_with(char::is_lowercase) && rest != "s"))
}
