//! Finds passwords in files and statements where they are known by their place, and have no name of their own.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::lines::{self, QUOTES, is_word_byte, run, skip_blanks, span_of, strip_any_case};
use crate::list::WordList;
use crate::private_keys;
use crate::shape::{JUDGED, Shape, is_ordinary, is_password};
use crate::spelling::is_number;
use crate::value::{self, Candidate, ValueContext};

/// How the second field of a line in `.pgpass` starts.
pub const POSTGRES_PORTS: &[&str] = &[":543", ":643", ":654", ":1543", ":25060", ":26257", ":*:"];
pub const KUBERNETES_KINDS: &[&str] = &["kind: Secret", "kind: \"Secret", "kind\": \"Secret", "kind\":\"Secret"];
const ACCOUNT_STATEMENTS: WordList = WordList::words("create alter grant");
const LONGEST_MANIFEST: usize = 32 << 10;

/// The password of the entry of `.netrc` that starts at `anchor`.
pub fn netrc(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let mut rest = head(&text[anchor.end..], 2 * JUDGED);
    // Each turn skips one keyword's value, and reads the next keyword.
    for _ in 0..4 {
        let value = next_word(rest);
        let length = value.find(char::is_whitespace).unwrap_or(value.len());
        let length = value[..length].find("\\n").unwrap_or(length);
        let keyword = run(next_word(&value[length..]), |byte| byte.is_ascii_lowercase());
        rest = &text[span_of(text, keyword).end..];
        rest = head(rest, 2 * JUDGED).strip_prefix(lines::BLANKS)?;
        match keyword {
            "login" | "account" | "port" => {}
            "password" => {
                let is_secret = |value: &Candidate| is_password(value.text) && !is_ordinary(value.text);
                return value::secret(text, span_of(text, skip_blanks(rest)).start, ValueContext::Line, is_secret);
            }
            _ => break,
        }
    }
    None
}

fn next_word(text: &str) -> &str {
    lines::next_line(text).unwrap_or_else(|| skip_blanks(text))
}

/// The password of `host:port:database:user:password`, where the anchor starts the port.
pub fn pgpass(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let is_name = |field: &str| {
        field == "*" || (!field.is_empty() && field.bytes().all(|byte| is_word_byte(byte) || b".-@".contains(&byte)))
    };
    let mut fields = head(&text[anchor.start + 1..], JUDGED).splitn(4, ':');
    let port = fields.next()?;
    let database = fields.next()?;
    let user = fields.next()?;
    let password = fields.next()?;
    let has_host = text[..anchor.start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '*');
    // An address of IPv6 and a mapping of ports have numbers in these fields.
    let is_entry = has_host
        && (port == "*" || is_number(port))
        && [database, user].iter().all(|field| is_name(field) && !is_number(field));
    if !is_entry || text[..anchor.start].ends_with("::*") {
        return None;
    }
    value::secret(text, span_of(text, password).start, ValueContext::Line, |value| is_password(value.text))
}

/// The password after SQL's `IDENTIFIED BY`, which can name a plugin first.
pub fn sql_account(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let mut rest = &text[anchor.end..];
    if let Some(plugin) = strip_any_case(rest, "with ") {
        rest = skip_blanks(&plugin[run(head(plugin, 40), |byte| byte != b' ').len()..]);
    }
    let at = span_of(text, skip_blanks(strip_any_case(rest, "by ")?)).start;
    let is_keyword = text[anchor.clone()].starts_with("IDENT");
    let statement = lines::before(text, anchor.start);
    let names_account = statement.contains(['@', '\'']) || statement.contains("user ");
    if !(is_keyword || (names_account && ACCOUNT_STATEMENTS.has_part_of(statement))) {
        return None;
    }
    let is_secret = |value: &Candidate| {
        is_password(value.text)
            && (value.is_quoted
                || (is_keyword && Shape::of(value.text) != Shape::Words)
                || text[value.end..].starts_with(';'))
    };
    value::secret(text, at, ValueContext::Inline, is_secret)
}

/// Every value under `data` and `stringData` of the Secret whose `kind` is at `anchor`.
pub fn kubernetes_secret(text: &str, anchor: Range<usize>, found: &mut Vec<Range<usize>>) {
    if text[anchor.end..].starts_with(char::is_alphanumeric) {
        return;
    }
    let manifest = manifest_around(text, anchor);
    // One search finds both `data` and `stringData`.
    for (at, _) in manifest.match_indices("ata") {
        let Some(before) = manifest[..at].strip_suffix('d').or_else(|| manifest[..at].strip_suffix("stringD")) else {
            continue;
        };
        let Some(rest) = manifest[at + "ata".len()..].trim_start_matches('"').strip_prefix(':') else { continue };
        if before.ends_with('"') {
            json_values(text, rest, found);
        } else if lines::starts_line(manifest, before.len()) {
            let indent = lines::content(lines::before(manifest, before.len())).len();
            yaml_values(text, rest, indent, found);
        }
    }
}

/// The lines around `kind` up to the neighbouring objects. `kubectl` prints the data before the kind.
fn manifest_around(text: &str, kind: Range<usize>) -> &str {
    // The borders that repeat with the anchor come first, so that they shorten the search for the others.
    const BORDERS: [&str; 6] = ["kind", "\n---", "→---", "\t---", "```", "- apiVersion"];
    let mut before = tail(&text[..kind.start], LONGEST_MANIFEST);
    let mut after = head(&text[kind.end..], LONGEST_MANIFEST);
    for border in BORDERS {
        before = before.rsplit(border).next().unwrap_or(before);
        after = after.split(border).next().unwrap_or(after);
    }
    &text[kind.start - before.len()..kind.end + after.len()]
}

/// Adds the values of the mapping in `block`, whose own key is indented by `indent`.
fn yaml_values(text: &str, block: &str, indent: usize, found: &mut Vec<Range<usize>>) {
    let mut key_indent = None;
    for line in block.lines().skip(1).map(lines::content) {
        let entry = line.trim_start();
        let own_indent = line.len() - entry.len();
        if own_indent <= indent {
            break;
        }
        // Deeper lines are a whole file, which is searched like any other text.
        if *key_indent.get_or_insert(own_indent) != own_indent || entry.starts_with('#') {
            continue;
        }
        let Some((_, rest)) = entry.split_once(": ") else { continue };
        let is_secret = |value: &Candidate| is_password(value.text);
        if let Some(span) = value::secret(text, span_of(text, skip_blanks(rest)).start, ValueContext::Line, is_secret) {
            found.push(span.start..private_keys::end_of_wrapped(text, span.end));
        }
    }
}

/// Adds the strings that the members of a flat object have as values.
fn json_values(text: &str, object: &str, found: &mut Vec<Range<usize>>) {
    let Some(object) = skip_blanks(object).strip_prefix('{') else { return };
    let object = &object[..object.find(['{', '}']).unwrap_or(object.len())];
    for (at, joint) in object.match_indices("\":") {
        let rest = skip_blanks(&object[at + joint.len()..]);
        if rest.starts_with(QUOTES) {
            let at = span_of(text, rest).start;
            found.extend(value::secret(text, at, ValueContext::Inline, |value| is_password(value.text)));
        }
    }
}
