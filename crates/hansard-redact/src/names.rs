//! Says how sure a name is to be a secret's.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::lines::{is_word_byte, run, run_back};
use crate::spelling::{has_lower_case, is_number, is_unspaced, words};
use crate::vocabulary::{List, PASSWORDS, SERVICES};

const LONGEST_NAME: usize = 80;
const CREDENTIAL_PARTS: List = List::words("key token secret pass pwd pswd _pw psk cred auth _pat");

/// Last words that say which copy of a secret is meant, as in `DB_PASSWORD_PROD`.
const VARIANTS: List = List::words(
    "prod production dev development staging stage test live local old new value val raw plain plaintext b base \
     data hex str string confirmation confirm v",
);
/// Last words that say that the value is about a secret, or about a service, and is no secret itself.
const ATTRIBUTES: List = List::words(
    "id ids uuid guid name names file path dir url uri host type kind hash sha digest checksum fingerprint commit \
     version ref arn count length len size prefix pattern regex format label header field env var time at date ttl \
     account project org team channel guild user issue zone app workspace release event trace alias address error offset code",
);
/// What comes before `key` when it is a credential.
const SECRET_KEYS: List = List::words(
    "api access secret private priv auth signing encryption master account license licence client app application \
     admin service subscription consumer shared preshared hmac jwt deploy write role aes",
);
/// What comes before `key` or `token` when it finds, orders or counts something.
const HARMLESS: List = List::words(
    "cache sort primary foreign partition row range idempotency public pub publishable host object map index lookup \
     storage dedup dedupe unique group routing query translation page next prev continuation pagination cursor sync \
     max min num total input output per eos bos pad unk sep cls mask stop start end cancel cancellation last first \
     s gpg recaptcha site verify verifying hot short",
);
/// Words that make a name one of a message or a switch, as in `forgot_password`.
const ABOUT_PASSWORDS: List = List::words(
    "forgot forgotten reset show hide is has use uses need needs require requires invalid wrong bad incorrect missing \
     empty weak change enter label error err msg message hint prompt no ask allow check validate toggle update route \
     icon btn button title placeholder",
);
/// What comes before `pass` when it is short for a password.
const ACCOUNTS: List = List::words(
    "db database smtp mail email imap ftp sftp ssh user admin root mysql pg postgres redis mongo ldap auth store key \
     login wifi vpn sudo become require rabbitmq default",
);

/// From the surest to the least sure.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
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

pub struct Name<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    pub kind: Kind,
}

/// One of these is in every name of a secret.
pub fn anchors() -> impl Iterator<Item = &'static str> {
    CREDENTIAL_PARTS.all().chain(SERVICES.all())
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'-'
}

impl<'a> Name<'a> {
    /// The name that holds the anchor, if it can be a secret's and a value can follow it.
    pub fn around(text: &'a str, anchor: Range<usize>) -> Option<Self> {
        // Most anchors are the start of a longer word, such as `author` or `tokenizer`.
        let ending = run(head(&text[anchor.end..], 8), |byte| byte.is_ascii_lowercase());
        if !matches!(ending, "" | "word" | "wd" | "phrase" | "code" | "s" | "ential" | "entials" | "ci") {
            return None;
        }
        let end = anchor.end + run(head(&text[anchor.end..], LONGEST_NAME), is_name_byte).len();
        // Of all names, only a password can end the sentence that tells it.
        let is_last = text[end..].starts_with(['.', ')', '/', ';']);
        if is_last && ending != "word" {
            return None;
        }
        let mut start = anchor.start - run_back(tail(&text[..anchor.start], LONGEST_NAME), is_name_byte).len();
        if start < anchor.start && text[..start].ends_with('\\') {
            start += 1;
        }
        let name = &text[start..end];
        let is_service = !CREDENTIAL_PARTS.has(&text[anchor]);
        let kind = kind_of(name, word_before(text, start), is_service)?;
        Some(Self { text: name, span: start..end, kind })
    }

