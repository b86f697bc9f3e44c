//! The tools that read past sessions: `search`, `show`, `ask` and `handoff`.

use anyhow::Result;
use hansard_core::recall::{Question, Scope, SearchRequest, ShowRequest};
use hansard_core::request::{Paging, Refusal};
use hansard_core::requests::{Requests, SessionsRequest};
use hansard_model::Kind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::{CURRENT_PROJECT, Lenient, PROJECT, chosen_project, variants_except};
use super::offer::{Offer, offer};
use super::tool::{PageSize, ToolCall, plain};

const DEFAULT_HITS: usize = 6;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    #[serde(flatten)]
    request: SearchRequest,
    /// A model does better with one kind than with a list. It is parsed as on the command line.
    #[serde(default)]
    kind: Lenient<String>,
}

impl Search {
    fn into_request(self, page: PageSize) -> Result<SearchRequest> {
        let mut request = self.request;
        if let Some(kind) = self.kind.0 {
            request.kinds.push(kind.parse::<Kind>().map_err(Refusal::invalid)?);
        }
        // A session that is named may be in any project.
        request.scope.project = if request.session.is_some() { None } else { chosen_project(request.scope.project) };
        request.limit = Some(request.limit.unwrap_or(DEFAULT_HITS).min(page.hits));
        Ok(request)
    }
}

impl ToolCall for Search {
    const NAME: &str = "search";
    const DESCRIPTION: &str = "Search past sessions and notes by word and meaning. Returns refs for `show`.";
    const OFFERED: Option<&[Offer]> = Some(&[
        offer("query", "Words, a description or a pasted error; \"quotes\" for a phrase").required(),
        offer("project", PROJECT),
        offer("kind", "").one_of(|| variants_except(&[Kind::Thought, Kind::Passage])),
        offer("agent", ""),
        offer("author", ""),
        offer("session", "Search within this session"),
        offer("file", "Only sessions that touched this file"),
        offer("since", "A date, or 3d"),
        offer("until", ""),
        offer("limit", ""),
        offer("cursor", ""),
    ]);

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String> {
        let request = self.into_request(page)?;
        let results = store.search(&request)?;
        let mut reply = String::new();
        for notice in &results.notices {
            reply.push_str(notice);
            reply.push('\n');
        }
        if results.hits.is_empty() && request.scope.project.is_some() {
            reply.push_str("Only one project was searched; pass project \"all\" for the rest.\n");
        }
        reply.push_str(&plain(&results));
        Ok(reply)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Show {
    #[serde(flatten)]
    request: ShowRequest,
}

impl ToolCall for Show {
    const NAME: &str = "show";
    const DESCRIPTION: &str = "Read a ref: an event among its neighbours, a session with its digest, or a note.";
    const OFFERED: Option<&[Offer]> = Some(&[
        offer("ref", "").required(),
        offer("around", "Events on each side; 0 for the event's full text"),
        offer("cursor", ""),
    ]);

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String> {
        let request = ShowRequest { budget: Some(page.text_bytes()), ..self.request };
        Ok(plain(&store.show(&request)?))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Ask {
    question: Lenient<QuestionKind>,
    /// The path, the error, or words
    #[serde(default)]
    about: Lenient<String>,
    #[serde(default)]
    #[schemars(description = PROJECT)]
    project: Lenient<String>,
    #[serde(default)]
    cursor: Lenient<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum QuestionKind {
    Blame,
    Fix,
    How,
    Sessions,
}

impl ToolCall for Ask {
    const NAME: &str = "ask";
    const DESCRIPTION: &str = "blame: sessions that changed or read a file, and why. \
        fix: where an error was seen and what made it go away. \
        how: commands that worked here. \
        sessions: the latest ones.";

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String> {
        let project = chosen_project(self.project.0);
        let paging = page.of_long_items(self.cursor.0);
        Ok(match self.question.or_refuse("`question` is blame, fix, how or sessions")? {
            QuestionKind::Blame => plain(&store.blame(&question(self.about, project, paging)?)?),
            QuestionKind::Fix => plain(&store.fix(&question(self.about, project, paging)?)?),
            QuestionKind::How => plain(&store.how(&question(self.about, project, paging)?)?),
            QuestionKind::Sessions => {
                let scope = Scope { project, ..Scope::default() };
                plain(&store.list_sessions(&SessionsRequest { scope, paging })?)
            }
        })
    }
}

fn question(about: Lenient<String>, project: Option<String>, paging: Paging) -> Result<Question> {
    Ok(Question {
        about: about.or_refuse("this question needs `about`")?,
        all: project.is_none(),
        project: project.filter(|project| project != CURRENT_PROJECT),
        paging,
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Handoff {
    /// Default: this project's last, which may be yours
    #[serde(default)]
    session: Lenient<String>,
}

impl ToolCall for Handoff {
    const NAME: &str = "handoff";
    const DESCRIPTION: &str =
        "A session's working state, to take it over from any agent, and the command that resumes it.";

    fn run(self, store: &dyn Requests, _: PageSize) -> Result<String> {
        Ok(plain(&store.handoff(self.session.0.as_deref())?))
    }
}
