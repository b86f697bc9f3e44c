//! Finds passwords that are told in a sentence. No syntax marks them, so a word counts only if it looks unlike the
//! ordinary words of a sentence.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::code;
use crate::lines::{QUOTES, is_word_byte, run, span_of};
use crate::list::WordList;
use crate::names::{NameKind, SecretName};
use crate::shape::{Shape, is_ordinary, is_password};
use crate::spelling::{
    digits, has_lower_case, has_upper_case, is_hex, is_mostly_words, is_natural, is_number, is_plausible, is_unspaced,
    is_uuid, words,
};
use crate::value::{self, Candidate, ValueContext};
use crate::vocabulary::TERMS;

/// Words after which a sentence gives the value.
const LINKS: WordList = WordList::words(
    "is was be to now still actually just simply currently set 's - – — ist lautet war est es era é è e jest \
     je är er on adalah là это теперь будет هي هو היא",
);
/// Words that lead from the name to the link, as in `the password for staging is`.
const BRIDGES: WordList = WordList::words(
    "for of on in at has had will should i we you set changed für von zum des pour du de del do da para per di \
     van voor dla",
);
/// The links of scripts where no space sets them apart.
const JOINED_LINKS: [&str; 13] = ["：", "是", "为", "為", "成", "は", "を", "는", "은", "가", "คือ", "＝", ":"];
/// What announces a name and a password together.
pub const PAIRS: &[&str] = &[
    "credentials: ",
    "credentials:**",
    "credentials are ",
    "creds: ",
    "login: ",
    "login with ",
    "log in with ",
    "log in as ",
];
/// The value comes within this many words of the name, as in `the password for the staging database is`.
const MOST_WORDS: usize = 7;
/// A shorter word in a sentence is never taken for a secret.
const SHORTEST_SECRET: usize = 6;

/// The secret that the sentence gives for the name.
pub fn secret(text: &str, name: &SecretName) -> Option<Range<usize>> {
    let is_word = !name.text.contains('_') || name.is_variable();
    if !is_word || name.is_flag() {
        return None;
    }
    let told = |at: usize| value::secret(text, at, ValueContext::Sentence, |value| is_told(text, name, value));
    let places = places(head(&text[name.span.end..], 160), name);
    let after = places.into_iter().find_map(|place| told(span_of(text, place).start));
    after.or_else(|| place_before(text, name).and_then(told))
}

/// Whether the value, which stands where the sentence would give the secret, looks like one.
fn is_told(text: &str, name: &SecretName, value: &Candidate) -> bool {
    let word = value.text;
    let is_in_speech_marks = value.is_quoted && !text[..value.end].ends_with('`');
    if word.len() < SHORTEST_SECRET
        || (!value.is_quoted && is_field_or_place(word))
        || (!is_in_speech_marks && code::is_expression(word))
    {
        return false;
    }
    if name.kind != NameKind::Password {
        return is_told_token(name, word);
    }
    let link = text.get(name.span.end..span_of(text, word).start).unwrap_or("").trim_end_matches(QUOTES);
    if link == " is " && is_stated_password(word, is_in_speech_marks) {
        return true;
    }
    let is_commit = link == " " && word.len() <= 10 && is_hex(word) && !has_upper_case(word) && digits(word) > 3;
    looks_chosen(word) && !is_commit
}

/// The less sure the name is, the longer the token must be.
fn is_told_token(name: &SecretName, word: &str) -> bool {
    let shortest = match name.kind {
        NameKind::Secret => 8,
        NameKind::Likely if is_short_for_password(name) => 8,
        NameKind::Likely => 12,
        _ => 20,
    };
    let is_hash = is_hex(word) && (name.kind == NameKind::Key || word.len() < 32);
    let is_token = word.len() >= shortest && Shape::of(word) == Shape::Random && !word.contains(['(', '[', '\\']);
    is_token && looks_chosen(word) && !is_uuid(word) && !is_hash && !is_mostly_words(word)
}

/// A sentence as plain as `the password is …` can also give a number, a quoted word or a passphrase with dashes.
fn is_stated_password(word: &str, is_in_speech_marks: bool) -> bool {
    match Shape::of(word) {
        Shape::Words if is_in_speech_marks => is_password(word) && !is_ordinary(word),
        Shape::Words => {
            word.split('-').count() >= 4 && !word.split('-').any(|word| is_ordinary(word) && word != "correct")
        }
        Shape::Number => true,
        _ => false,
    }
}

fn is_short_for_password(name: &SecretName) -> bool {
    matches!(name.text, "pass" | "pw" | "pwd")
}

/// The password of `credentials: name / password`, where the anchor is the word that announces the pair.
pub fn pair(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let rest = head(&text[anchor.end..], 120).lines().next()?.trim_start_matches([' ', '*']);
    let length = rest.find([' ', ':', '/']).filter(|length| (3..=40).contains(length))?;
    let joint = [" / ", ":", "/"].into_iter().find(|joint| rest[length..].starts_with(joint))?;
    let is_secret = |value: &Candidate| {
        let is_path = joint != " / " && (value.text.contains(['/', '.']) || Shape::of(value.text) != Shape::Random);
        !is_path && looks_chosen(value.text) && !code::is_expression(value.text)
    };
    value::secret(text, span_of(text, rest).start + length + joint.len(), ValueContext::Sentence, is_secret)
}

