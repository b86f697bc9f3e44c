//! What someone chose to keep: notes, and facts for the graph.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::{Ref, RefKind, Uid};
use crate::serialise::is_default;
use crate::time::Time;

/// Defines an enum whose variants are stored, shown and typed as words in snake case.
macro_rules! word_enum {
    ($(#[$meta:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[derive(strum::Display, strum::VariantArray, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($variants)* }

        read_as_word!($name);
    };
}

word_enum!(NoteKind {
    Decision,
    Preference,
    #[default]
    Fact,
    Fix,
    Pattern,
    Diary,
    Task,
    Skill
});
word_enum!(TaskStatus {
    #[default]
    Open,
    Doing,
    Done,
    Dropped
});
word_enum!(NoteState {
    #[default]
    Active,
    Superseded,
    Rejected
});
word_enum!(
    /// Who wrote something. The curator may revise only its own work.
    Origin { #[default] Person, Agent, Curator }
);

/// One immutable revision of a note. A revision that no other names as a parent is a head, and two heads are a conflict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Note {
    /// The same in every revision.
    pub id: Uid,
    pub revision: Uid,
    #[serde(skip_serializing_if = "is_default")]
    pub parents: Vec<Uid>,
    /// For a revision that an undo made, the one that it brought back.
    #[serde(skip_serializing_if = "is_default")]
    pub restores: Option<Uid>,
    pub time: Time,
    pub kind: NoteKind,
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub body: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    /// From 1 to 5.
    pub importance: u8,
    pub pinned: bool,
    pub state: NoteState,
    #[serde(skip_serializing_if = "is_default")]
    pub superseded_by: Option<Uid>,
    #[serde(skip_serializing_if = "is_default")]
    pub expires: Option<Time>,
    /// For a task.
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<TaskStatus>,
    /// The agent or person that a task is for.
    #[serde(skip_serializing_if = "is_default")]
    pub recipient: Option<String>,
    pub origin: Origin,
    /// The teammate who wrote this revision. None for the store's owner.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
    /// The project's key. None for a global note.
    pub project: Option<String>,
    /// The events that it came from.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<Uid>,
    /// Related notes.
    #[serde(skip_serializing_if = "is_default")]
    pub links: Vec<Uid>,
}

impl Note {
    pub fn reference(&self) -> Ref {
        Ref::new(RefKind::Note, self.id)
    }

    /// The text that is searched.
    pub fn text(&self) -> String {
        // A title that was cut from the body is not repeated.
        let is_title_in_body = self.body.starts_with(self.title.trim_end_matches('…'));
        let title = if is_title_in_body { "" } else { self.title.as_str() };
        let tags = self.tags.iter().map(|tag| format!("#{tag}")).collect::<Vec<_>>().join(" ");
        [title, &self.body, &tags].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// Whether it still holds: not superseded, rejected or expired.
    pub fn stands(&self, now: Time) -> bool {
        self.state == NoteState::Active && self.expires.is_none_or(|end| now < end)
    }

    /// Every string in it that someone wrote, and that may therefore hold a secret.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.title, &mut self.body].into_iter().chain(&mut self.tags).chain(&mut self.recipient)
    }
}

/// An asserted statement that holds during a window of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fact {
    pub id: Uid,
    pub subject: String,
    pub predicate: String,
    pub object: String,
    pub valid_from: Time,
    /// None while it holds. When copies disagree, the earliest end wins.
    pub valid_until: Option<Time>,
    pub origin: Origin,
    /// The teammate who asserted it. None for the store's owner.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
    /// The project's key. None for a global fact.
    pub project: Option<String>,
    /// The event that it came from.
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<Uid>,
}

impl Fact {
    /// The predicate that makes its subject another name for its object.
    pub const ALIAS: &str = "alias_of";

    pub fn reference(&self) -> Ref {
        Ref::new(RefKind::Fact, self.id)
    }

    pub fn holds_at(&self, time: Time) -> bool {
        self.valid_from <= time && self.valid_until.is_none_or(|end| time < end)
    }

    /// Every string in it that someone wrote, and that may therefore hold a secret.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.subject, &mut self.predicate, &mut self.object].into_iter()
    }
}
