//! Values given to a name that says they are secret. Code is full of such names, so the less sure the name and the
//! syntax are, the more the value has to look the part.

use std::ops::Range;

use hansard_model::text::head;

/// One of these is in every secret name.
pub const ANCHORS: &[&str] = &["key", "token", "secret", "pass", "pwd", "credential"];

const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 8192;
/// A value is judged by this much of its start, so that a text full of names costs little more than any other.
const JUDGED: usize = 256;
/// What comes before `key` when it is a credential, and not a map's key.
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "signing",
    "encryption",
    "master",
    "account",
    "license",
    "client",
    "app",
];

#[derive(Clone, Copy, PartialEq)]
enum Name {
    /// Its value can be short and have spaces.
    Password,
    Secret,
    /// Such as `STRIPE_KEY` and `SORT_KEY`, which only their values tell apart.
    Doubtful,
}

fn in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The secret value of the name that has an anchor at `at`.
pub fn value(text: &str, at: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let end = at + bytes[at..].iter().take(LONGEST_NAME).take_while(|byte| in_name(byte)).count();
    let name = &text[at - bytes[..at].iter().rev().take(LONGEST_NAME).take_while(|byte| in_name(byte)).count()..end];
    let (separator, rest) = after_separator(head(&text[end..], LONGEST_VALUE))?;
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_flag = name.starts_with("--");
    if separator == " " && !is_variable && !is_flag && !name.contains('_') {
        return None;
    }
    let kind = kind_of(name, is_variable)?;
    let is_tight = separator == "=" && text[end + 1..].as_ptr() == rest.as_ptr();

    let unescaped = rest.strip_prefix('\\').unwrap_or(rest);
    let quote = unescaped.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
    let rest = if quote.is_some() { &unescaped[1..] } else { rest };
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_whitespace() || matches!(c, '"' | '\'' | '`' | ';' | '\\' | '<') || (c == '&' && !is_variable),
    };
    let up_to_end = |text: &str| text.find(ends).unwrap_or(text.len());
    let trailing: &[char] = if quote.is_some() { &['\\'] } else { &[',', '.', ')', '}'] };
    let (whole, after) = rest.split_at(up_to_end(head(rest, JUDGED)));
    let value = whole.trim_end_matches(trailing);

    let is_sure = matches!(separator, "=" | ":" | ":=" | "=>") || is_flag;
    let looks_secret = match (kind, quote) {
        (Name::Password, Some(_)) if is_sure || is_variable => true,
        (Name::Password, None) if separator == ">" => after.starts_with("</"),
        (Name::Doubtful, _) => is_random(value),
        _ if !is_sure => is_random(value),
        (_, Some(_)) => !value.contains(' '),
        _ if is_tight && (is_variable || is_flag) => true,
        _ if is_code(value) => false,
        (Name::Password, _) => {
            let ends_line = whole == value && after.chars().next().is_none_or(|c| c == '\n' || c == '\r');
            is_tight || digits(value) > 0 || (separator == ":" && ends_line && value.len() >= 10)
        }
        _ if value.len() >= 16 && (digits(value) > 0 || value.contains(['/', '+'])) => true,
        _ => digits(value) > 1 || (value.len() >= 12 && value.bytes().all(|byte| byte.is_ascii_lowercase())),
    };
    let start = rest.as_ptr().addr() - text.as_ptr().addr();
    let is_long_enough = value.len() >= if kind == Name::Password { 4 } else { 6 };
    (looks_secret && is_long_enough && !is_placeholder(value))
        .then(|| start..start + rest[..up_to_end(rest)].trim_end_matches(trailing).len())
}

/// What joins a name to its value, and the text from the value on.
fn after_separator(text: &str) -> Option<(&'static str, &str)> {
    let blanks = [' ', '\t'];
    let closed = text.trim_start_matches(['"', '\'', '\\', ']']);
    let spaced = closed.trim_start_matches(blanks);
    // Kubernetes and Helm put the value on the next line.
    if let Some(value) = spaced.trim_start().strip_prefix("value:") {
        return Some((":", value.trim_start_matches(blanks)));
    }
    let Some(separator) = [":=", "=>", "=", ":", ",", ">"].into_iter().find(|separator| spaced.starts_with(separator))
    else {
        return (spaced.len() < closed.len()).then_some((" ", spaced));
    };
    let rest = spaced[separator.len()..].trim_start_matches(blanks);
    let typed = head(rest, 24).find(" = ").filter(|at| separator == ":" && !rest[..*at].contains([' ', '"', '\n']));
    let block = rest
        .strip_prefix(['|', '>'])
        .filter(|_| separator == ":")
        .map(|block| block.trim_start_matches('-').trim_start());
    Some((separator, typed.map(|at| &rest[at + 3..]).or(block).unwrap_or(rest)))
}

/// None if the name is not a secret's.
fn kind_of(name: &str, is_variable: bool) -> Option<Name> {
    let flat = name.to_ascii_lowercase().replace(['_', '-'], "");
    let flat = flat.trim_end_matches(|c: char| c.is_ascii_digit());
    let ends_with = |words: &[&str]| words.iter().any(|word| flat.ends_with(word));
    let is_key = flat.strip_suffix("key").is_some_and(|kind| KEY_KINDS.iter().any(|own| kind.ends_with(own)));
    if ends_with(&["password", "passwd", "passphrase"])
        || name.ends_with("_PASS")
        || name.ends_with("_PWD")
        || name == "Pwd"
    {
        Some(Name::Password)
    } else if is_key || ends_with(&["token", "secret"]) {
        Some(Name::Secret)
    } else {
        let has_word =
            ["apikey", "secret", "password", "accesskey", "authtoken"].iter().any(|word| flat.contains(word));
        (has_word || (is_variable && ["_KEY", "TOKEN_", "CREDENTIAL"].iter().any(|word| name.contains(word))))
            .then_some(Name::Doubtful)
    }
}

fn digits(value: &str) -> usize {
    value.bytes().filter(u8::is_ascii_digit).count()
}

/// Long, and with digits among its letters again and again.
fn is_random(value: &str) -> bool {
    let changes =
        value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    value.len() >= 12 && changes >= 4 && value.contains(char::is_alphabetic) && !value.contains(' ') && !is_code(value)
}

/// A call, an index or a field.
fn is_code(value: &str) -> bool {
    let is_identifier =
        |part: &str| part.len() < 20 && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    value.contains(['(', '['])
        || (value.contains('.') && value.starts_with(char::is_alphabetic) && value.split('.').all(is_identifier))
}

fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '<', '{', '[', '(', '%', '*', '=', ':', '&', '/', '~', '-', ' ', ','])
        || value.contains("://")
        || ["true", "false", "null", "none", "undefined", "redacted"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(value))
        || (value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'))
}
