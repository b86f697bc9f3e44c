//! Reading a query. Any string is one: the only syntax is a pair of double quotes around a phrase.

use std::ops::{Range, RangeInclusive};

use hansard_model::Time;
use hansard_model::text::head;

use crate::dates::Period;
use crate::evidence::Ranked;
use crate::tuning::{LITERALNESS, SETTLED, TERM};
use crate::words::{each_word, fold, split, terms};

/// More than this is a pasted file. The rest is ignored.
const MAX_BYTES: usize = 8 << 10;
/// A shorter word is one slip from too many others to be corrected, and a longer one is no word.
const TYPO_LETTERS: RangeInclusive<usize> = 5..=24;
/// With this many terms outside the quotes, the quotes may be part of a pasted message.
const TERMS_AROUND_DOUBTFUL_PHRASES: usize = 3;
/// The label of a message, such as `error:`, is among its first this many words.
const LABEL_WITHIN_WORDS: usize = 6;
/// Git's short hashes have this many digits.
const LEAST_HASH_DIGITS: usize = 7;
/// In a query of fewer words than this, a hash is the very thing that is looked for.
const LEAST_WORDS_AROUND_HASH: usize = 4;

/// Words that say nothing of the subject. They count only in phrases, or when the query has nothing else.
const STOP_WORDS: &str = "a about after again am an and any are as at be because been before being both but by can \
    could d did didn do does doesn doing don during each for from had has have having he her here him his how i if in \
    into is isn it its just ll m me my of on or our re s she should so some such t than that the their them then there \
    these they this those to too us ve very was wasn we were what when where which while who whom why will with would \
    you your";
const LONGEST_STOP_WORD: usize = "because".len();

#[derive(Clone, Debug)]
pub(crate) struct QueryTerm {
    pub term: String,
    /// The word as it was typed, if it could be a typo.
    pub typed: Option<String>,
    pub weight: f32,
    /// Part of a phrase.
    pub required: bool,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    /// The terms that are looked up, each once.
    pub(crate) terms: Vec<QueryTerm>,
    /// Every term in order, stop words too.
    pub(crate) sequence: Vec<String>,
    pub(crate) phrases: Vec<Vec<String>>,
    /// The phrase was not asked for: the query is one flag, path or identifier.
    is_one_name: bool,
    is_cut: bool,
    pub(crate) period: Option<Period>,
    /// From 0 for a sentence to 1 for code, a path or a pasted error.
    pub(crate) literalness: f32,
}

impl Query {
    pub fn new(text: &str, now: Time) -> Self {
        let whole = text.trim();
        let text = head(whole, MAX_BYTES);
        let sequence = terms(text);
        let mut phrases = quoted_phrases(text);
        let is_one_name =
            phrases.is_empty() && sequence.len() > 1 && !text.contains(char::is_whitespace) && is_code_like(text);
        if is_one_name {
            phrases.push(sequence.clone());
        }
        let distinct = DistinctTerms::of(text, &phrases);
        let literalness = literalness(text, distinct.stop_words.len());
        Self {
            text: text.to_owned(),
            terms: distinct.into_searched(),
            sequence,
            phrases,
            is_one_name,
            is_cut: whole.len() > MAX_BYTES,
            period: Period::in_text(text, now),
            literalness,
        }
    }

    /// False for a query of punctuation or symbols alone, which no index can answer.
    pub fn has_words(&self) -> bool {
        !self.terms.is_empty()
    }

    /// Whether its end was ignored.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// Whether it looks like something copied rather than described.
    pub fn is_literal(&self) -> bool {
        self.literalness >= LITERALNESS.literal_from || !self.phrases.is_empty()
    }

    /// Whether words alone have answered, so that the model need not be loaded: a phrase was asked for, or the best hit
    /// has the query word for word.
    pub fn is_settled_by(&self, best: Option<&Ranked>) -> bool {
        let is_word_for_word =
            |hit: &Ranked| hit.evidence.coverage > SETTLED.coverage && hit.evidence.adjacent > SETTLED.adjacent;
        !self.phrases.is_empty() || best.is_some_and(is_word_for_word)
    }

