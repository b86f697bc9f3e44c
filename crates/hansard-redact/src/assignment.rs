//! Finds values that are given to a name that says they are secret. Code is full of such names, so the less sure the
//! name and the syntax are, the more the value has to look like a secret.

mod messages;
mod separator;
mod syntax;
mod verdict;

use std::ops::Range;

use hansard_model::text::head;

use self::separator::Separator;
use self::syntax::Assignment;
use crate::lines::{self, span_of};
use crate::names::SecretName;
use crate::shape::JUDGED;
use crate::{private_keys, prose, value};

/// Calls and marks that only change a string's type.
const WRAPPERS: [&str; 9] = [
    "Some(",
    "String::from(",
    "SecretStr(",
    "Secret::new(",
    "SecretString::from(",
    "[]byte(",
    "aws.String(",
    "!!str ",
    "r#",
];

/// The secret that is given to the name.
pub fn secret(text: &str, name: &SecretName) -> Option<Range<usize>> {
    let (separator, rest) = separator::after(text, name)?;
    let rest = unwrapped(rest);
    let assignment = Assignment { text, name, separator };
    if !assignment.can_be_secret(rest) {
        return None;
    }
    let at = span_of(text, rest).start;
    let span = value::secret(text, at, assignment.context(at), |value| assignment.is_secret(value))?;
    if separator == Separator::Field && lines::starts_line(text, at) {
        return Some(span.start..private_keys::end_of_wrapped(text, span.end));
    }
    Some(span)
}

/// The password in a call such as `login("name", "password")`, whose opening is the anchor.
pub fn argument(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let call = head(&text[anchor.end..], JUDGED);
    let mut strings = Vec::new();
    for (at, _) in call.match_indices(',').take(2) {
        let rest = lines::skip_blanks(&call[at + 1..]);
        let rest = unwrapped(rest);
        if !call[..at].contains([')', '\n']) {
            strings.extend(value::quoted(head(text, anchor.end + call.len()), span_of(text, rest).start));
        }
    }
    let last = strings.into_iter().find(|string| text[string.end..].starts_with(')'))?;
    prose::looks_chosen(last.text).then(|| span_of(text, last.text))
}

/// The value without one of `WRAPPERS` before it.
fn unwrapped(value: &str) -> &str {
    WRAPPERS.iter().find_map(|wrapper| value.strip_prefix(wrapper)).unwrap_or(value)
}
