//! Ties each anchor to the finder that looks at the text around it.

use std::ops::Range;
use std::sync::LazyLock;

use crate::anchors::Anchors;
use crate::commands::{self, Command};
use crate::format::Format;
use crate::names::{self, Name};
use crate::{assignment, files, headers, private_keys, prose, providers, urls, vocabulary};

/// Takes the text and the place of the anchor.
type FindOne = fn(&str, Range<usize>) -> Option<Range<usize>>;

type FindSeveral = fn(&str, Range<usize>, &mut Vec<Range<usize>>);

#[derive(Clone, Copy)]
pub enum Clue {
    Name,
    ForeignName(names::Kind),
    Token(&'static Format),
    Command(&'static Command),
    Several(FindSeveral),

    Other(FindOne),
}

static OTHERS: &[(&[&str], FindOne)] = &[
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

pub static CLUES: LazyLock<Anchors<Clue>> = LazyLock::new(|| {
    let mut clues = Vec::new();
    clues.extend(names::anchors().map(|anchor| (anchor, Clue::Name)));
    clues.extend(vocabulary::FOREIGN_PASSWORDS.all().map(|word| (word, Clue::ForeignName(names::Kind::Password))));
    clues.extend(vocabulary::FOREIGN_KEYS.all().map(|word| (word, Clue::ForeignName(names::Kind::Doubtful))));
    for format in providers::FORMATS {
        clues.extend(format.marks.split(' ').map(|mark| (mark, Clue::Token(format))));
    }
    for command in commands::COMMANDS {
        clues.extend(command.programs.split(',').map(|program| (program, Clue::Command(command))));
    }
    clues.extend(files::KUBERNETES_KINDS.iter().map(|kind| (*kind, Clue::Several(files::kubernetes_secret))));
    clues.push(("\"kty\"", Clue::Several(private_keys::json_web_key)));
    for (anchors, find) in OTHERS {
        clues.extend(anchors.iter().map(|anchor| (*anchor, Clue::Other(*find))));
    }
    Anchors::new(clues)
});

impl Clue {
    /// Adds the secrets that this clue leads to.
    pub fn follow(self, text: &str, anchor: Range<usize>, found: &mut Vec<Range<usize>>) {
        let value_of = |name: Name| assignment::secret(text, &name).or_else(|| prose::secret(text, &name));
        match self {
            Self::Name => found.extend(Name::around(text, anchor).and_then(value_of)),
            Self::ForeignName(kind) => found.extend(Name::foreign(text, anchor, kind).and_then(value_of)),
            Self::Token(format) => found.extend(format.token(text, anchor)),
            Self::Command(command) => commands::passwords(command, text, anchor, found),
            Self::Several(find) => find(text, anchor, found),
            Self::Other(find) => found.extend(find(text, anchor)),
        }
    }
}
