//! The list of requests that a back end answers.

use anyhow::Result;
use hansard_curate::{Jobs, Usage};
use hansard_derive::graph::{EdgeView, GraphStats, NodeView, Subgraph};
use hansard_engine::ForgetRequest;
use hansard_engine::erase::Forgotten;
use hansard_notes::{FactRequest, FactView, NoteFields, NoteHistory, NoteView, Saved};
use hansard_projects::ProjectView;
use hansard_recall::injections::Recall;
use hansard_recall::{
    Blame, Conversation, ConversationRequest, Digest, EventView, Fix, Handoff, How, Overview, Question, Results,
    SearchRequest, SessionView, ShowRequest, Shown, Subagent,
};
use hansard_request::{Actor, Page, Paging, Refusal};

use super::inputs::{
    EventRequest, FactsRequest, NeighboursRequest, NodesRequest, NoteEdit, NotesRequest, PathRequest, SeenNote,
    SessionsRequest, WalkRequest,
};
use crate::doctor::Diagnosis;
use crate::status::Status;

/// Says whether the agent of this name has Hansard's hooks. None for one that is unknown or not installed.
pub type IsWired = dyn Fn(&str) -> Option<bool> + Send + Sync;

/// All that the HTTP API and the MCP tools can ask, on behalf of one caller.
///
/// The methods that have a default are those that only a local store can answer, and the default refuses. Their answers
/// are not narrowed to the caller's projects, so a server must not offer them to a caller whose reach is confined.
pub trait Requests {
    /// The same, with this as the current project, to which new notes and facts go.
    fn in_project(&self, name: &str) -> Result<Box<dyn Requests>>;

    /// Searches by word and by meaning.
    fn search(&self, request: &SearchRequest) -> Result<Results>;

    /// Reads anything that has a ref, within a budget.
    fn show(&self, request: &ShowRequest) -> Result<Shown>;

    fn list_projects(&self, paging: &Paging) -> Result<Page<ProjectView>>;

    /// The agents that have sessions.
    fn agent_names(&self) -> Result<Vec<String>>;

    /// Sessions, latest first.
    fn list_sessions(&self, request: &SessionsRequest) -> Result<Page<SessionView>>;

    /// Here and below, a session is named by its ref or by its agent's id for it.
    fn session(&self, session: &str) -> Result<SessionView>;

    /// A page of a session's events.
    fn conversation(&self, request: &ConversationRequest) -> Result<Conversation>;

    fn subagents(&self, session: &str) -> Result<Vec<Subagent>>;

    /// What a session asked, changed and left open. None means the current project's latest.
    fn digest(&self, session: Option<&str>) -> Result<Digest>;

    /// The agent's own command that resumes a session.
    fn resume(&self, session: &str) -> Result<String>;

    /// A session's working state. None means the current project's latest.
    fn handoff(&self, session: Option<&str>) -> Result<Handoff>;

    /// An event's text, from an offset.
    fn event(&self, request: &EventRequest) -> Result<EventView>;

    /// The sessions that changed or read a file.
    fn blame(&self, question: &Question) -> Result<Page<Blame>>;

    /// Where an error was seen, and what ended it.
    fn fix(&self, question: &Question) -> Result<Page<Fix>>;

    /// Commands that have worked.
    fn how(&self, question: &Question) -> Result<Page<How>>;

    /// The activity of the last days, by day, agent and project.
    fn overview(&self, days: u32) -> Result<Overview>;

    /// Notes, latest first.
    fn list_notes(&self, request: &NotesRequest) -> Result<Page<NoteView>>;

    /// Saves a new note.
    fn remember(&self, fields: &NoteFields, actor: Actor) -> Result<Saved>;

    fn note_history(&self, reference: &str) -> Result<NoteHistory>;

    fn edit_note(&self, edit: &NoteEdit, actor: Actor) -> Result<NoteView>;

    /// Takes back a note's last change.
    fn undo_note(&self, note: &SeenNote, actor: Actor) -> Result<NoteView>;

    /// The facts about an entity.
    fn list_facts(&self, request: &FactsRequest) -> Result<Page<FactView>>;

    fn add_fact(&self, request: &FactRequest, actor: Actor) -> Result<FactView>;

    /// Says that a fact no longer holds, from now on.
    fn end_fact(&self, reference: &str) -> Result<FactView>;

    /// The size of the graph.
    fn graph_stats(&self) -> Result<GraphStats> {
        Err(needs_local_store())
    }

    /// Finds nodes by name, or lists the most connected ones.
    fn nodes(&self, _request: &NodesRequest) -> Result<Page<NodeView>> {
        Err(needs_local_store())
    }

    /// A node's edges.
    fn neighbours(&self, _request: &NeighboursRequest) -> Result<Page<EdgeView>> {
        Err(needs_local_store())
    }

    /// The files that change with one.
    fn changed_together(&self, _request: &NeighboursRequest) -> Result<Page<NodeView>> {
        Err(needs_local_store())
    }

    /// All that is within a few steps of a node.
    fn walk(&self, _request: &WalkRequest) -> Result<Subgraph> {
        Err(needs_local_store())
    }

    /// A shortest path between two nodes.
    fn path(&self, _request: &PathRequest) -> Result<Subgraph> {
        Err(needs_local_store())
    }

    /// What the store holds, and whether capture keeps up.
    fn status(&self, _is_wired: &IsWired) -> Result<Status> {
        Err(needs_local_store())
    }

    /// Checks the store.
    fn doctor(&self, _is_wired: &IsWired) -> Result<Diagnosis> {
        Err(needs_local_store())
    }

    /// What [`Requests::forget`] would remove.
    fn forget_preview(&self, _request: &ForgetRequest, _actor: Actor) -> Result<Forgotten> {
        Err(needs_local_store())
    }

    /// Forgets for good.
    fn forget(&self, _request: &ForgetRequest, _actor: Actor) -> Result<Forgotten> {
        Err(needs_local_store())
    }

    /// The curator's queue.
    fn jobs(&self, _paging: &Paging) -> Result<Jobs> {
        Err(needs_local_store())
    }

    /// The spending on models, against its budget.
    fn usage(&self, _paging: &Paging) -> Result<Usage> {
        Err(needs_local_store())
    }

    /// What was injected into sessions on this machine.
    fn recalls(&self, _paging: &Paging) -> Result<Page<Recall>> {
        Err(needs_local_store())
    }
}

fn needs_local_store() -> anyhow::Error {
    Refusal::invalid("only a server with a store of its own can answer this")
}
