//! The tokenizer, for text and queries alike.
//!
//! Case and accents fold, and words stem. An identifier gives its parts and also its whole, so `parseHttpHeader` and
//! `PARSE_HTTP_HEADER` give the same terms. Scripts without spaces give each character and each pair.

use std::cell::RefCell;
use std::ops::Range;

use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};
use hansard_model::text::head;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Raise this with any change to the terms that a text gives, or to its passages: indexes are then rebuilt.
pub const VERSION: u32 = 1;

const MAX_TERM_BYTES: usize = 48;
/// A longer run of letters is encoded data, whose parts mean nothing.
const MAX_IDENTIFIER_BYTES: usize = 160;
const REMEMBERED_WORDS: usize = 110_000;

/// Ends each term in a list of terms.
pub const END: u8 = b' ';
/// Ends a term that overlaps its neighbours: a whole identifier, or a pair of characters. Phrases skip these.
pub const OVERLAP: u8 = b'+';

static IS_WORD_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{1100}'..='\u{11ff}' | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}'
        | '\u{3130}'..='\u{318f}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

fn is_letter(c: char) -> bool {
    // Arrows, dashes and box drawing are most of what is not ASCII in tool output.
    !matches!(c, '\u{2190}'..='\u{2bff}' | '\u{2000}'..='\u{206f}')
        && (c.is_alphanumeric() || is_combining_mark(c))
        && !is_unspaced(c)
        && c != '\u{fe0f}'
}

/// A word that has been analysed before. Stemming costs ten times as much as looking it up.
struct Known {
    terms: Box<str>,
    /// The text in which it was last seen, and how often.
    text: u32,
    count: u32,
}

#[derive(Default)]
struct Dictionary {
    /// Keyed by the word's own bytes, so that a look-up follows no pointer.
    short: HashMap<u128, Known>,
    long: HashMap<Box<str>, Known>,
    texts: u32,
}

impl Dictionary {
    fn look_up(&mut self, text: &str, place: Range<usize>) -> &mut Known {
        let word = &text[place.clone()];
        let new = || Known { terms: analyse(word).into(), text: 0, count: 0 };
        if word.len() <= 16 {
            let bytes = text.as_bytes()[place.start..]
                .first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|at| *word.as_bytes().get(at).unwrap_or(&0)));
            return self.short.entry(u128::from_le_bytes(bytes) << (128 - 8 * word.len())).or_insert_with(new);
        }
        let key = head(word, MAX_IDENTIFIER_BYTES + 4);
        if !self.long.contains_key(key) {
            self.long.insert(key.into(), new());
        }
        self.long.get_mut(key).expect("it was just inserted")
    }
}

/// Calls `found` with each word's place and its list of terms.
pub fn each_word(text: &str, found: impl FnMut(Range<usize>, &str)) {
    each_word_up_to(u32::MAX, text, found);
}

/// As [`each_word`], but a word is passed over once it has occurred `most` times.
pub fn each_word_up_to(most: u32, text: &str, mut found: impl FnMut(Range<usize>, &str)) {
    thread_local!(static DICTIONARY: RefCell<Dictionary> = RefCell::default());
    let (bytes, mut at, mut dictionary) = (text.as_bytes(), 0, DICTIONARY.take());
    if dictionary.short.len() + dictionary.long.len() > REMEMBERED_WORDS || dictionary.texts == u32::MAX {
        dictionary = Dictionary::default();
    }
    dictionary.texts += 1;
    let (this_text, char_at) = (dictionary.texts, |at: usize| text[at..].chars().next());
    while let Some(gap) = bytes[at..].iter().position(|byte| *byte >= 0x80 || IS_WORD_BYTE[usize::from(*byte)]) {
        at += gap;
        let start = at;
        loop {
            at += bytes[at..].iter().take_while(|byte| IS_WORD_BYTE[usize::from(**byte)]).count();
            match bytes.get(at).filter(|byte| **byte >= 0x80).and_then(|_| char_at(at)).filter(|c| is_letter(*c)) {
                Some(letter) => at += letter.len_utf8(),
                None => break,
            }
        }
        if at == start {
            let Some(c) = char_at(at) else { break };
            at += c.len_utf8();
            if is_unspaced(c) {
                let pair = char_at(at).filter(|next| is_unspaced(*next)).map(|next| format!("{c}{next}+"));
                found(start..at, &format!("{c} {}", pair.unwrap_or_default()));
            }
        } else if !(bytes[start].is_ascii_digit() && is_line_number(text, start..at)) {
            let known = dictionary.look_up(text, start..at);
            known.count = if known.text == this_text { known.count + 1 } else { 1 };
            known.text = this_text;
            if known.count <= most {
                found(start..at, &known.terms);
            }
        }
    }
    DICTIONARY.set(dictionary);
}

