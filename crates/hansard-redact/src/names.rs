//! Says how sure a name is to be a secret's.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::lines::{QUOTES, is_inside_word, is_word_byte, run, run_back, strip_end_any_case};
use crate::list::WordList;
use crate::spelling::{has_lower_case, is_number, is_unspaced, words};
use crate::vocabulary::{PASSWORDS, SERVICES};

const LONGEST_NAME: usize = 80;
const CREDENTIAL_PARTS: WordList = WordList::words("key token secret pass pwd pswd _pw psk cred auth _pat");

/// Last words that say which copy of a secret is meant, as in `DB_PASSWORD_PROD`.
const VARIANTS: WordList = WordList::words(
    "prod production dev development staging stage test live local old new value val raw plain plaintext b base \
     data hex str string confirmation confirm v",
);
/// Last words that say that the value is about a secret, or about a service, and is no secret itself.
const ATTRIBUTES: WordList = WordList::words(
    "id ids uuid guid name names file path dir url uri host type kind hash sha digest checksum fingerprint commit \
     version ref arn count length len size prefix pattern regex format label header field env var time at date ttl \
     account project org team channel guild user issue zone app workspace release event trace alias address \
     error offset code",
);
/// What comes before `key` when it is a credential.
const SECRET_KEYS: WordList = WordList::words(
    "api access secret private priv auth signing encryption master account license licence client app application \
     admin service subscription consumer shared preshared hmac jwt deploy write role aes",
);
/// What comes before `key` or `token` when it finds, orders or counts something.
const HARMLESS: WordList = WordList::words(
    "cache sort primary foreign partition row range idempotency public pub publishable host object map index lookup \
     storage dedup dedupe unique group routing query translation page next prev continuation pagination cursor sync \
     max min num total input output per eos bos pad unk sep cls mask stop start end cancel cancellation last first \
     s gpg recaptcha site verify verifying hot short progress websocket",
);
/// Words that make a name one of a message or a switch, as in `forgot_password`.
const ABOUT_PASSWORDS: WordList = WordList::words(
    "forgot forgotten reset show hide is has use uses need needs require requires invalid wrong bad incorrect missing \
     empty weak change enter label error err msg message hint prompt no ask allow check validate toggle update route \
     icon btn button title placeholder",
);
/// What comes before `pass` when it is short for a password.
const ACCOUNTS: WordList = WordList::words(
    "db database smtp mail email imap ftp sftp ssh user admin root mysql pg postgres redis mongo ldap auth store key \
     login wifi vpn sudo become require rabbitmq default",
);

/// What comes before `pass` when it is a run over something, or a test's result.
const RUNS: WordList =
    WordList::words("render first second last num max min multi single low high band shadow compute must should all");
/// What comes before `secret` when it is the name of a Secret in Kubernetes.
const RESOURCES: WordList = WordList::words("existing pull tls");
/// Words that hint at a secret as the last of a name, and words that do so anywhere else in it.
const LAST_HINTS: WordList =
    WordList::words("auth oauth basicauth credential credentials cred creds pat secrets passwords");
const INNER_HINTS: WordList = WordList::words("secret password token apikey");

/// What a name says about its value, from the surest sign of a secret to the least sure.
#[derive(Clone, Copy, PartialEq)]
pub enum NameKind {
    /// Its value can be short and have spaces.
    Password,
    /// Such as `client_secret` and `api_key`.
    Secret,
    /// Such as `token` and `pass`, which also mean other things. A value of mere words is none.
    Likely,
    /// Such as `STRIPE_KEY`, whose value must be random.
    Doubtful,
    /// A mere `key`, whose value must not even look like a hash or an id.
    Key,
}

/// A name in the text to which a secret may be given.
pub struct SecretName<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    pub kind: NameKind,
}

/// One of these is in every name of a secret.
pub fn anchors() -> impl Iterator<Item = &'static str> {
    CREDENTIAL_PARTS.all().chain(["pw:", "pw=", "pw "]).chain(SERVICES.all())
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'-'
}

