//! Finds the secrets in a text. It says where they are, and the caller cuts them out.

mod anchors;
mod assignment;
mod rules;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use hansard_model::text::head;
use regex::bytes::{Regex, RegexBuilder};

use self::anchors::ANCHORS;
use self::rules::RULES;

/// What stands where a secret was.
pub const REDACTED: &str = "[redacted]";
/// No credential is longer, and it keeps a hostile text from costing more than a scan.
const LONGEST_SECRET: usize = 16 << 10;

/// Compiled on first use, since most texts need none of them.
fn pattern(rule: usize) -> &'static Regex {
    static PATTERNS: LazyLock<Vec<OnceLock<Regex>>> = LazyLock::new(|| RULES.iter().map(|_| OnceLock::new()).collect());
    PATTERNS[rule].get_or_init(|| {
        RegexBuilder::new(&format!("^(?:{})", RULES[rule].pattern)).unicode(false).build().expect("a valid pattern")
    })
}

/// The byte ranges of the secrets. They can overlap, and are in no particular order.
pub fn secrets(text: &str) -> Vec<Range<usize>> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(text: &str) -> String {
        let mut text = text.to_owned();
        for span in secrets(&text).into_iter().rev() {
            text.replace_range(span, REDACTED);
        }
        text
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
}
