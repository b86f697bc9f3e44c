//! Finds credentials in HTTP headers, as requests, logs and code show them.

use std::ops::Range;

use hansard_model::text::head;

use crate::code;
use crate::lines::{is_inside_word, is_word_byte, run, skip_blanks, span_of};
use crate::list::WordList;
use crate::shape::{JUDGED, Shape, is_ordinary, names_credential};
use crate::spelling::digits;

const SCHEMES: WordList =
    WordList::words("basic bearer token bot apikey api-key api-token key oauth ssws negotiate ntlm geniekey");

/// The text after the punctuation between a header's name and its value.
fn value_after(text: &str, name: Range<usize>) -> Option<&str> {
    let rest = &text[name.end..];
    let joint = run(head(rest, 12), |byte| b"\"'`\\]:=,> ".contains(&byte));
    joint.contains([':', '=', ',']).then(|| &rest[joint.len()..])
}

fn is_token_byte(byte: u8) -> bool {
    is_word_byte(byte) || b".~+/-=%|:".contains(&byte)
}

/// The token that `rest` starts with, if `is_secret` holds for it.
fn token(text: &str, rest: &str, is_secret: impl Fn(&str, Shape) -> bool) -> Option<Range<usize>> {
    let start = run(head(rest, JUDGED), is_token_byte);
    let is_token = start.len() >= 8 && !rest[start.len()..].starts_with('(') && !code::is_expression(start);
    (is_token && is_secret(start, Shape::of(start)))
        .then(|| span_of(text, run(rest, is_token_byte).trim_end_matches(['.', ':'])))
}

/// The token of an `Authorization` header, without its scheme.
pub fn authorization(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let value = value_after(text, anchor)?;
    let scheme = run(head(value, 12), |byte| byte.is_ascii_alphabetic() || byte == b'-');
    if !SCHEMES.has(scheme) || !value[scheme.len()..].starts_with(' ') {
        return token(text, value, |token, shape| shape == Shape::Random && token.len() >= 16);
    }
    token(text, skip_blanks(&value[scheme.len()..]), |token, shape| match shape {
        Shape::StandIn => false,
        Shape::Mixed if token.starts_with("realm=") => false,
        Shape::Words => !names_credential(token) && !is_ordinary(token),
        _ => true,
    })
}

/// The token after the word `Bearer`, wherever that stands.
pub fn bearer(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    if is_inside_word(text, anchor.start) {
        return None;
    }
    token(text, skip_blanks(&text[anchor.end..]), |token, shape| {
        shape == Shape::Random || (shape == Shape::Mixed && digits(token) > 1)
    })
}

/// All the cookies of a header, if one of them can be a session's.
pub fn cookie(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let header = value_after(text, anchor.clone()).or_else(|| cookie_flag_value(text, &anchor))?;
    // What follows the first pair of `Set-Cookie` are its attributes.
    let is_set_cookie = text[..anchor.start].ends_with("et-");
    let most = if is_set_cookie { 1 } else { usize::MAX };
    if !pairs(head(header, 4 * JUDGED)).take(most).any(is_session_cookie) {
        return None;
    }
    let last = pairs(header).take(most).last()?;
    Some(span_of(text, header).start..span_of(text, last).end)
}

/// The text after `--cookie "`.
fn cookie_flag_value<'a>(text: &'a str, anchor: &Range<usize>) -> Option<&'a str> {
    if !text[..anchor.start].ends_with("--") {
        return None;
    }
    text[anchor.end..].strip_prefix(' ')?.strip_prefix(['"', '\''])
}

fn is_session_cookie(pair: &str) -> bool {
    let value = pair.split_once('=').map_or("", |(_, value)| value);
    value.len() >= 8
        && !value.contains(['(', ')'])
        && matches!(Shape::of(value), Shape::Random | Shape::Mixed)
        && !code::is_expression(value)
}

/// The `name=value` pairs at the start of a header's value.
fn pairs(header: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(header);
    std::iter::from_fn(move || {
        let text = rest?;
        let name = run(text, |byte| is_word_byte(byte) || b".-".contains(&byte));
        if name.is_empty() || !text[name.len()..].starts_with('=') {
            return None;
        }
        let pair = run(text, |byte| byte.is_ascii_graphic() && !b"\"'`;\\".contains(&byte));
        rest = text[pair.len()..].strip_prefix(';').map(skip_blanks);
        Some(pair)
    })
}
