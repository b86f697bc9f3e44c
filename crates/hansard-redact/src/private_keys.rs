//! Finds private keys in PEM, PGP and PuTTY form. It is the encoded body that makes a key, so markers that prose or
//! code only mentions stay.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::lines::{self, is_base64_byte, run, span_of};
use crate::spelling::is_random;

/// The largest keys in use are shorter, also with a prefix on each line.
const LONGEST_KEY: usize = 32 << 10;
const LONGEST_HEADERS: usize = 400;
/// A run of base64 that is this long is taken for a full line of a key, whatever it looks like.
const FULL_LINE: usize = 48;
const LONGEST_LINE: usize = 80;
const MOST_LINES: usize = 512;

/// How the first line of each kind of key starts once the file is encoded in base64 again, and how the body of an
/// OpenSSH key starts.
pub const ENCODED_STARTS: &[&str] = &[
    "LS0tLS1CRUdJTiBSU0EgUFJJ",
    "LS0tLS1CRUdJTiBQUklWQVRF",
    "LS0tLS1CRUdJTiBFQyBQUklW",
    "LS0tLS1CRUdJTiBPUEVOU1NI",
    "LS0tLS1CRUdJTiBFTkNSWVBU",
    "LS0tLS1CRUdJTiBEU0EgUFJJ",
    "LS0tLS1CRUdJTiBQR1AgUFJJ",
    "b3BlbnNzaC1rZXktdjE",
];

/// Where the marker that starts with `anchor` ends, if it is a private key's.
fn end_of_marker(text: &str, anchor: &Range<usize>) -> Option<usize> {
    let label = run(head(&text[anchor.end..], 48), |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let dashes = run(head(&text[anchor.end + label.len()..], 5), |byte| byte == b'-');
    let is_private = ["PRIVATE KEY", "SECRET KEY", "Static key"].iter().any(|kind| label.contains(kind));
    (is_private && dashes.len() >= 4).then(|| anchor.end + label.len() + dashes.len())
}

fn encoded_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii() || !is_base64_byte(c as u8))
}

/// Whether a run of base64 can be part of a key. Most keys start with `MII`, here perhaps after the `n` of a `\n`.
fn is_body(run: &str) -> bool {
    run.len() >= FULL_LINE
        || (run.len() >= 12 && is_random(run))
        || (run.len() >= 8 && run.trim_start_matches('n').starts_with("MII"))
}

/// The key whose first marker is at `anchor`, also if it is cut short.
pub fn from_start(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let body_start = end_of_marker(text, &anchor)?;
    let window = head(&text[body_start..], LONGEST_KEY);
    let body = &window[..window.find("-----").or_else(|| window.find("---- END")).unwrap_or(window.len())];
    let body_end = body_start + body.len();
    let first_run = encoded_runs(head(body, LONGEST_HEADERS)).find(|run| is_body(run))?;

    let end_marker = ["-----END ", "---- END "].iter().find(|marker| text[body_end..].starts_with(**marker));
    let end = end_marker.and_then(|marker| end_of_marker(text, &(body_end..body_end + marker.len())));
    let encoded: usize = encoded_runs(body).filter(|run| is_body(run)).map(str::len).sum();
    if let Some(end) = end
        && encoded * 4 >= body.len()
    {
        return Some(anchor.start..end);
    }
    // Without an end, the body must follow the marker or its headers at once.
    let is_header = |line: &str| {
        line.contains(": ") || line.split(' ').filter(|word| word.contains(char::is_alphabetic)).count() <= 2
    };
    let first_run = encoded_runs(head(body, LONGEST_HEADERS)).find(|run| run.len() >= FULL_LINE).unwrap_or(first_run);
    let first_run = span_of(text, first_run);
    let follows = text[body_start..first_run.start].lines().all(is_header);
    follows.then(|| anchor.start..end_of_wrapped(text, first_run.end))
}

/// The end of a key whose start is not shown, as after `tail`.
pub fn from_end(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let end = end_of_marker(text, &anchor)?;
    let mut start = None;
    for (place, line) in tail(&text[..anchor.start], LONGEST_KEY).rsplit('\n').take(MOST_LINES).enumerate() {
        let line = lines::content(line).trim();
        if line.len() > LONGEST_LINE || !line.bytes().all(is_base64_byte) {
            break;
        }
        if line.len() >= FULL_LINE {
            start = Some(span_of(text, line).start);
        } else if place > 2 {
            break;
        }
    }
    start.map(|start| start..end)
}

/// The lines after PuTTY's `Private-Lines:`.
pub fn putty(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let count = run(head(&text[anchor.end..], 6), |byte| byte == b' ' || byte.is_ascii_digit());
    let line = run(lines::next_line(&text[anchor.end + count.len()..])?, is_base64_byte);
    let span = span_of(text, line);
    is_body(line).then(|| span.start..end_of_wrapped(text, span.end))
}

/// A whole key file in base64, as kubeconfig and Kubernetes hold them.
pub fn encoded(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let rest = run(&text[anchor.end..], is_base64_byte);
    (rest.len() >= 24).then(|| anchor.start..end_of_wrapped(text, anchor.end + rest.len()))
}

/// The private members of the JSON web key whose `"kty"` is at `anchor`.
pub fn json_web_key(text: &str, anchor: Range<usize>, found: &mut Vec<Range<usize>>) {
    let kind = &text[anchor.clone()];
    let before = tail(&text[..anchor.start], LONGEST_KEY).rsplit(kind).next().unwrap_or_default();
    let after = head(&text[anchor.end..], LONGEST_KEY).split(kind).next().unwrap_or_default();
    for member in before.rsplit(',').take(12).chain(after.split(',').take(12)) {
        let pieces: Vec<_> = member.split('"').take(4).collect();
        if let [_, "d" | "p" | "q" | "dp" | "dq" | "qi" | "k", _, value] = pieces[..]
            && value.len() >= 20
            && is_random(value)
        {
            found.push(span_of(text, value));
        }
    }
}

/// Where encoded text ends that goes on from `end` over the following lines.
pub fn end_of_wrapped(text: &str, mut end: usize) -> usize {
    while let Some(next) = continuation(&text[end..]) {
        let line = run(next, is_base64_byte);
        let line_end = span_of(text, line).end;
        let is_last_line = line.len() >= 4 && (line.ends_with('=') || is_random(line));
        let is_alone = lines::ends_line(text, line_end) || text[line_end..].starts_with(['"', '\'', '.', '…']);
        if line.len() < FULL_LINE && !(is_last_line && is_alone) {
            break;
        }
        end = line_end;
    }
    end
}

/// The start of the next line, or of the next piece where lines were joined by spaces or are strings in code.
fn continuation(text: &str) -> Option<&str> {
    let joint = run(head(text, 8), |byte| b"\"' +,".contains(&byte));
    let unescaped = text.strip_prefix("\\n").filter(|rest| rest.starts_with(['"', '\'']));
    if let Some(rest) = unescaped {
        return continuation(rest);
    }
    match lines::next_line(&text[joint.len()..]) {
        Some(line) => Some(line.strip_prefix(['"', '\'', '-']).unwrap_or(line)),
        None => text.strip_prefix(' '),
    }
}