impl<'a> SecretName<'a> {
    /// The name that holds the anchor, if it can be a secret's and a value can follow it.
    pub fn around(text: &'a str, anchor: Range<usize>) -> Option<Self> {
        // The anchors for `pw` include the character after it.
        let anchor = anchor.start..anchor.start + run(&text[anchor], is_name_byte).len();
        // Most anchors are the start of a longer word, such as `author` or `tokenizer`.
        let ending = run(head(&text[anchor.end..], 8), |byte| byte.is_ascii_lowercase());
        if !matches!(ending, "" | "word" | "wd" | "phrase" | "code" | "s" | "ential" | "entials" | "ci") {
            return None;
        }
        let end = anchor.end + run(head(&text[anchor.end..], LONGEST_NAME), is_name_byte).len();

        // The `n` of an escaped line break is no part of the name.
        let mut start = anchor.start - run_back(tail(&text[..anchor.start], LONGEST_NAME), is_name_byte).len();
        if start < anchor.start && text[..start].ends_with('\\') {
            start += 1;
        }
        let name = &text[start..end];
        // A sentence can tell a password in more ways than any other secret.
        let is_password = matches!(ending, "word" | "wd" | "phrase" | "code");
        let is_command_setting = name.starts_with('-') || name == "requirepass" || !has_lower_case(name);
        let takes_words = is_password || is_command_setting || name.ends_with("_pass");
        let is_test_result = name == "PASS" && text[end..].starts_with([':', ' ']) && !text[end..].starts_with(" =");
        if is_test_result || (!takes_words && is_followed_by_no_value(&text[end..])) {
            return None;
        }
        let is_service = SERVICES.has(&text[anchor]);
        let kind = kind_of(name, word_before(text, start), is_service)?;
        Some(Self { text: name, span: start..end, kind })
    }

    /// The name whose word in another language is at `anchor`.
    pub fn foreign(text: &'a str, anchor: Range<usize>, kind: NameKind) -> Option<Self> {
        let rest = head(&text[anchor.end..], 8);
        let is_inflection = |c: char| c.is_alphabetic() && !c.is_ascii() && !is_unspaced(c);
        let ending = rest.len() - rest.trim_start_matches(is_inflection).len();
        let is_latin = text[anchor.clone()].starts_with(|c: char| c.is_ascii());
        if is_latin && rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        // A password can end a compound, as in German, but `clave` also ends `enclave`.
        if is_latin && kind != NameKind::Password && is_inside_word(text, anchor.start) {
            return None;
        }
        let qualifier = run_back(tail(&text[..anchor.start], LONGEST_NAME), is_name_byte);
        let span = anchor.start - qualifier.len()..anchor.end + ending;
        Some(Self { text: &text[span.clone()], span, kind })
    }

    /// Whether it is written as an environment variable is.
    pub fn is_variable(&self) -> bool {
        self.text.is_ascii() && !has_lower_case(self.text)
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }
}

/// A quick test that rules out most names in code and prose: the end of an expression follows, or a short
/// word that is part of more.
fn is_followed_by_no_value(rest: &str) -> bool {
    if let Some(rest) = rest.strip_prefix(['.', ')', '/', ';', '(']) {
        return !rest.starts_with(QUOTES);
    }
    let joint = run(head(rest, 16), |byte| b" :=,&*".contains(&byte));
    let word = run(head(&rest[joint.len()..], 16), |byte| byte.is_ascii_alphabetic());
    let after = &rest[joint.len() + word.len()..];
    if !joint.contains(' ')
        || word.is_empty()
        || matches!(word, "is" | "was" | "to" | "for" | "value" | "Some" | "String")
    {
        return false;
    }
    let is_typed = after.starts_with(" = ");
    let is_sentence = joint == " " && after.starts_with([':', '\n']) && word.len() < 12;
    let is_code = (after.starts_with([' ', ',', '(', ')']) && word.len() < 12)
        || (joint.contains(":=") && after.starts_with('.'));
    !is_typed && (is_sentence || is_code)
}

