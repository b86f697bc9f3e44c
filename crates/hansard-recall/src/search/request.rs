//! What a search takes and gives.

use std::collections::HashMap;

use hansard_model::{Kind, Ref, Seq, SessionId, Time};
use hansard_search::Evidence;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scope::Scope;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct SearchRequest {
    /// Any text. Double quotes mark a phrase.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub query: String,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub scope: Scope,
    /// Only these kinds: prompt, answer, thought, tool_call, tool_result, summary, passage, note
    #[cfg_attr(feature = "clap", arg(long = "kind", value_name = "KIND", value_delimiter = ','))]
    pub kinds: Vec<Kind>,
    /// Only this session, with a hit for each event
    #[cfg_attr(feature = "clap", arg(long))]
    pub session: Option<String>,
    /// Only sessions that read or changed this file
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATH"))]
    pub file: Option<String>,
    /// How many hits [default: 10]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub limit: Option<usize>,
    /// Where an earlier page ended
    #[cfg_attr(feature = "clap", arg(long))]
    pub cursor: Option<String>,
    /// By word only, without the model
    #[cfg_attr(feature = "clap", arg(long))]
    pub lexical: bool,
    /// Show why each hit ranks where it does
    #[cfg_attr(feature = "clap", arg(long))]
    pub explain: bool,
    /// A hit for each event, not for each session.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub per_event: bool,
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub not_session: Option<SessionId>,
    /// No typos forgiven.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub strict: bool,
    /// Read no more of the record than the hits themselves, since a hook is waiting.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub brief: bool,
}

impl SearchRequest {
    /// A search that is quick enough for a hook, and whose hits carry the evidence by which thresholds judge them.
    pub(crate) fn brief(query: String, scope: Scope, not_session: Option<SessionId>, limit: usize) -> Self {
        Self {
            query,
            scope,
            not_session,
            limit: Some(limit),
            lexical: true,
            explain: true,
            strict: true,
            brief: true,
            ..Self::default()
        }
    }
}

/// Makes a query of a text that was not written as one, so that its quotes do not mark phrases.
pub fn without_quotes(text: &str) -> String {
    text.replace('"', " ")
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hit {
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The agent's own id. None for a note.
    pub session: Option<String>,
    pub agent: Option<String>,
    /// The project's name. None for a global note.
    pub project: Option<String>,
    pub kind: Kind,
    pub time: Time,
    pub snippet: String,
    /// Byte ranges of the snippet that match.
    pub highlights: Vec<[usize; 2]>,
    /// Where the passage starts in the event's text. `show` takes it as a cursor.
    pub offset: usize,
    pub score: f32,
    pub title: Option<String>,
    /// The teammate that it came from.
    pub author: Option<String>,
    /// What has happened since, such as a note that replaced the one made from this.
    pub remark: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<HashMap<String, f32>>")]
    pub explain: Option<Evidence>,
    #[serde(skip)]
    pub(crate) seq: Seq,
    /// The share of the query's weight that it has.
    #[serde(skip)]
    pub(crate) coverage: f32,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub next: Option<String>,
    /// What limits these results, such as an index that is catching up.
    pub notices: Vec<String>,
    /// Whether meaning took part in the ranking.
    pub semantic: bool,
}
