//! Describes a credential's format, and finds one token of it. A format is a mark, which is mostly a prefix, and a run
//! of some alphabet after it.

use std::ops::{Range, RangeInclusive};

use hansard_model::text::{head, tail};

use crate::lines::{is_inside_word, run, run_back};
use crate::spelling::{digits, has_lower_case, has_upper_case, is_mostly_words, is_plausible, is_random, words};

/// A token is judged by this much of its body, so that a text full of marks costs little more than any other.
const JUDGED_BODY: usize = 1024;
/// This much base64 just before a mark shows that the mark is part of encoded data.
const ENCODED_LEAD: usize = 48;

pub type Alphabet = fn(u8) -> bool;

pub mod alphabets {
    use super::Alphabet;

    pub const DIGITS: Alphabet = |byte| byte.is_ascii_digit();
    pub const HEX: Alphabet = |byte| byte.is_ascii_hexdigit();
    pub const HEX_AND_DASHES: Alphabet = |byte| HEX(byte) || byte == b'-';
    pub const CAPITALS: Alphabet = |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    pub const CAPITALS_AND_DASHES: Alphabet = |byte| CAPITALS(byte) || byte == b'-';
    pub const ALPHANUMERIC: Alphabet = |byte| byte.is_ascii_alphanumeric();
    pub const PERCENT_ENCODED: Alphabet = |byte| ALPHANUMERIC(byte) || byte == b'%';
    pub const WORD: Alphabet = |byte| ALPHANUMERIC(byte) || byte == b'_';
    pub const URL_SAFE: Alphabet = |byte| WORD(byte) || byte == b'-';
    pub const PADDED: Alphabet = |byte| URL_SAFE(byte) || byte == b'=';
    pub const DOTTED: Alphabet = |byte| PADDED(byte) || byte == b'.';
    pub const TILDED: Alphabet = |byte| URL_SAFE(byte) || byte == b'.' || byte == b'~';
    /// Either kind of base64.
    pub const BASE64: Alphabet = |byte| PADDED(byte) || byte == b'+' || byte == b'/';
    pub const PUNCTUATED: Alphabet = |byte| BASE64(byte) || byte == b'.';
}

pub struct TokenFormat {
    /// The marks, any of which a token can have, with a space between them.
    pub marks: &'static str,
    alphabet: Alphabet,
    /// How long the body after the mark is.
    lengths: RangeInclusive<usize>,
    /// What comes before a mark that is not the token's start.
    lead: Option<(Alphabet, RangeInclusive<usize>)>,
    /// A further test of the body.
    accepts: fn(&str) -> bool,
}

/// Providers lengthen their tokens over time, so only the least length is given.
pub const fn prefixed(marks: &'static str, alphabet: Alphabet, shortest: usize) -> TokenFormat {
    TokenFormat { marks, alphabet, lengths: shortest..=usize::MAX, lead: None, accepts: |_| true }
}

/// For a prefix that is too common to be telling without the length.
pub const fn exact(marks: &'static str, alphabet: Alphabet, length: usize) -> TokenFormat {
    TokenFormat { lengths: length..=length, ..prefixed(marks, alphabet, length) }
}

impl TokenFormat {
    /// For a mark that comes after a run of this alphabet, and not at the start of the token.
    pub const fn after(self, alphabet: Alphabet, lengths: RangeInclusive<usize>) -> Self {
        Self { lead: Some((alphabet, lengths)), ..self }
    }

    pub const fn only_if(self, accepts: fn(&str) -> bool) -> Self {
        Self { accepts, ..self }
    }

    /// The token whose mark, in some letter case, is at `anchor`.
    pub fn token(&self, text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
        let start = self.start(text, &anchor)?;
        let rest = &text[anchor.end..];
        let body = run(head(rest, JUDGED_BODY.min(self.lengths.end().saturating_add(2))), self.alphabet);
        // A full stop after a token can be in its alphabet.
        let body = if self.lengths.contains(&body.len()) { body } else { body.trim_end_matches('.') };
        let is_in_right_case = || self.marks.split(' ').any(|mark| mark == &text[anchor.clone()]);
        if !self.lengths.contains(&body.len()) || !is_in_right_case() {
            return None;
        }
        let is_start_of_word =
            body.len() < JUDGED_BODY && rest[body.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        if is_start_of_word || is_inside_base64(text, start) || !(self.accepts)(body) || is_name(body) {
            return None;
        }
        Some(start..anchor.end + run(rest, self.alphabet).trim_end_matches('.').len())
    }

    /// Where the token starts, if what comes before the mark fits the format.
    fn start(&self, text: &str, anchor: &Range<usize>) -> Option<usize> {
        let before = &text[..anchor.start];
        let Some((alphabet, lengths)) = &self.lead else {
            return (!is_inside_word(text, anchor.start)).then_some(anchor.start);
        };
        let lead = run_back(tail(before, lengths.end() + 1), alphabet);
        let lead = lead.rsplit('=').next().unwrap_or(lead);
        // The lead can have taken in the letter of an escape such as `\n`.
        let is_escaped = !lead.is_empty() && before[..before.len() - lead.len()].ends_with('\\');
        let length = lead.len() - usize::from(is_escaped && lead.len() > *lengths.start());
        lengths.contains(&length).then(|| anchor.start - length)
    }
}

/// Whether the body is made of words, as in a name or a placeholder that happens to have the prefix.
fn is_name(body: &str) -> bool {
    let spoken: Vec<_> = words(body).filter(|word| is_plausible(word)).collect();
    spoken.len() >= 2
        && (has_lower_case(body) || body.contains(['_', '-']))
        && digits(body) <= 3
        && !spoken.iter().any(|word| !has_lower_case(word) && has_lower_case(body))
        && spoken.iter().map(|word| word.len()).sum::<usize>() * 3 >= body.len() * 2
        && !is_random(body)
}

/// Whether the token is a chance find in encoded data, after one of its `+` or `/`.
fn is_inside_base64(text: &str, start: usize) -> bool {
    let before =
        run_back(tail(&text[..start], ENCODED_LEAD), |byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    before.len() == ENCODED_LEAD && has_upper_case(before) && is_random(before) && !is_mostly_words(before)
}