/// The `api` of `api.key` and of `API key`.
fn word_before(text: &str, start: usize) -> &str {
    let before = tail(&text[..start], LONGEST_NAME);
    before.strip_suffix(['.', ' ', ':']).map_or("", |before| run_back(before, |byte| byte.is_ascii_alphabetic()))
}

/// Judges a name mostly by its last word and the one before that. None if it is no secret's name.
fn kind_of(name: &str, word_before: &str, has_service: bool) -> Option<NameKind> {
    let mut words: Vec<_> = words(name).filter(|word| !is_number(word)).collect();
    while words.len() > 1 && words.last().is_some_and(|last| VARIANTS.has(last)) {
        words.pop();
    }
    let (&last, others) = words.split_last()?;
    // The output of a test run has the names of tests, each with its result.
    if others.first() == Some(&"Test") {
        return None;
    }
    let qualifier = others.last().copied().unwrap_or(word_before);
    let is = |word: &str| last.eq_ignore_ascii_case(word);
    let ends_with = |word: &str| strip_end_any_case(last, word).is_some();
    let is_qualified_variable = !has_lower_case(name) && !others.is_empty();

    if ends_with("token") {
        (!HARMLESS.has(qualifier) || others.is_empty()).then_some(NameKind::Likely)
    } else if let Some(joined) = strip_end_any_case(last, "key") {
        kind_of_key(if joined.len() > 1 { joined } else { qualifier }, others)
    } else if ends_with("secret") {
        // Kubernetes refers to its Secrets by name.
        (!RESOURCES.has(qualifier)).then_some(NameKind::Secret)
    } else if is("pass") || is("pwd") || is("pw") || is("psk") {
        let is_sure = is_qualified_variable || ACCOUNTS.has(qualifier) || matches!(name, "Pwd" | "PWD") || is("psk");
        (!RUNS.has(qualifier)).then_some(if is_sure { NameKind::Password } else { NameKind::Likely })
    } else if PASSWORDS.has_end_of(last) || (is("word") && qualifier.eq_ignore_ascii_case("pass")) {
        let is_about = others.iter().any(|word| ABOUT_PASSWORDS.has(word));
        Some(if is_about { NameKind::Likely } else { NameKind::Password })
    } else if let Some(account) = strip_end_any_case(last, "pass").or_else(|| strip_end_any_case(last, "pwd")) {
        ACCOUNTS.has(account).then_some(NameKind::Password)
    } else if name == "REDISCLI_AUTH" || name == "masterauth" {
        Some(NameKind::Password)
    } else if is("keys") || is("tokens") {
        SECRET_KEYS.has(qualifier).then_some(NameKind::Doubtful)
    } else {
        let has_secret_key = words
            .windows(2)
            .any(|pair| pair[1].eq_ignore_ascii_case("key") && (is_qualified_variable || SECRET_KEYS.has(pair[0])));
        let is_telling =
            has_service || LAST_HINTS.has(last) || has_secret_key || others.iter().any(|word| INNER_HINTS.has(word));
        (is_telling && !ATTRIBUTES.has(last)).then_some(NameKind::Doubtful)
    }
}

/// Judges a name that ends in `key`. `others` are its words before the last.
fn kind_of_key(qualifier: &str, others: &[&str]) -> Option<NameKind> {
    if SECRET_KEYS.has(qualifier)
        || strip_end_any_case(qualifier, "api").is_some()
        || strip_end_any_case(qualifier, "access").is_some()
    {
        Some(NameKind::Secret)
    } else if HARMLESS.has(qualifier) || others.iter().any(|word| word.eq_ignore_ascii_case("public")) {
        None
    } else if others.is_empty() && !SERVICES.has(qualifier) {
        Some(NameKind::Key)
    } else {
        Some(NameKind::Doubtful)
    }
}
