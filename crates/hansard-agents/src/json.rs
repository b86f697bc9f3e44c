//! Reading JSON that was written by a crashing program, or by one that counts in UTF-16.

use std::borrow::Cow;
use std::sync::LazyLock;

use hansard_model::Time;
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::error::Skip;

/// The text with stray bytes and lone surrogates replaced by U+FFFD, and without a byte-order mark.
pub fn mended(bytes: &[u8]) -> String {
    // An escaped backslash and a whole pair are matched only to step over them. The group is a lone surrogate.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    let text = String::from_utf8_lossy(bytes);
    let replace = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    ESCAPE.replace_all(text.trim_start_matches('\u{feff}'), replace).into_owned()
}

/// The JSON values on one line.
pub struct Values<'a> {
    pub whole: Vec<&'a str>,
    /// Something else was on the line too.
    pub is_damaged: bool,
}

/// Splits a line into its values. After a torn value it looks for a whole one that was appended to the same line.
pub fn values(line: &str) -> Values<'_> {
    const TRIES: usize = 64;
    let (mut whole, mut rest) = leading_values(line);
    let is_damaged = !rest.is_empty();
    for _ in 0..TRIES {
        let Some(next) = rest.match_indices("{\"").map(|(at, _)| at).find(|at| *at > 0) else { break };
        rest = &rest[next..];
        if let (found, "") = leading_values(rest) {
            whole.extend(found);
            break;
        }
    }
    Values { whole, is_damaged }
}

/// The whole values with which `text` starts, and what follows them.
fn leading_values(text: &str) -> (Vec<&str>, &str) {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut found = Vec::new();
    let mut start = 0;
    while let Some(Ok(_)) = stream.next() {
        found.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    (found, text[start..].trim())
}

/// Refuses JSON with so many values that decoding it would take gigabytes. Each takes about a hundred bytes.
pub fn check_values(json: &[u8]) -> Result<(), Skip> {
    const MOST_VALUES: usize = 2_000_000;
    // A value and its comma take at least two bytes, so shorter JSON need not be counted.
    if json.len() > 2 * MOST_VALUES && commas_outside_strings(json) >= MOST_VALUES {
        return Err(Skip::Invalid("over the limit of 2 million JSON values"));
    }
    Ok(())
}

fn commas_outside_strings(json: &[u8]) -> usize {
    let mut count = 0;
    let mut in_string = false;
    let mut is_escaped = false;
    for byte in json {
        match byte {
            b',' if !in_string => count += 1,
            b'"' if !is_escaped => in_string = !in_string,
            _ => {}
        }
        is_escaped = *byte == b'\\' && !is_escaped;
    }
    count
}

/// Whether `start` begins a JSON document that has all of these quoted strings as keys or values.
pub fn mentions(start: &str, words: &[&str]) -> bool {
    start.starts_with(['{', '[']) && words.iter().all(|word| start.contains(&format!("\"{word}\"")))
}

/// Lenient access to loosely specified records.
pub trait Loose {
    /// The string, or "" for anything else.
    fn str(&self) -> &str;
    /// The string, unless it is empty.
    fn string(&self) -> Option<String>;
    /// The items of a list, or none for anything else.
    fn list(&self) -> &[Value];
    /// A number, which may be in a string, or 0 for anything else.
    fn count(&self) -> u32;
    /// An RFC 3339 string, or seconds or milliseconds since the epoch.
    fn time(&self) -> Option<Time>;
    /// A string, or the text of a list of parts. Images and other binary parts have none.
    fn text(&self) -> Cow<'_, str>;
    /// The object inside a string of JSON, as tool arguments often are. Anything else is returned as it is.
    fn unquoted(&self) -> Cow<'_, Value>;
}

impl Loose for Value {
    fn str(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn string(&self) -> Option<String> {
        self.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u32 {
        self.as_f64().or_else(|| self.str().parse().ok()).map_or(0, |count| count as u32)
    }

    fn time(&self) -> Option<Time> {
        // As seconds this would be the year 5138; as milliseconds it is 1973.
        const MILLISECONDS_FROM: f64 = 1e11;
        match self.as_f64() {
            Some(number) if number >= MILLISECONDS_FROM => Some(Time(number as i64).min(Time::MAX)),
            Some(seconds) => Some(Time::from_seconds(seconds)),
            None => self.str().trim().parse().ok(),
        }
    }

    fn text(&self) -> Cow<'_, str> {
        match self {
            Value::Array(parts) => {
                parts.iter().map(Loose::text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n").into()
            }
            Value::Object(part) => part.get("text").map_or("", Loose::str).into(),
            other => other.str().into(),
        }
    }

    fn unquoted(&self) -> Cow<'_, Value> {
        if self.str().starts_with('{')
            && let Ok(inner) = serde_json::from_str(self.str())
        {
            return Cow::Owned(inner);
        }
        Cow::Borrowed(self)
    }
}
