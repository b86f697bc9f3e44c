//! Reading a query. Any string is one: the only syntax is a pair of double quotes around a phrase.

use hansard_model::Time;
use hansard_model::text::head;

use crate::Ranked;
use crate::dates::Period;
use crate::words::{each_word, fold, split, terms};

/// More than this is a pasted file. The rest is ignored.
const MAX_BYTES: usize = 8 << 10;

/// Words that say nothing of the subject. They count only in phrases, or when the query has nothing else.
const STOP_WORDS: &str = "a about after again am an and any are as at be because been before being both but by can could d did didn do does \
    doesn doing don during each for from had has have having he her here him his how i if in into is isn it its just ll m me my of on \
    or our re s she should so some such t than that the their them then there these they this those to too us ve very was wasn we were \
    what when where which while who whom why will with would you your";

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
        let is_cut = text.trim().len() > MAX_BYTES;
        let text = head(text.trim(), MAX_BYTES);
        let is_stop_word =
            |word: &str| word.len() < 8 && STOP_WORDS.split(' ').any(|stop| stop.eq_ignore_ascii_case(word));
        let mut query = Self {
            text: text.to_owned(),
            terms: Vec::new(),
            sequence: terms(text),
            phrases: phrases(text),
            is_one_name: false,
            is_cut,
            period: Period::in_text(text, now),
            literalness: 0.0,
        };
        query.is_one_name = query.phrases.is_empty()
            && query.sequence.len() > 1
            && !text.contains(char::is_whitespace)
            && is_code_like(text);
        query.phrases.extend(query.is_one_name.then(|| query.sequence.clone()));
        let mut stopped = Vec::new();
        each_word(text, |place, list| {
            let word = &text[place.clone()];
            for (term, overlaps) in split(list) {
                let could_be_typo = word.len() >= 5
                    && word.len() <= 24
                    && word.bytes().all(|byte| byte.is_ascii_alphabetic())
                    && list.len() == term.len() + 1;
                let required = !overlaps && query.phrases.iter().flatten().any(|own| own == term);
                let weight = if is_incidental(text, place.start, word) { 0.15 } else { 1.0 };
                let found = QueryTerm {
                    term: term.to_owned(),
                    typed: (could_be_typo && !required).then(|| fold(word)),
                    weight,
                    required,
                };
                let list = if is_stop_word(word) { &mut stopped } else { &mut query.terms };
                if !list.iter().any(|known| known.term == term) {
                    list.push(found);
                }
            }
        });
        let code_like = text.split_whitespace().filter(|word| is_code_like(word)).count();
        let evidence = (2.5 * code_like as f32 - stopped.len() as f32) / text.split_whitespace().count().max(1) as f32;
        // Error messages are sentences too, but they are copied and not described.
        let is_message = text.split_whitespace().take(6).any(|word| word.len() > 3 && word.ends_with(':'));
        query.literalness = if is_message { 1.0 } else { (0.35 + evidence).clamp(0.0, 1.0) };
        if query.terms.is_empty() {
            query.terms = stopped;
        } else if !query.terms.iter().any(|term| term.required) {
            query.terms.extend(stopped.into_iter().filter(|term| term.required));
        }
        query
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
        self.literalness >= 0.8 || !self.phrases.is_empty()
    }

    /// Whether words alone have answered, so that the model need not be loaded: a phrase was asked for, or the best hit
    /// has the query word for word.
    pub fn is_settled_by(&self, best: Option<&Ranked>) -> bool {
        !self.phrases.is_empty()
            || best.is_some_and(|best| best.evidence.coverage > 0.85 && best.evidence.adjacent > 0.8)
    }

    /// Whether its phrases may be dropped if nothing has them: they were not asked for, or stand amid so much else that
    /// their quotes may be part of a pasted error.
    pub fn has_doubtful_phrases(&self) -> bool {
        self.is_one_name
            || (!self.phrases.is_empty() && self.sequence.len() >= self.phrases.iter().map(Vec::len).sum::<usize>() + 3)
    }

    /// Takes quotes as plain punctuation, as they are in a pasted error.
    pub fn without_phrases(mut self) -> Self {
        self.phrases.clear();
        self
    }
}

/// A quote opens a phrase only at the start of a word, so the ones in `key="value"` do not.
fn phrases(text: &str) -> Vec<Vec<String>> {
    let parts: Vec<&str> = text.split(['"', '“', '”']).collect();
    let quoted =
        parts.windows(3).step_by(2).filter(|around| around[0].chars().next_back().is_none_or(char::is_whitespace));
    quoted.map(|around| terms(around[1])).filter(|phrase| !phrase.is_empty()).collect()
}

/// Line numbers, and hashes among other words: what differs between two sightings of one error.
fn is_incidental(text: &str, start: usize, word: &str) -> bool {
    let is_position = word.bytes().all(|byte| byte.is_ascii_digit())
        && (text[..start].ends_with([':', '(', ',']) || text[..start].ends_with("line "));
    let digits = word.strip_prefix("0x").unwrap_or(word);
    let is_hash = digits.len() >= 7
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        && digits.contains(|c: char| c.is_ascii_digit());
    is_position || (is_hash && text.split_whitespace().nth(3).is_some())
}

fn is_code_like(word: &str) -> bool {
    let inner = word.trim_end_matches(['.', ',', '?', '!']);
    inner.starts_with('-')
        || inner.contains(['/', '_', '.', ':', '=', '(', '[', '<', '\\', '`', '$', '@'])
        || inner.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}
