//! The one boundary at which secrets are removed, before anything is stored, indexed, logged or sent.

use std::ops::Range;

use hansard_model::Uid;
use hansard_model::text::head;
pub(crate) use hansard_redact::REDACTED;
use hansard_redact::secrets;
use hansard_store::{Erasure, Record};

/// Raise this when the rules find more: the worker then cleans what is already stored.
pub const VERSION: u32 = 1;

const ROLLING_BASE: u32 = 0x0100_0193;

/// Applies the rules, and removes the strings that the user asked a store to forget.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Redactor {
    forgotten: Vec<Erasure>,
    without_rules: bool,
}

impl Redactor {
    pub fn of(record: &Record) -> hansard_store::Result<Self> {
        Ok(Self::with(record.erasures()?.into_iter().map(|(_, rule)| rule).collect()))
    }

    pub fn with(forgotten: Vec<Erasure>) -> Self {
        Self { forgotten, without_rules: false }
    }

    /// Removes one forgotten string and nothing else.
    pub fn only(rule: Erasure) -> Self {
        Self { forgotten: vec![rule], without_rules: true }
    }

    /// The rule that removes `text` without holding it.
    pub fn rule_for(text: &str) -> Erasure {
        let rolling = text.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(ROLLING_BASE).wrapping_add(byte.into()));
        Erasure::Literal { len: text.len(), rolling: (rolling >> 8) as u16, hash: Uid::of(&["forgotten", text]) }
    }

    pub fn cleaned(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.clean(&mut text);
        text
    }

    /// True if any of them changed.
    pub fn clean_all<'a>(&self, texts: impl Iterator<Item = &'a mut String>) -> bool {
        texts.fold(false, |changed, text| self.clean(text) | changed)
    }

    /// True if it changed.
    pub fn clean(&self, text: &mut String) -> bool {
        let mut spans = if self.without_rules { Vec::new() } else { [secrets(text), private_spans(text)].concat() };
        self.forgotten.iter().for_each(|rule| find_forgotten(text, rule, &mut spans));
        spans.retain(|span| text.get(span.clone()).is_some_and(|secret| secret != REDACTED));
        if spans.is_empty() {
            return false;
        }
        spans.sort_by_key(|span| span.start);
        let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
        for span in spans {
            if span.start >= done {
                clean.extend([&text[done..span.start], REDACTED]);
            }
            done = done.max(span.end);
        }
        *text = clean + &text[done..];
        true
    }
}

/// From each `<private>` to its own `</private>`. One that is never closed is left: macOS logs are full of them.
fn private_spans(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut open) = (Vec::new(), Vec::new());
    for (at, _) in text.match_indices('<') {
        let is = |tag: &str| head(&text[at..], tag.len()).eq_ignore_ascii_case(tag);
        if is("<private>") {
            open.push(at);
        } else if is("</private>") {
            spans.extend(open.pop().map(|start| start..at + "</private>".len()));
        }
    }
    spans
}

fn find_forgotten(text: &str, rule: &Erasure, spans: &mut Vec<Range<usize>>) {
    let Erasure::Literal { len, rolling, .. } = *rule else { return };
    let (bytes, leaving, mut hash) = (text.as_bytes(), ROLLING_BASE.wrapping_pow(len as u32), 0_u32);
    for (at, byte) in bytes.iter().enumerate() {
        let left = at.checked_sub(len).map_or(0, |old| u32::from(bytes[old]).wrapping_mul(leaving));
        hash = hash.wrapping_mul(ROLLING_BASE).wrapping_add((*byte).into()).wrapping_sub(left);
        if (hash >> 8) as u16 == rolling
            && let Some(start) = (at + 1).checked_sub(len)
            && text.get(start..=at).is_some_and(|candidate| Redactor::rule_for(candidate) == *rule)
        {
            spans.push(start..at + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cleaned(text: &str) -> String {
        Redactor::default().cleaned(text)
    }

    #[test]
    fn nested_private_spans_go_as_one() {
        assert_eq!(cleaned("a <private>b <PRIVATE>c</private> d</private> e"), "a [redacted] e");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_forgotten_string_is_found_anywhere(before in "(\\PC|token=|://|\"){0,30}", secret in "[a-zé漢0-9]{6,20}", after in "\\PC{0,30}") {
            let redactor = Redactor::with(vec![Redactor::rule_for(&secret)]);
            let clean = redactor.cleaned(&format!("{before}{secret}{after}{secret}"));
            prop_assert!(!clean.contains(&secret));
        }
    }
}