/// The places in the rest of a sentence where the value can start.
fn places<'a>(rest: &'a str, name: &SecretName) -> Vec<&'a str> {
    let mut places = Vec::new();
    if !rest.starts_with(' ') && !rest.starts_with("'s ") && !rest.starts_with(is_unspaced) {
        return places;
    }

    let mut follows_link =
        (name.kind == NameKind::Password && !code::is_variable(name.text)) || is_short_for_password(name);
    for (place, word) in rest.split(' ').filter(|word| !word.is_empty()).take(MOST_WORDS).enumerate() {
        if word.starts_with(['\n', '\r']) {
            break;
        }
        if follows_link && !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            places.push(word);
        }
        follows_link = LINKS.has(word)
            || (word.ends_with(':') && (name.kind != NameKind::Doubtful || !name.text.is_ascii()))
            || (word == "=" && name.text == "PASSWORD" && place > 0);
        if word.contains(is_unspaced) {
            let clause = word.split(['。', '，', '\n']).next().unwrap_or(word);
            for (_, after) in JOINED_LINKS.iter().filter_map(|link| clause.split_once(link)) {
                follows_link |= after.is_empty();
                places.push(after);
            }
        }
        // A noun after the name makes the sentence one about something else, as in `the password field is`.
        let is_about_name =
            place > 0 || follows_link || !name.text.is_ascii() || BRIDGES.has(word) || word.starts_with('(');
        if !is_about_name || word.contains('\n') || word.ends_with(['.', ';', '{', '?']) {
            break;
        }
    }
    places
}

/// Where the value starts in `use … as the password`.
fn place_before(text: &str, name: &SecretName) -> Option<usize> {
    if name.text != "password" {
        return None;
    }
    let before = tail(&text[..name.span.start], 120);
    let links = [" as the ", " is the ", " as your ", " is my ", " as "];
    let before = links.iter().find_map(|link| before.strip_suffix(link))?;
    before.split_whitespace().next_back().map(|word| span_of(text, word).start)
}

/// Whether a word is chosen or generated as passwords are, and is not a term such as `argon2id` or `8-character`.
pub fn looks_chosen(word: &str) -> bool {
    let is_word = word.contains(is_unspaced) || (is_natural(word) && word.len() < 20);
    if word.len() < SHORTEST_SECRET || word.contains(' ') || is_word || is_ticket(word) {
        return false;
    }
    let inner = word.trim_matches(|c| QUOTES.contains(&c) || "*()[]:!?".contains(c));
    let has_inner_symbol = inner.contains(['@', '$', '#', '%', '^', '&', '!', '~', '*', '?', '+']);
    match Shape::of(word) {
        Shape::Random => !is_term(word) || (word.len() >= 10 && !is_mostly_words(word) && has_lower_case(word)),
        Shape::Mixed if digits(word) > 0 => {
            word.contains(char::is_alphabetic)
                && !is_term(word)
                && !(code::is_numbered_variable(word) && word.contains('_'))
        }
        Shape::Mixed => {
            has_inner_symbol
                && has_lower_case(word)
                && (has_upper_case(word) || word.contains(['@', '$']))
                && !code::is_expression(word)
        }
        _ => false,
    }
}

/// Whether a word is a technical term with a number, such as `sha256` or `8-character`.
fn is_term(word: &str) -> bool {
    let has_term = |piece: &str| words(piece).find(|word| !is_number(word)).is_some_and(|first| TERMS.has(first));
    let is_name = word.bytes().all(|byte| is_word_byte(byte) || b"-+./".contains(&byte));
    is_name && (word.split('-').any(has_term) || word.starts_with("1Password"))
}

/// Whether a word is like `PROJ-1234` or `line:123`.
fn is_ticket(word: &str) -> bool {
    let is_issue = word
        .split_once('-')
        .is_some_and(|(project, number)| !has_lower_case(project) && is_natural(project) && is_number(number));
    is_issue || word.strip_prefix("line:").is_some_and(is_number)
}

/// Whether a word is a log's next field, an address or a place in a file.
pub fn is_field_or_place(word: &str) -> bool {
    let name = run(word, |byte| is_word_byte(byte) || byte == b'-' || byte == b'.');
    let rest = &word[name.len()..];
    let is_spoken = words(name).all(|word| is_plausible(word) || is_number(word) || word.len() <= 3)
        && !has_upper_case(name.get(1..2).unwrap_or(""))
        && name.len() >= 2
        && digits(name) <= 1;
    let is_field = is_spoken && rest.len() > 2 && rest.starts_with('=') && (name.len() > 3 || !has_upper_case(name));
    let is_place = is_spoken
        && name.contains('.')
        && rest.strip_prefix(':').is_some_and(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    let is_email = rest.strip_prefix('@').is_some_and(|host| {
        host.contains('.') && run(host, |byte| byte.is_ascii_lowercase() || b".-".contains(&byte)) == host
    });
    is_field || is_place || is_email
}
