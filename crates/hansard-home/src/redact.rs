//! The one boundary at which secrets are removed, before anything is stored, indexed, logged or sent.

mod forgotten;
mod private;

use std::ops::Range;

use hansard_model::{Event, Kind, Uid};
use hansard_redact::{merged, replaced, secrets};
use hansard_store::{Erasure, Record};

use self::private::{Unclosed, private_spans};

pub use hansard_redact::REDACTED;

pub use self::private::has_private_part;

/// Raise this when the rules find more: the worker then cleans what is already stored.
pub const VERSION: u32 = 2;

/// An address's key or a folder's path as the record spells it, which is without secrets and forgotten strings.
pub fn stored_name(record: &Record, name: &str) -> hansard_store::Result<String> {
    if record.address(name)?.is_some() || record.folder(name)?.is_some() {
        return Ok(name.to_owned());
    }
    Ok(Redactor::of(record)?.masked(name))
}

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

    /// Removes these forgotten strings and nothing else.
    pub fn only(forgotten: Vec<Erasure>) -> Self {
        Self { forgotten, without_rules: true }
    }

    /// The rule that removes `text` without holding it.
    pub fn rule_for(text: &str) -> Erasure {
        forgotten::rule_for(text)
    }

    pub fn cleaned(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.clean(&mut text);
        text
    }

    /// Cleans every text, and says whether any changed.
    pub fn clean_all<'a>(&self, texts: impl Iterator<Item = &'a mut String>) -> bool {
        let mut changed = false;
        for text in texts {
            changed |= self.clean(text);
        }
        changed
    }

    /// Cleans the text, and says whether it changed.
    pub fn clean(&self, text: &mut String) -> bool {
        let spans = self.spans(text, Unclosed::IsText);
        cut(text, &spans, |_| REDACTED.to_owned())
    }

    /// As [`Redactor::cleaned`], for what a person wrote: a `<private>` that they forgot to close holds to the end.
    pub fn cleaned_prose(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.clean_parts(&mut [&mut text]);
        text
    }

    /// For a name that has to stay apart from others, such as a project's. Each mark has a short hash of what it
    /// replaces.
    pub fn masked(&self, name: &str) -> String {
        let mut name = name.to_owned();
        let spans = self.spans(&name, Unclosed::IsText);
        cut(&mut name, &spans, |secret| format!("[redacted-{:04x}]", Uid::of(&[secret]).number() as u16));
        name
    }

    /// Cleans consecutive events of one thread, and says of each whether it changed.
    pub fn clean_events(&self, events: &mut [Event]) -> Vec<bool> {
        let is_prose = |event: &Event| matches!(event.kind, Kind::Prompt | Kind::Passage);
        let are_one_text = |a: &Event, b: &Event| is_prose(a) && a.kind == b.kind && a.time == b.time;
        let mut changed = Vec::with_capacity(events.len());
        for parts in events.chunk_by_mut(are_one_text) {
            if !is_prose(&parts[0]) {
                changed.push(self.clean_all(parts[0].texts_mut()));
                continue;
            }
            let mut texts: Vec<&mut String> = parts.iter_mut().map(|part| &mut part.text).collect();
            let were_cut = self.clean_parts(&mut texts);
            for (part, was_cut) in parts.iter_mut().zip(were_cut) {
                let details_changed = self.clean_all(part.details.texts_mut());
                changed.push(was_cut || details_changed);
            }
        }
        changed
    }

    /// Cleans the blocks of a prompt or the passages of a document as the one text that they were cut from, since a
    /// private span or a key can reach across several.
    fn clean_parts(&self, parts: &mut [&mut String]) -> Vec<bool> {
        let whole = parts.iter().map(|part| part.as_str()).collect::<Vec<_>>().join("\n");
        let spans = self.spans(&whole, Unclosed::HoldsToTheEnd);
        let mut rest = &spans[..];
        let mut start = 0;
        let mut changed = Vec::with_capacity(parts.len());
        for part in parts {
            let end = start + part.len();
            rest = &rest[rest.partition_point(|span| span.end <= start)..];
            let within = rest.iter().take_while(|span| span.start < end);
            let own: Vec<_> = within.map(|span| span.start.max(start) - start..span.end.min(end) - start).collect();
            changed.push(cut(part, &own, |_| REDACTED.to_owned()));
            // The parts were joined with one newline.
            start = end + 1;
        }
        changed
    }

    /// What is to go, in order and without overlaps.
    fn spans(&self, text: &str, unclosed: Unclosed) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        if !self.without_rules {
            spans.extend(secrets(text));
            spans.extend(private_spans(text, unclosed));
        }
        for rule in &self.forgotten {
            forgotten::find(text, rule, &mut spans);
        }
        spans.retain(|span| text.get(span.clone()).is_some_and(|secret| secret != REDACTED));
        merged(spans)
    }
}

/// Replaces each span with the mark for its text. True if that changed anything.
fn cut(text: &mut String, spans: &[Range<usize>], mark: impl Fn(&str) -> String) -> bool {
    if spans.is_empty() {
        return false;
    }
    let clean = replaced(text, spans, mark);
    let changed = clean != *text;
    *text = clean;
    changed
}

#[cfg(test)]
mod tests {
    use hansard_model::{Details, Time};
    use proptest::prelude::*;

    use super::*;

    fn cleaned(text: &str) -> String {
        Redactor::default().cleaned(text)
    }

    #[test]
    fn nested_private_spans_go_as_one() {
        assert_eq!(cleaned("a <private>b <PRIVATE>c</private> d</private> e"), "a [redacted] e");
    }

    fn events(kind: Kind, texts: &[&str]) -> Vec<String> {
        let event = |text: &&str| Event {
            uid: Uid::default(),
            kind,
            time: Time::default(),
            text: (*text).to_owned(),
            details: Details::default(),
        };
        let mut events: Vec<Event> = texts.iter().map(event).collect();
        Redactor::default().clean_events(&mut events);
        events.into_iter().map(|event| event.text).collect()
    }

    #[test]
    fn an_unclosed_tag_holds_to_the_end_of_what_a_person_wrote() {
        assert_eq!(events(Kind::Prompt, &["a <private>b", "c"]), ["a [redacted]", "[redacted]"]);
        assert_eq!(events(Kind::Prompt, &["what does `<private>` do?"]), ["what does `<private>` do?"]);
        assert_eq!(events(Kind::ToolResult, &["open <private> failed", "b"]), ["open <private> failed", "b"]);
    }

    #[test]
    fn a_private_span_reaches_across_passages() {
        let passages = ["# A\na <private>b", "# B\nc", "# C\nd</private> e", "# D"];
        assert_eq!(events(Kind::Passage, &passages), ["# A\na [redacted]", "[redacted]", "[redacted] e", "# D"]);
    }

    #[test]
    fn masked_names_stay_apart_and_are_not_masked_again() {
        let redactor = Redactor::with(["apples", "plums"].map(Redactor::rule_for).into());
        let masked = redactor.masked("/w/apples");
        assert!(!masked.contains("apples") && masked != redactor.masked("/w/plums"));
        assert_eq!(redactor.masked(&masked), masked);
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