    /// Whether its phrases may be dropped if nothing has them: they were not asked for, or stand amid so much else that
    /// their quotes may be part of a pasted error.
    pub fn has_doubtful_phrases(&self) -> bool {
        let quoted_terms: usize = self.phrases.iter().map(Vec::len).sum();
        let has_much_else = self.sequence.len() >= quoted_terms + TERMS_AROUND_DOUBTFUL_PHRASES;
        self.is_one_name || (!self.phrases.is_empty() && has_much_else)
    }

    /// Takes quotes as plain punctuation, as they are in a pasted error.
    pub fn without_phrases(mut self) -> Self {
        self.phrases.clear();
        self
    }
}

/// A query's terms without repeats, in the order in which they first stand.
#[derive(Default)]
struct DistinctTerms {
    subject: Vec<QueryTerm>,
    stop_words: Vec<QueryTerm>,
}

impl DistinctTerms {
    fn of(text: &str, phrases: &[Vec<String>]) -> Self {
        let mut distinct = Self::default();
        each_word(text, |range, list| distinct.add_word(text, range, list, phrases));
        distinct
    }

    /// Adds the terms in `list`, which are those of the word at `range`.
    fn add_word(&mut self, text: &str, range: Range<usize>, list: &str, phrases: &[Vec<String>]) {
        let before = &text[..range.start];
        let word = &text[range];
        let could_be_typo = TYPO_LETTERS.contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && split(list).count() == 1;
        let weight = if is_incidental(word, before, text) { TERM.incidental } else { 1.0 };
        let known = if is_stop_word(word) { &mut self.stop_words } else { &mut self.subject };
        for term in split(list) {
            if known.iter().any(|known| known.term == term.text) {
                continue;
            }
            let required = !term.overlaps && phrases.iter().flatten().any(|quoted| quoted == term.text);
            let typed = if could_be_typo && !required { Some(fold(word)) } else { None };
            known.push(QueryTerm { term: term.text.to_owned(), typed, weight, required });
        }
    }

    /// Stop words are looked up only if the query has nothing else, or its phrases have nothing else.
    fn into_searched(self) -> Vec<QueryTerm> {
        let Self { mut subject, stop_words } = self;
        if subject.is_empty() {
            return stop_words;
        }
        if !subject.iter().any(|term| term.required) {
            subject.extend(stop_words.into_iter().filter(|term| term.required));
        }
        subject
    }
}

/// The terms of each phrase. A quote opens one only at the start of a word, so the quotes in `key="value"` do not.
fn quoted_phrases(text: &str) -> Vec<Vec<String>> {
    let parts: Vec<&str> = text.split(['"', '“', '”']).collect();
    let mut phrases = Vec::new();
    // Each window is what stands before, within and after one pair of quotes.
    for window in parts.windows(3).step_by(2) {
        let starts_word = window[0].chars().next_back().is_none_or(char::is_whitespace);
        if !starts_word {
            continue;
        }
        let phrase = terms(window[1]);
        if !phrase.is_empty() {
            phrases.push(phrase);
        }
    }
    phrases
}

fn literalness(text: &str, stop_words: usize) -> f32 {
    // Error messages are sentences too, but they are copied and not described.
    if text.split_whitespace().take(LABEL_WITHIN_WORDS).any(is_label) {
        return 1.0;
    }
    let words = text.split_whitespace().count().max(1);
    let code_words = text.split_whitespace().filter(|word| is_code_like(word)).count();
    let lean = (LITERALNESS.code_word * code_words as f32 - stop_words as f32) / words as f32;
    (LITERALNESS.neutral + lean).clamp(0.0, 1.0)
}

/// A word such as `error:`. Shorter ones, such as `re:` and `ok:`, are more often prose.
fn is_label(word: &str) -> bool {
    word.len() >= "err:".len() && word.ends_with(':')
}

fn is_stop_word(word: &str) -> bool {
    word.len() <= LONGEST_STOP_WORD && STOP_WORDS.split(' ').any(|stop| stop.eq_ignore_ascii_case(word))
}

