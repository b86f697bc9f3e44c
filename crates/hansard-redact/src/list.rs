//! A list of words that is written as one string, and is ready without any work at start-up.

const SLOTS: usize = 1024;

/// Entries in one string, with the character that parts them.
pub struct WordList {
    entries: &'static str,
    separator: u8,
    /// A bit for the `slot` of each entry, which answers most questions without a search.
    slots: [u64; SLOTS / 64],
}

/// Where in `WordList::slots` the word from `start` to `end` is, by its length and its outer letters.
const fn slot(text: &[u8], start: usize, end: usize) -> usize {
    ((end - start) * 331 + (text[start] as usize & 31) * 37 + (text[end - 1] as usize & 31)) % SLOTS
}

impl WordList {
    pub const fn words(words: &'static str) -> Self {
        Self::new(words, b' ')
    }

    pub const fn phrases(phrases: &'static str) -> Self {
        Self::new(phrases, b',')
    }

    const fn new(entries: &'static str, separator: u8) -> Self {
        let bytes = entries.as_bytes();
        let mut slots = [0; SLOTS / 64];
        let mut start = 0;
        let mut end = 0;
        while end <= bytes.len() {
            if end == bytes.len() || bytes[end] == separator {
                let slot = slot(bytes, start, end);
                slots[slot / 64] |= 1 << (slot % 64);
                start = end + 1;
            }
            end += 1;
        }
        Self { entries, separator, slots }
    }

    pub fn all(self) -> impl Iterator<Item = &'static str> {
        self.entries.split(char::from(self.separator))
    }

    /// Whether the word is an entry. This and the methods below ignore the case of ASCII letters.
    pub fn has(&self, word: &str) -> bool {
        if word.is_empty() {
            return false;
        }
        let slot = slot(word.as_bytes(), 0, word.len());
        self.slots[slot / 64] & (1 << (slot % 64)) != 0
            && self.bytes().any(|own| own.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// Whether the word ends with an entry.
    pub fn has_end_of(&self, word: &str) -> bool {
        let word = word.as_bytes();
        self.bytes().any(|own| word.len() >= own.len() && word[word.len() - own.len()..].eq_ignore_ascii_case(own))
    }

    /// Whether an entry occurs anywhere in the text.
    pub fn has_part_of(&self, text: &str) -> bool {
        self.bytes().any(|own| text.as_bytes().windows(own.len()).any(|part| part.eq_ignore_ascii_case(own)))
    }

    fn bytes(&self) -> impl Iterator<Item = &'static [u8]> {
        let separator = self.separator;
        self.entries.as_bytes().split(move |byte| *byte == separator)
    }
}
