//! Finds secrets in URLs: passwords, signatures and the paths of webhooks.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::lines::{QUOTES, is_word_byte, run, span_of, up_to_whitespace};
use crate::shape::{Shape, is_password};
use crate::spelling::{is_number, is_plausible, is_random, words};

const LONGEST_AUTHORITY: usize = 512;

/// Parameters of a query that grant access. Those with a secret's name, such as `token`, need no entry.
pub const SIGNATURES: &[&str] =
    &["sig=", "signature=", "sig%3D", "signature%3D", "hmac=", "?code=", "&code=", "?key=", "&key="];

/// What comes before the secret part of a webhook's path.
pub const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    ".office.com/webhookb2/",
    ".office.com/webhook/",
    "hooks.zapier.com/hooks/catch/",
    "/open-apis/bot/v2/hook/",
    "api.netlify.com/build_hooks/",
    "api.vercel.com/v1/integrations/deploy/",
    "ifttt.com/use/",
    "/with/key/",
];

/// The password, or the token in place of a user, after the `://` at `anchor`.
pub fn password(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let url = up_to_whitespace(head(&text[anchor.end..], LONGEST_AUTHORITY));
    if !url.contains('@') {
        return None;
    }
    let (user, rest) = url.split_at(url.find([':', '/', '?', '"', '[', ')', ',']).unwrap_or(url.len()));
    if let Some((token, _)) = user.split_once('@')
        && is_token(token)
    {
        return Some(span_of(text, token));
    }
    let rest = rest.strip_prefix(':')?;
    if starts_with_port(rest) {
        return None;
    }
    let password = before_host(rest)?;
    if is_token(user) && (password.len() <= 1 || password == "x-oauth-basic") {
        return Some(span_of(text, user));
    }
    is_password(password).then(|| span_of(text, password))
}

/// Whether a URL's user is really a token.
fn is_token(user: &str) -> bool {
    user.len() >= 20 && user.bytes().all(is_word_byte) && is_random(user)
}

/// The password of `user:password@tcp(host)`, as Go's driver for MySQL has it.
pub fn password_without_scheme(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let word = tail(&text[..anchor.start], 128).rsplit(char::is_whitespace).next()?;
    let (_, password) = word.split_once(':')?;
    (is_password(password) && !password.starts_with("//")).then(|| span_of(text, password))
}

/// The password of `jdbc:oracle:thin:user/password@host`.
pub fn oracle_password(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let url = head(&text[anchor.end..], 128).split(char::is_whitespace).next()?;
    let user = run(url, is_word_byte);
    let (password, _) = url[user.len()..].strip_prefix('/')?.rsplit_once('@')?;
    is_password(password).then(|| span_of(text, password))
}

/// Whether the colon before the text came after a host, so that an `@` further on belongs to something else.
fn starts_with_port(text: &str) -> bool {
    let (port, rest) = text.split_at(text.find(['/', '?', '#', '"', '\'', ',', ')', ';', '\\']).unwrap_or(text.len()));
    let up_to_at = rest.split('@').next().unwrap_or(rest);
    let is_path = up_to_at.len() <= 2 || words(up_to_at).any(is_plausible) || !is_random(up_to_at);
    !rest.is_empty() && is_number(port) && (2..=5).contains(&port.len()) && (is_path || port.len() >= 4)
}

/// The text up to the `@` that a host follows. The password can hold an `@` too, and so can the path.
fn before_host(text: &str) -> Option<&str> {
    let mut password = None;
    for (at, _) in text.match_indices('@') {
        let rest = &text[at + 1..];
        let host = run(rest, |byte| is_word_byte(byte) || byte == b'.' || byte == b'-');
        let after = &rest[host.len()..];
        // In `image:tag@sha256:…`, a digest follows and not a host.
        if host == "sha256" || host == "sha512" {
            break;
        }
        if host.is_empty() && !rest.starts_with(|c: char| "[$<{/%".contains(c) || c.is_alphabetic()) {
            continue;
        }
        password = Some(&text[..at]);
        let has_port = after.strip_prefix(':').is_some_and(|port| run(port, |byte| byte.is_ascii_digit()).len() >= 3);
        let is_ended = after.starts_with(['/', '?', ',']) || after.starts_with(QUOTES);
        let is_named = host.len() >= 4 && !is_random(host) && (host.contains('.') || words(host).all(is_plausible));
        if has_port || (is_named && is_ended) {
            break;
        }
    }
    password
}

/// The value of the parameter whose name ends with `anchor`.
pub fn signature(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let before = &text[..anchor.start];
    let is_parameter = text[anchor.clone()].starts_with(['?', '&'])
        || ["?", "&", ";", "~", ", ", "Amz-", "amz-", "Goog-", "goog-", "oss-", "oauth_", "\\u0026", "%26", "%3F"]
            .iter()
            .any(|end| before.ends_with(end));
    let is_encoded = |byte| is_word_byte(byte) || b"%+/=~-.".contains(&byte);
    let start = run(head(&text[anchor.end..], 64), is_encoded);
    let is_secret = is_parameter && start.len() >= 16 && Shape::of(start) == Shape::Random;
    is_secret.then(|| span_of(text, run(&text[anchor.end..], is_encoded).trim_end_matches('.')))
}

/// The path after the start of a webhook's address.
pub fn webhook(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let is_path = |byte| is_word_byte(byte) || b"/-@+".contains(&byte);
    let start = run(head(&text[anchor.end..], 128), is_path);
    let is_secret = start.len() >= 12 && matches!(Shape::of(start), Shape::Random | Shape::Mixed);
    is_secret.then(|| span_of(text, run(&text[anchor.end..], is_path)))
}
