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

fn is_word_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

/// Calls `found` with each stretch of bytes that are of a word or not ASCII. It takes 64 bytes at a time, without a
/// branch for each, since guessing wrong where a word ends would cost more than all else.
fn each_stretch(bytes: &[u8], mut found: impl FnMut(Range<usize>)) {
    let ((blocks, rest), mut last, mut start) = (bytes.as_chunks::<64>(), [0; 64], None);
    last[..rest.len()].copy_from_slice(rest);
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let flags: [u8; 64] = std::array::from_fn(|at| u8::from(is_word_byte(block[at]) | !block[at].is_ascii()));
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let inside = flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gather(eight));
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let at = 64 * number + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            match start.take() {
                Some(start) => found(start..at),
                None => start = Some(at),
            }
        }
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{1100}'..='\u{11ff}' | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}'
        | '\u{3130}'..='\u{318f}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

fn is_letter(c: char) -> bool {
    // Arrows, dashes and box drawing are most of what is not ASCII in tool output.
    !matches!(c, '\u{2190}'..='\u{2bff}' | '\u{2000}'..='\u{206f}')
        && (c.is_alphanumeric() || c == '_' || is_combining_mark(c))
        && !is_unspaced(c)
        && c != '\u{fe0f}'
}

/// A word that has been analysed before. Stemming costs ten times as much as looking it up.
struct Known {
    /// Its part of [`Dictionary::terms`].
    terms: Range<u32>,
    /// The text in which it was last seen.
    text: u32,
}

struct Word {
    place: Range<usize>,
    terms: Range<u32>,
    is_repeat: bool,
}

#[derive(Default)]
struct Dictionary {
    /// Keyed by the word's own bytes, so that a look-up follows no pointer.
    short: HashMap<u128, Known>,
    long: HashMap<Box<str>, Known>,
    terms: String,
    texts: u32,
}

impl Dictionary {
    #[inline(always)]
    fn look_up(&mut self, text: &str, place: Range<usize>) -> Word {
        let (word, terms) = (&text[place.clone()], &mut self.terms);
        let mut new = || {
            let start = terms.len() as u32;
            analyse(word, terms);
            Known { terms: start..terms.len() as u32, text: 0 }
        };
        let known = if word.len() <= 16 {
            let bytes = text.as_bytes()[place.start..]
                .first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|at| *word.as_bytes().get(at).unwrap_or(&0)));
            self.short.entry(u128::from_le_bytes(bytes) << (128 - 8 * word.len())).or_insert_with(new)
        } else {
            let key = head(word, MAX_IDENTIFIER_BYTES + 4);
            match self.long.get_mut(key) {
                Some(known) => known,
                None => self.long.entry(key.into()).or_insert(new()),
            }
        };
        Word {
            place,
            terms: known.terms.clone(),
            is_repeat: std::mem::replace(&mut known.text, self.texts) == self.texts,
        }
    }

    /// No branch here depends on what a look-up finds, so the processor waits for several from memory at once.
    fn words(&mut self, text: &str) -> Vec<Word> {
        if self.short.len() + self.long.len() > REMEMBERED_WORDS || self.texts == u32::MAX {
            *self = Self::default();
        }
        self.texts += 1;
        let (mut words, is_ascii) = (Vec::with_capacity(text.len() / 5), text.is_ascii());
        each_stretch(text.as_bytes(), |Range { start: mut at, end }| {
            let is_one_word = is_ascii || text.as_bytes()[at..end].is_ascii();
            while at < end {
                let (start, rest) = (at, &text[at..end]);
                at = if is_one_word { end } else { rest.find(|c| !is_letter(c)).map_or(end, |length| at + length) };
                if at == start {
                    at = text.ceil_char_boundary(at + 1);
                    let pair: usize = rest.chars().take(2).take_while(|c| is_unspaced(*c)).map(char::len_utf8).sum();
                    if pair > 0 {
                        words.push(Word {
                            place: start..at,
                            is_repeat: false,
                            ..self.look_up(text, start..start + pair)
                        });
                    }
                } else if !(text.as_bytes()[start].is_ascii_digit() && is_line_number(text, start..at)) {
                    words.push(self.look_up(text, start..at));
                }
            }
        });
        words
    }
}

/// Calls `found` with each word's place and its list of terms.
pub fn each_word(text: &str, found: impl FnMut(Range<usize>, &str)) {
    each_word_of(text, true, found);
}

/// As [`each_word`], but perhaps without the words that the text has had before.
pub fn each_word_of(text: &str, with_repeats: bool, mut found: impl FnMut(Range<usize>, &str)) {
    thread_local!(static DICTIONARY: RefCell<Dictionary> = RefCell::default());
    let mut dictionary = DICTIONARY.take();
    let mut words = dictionary.words(text);
    words.retain(|word| with_repeats || !word.is_repeat);
    for Word { place, terms, .. } in words {
        found(place, &dictionary.terms[terms.start as usize..terms.end as usize]);
    }
    DICTIONARY.set(dictionary);
}

/// The numbers that tools put before each line of a file.
fn is_line_number(text: &str, word: Range<usize>) -> bool {
    text[word.end..].starts_with(['\t', '→'])
        && text[word.clone()].bytes().all(|byte| byte.is_ascii_digit())
        && text[..word.start].trim_end_matches(' ').bytes().next_back().is_none_or(|byte| byte == b'\n')
}

/// Adds to `terms` the list of a word, or of one or two unspaced characters.
#[cold]
fn analyse(word: &str, terms: &mut String) {
    if word.starts_with(is_unspaced) {
        let first = &word[..word.ceil_char_boundary(1)];
        terms.extend([first, " "]);
        return terms.extend([word, "+"].into_iter().filter(|_| word != first));
    }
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
