//! Finds a text's words, and remembers the terms of each. Stemming a word costs ten times as much as looking it up.

use std::ops::Range;

use foldhash::HashMap;
use hansard_model::text::head;

use super::analysis::{MAX_IDENTIFIER_BYTES, analyse};
use super::characters::{each_stretch, is_letter, is_unspaced};

/// Beyond this many words the dictionary starts afresh, which bounds its memory.
const REMEMBERED_WORDS: usize = 110_000;
/// A word up to this long is its own key.
const SHORT_WORD_BYTES: usize = size_of::<u128>();
/// A word's terms depend on no more of it than this. The one character more tells that it is too long to be split.
const LONG_KEY_BYTES: usize = MAX_IDENTIFIER_BYTES + size_of::<char>();
/// A guess, by which room is made for a text's words.
const BYTES_PER_WORD: usize = 5;

/// A word that has been analysed before.
struct Known {
    /// Its part of [`Dictionary::lists`].
    list: Range<u32>,
    /// The number of the text in which it was last seen, or zero if it is new.
    last_text: u32,
}

impl Known {
    fn new(word: &str, lists: &mut String) -> Self {
        let start = lists.len() as u32;
        analyse(word, lists);
        Self { list: start..lists.len() as u32, last_text: 0 }
    }
}

/// A word in a text.
pub struct Word {
    pub range: Range<usize>,
    list: Range<u32>,
    pub is_repeat: bool,
}

#[derive(Default)]
pub struct Dictionary {
    /// Keyed by the word's own bytes, so that a look-up follows no pointer.
    short: HashMap<u128, Known>,
    long: HashMap<Box<str>, Known>,
    /// The lists of terms of all known words, end to end.
    lists: String,
    /// The number of the current text, from one.
    text_number: u32,
}

impl Dictionary {
    /// No branch here depends on what a look-up finds, so the processor waits for several from memory at once.
    pub fn words(&mut self, text: &str) -> Vec<Word> {
        if self.short.len() + self.long.len() > REMEMBERED_WORDS || self.text_number == u32::MAX {
            *self = Self::default();
        }
        self.text_number += 1;
        let mut words = Vec::with_capacity(text.len() / BYTES_PER_WORD);
        let is_ascii = text.is_ascii();
        each_stretch(text.as_bytes(), |stretch| {
            if is_ascii || text.as_bytes()[stretch.clone()].is_ascii() {
                self.push_word(text, stretch, &mut words);
            } else {
                self.push_words_beyond_ascii(text, stretch, &mut words);
            }
        });
        words
    }

    /// The list of terms of a word of the current text.
    #[inline]
    pub fn list_of(&self, word: &Word) -> &str {
        &self.lists[word.list.start as usize..word.list.end as usize]
    }

    #[inline(always)]
    fn push_word(&mut self, text: &str, range: Range<usize>, words: &mut Vec<Word>) {
        if text.as_bytes()[range.start].is_ascii_digit() && is_line_number(text, range.clone()) {
            return;
        }
        words.push(self.look_up(text, range));
    }

    /// A stretch that is not all ASCII can hold several words, unspaced characters and symbols.
    fn push_words_beyond_ascii(&mut self, text: &str, stretch: Range<usize>, words: &mut Vec<Word>) {
        let mut start = stretch.start;
        while start < stretch.end {
            let rest = &text[start..stretch.end];
            let word_bytes = rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
            if word_bytes > 0 {
                self.push_word(text, start..start + word_bytes, words);
                start += word_bytes;
                continue;
            }
            // An unspaced character is a word by itself, and is looked up together with the next to get their pair.
            let next = text.ceil_char_boundary(start + 1);
            let pair_bytes: usize = rest.chars().take(2).take_while(|c| is_unspaced(*c)).map(char::len_utf8).sum();
            if pair_bytes > 0 {
                let pair = self.look_up(text, start..start + pair_bytes);
                words.push(Word { range: start..next, list: pair.list, is_repeat: false });
            }
            start = next;
        }
    }

    #[inline(always)]
    fn look_up(&mut self, text: &str, range: Range<usize>) -> Word {
        let word = &text[range.clone()];
        let known = if word.len() <= SHORT_WORD_BYTES {
            let key = short_key(&text.as_bytes()[range.start..], word.len());
            self.short.entry(key).or_insert_with(|| Known::new(word, &mut self.lists))
        } else {
            let key = head(word, LONG_KEY_BYTES);
            // `entry` needs an owned key, which is made only for a new word.
            match self.long.get_mut(key) {
                Some(known) => known,
                None => self.long.entry(key.into()).or_insert(Known::new(word, &mut self.lists)),
            }
        };
        let is_repeat = known.last_text == self.text_number;
        known.last_text = self.text_number;
        Word { range, list: known.list.clone(), is_repeat }
    }
}

/// The first `length` bytes as a number. Loading a fixed size and shifting the excess out is faster than a copy.
#[inline(always)]
fn short_key(bytes: &[u8], length: usize) -> u128 {
    let loaded = match bytes.first_chunk() {
        Some(chunk) => *chunk,
        None => std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)),
    };
    u128::from_le_bytes(loaded) << (8 * (SHORT_WORD_BYTES - length))
}

/// The numbers that tools put before each line of a file.
fn is_line_number(text: &str, word: Range<usize>) -> bool {
    text[word.end..].starts_with(['\t', '→'])
        && text[word.clone()].bytes().all(|byte| byte.is_ascii_digit())
        && text[..word.start].trim_end_matches(' ').bytes().next_back().is_none_or(|byte| byte == b'\n')
}
