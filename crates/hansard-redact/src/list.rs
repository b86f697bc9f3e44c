//! A list of words that is written as one string, and is ready without any work at start-up.

/// Entries in one string, with the character that parts them.
pub struct List {
    entries: &'static str,
    separator: u8,
    /// A bit for the `slot` of each entry, which answers most questions without a search.
    slots: [u64; 16],
}

/// Where in `List::slots` the word from `start` to `end` is, by its length and its outer letters.
const fn slot(text: &[u8], start: usize, end: usize) -> usize {
    ((end - start) * 331 + (text[start] as usize & 31) * 37 + (text[end - 1] as usize & 31)) % 1024
}

impl List {
    pub const fn words(words: &'static str) -> Self {
        Self::new(words, b' ')
    }

    pub const fn phrases(phrases: &'static str) -> Self {
        Self::new(phrases, b',')
    }

    const fn new(entries: &'static str, separator: u8) -> Self {
        let bytes = entries.as_bytes();
        let mut slots = [0; 16];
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

    /// Ignores the case of ASCII letters, as the other tests do.
    pub fn has(&self, word: &str) -> bool {
        if word.is_empty() {
            return false;
        }
        let slot = slot(word.as_bytes(), 0, word.len());
        self.slots[slot / 64] & (1 << (slot % 64)) != 0
            && self.bytes().any(|own| own.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub fn has_end_of(&self, word: &str) -> bool {
        let word = word.as_bytes();
        self.bytes().any(|own| word.len() >= own.len() && word[word.len() - own.len()..].eq_ignore_ascii_case(own))
    }

    pub fn has_part_of(&self, text: &str) -> bool {
        self.bytes().any(|own| text.as_bytes().windows(own.len()).any(|part| part.eq_ignore_ascii_case(own)))
    }

    fn bytes(&self) -> impl Iterator<Item = &'static [u8]> {
        let separator = self.separator;
        self.entries.as_bytes().split(move |byte| *byte == separator)
    }
}
