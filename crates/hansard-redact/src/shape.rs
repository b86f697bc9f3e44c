//! Says what a value looks like, apart from where it stands.

use hansard_model::text::head;

use crate::REDACTED;
use crate::lines::{is_word_byte, run};
use crate::list::WordList;
use crate::spelling::{
    digits, has_lower_case, has_upper_case, is_hex, is_natural, is_number, is_plausible, is_random, words,
};
use crate::vocabulary::{CREDENTIALS, NOTHING, ORDINARY, ORDINARY_ENDINGS, PLACEHOLDERS, TYPES};

/// A value is judged by this much of its start, so that a text full of names costs little more than any other.
pub const JUDGED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A variable, a placeholder, a path or anything else that is never a secret.
    StandIn,
    /// Words with spaces between them.
    Phrase,
    /// One word, or several joined as in a name.
    Words,
    Number,
    /// Words with digits or symbols, as people choose passwords.
    Mixed,
    Random,
}

impl Shape {
    pub fn of(value: &str) -> Self {
        let value = head(value, JUDGED);
        // Words of other languages have pairs of letters that are rare in English.
        let is_foreign = is_natural(value)
            && (value.contains(' ') || (value.starts_with(char::is_uppercase) && has_lower_case(value)));
        let is_random = !is_foreign && is_random(value);
        if is_reference(value)
            || is_masked(value)
            || is_location(value, is_random)
            || is_time(value)
            || is_colour(value)
            || is_version(value)
        {
            Self::StandIn
        } else if is_phrase(value, is_random) {
            Self::Phrase
        } else if is_random {
            Self::Random
        } else if is_placeholder(value) {
            Self::StandIn
        } else if is_number(value) {
            Self::Number
        } else if value.chars().all(is_in_words) {
            Self::Words
        } else {
            Self::Mixed
        }
    }
}

fn is_in_words(c: char) -> bool {
    c.is_alphabetic() || !c.is_ascii() || matches!(c, '_' | '-' | '.' | '\'')
}

fn is_phrase(value: &str, is_random: bool) -> bool {
    if !value.contains(' ') {
        return false;
    }
    if is_random {
        let is_spoken = |word: &&str| is_plausible(word) || !word.contains(|c: char| c.is_ascii());
        return value.split(' ').filter(is_spoken).count() >= 2;
    }
    words(value).any(is_plausible) || !value.is_ascii() || is_natural(value)
}

/// Whether a value is a secret, given that it stands where only a password can.
pub fn is_password(value: &str) -> bool {
    let is_own_name = CREDENTIALS.has(value) && value != "secret";
    value.len() >= 3 && Shape::of(value) != Shape::StandIn && !is_own_name
}

/// Whether a word is one that documents and programs use anyway.
pub fn is_ordinary(word: &str) -> bool {
    ORDINARY.has(word) || TYPES.has(word) || ORDINARY_ENDINGS.has_end_of(word)
}

/// Whether the value is what a credential is called, like `access_token`. People also choose `my-secret-key` as one.
pub fn names_credential(value: &str) -> bool {
    let words: Vec<_> = words(value).filter(|word| !is_number(word)).collect();
    let Some((last, others)) = words.split_last() else { return false };
    let has = |own: &str| others.iter().any(|word| word.eq_ignore_ascii_case(own));
    CREDENTIALS.has(last) && !has("super") && !(has("my") && has("secret"))
}