/// The numbers that tools put before each line of a file.
fn is_line_number(text: &str, word: Range<usize>) -> bool {
    text[word.end..].starts_with(['\t', '→'])
        && text[word.clone()].bytes().all(|byte| byte.is_ascii_digit())
        && text[..word.start].trim_end_matches(' ').bytes().next_back().is_none_or(|byte| byte == b'\n')
}

fn analyse(word: &str) -> String {
    let mut terms = String::new();
    let mut add = |part: &str, end: u8| {
        let folded = fold(head(part, MAX_TERM_BYTES));
        if !folded.is_empty() {
            terms.push_str(&if folded.bytes().all(|byte| byte.is_ascii_lowercase()) { stem(&folded) } else { folded });
            terms.push(char::from(end));
        }
    };
    let parts = if word.len() > MAX_IDENTIFIER_BYTES { vec![word] } else { parts(word) };
    parts.iter().for_each(|part| add(part, END));
    if parts.len() > 1 {
        add(&parts.concat(), OVERLAP);
    }
    terms
}

pub fn stem(word: &str) -> String {
    Stemmer::new(Algorithm::English).stem(word).into_owned()
}

pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let bare = word.nfkd().filter(|c| c.is_alphanumeric() && !matches!(c, '\u{300}'..='\u{36f}'));
    bare.collect::<String>().to_lowercase().replace('ß', "ss").replace('ς', "σ").replace('ø', "o").replace('ł', "l")
}

/// Splits at underscores and where the case changes, as in `parse|HTTP|Header`.
fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let (mut start, mut previous) = (0, None::<char>);
        for (at, c) in piece.char_indices() {
            // The `s` of `URLs` does not start a word.
            let rest = &piece[at + c.len_utf8()..];
            let starts_word = || rest.starts_with(char::is_lowercase) && rest != "s";
            if c.is_uppercase() && previous.is_some_and(|previous| previous.is_lowercase() || starts_word()) {
                parts.push(&piece[start..at]);
                start = at;
            }
            previous = Some(c);
        }
        parts.push(&piece[start..]);
    }
    parts
}

/// Each term in a list, and whether it overlaps others.
pub fn split(list: &str) -> impl Iterator<Item = (&str, bool)> {
    list.split_inclusive([char::from(END), char::from(OVERLAP)])
        .map(|term| (&term[..term.len() - 1], term.as_bytes().ends_with(&[OVERLAP])))
}

/// The text's terms in order, without those that overlap.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    each_word(text, |_, list| {
        terms.extend(split(list).filter(|(_, overlaps)| !overlaps).map(|(term, _)| term.to_owned()))
    });
    terms
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_thing_give_the_same_terms() {
        for (one, other) in [
            ("parseHttpHeader", "parse http header"),
            ("PARSE_HTTP_HEADER", "parseHTTPHeaders"),
            ("Café Straße", "cafe\u{301} STRASSE"),
            ("running tests", "runs test"),
            ("修改redis配置", "修 改 Redis 配 置"),
            ("    12→let x\n13\tend", "let x end"),
        ] {
            assert_eq!(terms(one), terms(other));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn words_are_in_order_and_their_terms_are_not_empty(text in "(\\PC|[a-zA-Z_ 0-9]){0,200}") {
            let mut end = 0;
            each_word(&text, |place, list| {
                assert!(end <= place.start && text.get(place.clone()).is_some());
                assert!(split(list).all(|(term, _)| !term.is_empty()));
                end = place.end;
            });
        }
    }
}
