//! Recognises an unquoted value that is a program's expression or type.

use crate::lines::{is_word_byte, run};
use crate::spelling::{
    digits, has_lower_case, has_upper_case, is_hex, is_mostly_words, is_number, is_plausible, is_random, words,
};
use crate::vocabulary::{CREDENTIALS, TERMS, TYPES};

/// What can come before the first name of an expression.
const PREFIXES: [char; 18] =
    ['&', '*', '!', '(', '[', ']', '{', ':', '@', '$', '.', '?', '|', '+', '\\', '<', '#', '\''];

/// Whether the value is a call, an index, a field, a reference or a type.
pub fn is_expression(value: &str) -> bool {
    let operand = value.trim_start_matches(PREFIXES);
    let chain = chain(operand);
    let rest = &operand[chain.len()..];
    if is_sized_type(chain.trim_start_matches('_')) || is_literal(run(operand, is_word_byte)) {
        return true;
    }
    if !is_written(chain, value) {
        return false;
    }
    let is_applied = ["(", "[", "<", "{", "!(", "![", "?(", "|", "=>", "::<"].iter().any(|next| rest.starts_with(next));
    let is_finished = rest.chars().all(|c| "?!)]}>,;:*&".contains(c));
    let is_field = chain.contains(['.', ':', '>']) && (is_finished || rest.starts_with([',', ')', '}', '+', ';']));
    let is_operand = operand.len() < value.len() && is_finished && (digits(chain) == 0 || chain.contains('_'));
    let is_listed = rest.starts_with([',', ')', '}', ';'])
        && digits(chain) == 0
        && !is_random(chain)
        && !rest[1..].starts_with(|c: char| c.is_ascii_digit());
    is_applied || is_field || is_operand || is_listed || (is_finished && !rest.is_empty() && is_type_name(chain))
}

/// Whether the chain of names at the start of a value is a programmer's, and not the chance start of a password.
fn is_written(chain: &str, value: &str) -> bool {
    let parts = || chain.split(['.', ':', '_', '-', '>']).filter(|part| !part.is_empty());
    let is_token = |part: &str| part.len() >= 12 && is_random(part) && !is_mostly_words(part);
    if parts().any(is_token) && !chain.contains("::") {
        return false;
    }
    let has_word = words(chain).any(|word| is_plausible(word) || CREDENTIALS.has(word) || TYPES.has(word));
    let is_call = value.contains('(') && value.ends_with(')');
    let has_orderly_case = |part: &str| !has_upper_case(part) || !has_lower_case(part) || words(part).any(is_plausible);
    if (chain.len() >= 6 || CREDENTIALS.has(chain)) && chain.bytes().all(|byte| byte.is_ascii_lowercase()) {
        true
    } else if chain.len() < 8 {
        (has_word || (is_call && chain.len() >= 3)) && !is_noisy(value)
    } else if parts().count() >= 2 && parts().all(has_orderly_case) {
        has_word || is_call
    } else {
        has_word && (is_mostly_words(chain) || !is_random(chain))
    }
}

/// A number with a base or a type, such as `0x1f` or `44u32`. A long one in hexadecimal can be a key.
fn is_literal(word: &str) -> bool {
    let is_based =
        word.strip_prefix("0x").is_some_and(|digits| (1..=22).contains(&digits.len()) && digits.split('u').all(is_hex));
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
    is_based || (suffix.len() < word.len() && is_sized_type(suffix))
}

/// The names at the start of the text, with the `.`, `::`, `->` or `?.` between them.
fn chain(text: &str) -> &str {
    let starts_name = |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let mut rest = text;
    while starts_name(rest) {
        rest = &rest[run(rest, is_word_byte).len()..];
        let joined = [".", "::", "->", "?.", "!."].iter().find_map(|joint| rest.strip_prefix(joint));
        match joined {
            Some(next) if starts_name(next) => rest = next,
            _ => break,
        }
    }
    &text[..text.len() - rest.len()]
}

/// Whether the value is too disorderly for the short word at its start to be more than chance.
fn is_noisy(value: &str) -> bool {
    is_random(value) || value.contains(['~', '^', '#', '`', '@', '%'])
}

fn is_sized_type(name: &str) -> bool {
    let kind = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_size = matches!(&name[kind.len()..], "8" | "16" | "32" | "64" | "128" | "256");
    has_size && matches!(kind, "u" | "i" | "f" | "int" | "uint" | "Int" | "UInt" | "float" | "bytes" | "Bytes")
}

pub fn is_type_name(value: &str) -> bool {
    words(value).last().is_some_and(|last| TYPES.has(last))
}

/// Whether the value is a variable with a digit or a term in its name, such as `newPassword2` or `sha256Key`.
pub fn is_numbered_variable(value: &str) -> bool {
    let words: Vec<_> = words(value).collect();
    let is_explained = |pair: &[&str]| !is_number(pair[1]) || pair[1].len() == 1 || TERMS.has(pair[0]);
    digits(value) > 0
        && is_variable(value)
        && words.windows(2).all(is_explained)
        && (is_mostly_words(value) || !is_random(value))
}

/// Whether the value is several words written as a variable's name is, in snake case or camel case.
pub fn is_variable(value: &str) -> bool {
    let is_camel = value.starts_with(|c: char| c.is_ascii_lowercase()) && has_upper_case(value);
    let is_snake = value.contains('_') && !(has_lower_case(value) && has_upper_case(value));
    value.bytes().all(is_word_byte) && (is_camel || is_snake) && words(value).any(is_plausible)
}
