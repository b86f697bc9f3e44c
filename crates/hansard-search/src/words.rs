//! The tokenizer, for text and queries alike.
//!
//! Case and accents fold, and words stem. An identifier gives its parts and also its whole, so `parseHttpHeader` and
//! `PARSE_HTTP_HEADER` give the same terms. Scripts without spaces give each character and each pair.
//!
//! A word's terms are handed on as a *list*: one string in which each term is followed by [`END`] or [`OVERLAP`].

mod analysis;
mod characters;
mod dictionary;

use std::cell::RefCell;
use std::ops::Range;

pub use self::analysis::{END, OVERLAP, fold, stem};
use self::dictionary::Dictionary;

/// Raise this with any change to the terms that a text gives, or to its passages: indexes are then rebuilt. A new
/// release of the stemmer can be such a change, and the test `stems_are_those_of_this_version` is there to tell.
pub const VERSION: u32 = 1;

/// What to do with a word that its text has had before.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Keep,
    Skip,
}

/// One term of a list.
pub struct ListedTerm<'a> {
    pub text: &'a str,
    /// It is a whole identifier or a pair of characters, whose parts are terms too.
    pub overlaps: bool,
}

/// Calls `found` with each word's byte range and its list of terms.
pub fn each_word(text: &str, found: impl FnMut(Range<usize>, &str)) {
    each_word_with(text, Repeats::Keep, found);
}

/// As [`each_word`], but perhaps without repeats.
pub fn each_word_with(text: &str, repeats: Repeats, mut found: impl FnMut(Range<usize>, &str)) {
    thread_local!(static DICTIONARY: RefCell<Dictionary> = RefCell::default());
    // The dictionary is taken and not borrowed, so that `found` may use the tokenizer too.
    let mut dictionary = DICTIONARY.take();
    let mut words = dictionary.words(text);
    if repeats == Repeats::Skip {
        words.retain(|word| !word.is_repeat);
    }
    for word in words {
        let list = dictionary.list_of(&word);
        found(word.range, list);
    }
    DICTIONARY.set(dictionary);
}

/// Each term in a list.
pub fn split(list: &str) -> impl Iterator<Item = ListedTerm<'_>> {
    list.split_inclusive([char::from(END), char::from(OVERLAP)])
        .map(|ended| ListedTerm { text: &ended[..ended.len() - 1], overlaps: ended.as_bytes().ends_with(&[OVERLAP]) })
}

/// Calls `found` with the text's terms in order, without those that overlap.
pub fn each_term(text: &str, mut found: impl FnMut(&str)) {
    each_word(text, |_, list| {
        for term in split(list) {
            if !term.overlaps {
                found(term.text);
            }
        }
    });
}

/// The text's terms in order, without those that overlap.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    each_term(text, |term| terms.push(term.to_owned()));
    terms
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The hash of the sample's stems in each version, from the first. Add to it, and never change an entry: indexes
    /// of that version are on people's disks.
    const STEM_HASHES: [u64; VERSION as usize] = [0x75ad_a012_9cc8_de0f];

    /// Words of every shape, with those that English stemmers treat as exceptions. Each is tried with every ending.
    const SAMPLE_WORDS: &str = "a ad add age agree andes arsenal atlas bias cache canning communal cosmos cry deploy \
        die dry early earring egg emerge evening exceed feed file general geolog gently happy herring hop hope howe \
        idly index inning intern later lie nation news off only organ outing past paste proceed quer rate run say \
        singly ski skies sky succeed test tie ugly univers us use vie yell";
    const SAMPLE_ENDINGS: &str = "s es ies ied sses ss us y e l ed eed ing ying edly eedly ingly ly ably ally fully \
        lessly ously ently ancy ency ogy ogist ality bility ivity icity ity tional ational al alism ism ation ization \
        izer ator iveness fulness ousness icate ative alize ical ful ness ic ance ence able ible ate ive ize ion tion \
        er ous ant ent ment ement ted ting ped ping ned ning ded ding";

    #[test]
    fn stems_are_those_of_this_version() {
        let mut stems = Vec::new();
        for word in SAMPLE_WORDS.split(' ') {
            stems.push(stem(word));
            for ending in SAMPLE_ENDINGS.split(' ') {
                stems.push(stem(&format!("{word}{ending}")));
            }
        }
        // The standard library's hash may change between releases of Rust.
        let hash = stems.join(" ").bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
        assert_eq!(
            Some(&hash),
            STEM_HASHES.last(),
            "the stemmer no longer matches existing indexes: raise VERSION, and add {hash:#x} to STEM_HASHES"
        );
    }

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
                assert!(split(list).all(|term| !term.text.is_empty()));
                end = place.end;
            });
        }
    }
}