    /// The name whose word in another language is at `anchor`.
    pub fn foreign(text: &'a str, anchor: Range<usize>, kind: Kind) -> Option<Self> {
        let rest = head(&text[anchor.end..], 8);
        let is_inflection = |c: char| c.is_alphabetic() && !c.is_ascii() && !is_unspaced(c);
        let ending = rest.len() - rest.trim_start_matches(is_inflection).len();
        let is_latin = text[anchor.clone()].starts_with(|c: char| c.is_ascii());
        if is_latin && rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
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

/// The `api` of `api.key` and of `API key`.
fn word_before(text: &str, start: usize) -> &str {
    let before = tail(&text[..start], LONGEST_NAME);
    before.strip_suffix(['.', ' ', ':']).map_or("", |before| run_back(before, |byte| byte.is_ascii_alphabetic()))
}

fn kind_of(name: &str, word_before: &str, has_service: bool) -> Option<Kind> {
    let mut words: Vec<_> = words(name).filter(|word| !is_number(word)).collect();
    while words.len() > 1 && words.last().is_some_and(|last| VARIANTS.has(last)) {
        words.pop();
    }
    let (last, others) = words.split_last()?;
    let qualifier = others.last().copied().unwrap_or(word_before);
    let is = |word: &str| last.eq_ignore_ascii_case(word);
    let ends_with = |word| List::words(word).has_end_of(last);
    let is_qualified_variable = !has_lower_case(name) && !others.is_empty();
    if others.first().is_some_and(|first| first.eq_ignore_ascii_case("test"))
        && name.starts_with('T')
        && has_lower_case(name)
    {
        return None;
    }

    if PASSWORDS.has_end_of(last) || (is("word") && qualifier.eq_ignore_ascii_case("pass")) {
        let is_about = others.iter().any(|word| ABOUT_PASSWORDS.has(word));
        Some(if is_about { Kind::Likely } else { Kind::Password })
    } else if is("pass") || is("pwd") || is("pw") || is("psk") {
        let is_sure = is_qualified_variable || ACCOUNTS.has(qualifier) || matches!(name, "Pwd" | "PWD") || is("psk");
        Some(if is_sure { Kind::Password } else { Kind::Likely })
    } else if ends_with("pass pwd") {
        let account = &last[..last.len() - if ends_with("pwd") { 3 } else { 4 }];
        ACCOUNTS.has(account).then_some(Kind::Password)
    } else if ends_with("secret") {
        Some(Kind::Secret)
    } else if ends_with("token") {
        (!HARMLESS.has(qualifier) || others.is_empty()).then_some(Kind::Likely)
    } else if ends_with("key") || is("keys") {
        kind_of_key(last, qualifier, others)
    } else if ends_with("auth credential credentials creds cred") || is("pat") {
        let is_password = is_qualified_variable && qualifier.eq_ignore_ascii_case("rediscli") || is("masterauth");
        Some(if is_password { Kind::Password } else { Kind::Doubtful })
    } else {
        let mentions_secret = || others.iter().any(|word| List::words("secret password token apikey key").has(word));
        let is_telling = has_service || is("secrets") || is("tokens") || is("passwords") || mentions_secret();
        (is_telling && !ATTRIBUTES.has(last)).then_some(Kind::Doubtful)
    }
}

fn kind_of_key(last: &str, qualifier: &str, others: &[&str]) -> Option<Kind> {
    let joined = &last[..last.len().saturating_sub(3)];
    let qualifier = if joined.len() > 1 { joined } else { qualifier };
    if SECRET_KEYS.has_end_of(qualifier) {
        Some(if last.ends_with(['s', 'S']) { Kind::Doubtful } else { Kind::Secret })
    } else if HARMLESS.has(qualifier) || others.iter().any(|word| List::words("public pub").has(word)) {
        None
    } else if (others.is_empty() && !SERVICES.has(qualifier)) || last.ends_with('s') {
        Some(Kind::Key)
    } else {
        Some(Kind::Doubtful)
    }
}
