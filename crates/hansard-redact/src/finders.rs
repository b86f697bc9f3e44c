//! Lists the anchors, each with the finder that looks for a secret in the text around it.

use std::ops::Range;
use std::sync::LazyLock;

use crate::anchors::Anchors;
use crate::commands::{self, CommandRule};
use crate::format::TokenFormat;
use crate::names::{self, NameKind, SecretName};
use crate::{assignment, files, headers, private_keys, prose, providers, urls, vocabulary};

/// Takes the text and the place of the anchor.
type FindOne = fn(&str, Range<usize>) -> Option<Range<usize>>;

/// Also takes the list to which it adds what it finds.
type FindSeveral = fn(&str, Range<usize>, &mut Vec<Range<usize>>);

#[derive(Clone, Copy)]
pub enum SecretFinder {
    /// The anchor is part of a name, to which a secret may be given.
    Named,
    /// The anchor is such a name in another language.
    ForeignNamed(NameKind),
    /// The anchor is the mark of a provider's token.
    Token(&'static TokenFormat),
    /// The anchor is the name of a program that takes a password.
    Program(&'static CommandRule),
    One(FindOne),
    Several(FindSeveral),
}

static SINGLE_FINDERS: &[(&[&str], FindOne)] = &[
    (&["://", ":\\/\\/"], urls::password),
    (&["@tcp(", "@unix("], urls::password_without_scheme),
    (urls::SIGNATURES, urls::signature),
    (urls::WEBHOOKS, urls::webhook),
    (&["authorization"], headers::authorization),
    (&["bearer "], headers::bearer),
    (&["cookie"], headers::cookie),
    (&["-----BEGIN ", "---- BEGIN "], private_keys::from_start),
    (&["-----END "], private_keys::from_end),
    (&["Private-Lines:"], private_keys::putty),
    (private_keys::ENCODED_STARTS, private_keys::encoded),
    (&["machine ", "default login "], files::netrc),
    (files::POSTGRES_PORTS, files::pgpass),
    (prose::PAIRS, prose::pair),
    (&[":thin:"], urls::oracle_password),
    (&["identified "], files::sql_account),
    (commands::piped::READERS, commands::piped::password),
    (&["auth(", "login(", "credential(", "credentials(", "auth=(", "auth = (", "connection("], assignment::argument),
];

pub static FINDERS: LazyLock<Anchors<SecretFinder>> = LazyLock::new(|| {
    let mut finders = Vec::new();
    finders.extend(names::anchors().map(|anchor| (anchor, SecretFinder::Named)));
    finders
        .extend(vocabulary::FOREIGN_PASSWORDS.all().map(|word| (word, SecretFinder::ForeignNamed(NameKind::Password))));
    finders.extend(vocabulary::FOREIGN_KEYS.all().map(|word| (word, SecretFinder::ForeignNamed(NameKind::Doubtful))));
    for format in providers::FORMATS {
        finders.extend(format.marks.split(' ').map(|mark| (mark, SecretFinder::Token(format))));
    }
    for rule in commands::RULES {
        finders.extend(rule.programs.split(',').map(|program| (program, SecretFinder::Program(rule))));
    }
    finders.extend(files::KUBERNETES_KINDS.iter().map(|kind| (*kind, SecretFinder::Several(files::kubernetes_secret))));
    finders.push(("\"kty\"", SecretFinder::Several(private_keys::json_web_key)));
    for (anchors, find) in SINGLE_FINDERS {
        finders.extend(anchors.iter().map(|anchor| (*anchor, SecretFinder::One(*find))));
    }
    Anchors::new(finders)
});

impl SecretFinder {
    /// Adds the secrets that the anchor leads to.
    pub fn find(self, text: &str, anchor: Range<usize>, found: &mut Vec<Range<usize>>) {
        let value_of = |name: SecretName| assignment::secret(text, &name).or_else(|| prose::secret(text, &name));
        match self {
            Self::Named => found.extend(SecretName::around(text, anchor).and_then(value_of)),
            Self::ForeignNamed(kind) => found.extend(SecretName::foreign(text, anchor, kind).and_then(value_of)),
            Self::Token(format) => found.extend(format.token(text, anchor)),
            Self::Program(rule) => commands::passwords(rule, text, anchor, found),
            Self::Several(find) => find(text, anchor, found),
            Self::One(find) => found.extend(find(text, anchor)),
        }
    }
}