/// Line numbers, and hashes among other words: what differs between two sightings of one error.
fn is_incidental(word: &str, before: &str, text: &str) -> bool {
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
    let is_position = is_number && (before.ends_with([':', '(', ',']) || before.ends_with("line "));
    is_position || (is_hash(word) && text.split_whitespace().nth(LEAST_WORDS_AROUND_HASH - 1).is_some())
}

fn is_hash(word: &str) -> bool {
    let digits = word.strip_prefix("0x").unwrap_or(word);
    digits.len() >= LEAST_HASH_DIGITS
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        && digits.contains(|c: char| c.is_ascii_digit())
}

fn is_code_like(word: &str) -> bool {
    let inner = word.trim_end_matches(['.', ',', '?', '!']);
    inner.starts_with('-')
        || inner.contains(['/', '_', '.', ':', '=', '(', '[', '<', '\\', '`', '$', '@'])
        || inner.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(text: &str) -> Query {
        Query::new(text, Time(0))
    }

    fn terms_that(text: &str, is_wanted: impl Fn(&QueryTerm) -> bool) -> String {
        let terms: Vec<String> = query(text).terms.into_iter().filter(is_wanted).map(|term| term.term).collect();
        terms.join(" ")
    }

    #[test]
    fn stop_words_are_looked_up_only_when_there_is_nothing_else() {
        for (text, expected) in [
            ("why did we drop the locks", "drop lock"),
            ("lock locks LOCKED", "lock"),
            ("what is it", "what is it"),
            ("\"to be\" hamlet", "hamlet to be"),
            ("\"the lock\" hamlet", "lock hamlet"),
            ("lockPath", "lock path lockpath"),
            ("-> !!", ""),
        ] {
            assert_eq!(terms_that(text, |_| true), expected, "{text}");
        }
        assert!(STOP_WORDS.split(' ').all(is_stop_word));
    }

    #[test]
    fn phrases_are_quoted_words_or_one_name() {
        for (text, expected, is_doubtful) in [
            ("\"red fox\"", "red fox", false),
            ("“red fox” and \"dog\"", "red fox|dog", false),
            ("cannot find the \"red fox\"", "red fox", true),
            ("src/main.rs", "src main rs", true),
            ("set key=\"red fox\"", "", false),
            ("an \"open quote", "", false),
            ("\"\" fox", "", false),
        ] {
            let query = query(text);
            let phrases: Vec<String> = query.phrases.iter().map(|phrase| phrase.join(" ")).collect();
            assert_eq!(phrases.join("|"), expected, "{text}");
            assert_eq!(query.has_doubtful_phrases(), is_doubtful, "{text}");
        }
    }

    #[test]
    fn what_is_copied_is_literal_and_what_is_described_is_not() {
        for (text, is_literal) in [
            ("why did we drop the redis cache?", false),
            ("redis cache eviction", false),
            ("error: the file is not there", true),
            ("git commit --no-verify", true),
            ("parseHttpHeader", true),
            ("\"why did we\"", true),
        ] {
            assert_eq!(query(text).is_literal(), is_literal, "{text}");
        }
    }

    #[test]
    fn line_numbers_and_hashes_in_a_message_count_for_little() {
        for (text, expected) in [
            ("main.rs:12:7 port 8080", "12 7"),
            ("at line 40", "40"),
            ("commit 3f2a9b0 broke the build", "3f2a9b0"),
            ("commit 3f2a9b0", ""),
            ("the wall was defaced again", ""),
        ] {
            assert_eq!(terms_that(text, |term| term.weight < 1.0), expected, "{text}");
        }
    }

    #[test]
    fn only_plain_unquoted_words_can_be_typos() {
        assert_eq!(terms_that("wombt fox lockPath sha256 \"quokk\"", |term| term.typed.is_some()), "wombt");
    }

    #[test]
    fn the_end_of_a_pasted_file_is_ignored() {
        let query = query(&"é ".repeat(MAX_BYTES));
        assert!(query.is_cut() && query.text.len() <= MAX_BYTES);
    }
}