/// Whether the value is filled in by a shell, a template or a format string.
fn is_reference(value: &str) -> bool {
    if !value.bytes().any(|byte| b"$%{<&".contains(&byte)) {
        return false;
    }
    let after = |opener: &'static str| value.match_indices(opener).map(move |(at, _)| &value[at + opener.len()..]);
    let is_percent_variable = value
        .strip_prefix('%')
        .and_then(|rest| rest.strip_suffix('%'))
        .is_some_and(|name| name.bytes().all(is_word_byte) && is_variable_name(name));
    is_percent_variable
        || value.trim_start_matches('\\').strip_prefix('$').is_some_and(starts_with_variable)
        || ["${", "$(", "{{", "{%", "<%", "<?"].contains(&value)
        || ["&#x3C;", "${{", "{{ ", "{{.", "{{-", "{% ", "<%=", "$(<"].iter().any(|opener| value.starts_with(opener))
        || after("${").chain(after("$(")).chain(after("{{")).chain(after("%(")).any(is_expansion)
        || after("{").any(|rest| rest.split_once('}').is_some_and(|(name, _)| is_field(name)))
        || after("$")
            .map(|rest| run(rest, is_word_byte))
            .any(|name| name.contains('_') && is_constant(name) && words(name).any(is_plausible))
}

fn starts_with_variable(text: &str) -> bool {
    let name = run(text, is_word_byte);
    let rest = &text[name.len()..];
    let is_continued = name.len() >= 3 && rest.starts_with(['/', '.', ':', '-', '[', '$', '@', '"', '\\', ' ', '(']);
    let is_telling = is_constant(name) || words(name).any(is_plausible);
    is_variable_name(name) && (rest.is_empty() || (is_continued && is_telling && !is_random(rest)))
}

fn is_variable_name(name: &str) -> bool {
    if is_number(name) {
        return name.len() <= 2;
    }
    let is_spoken = words(name).any(is_plausible) && !is_random(name);
    let has_plain_digits = digits(name) == 0 || name.contains('_') || (digits(name) == 1 && names_credential(name));
    is_constant(name) || (is_spoken && has_plain_digits) || (1..=4).contains(&name.len())
}

/// A name in capitals.
fn is_constant(name: &str) -> bool {
    !has_lower_case(name)
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.bytes().all(is_word_byte)
        && (!is_random(name) || words(name).any(|word| CREDENTIALS.has(word)))
}

/// Whether the text after `${` or the like goes on as an expansion does.
fn is_expansion(text: &str) -> bool {
    let name = run(text, is_word_byte);
    let rest = &text[name.len()..];
    let is_spoken = words(name).any(is_plausible) || (name.len() >= 2 && rest.starts_with([' ', '.']));
    let goes_on = rest.is_empty() || rest.starts_with([' ', ':', '.', '[', '(', '-', '|', '?', '/', '#', '%']);
    is_variable_name(name) && (rest.starts_with(['}', ')']) || (goes_on && is_spoken))
}

/// Whether the text between braces is a field of a format string, such as `user.password`.
fn is_field(name: &str) -> bool {
    name.bytes().all(|byte| is_word_byte(byte) || b".[]'()!".contains(&byte))
        && words(name).any(|word| (word.len() >= 4 && is_plausible(word)) || CREDENTIALS.has(word))
}

/// Whether the value was hidden or cut short by its author, or is a pattern for values.
fn is_masked(value: &str) -> bool {
    const MASKS: [&str; 4] = ["***", "...", "…", "••"];
    const PATTERNS: [&str; 14] =
        ["[a-z", "[A-Z", "[0-9", "\\s*", "\\s+", "\\S+", "\\w+", "\\d+", "(.*", "(.+", "(?:", "(?=.", "\\w{", "[^\""];
    let is_search = value.starts_with(".*")
        || (value.starts_with("[^") && value.contains(']'))
        || (value.starts_with('|') && value.ends_with('=') && names_credential(value));
    let is_one_letter = value.len() >= 6
        && value.starts_with(char::is_alphabetic)
        && value.bytes().all(|byte| byte == value.as_bytes()[0]);
    // What follows a key's marker says whether it is a private key, and `private_keys` judges that.
    value.contains(REDACTED)
        || value.starts_with("-----BEGIN")
        || is_one_letter
        || is_search
        || MASKS.iter().any(|mark| value.contains(mark))
        || (value.contains(['[', '\\', '(']) && PATTERNS.iter().any(|mark| value.contains(mark)))
        || words(value).any(|word| word.len() >= 3 && word.bytes().all(|byte| byte.eq_ignore_ascii_case(&b'x')))
        || !value.contains(char::is_alphanumeric)
}

