//! Reads what stands between a name and its value, in the many syntaxes that join the two.

use hansard_model::text::head;

use crate::lines::{self, QUOTES, is_word_byte, next_line, run, skip_blanks, strip_any_case};
use crate::names::SecretName;

#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// `name=value`
    Tight,
    /// `name = value`, `name := value` or `name => value`
    Equals,
    /// `name: value`
    Colon,
    /// `<name>value</name>` or `${name:-value}`
    Element,
    /// A `value` that follows the name in a record, or a block of YAML.
    Field,
    /// `name value`
    Blank,
    /// `| name | value |`
    Cell,
    /// A comma, a call, a comparison or a line break, after which anything can follow.
    Weak,
}

/// A longer sign comes before one that it starts with.
const SIGNS: &[(&str, Separator)] = &[
    ("===", Separator::Weak),
    ("!==", Separator::Weak),
    ("== ", Separator::Weak),
    ("!= ", Separator::Weak),
    (":= ", Separator::Equals),
    ("=> ", Separator::Equals),
    ("?= ", Separator::Equals),
    ("<- ", Separator::Equals),
    ("-> ", Separator::Weak),
    ("|| ", Separator::Weak),
    ("?? ", Separator::Weak),
    ("| ", Separator::Cell),
    ("%3D", Separator::Equals),
    (").fill(", Separator::Weak),
    (").type(", Separator::Weak),
    (").sendKeys(", Separator::Weak),
    (").send_keys(", Separator::Weak),
    ("=", Separator::Equals),
    ("＝", Separator::Equals),
    (":", Separator::Colon),
    ("：", Separator::Colon),
    (",", Separator::Weak),
    ("(", Separator::Weak),
    (">", Separator::Element),
];

/// The separator after the name, and the text from the value on.
pub fn after<'a>(text: &'a str, name: &SecretName) -> Option<(Separator, &'a str)> {
    let after_name = skip_closers(&text[name.span.end..]);
    let from_sign = skip_space(after_name);
    let has_space = from_sign.len() < after_name.len();
    if let Some(value) = value_field(from_sign) {
        return Some((Separator::Field, value));
    }
    // The value of an option can start with any sign.
    if name.is_flag() && has_space && !from_sign.starts_with("= ") {
        return Some((Separator::Blank, from_sign));
    }
    let Some((separator, rest)) = strip_sign(from_sign) else {
        if let Some(value) = after_type(from_sign) {
            return Some((Separator::Equals, value));
        }
        return has_space.then_some((Separator::Blank, from_sign));
    };
    let value = skip_space(rest);
    let before = &text[..name.span.start];
    let is_in_path = before.ends_with(':') && !lines::starts_line(text, name.span.start);
    let is_tight = value.len() + 1 == after_name.len();
    Some(match separator {
        // The sign was `=>` or `==`, without a space before a string.
        Separator::Equals if value.starts_with(">'") || value.starts_with("=\"") || value.starts_with(">\"") => {
            (separator, &value[1..])
        }
        Separator::Equals if is_tight && next_line(value).is_none() => (Separator::Tight, value),
        // A shell gives `NAME= command` an empty value.
        Separator::Equals if !has_space && name.is_variable() && !value.starts_with(QUOTES) => (Separator::Weak, value),
        Separator::Colon if before.ends_with("${") => (Separator::Element, default_of_variable(value)?),
        // These are a variable in a path, as in `$PWD:/src`, and a part of a longer name, as in `arn:secret:db`.
        Separator::Colon if is_tight && (before.ends_with('$') || is_in_path || value.starts_with(':')) => return None,
        Separator::Colon => after_colon(value),
        Separator::Equals => next_line(value).map_or((separator, value), |value| (Separator::Weak, value)),
        Separator::Element => (separator, value.strip_prefix("<![CDATA[").or(next_line(value)).unwrap_or(value)),
        _ => (separator, value),
    })
}

/// Skips the quotes, brackets and marks of emphasis that can end a name.
fn skip_closers(text: &str) -> &str {
    let mut closers = run(head(text, 8), |byte| b"\"'`\\[]*?".contains(&byte));
    // The backslash of an escaped line break closes nothing.
    if lines::after_break(&text[closers.len().saturating_sub(1)..]).is_some() {
        closers = closers.trim_end_matches('\\');
    }
    &text[closers.len()..]
}

/// The meaning of the sign that the text starts with, and the text after it.
fn strip_sign(text: &str) -> Option<(Separator, &str)> {
    let mut signs = SIGNS.iter().filter(|(sign, _)| sign.as_bytes().first() == text.as_bytes().first());
    signs.find_map(|(sign, separator)| Some((*separator, text.strip_prefix(sign)?)))
}

/// The default in a shell's `${NAME:-default}` or Spring's `${name:default}`. Other operators give no value.
fn default_of_variable(text: &str) -> Option<&str> {
    if text.starts_with(char::is_alphabetic) { Some(text) } else { text.strip_prefix(['-', '=']) }
}

/// Skips blanks, and a line break that a backslash hides.
fn skip_space(text: &str) -> &str {
    let text = skip_blanks(text);
    let continued = text.strip_prefix('\\').filter(|rest| rest.starts_with(['\n', '\r']));
    continued.and_then(next_line).unwrap_or(text)
}

/// Finds the value after a colon, which can be on the next line, in a block of YAML or after a type.
fn after_colon(value: &str) -> (Separator, &str) {
    let value = value.strip_prefix("** ").map_or(value, skip_blanks);
    let block =
        value.strip_prefix(['|', '>']).and_then(|rest| next_line(rest.strip_prefix(['-', '+']).unwrap_or(rest)));
    if let Some(value) = block {
        (Separator::Field, value)
    } else if let Some(value) = after_type(value) {
        (Separator::Equals, value)
    } else if let Some(value) = value_field(value) {
        (Separator::Field, value)
    } else if let Some(value) = next_line(value) {
        (Separator::Weak, value.strip_prefix("```").and_then(next_line).unwrap_or(value))
    } else {
        (Separator::Colon, value)
    }
}

/// The value in `string = value`, as a declaration has it after the name.
fn after_type(text: &str) -> Option<&str> {
    let text = text.strip_prefix("&'static ").unwrap_or(text);
    let kind = run(head(text, 32), |byte| is_word_byte(byte) || b"&<>[]?.".contains(&byte));
    if kind.is_empty() {
        return None;
    }
    text[kind.len()..].strip_prefix(" = ")
}

/// The value of a record that has the name in one field and the value in the next, as in Kubernetes, NuGet, Terraform
/// and property lists.
fn value_field(text: &str) -> Option<&str> {
    let text = ["</key>", ",", "{"].iter().find_map(|joint| text.strip_prefix(joint)).unwrap_or(text);
    let field = next_line(text).unwrap_or_else(|| skip_blanks(text));
    if let Some(value) = field.strip_prefix("<string>").or_else(|| field.strip_prefix("<value>")) {
        return Some(value);
    }
    let is_quoting = |byte| matches!(byte, b'"' | b'\'' | b'\\');
    let field = &field[run(head(field, 4), is_quoting).len()..];
    let rest = strip_any_case(field, "value").or_else(|| field.strip_prefix("default"))?;
    let rest = &rest[run(head(rest, 4), is_quoting).len()..];
    let value = skip_blanks(skip_blanks(rest).strip_prefix([':', '='])?);
    // In code, `key, value = pair` and `f(token, default=other)` give a value to another name.
    let is_data = value.starts_with(['"', '\'', '\\']) || (rest.starts_with(':') && next_line(text).is_some());
    is_data.then_some(value)
}
