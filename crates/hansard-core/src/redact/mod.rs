//! The one boundary at which secrets are removed, before anything is stored, indexed, logged or sent.

mod anchors;
mod assignment;
mod rules;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use hansard_model::Uid;
use hansard_model::text::head;
use hansard_store::{Erasure, Record};
use regex::bytes::{Regex, RegexBuilder};

use self::anchors::ANCHORS;
use self::rules::RULES;

/// Raise this when the rules find more: the worker then cleans what is already stored.
pub const VERSION: u32 = 1;

pub(crate) const REDACTED: &str = "[redacted]";
/// No credential is longer, and it keeps a hostile text from costing more than a scan.
const LONGEST_SECRET: usize = 16 << 10;
const ROLLING_BASE: u32 = 0x0100_0193;

/// Compiled on first use, since most texts need none of them.
fn pattern(rule: usize) -> &'static Regex {
    static PATTERNS: LazyLock<Vec<OnceLock<Regex>>> = LazyLock::new(|| RULES.iter().map(|_| OnceLock::new()).collect());
    PATTERNS[rule].get_or_init(|| {
        RegexBuilder::new(&format!("^(?:{})", RULES[rule].pattern)).unicode(false).build().expect("a valid pattern")
    })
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

fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::<Range<usize>>::new();
    ANCHORS.each(text.as_bytes(), |at, rule| {
        let secret = match rule {
            _ if spans.last().is_some_and(|last| last.contains(&at)) => None,
            None => assignment::value(text, at),
            Some(_) if is_inside_word(text.as_bytes(), at) => None,
            Some(rule) => {
                let window = head(&text[at..], LONGEST_SECRET).as_bytes();
                let found = pattern(rule).is_match(window).then(|| pattern(rule).captures(window)).flatten();
                found
                    .and_then(|found| found.get(1).or(found.get(0)))
                    .map(|secret| at + secret.start()..at + secret.end())
            }
        };
        spans.extend(secret);
    });
    spans
}

/// The `sk-` of `task-` is, but not that of an escaped `\nsk-`.
fn is_inside_word(text: &[u8], at: usize) -> bool {
    text[at].is_ascii_alphanumeric()
        && text[..at].last().is_some_and(u8::is_ascii_alphanumeric)
        && !matches!(text[..at], [.., b'\\', _] | [.., b'%', _, _])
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
    fn every_rule_removes_its_sample() {
        for rule in RULES {
            let (prefix, length, suffix) = rule.sample;
            let filler: String = "Zq7x".chars().cycle().take(length).collect();
            let clean = cleaned(&format!("see {prefix}{filler}{suffix} there"));
            assert!(clean.contains(REDACTED) && !clean.contains("Zq7x") && clean.ends_with(" there"), "{clean}");
        }
    }

    #[test]
    fn assigned_secrets_go() {
        for (text, expected) in [
            ("export SOME_TOKEN=madeupvalue", "export SOME_TOKEN=[redacted]"),
            ("DB_PASSWORD='two words'", "DB_PASSWORD='[redacted]'"),
            (r#"{"apiKey": "abcdefgh"}"#, r#"{"apiKey": "[redacted]"}"#),
            (r#"{\"client_secret\":\"abcdefgh\"}"#, r#"{\"client_secret\":\"[redacted]\"}"#),
            ("password: hunter2\n", "password: [redacted]\n"),
            ("aws_secret_access_key = wJalr/K7MDENG/bPx", "aws_secret_access_key = [redacted]"),
            ("login --token abc123def now", "login --token [redacted] now"),
            ("GET /x?access_token=abc123def&page=2", "GET /x?access_token=[redacted]&page=2"),
            ("X-Api-Key: 9f8e7d6c5b4a", "X-Api-Key: [redacted]"),
            ("password: SuperSecretPass\n", "password: [redacted]\n"),
            ("const apiKey: string = 'abcdefgh';", "const apiKey: string = '[redacted]';"),
            ("password: |\n  hunter2\n", "password: |\n  [redacted]\n"),
            ("- name: DB_PASSWORD\n  value: hunter2", "- name: DB_PASSWORD\n  value: [redacted]"),
            ("API_KEY_PROD=q8xK2mVp9Lw4Rt7", "API_KEY_PROD=[redacted]"),
            ("ENV API_TOKEN q8xK2mVp9Lw4Rt7", "ENV API_TOKEN [redacted]"),
            ("Server=db;Pwd=hunter;", "Server=db;Pwd=[redacted];"),
            ("<password>hunter</password>", "<password>[redacted]</password>"),
            ("WITH PASSWORD 'hunter'", "WITH PASSWORD '[redacted]'"),
            ("define('DB_PASSWORD', 'hunter')", "define('DB_PASSWORD', '[redacted]')"),
            ("redis://:p@ss@host:6379", "redis://:[redacted]@host:6379"),
            ("a <private>b <PRIVATE>c</private> d</private> e", "a [redacted] e"),
        ] {
            assert_eq!(cleaned(text), expected);
        }
    }

    #[test]
    fn a_long_value_goes_whole() {
        assert_eq!(cleaned(&format!("token: {}, next", "a1".repeat(900))), "token: [redacted], next");
    }

    #[test]
    fn code_hashes_and_ids_stay() {
        for text in [
            "commit 6d21440c3673971c721d7b6b18ab7f08840a6aba in 189bd547-f878-4f51-b66f-e356c566c917",
            "let token = parse_token(input); token := cfg.OAuth2Token",
            "max_tokens: 1200000, key: \"primary-colour\", password: string",
            "API_KEY=$API_KEY TOKEN=${{ secrets.TOKEN }} apiKey: process.env.KEY1",
            "task-0123456789012345678901234567890123456789 https://host:8080/a@b",
            "--- PASS: TestThing2 (0.01s) PWD=/home/dev <private> unclosed",
            "SORT_KEY=created_at CACHE_KEY=\"user:123\" next_page_token: page2Token",
            r"Password: raw.Token}\n64\t\t}\n65\t\treturn nil",
            "expired token: pi-coding-agent said `Password:` and then `more`",
            "if token == other1234 { use a Bearer token }",
        ] {
            assert_eq!(cleaned(text), text);
        }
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