/// A path, a URL or the name of a resource.
fn is_location(value: &str, is_random: bool) -> bool {
    const ROOTS: WordList =
        WordList::words("tmp home Users var run etc usr opt mnt root dev app private workspace srv proc");
    const STORES: WordList = WordList::words("arn: vault: projects/ ENC[ ENC( %env( env: file: ssm: secretsmanager:");
    const FILES: WordList =
        WordList::words(".pem .key .json .txt .crt .p12 .p8 .pfx .jks .gpg .asc .pub .yml .yaml .env .html .md .age");
    let is_url = value
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.len() >= 2 && scheme.bytes().all(|byte| is_word_byte(byte) || byte == b'+'));
    if is_url || STORES.all().any(|store| value.starts_with(store)) {
        return true;
    }
    if !value.chars().all(|c| c.is_alphanumeric() || "_-./\\~:@ ".contains(c)) {
        return false;
    }
    let has_root = value.strip_prefix('/').and_then(|path| path.split('/').next()).is_some_and(|top| ROOTS.has(top));
    let has_start =
        ["./", "../", "~/", ".\\"].iter().any(|start| value.starts_with(start)) || value.get(1..3) == Some(":\\");
    let is_spoken = !is_random && words(value).any(is_plausible);
    let is_short_path = value.starts_with('/') && !is_random && !has_upper_case(value) && digits(value) == 0;
    has_root
        || has_start
        || is_short_path
        || FILES.has_end_of(value)
        || (is_spoken && (value.starts_with('/') || (value.contains('/') && digits(value) == 0)))
}

/// A date, with or without a time.
fn is_time(value: &str) -> bool {
    matches!(
        value.as_bytes(),
        [b'1' | b'2', b'9' | b'0', _, _, b'-' | b'/', b'0' | b'1', _, b'-' | b'/', b'0'..=b'3', ..]
    ) && value.bytes().all(|byte| byte.is_ascii_digit() || b"-/:.+TZ UC".contains(&byte))
}

fn is_version(value: &str) -> bool {
    let release = value.trim_start_matches(['^', '~', '>', '<', '=', 'v']).split('-').next().unwrap_or(value);
    release.split('.').count() >= 3 && release.split('.').all(|number| number.len() <= 3 && is_number(number))
}

fn is_colour(value: &str) -> bool {
    value.strip_prefix('#').is_some_and(|digits| matches!(digits.len(), 3 | 6 | 8) && is_hex(digits))
}

/// Whether the value only shows where a secret would go, as `<password>`, `%s` and `your-key-here` do.
fn is_placeholder(value: &str) -> bool {
    let is_wrapped = [("<", ">"), ("[", "]"), ("{", "}"), ("(", ")"), ("__", "__"), ("@", "@"), ("&lt;", "&gt;")]
        .iter()
        .any(|(open, close)| value.starts_with(open) && value.ends_with(close) && is_plain(value));
    let is_opened = value.starts_with(['<', '[', '{', '('])
        && value[1..].chars().all(is_in_words)
        && words(value).all(|word| is_plausible(word) || word.len() == 2 || CREDENTIALS.has(word));
    let is_format = value.starts_with('%')
        && value.split('%').skip(1).all(|verb| verb.len() <= 2 || verb.ends_with("\\n"))
        && !value.split('%').skip(1).all(|verb| verb.len() == 2 && is_hex(verb));
    let says_so = digits(value) == 0 && (words(value).any(|word| PLACEHOLDERS.has(word)) || value.starts_with("your"));
    let is_constant = value.contains('_') && is_constant(value) && digits(value) <= 2;
    let is_embedded_call = value.starts_with('{') && value.ends_with(")}");
    is_wrapped || is_embedded_call || is_opened || is_format || says_so || is_constant || NOTHING.has(value)
}

/// Whether the value has few symbols beside its brackets.
fn is_plain(value: &str) -> bool {
    value.chars().filter(|c| !c.is_alphanumeric() && !is_in_words(*c)).count() <= 4
}
