//! Values given to a name that says they are secret. Code is full of such names, so the value has to look the part too.

use std::ops::Range;

/// One of these is in every secret name.
pub const ANCHORS: &[&str] = &["key", "token", "secret", "pass", "pwd", "credential"];

const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 8192;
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

fn in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The secret value of the name that has an anchor at `at`.
pub fn value(text: &str, at: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let end = at + bytes[at..].iter().take(LONGEST_NAME).take_while(|byte| in_name(byte)).count();
    let after_name = text[end..].trim_start_matches(['"', '\'', '\\', ']']);
    let spaced = after_name.trim_start_matches([' ', '\t']);
    let separator = [":=", "=>", "=", ":"].into_iter().find(|separator| spaced.starts_with(separator));
    let name = &text[at - bytes[..at].iter().rev().take(LONGEST_NAME).take_while(|byte| in_name(byte)).count()..end];
    let separator = separator.or((name.starts_with("--") && spaced.len() < after_name.len()).then_some(""))?;
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_password = secrecy(name, is_variable)?;

    let rest = spaced[separator.len()..].trim_start_matches([' ', '\t']);
    let is_tight = separator == "=" && rest.len() + 1 == text.len() - end;
    let unescaped = rest.strip_prefix('\\').unwrap_or(rest);
    let quote = unescaped.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
    let rest = if quote.is_some() { &unescaped[1..] } else { rest };
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_whitespace() || matches!(c, '"' | '\'' | '`' | ';') || (c == '&' && !is_variable),
    };
    let window = hansard_model::text::head(rest, LONGEST_VALUE);
    let value = window[..window.find(ends).unwrap_or(window.len())].trim_end_matches('\\');
    let value = if quote.is_some() { value } else { value.trim_end_matches([',', '.', ')', '}']) };

    let has = |wanted: fn(&u8) -> bool| value.as_bytes().iter().any(wanted);
    let is_placeholder = value.starts_with(['$', '<', '{', '[', '(', '%', '*', '=', ':', '&', '/', '~', '-'])
        || value.contains("://")
        || ["true", "false", "null", "none", "undefined", "redacted"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(value))
        || (value.contains('_') && !has(|byte| !byte.is_ascii_uppercase() && *byte != b'_'));
    let is_code = value.contains(['(', '['])
        || (value.contains('.')
            && value.starts_with(char::is_alphabetic)
            && value
                .split('.')
                .all(|part| part.len() < 20 && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')));
    let looks_secret = match quote {
        Some(_) => is_password || !value.contains(' '),
        None if is_tight && (is_variable || name.starts_with("--")) => true,
        None => {
            !is_code
                && (has(u8::is_ascii_digit)
                    || (is_tight && is_password)
                    || (value.len() >= 12 && !has(|byte| byte.is_ascii_uppercase() || *byte == b'_')))
        }
    };
    let start = text.len() - rest.len();
    (!is_placeholder && looks_secret && value.len() >= if is_password { 4 } else { 6 })
        .then_some(start..start + value.len())
}

/// None if the name is not a secret's. Else whether it is a password's, which can be short and have spaces.
fn secrecy(name: &str, is_variable: bool) -> Option<bool> {
    let flat = name.to_ascii_lowercase().replace(['_', '-'], "");
    let flat = flat.trim_end_matches(|c: char| c.is_ascii_digit());
    let ends_with = |words: &[&str]| words.iter().any(|word| flat.ends_with(word));
    if ends_with(&["password", "passwd", "passphrase"])
        || (is_variable && (name.ends_with("_PASS") || name.ends_with("_PWD")))
    {
        return Some(true);
    }
    let is_key = flat
        .strip_suffix("key")
        .is_some_and(|kind| KEY_KINDS.iter().any(|own| kind.ends_with(own)) || (is_variable && name.ends_with("_KEY")));
    (is_key
        || ends_with(&["token", "secret", "secretkeybase"])
        || (is_variable && ends_with(&["credential", "credentials"])))
    .then_some(false)
}
