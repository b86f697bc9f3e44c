//! The back end that answers from a store on this machine.

use anyhow::Result;
use hansard_curate::{Jobs, Usage};
use hansard_derive::graph::{EdgeView, GraphStats, NodeView, Subgraph};
use hansard_engine::ForgetRequest;
use hansard_engine::erase::Forgotten;
use hansard_home::{Home, Reach, Token};
use hansard_notes::{FactRequest, FactView, NoteFields, NoteHistory, NoteView, Saved};
use hansard_projects::ProjectView;
use hansard_recall::injections::Recall;
use hansard_recall::{
    Blame, Conversation, ConversationRequest, Digest, EventView, Fix, Handoff, How, Overview, Question, Results,
    SearchRequest, SessionView, ShowRequest, Shown, Subagent,
};
use hansard_request::{Actor, Page, Paging};

use super::backend::{Backend, Work};
use super::inputs::{
    EventRequest, FactsRequest, NeighboursRequest, NodesRequest, NoteEdit, NotesRequest, PathRequest, SeenNote,
    SessionsRequest, WalkRequest,
};
use super::interface::{IsWired, Requests};
use crate::doctor::{Diagnosis, doctor};
use crate::facade::Hansard;
use crate::status::Status;

/// A store's folder, which is opened anew for each request.
pub struct LocalBackend {
    home: Home,
}

impl LocalBackend {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    fn home_with(&self, reach: &Reach) -> Home {
        Home { reach: reach.clone(), ..self.home.clone() }
    }
}

impl Backend for LocalBackend {
    fn open(&self, reach: &Reach, work: Work<'_>) -> Result<()> {
        Hansard::serving(self.home_with(reach), |store| work(store))
    }

    fn token_with(&self, secret: &str) -> Result<Option<Token>> {
        self.home.token_with(secret)
    }

    fn explain(&self, error: &anyhow::Error, reach: &Reach) -> String {
        self.home_with(reach).explain(error)
    }
}

// A call that is written `Hansard::name(self, ..)` goes to the store's own method of that name, not to the trait's.
impl Requests for Hansard {
    fn in_project(&self, name: &str) -> Result<Box<dyn Requests>> {
        Ok(Box::new(Hansard::in_project(self, name)?))
    }

    fn search(&self, request: &SearchRequest) -> Result<Results> {
        self.recall().search(request)
    }

    fn show(&self, request: &ShowRequest) -> Result<Shown> {
        self.recall().show(request)
    }

    fn list_projects(&self, paging: &Paging) -> Result<Page<ProjectView>> {
        self.projects().projects(paging)
    }

    fn agent_names(&self) -> Result<Vec<String>> {
        self.recall().agent_names()
    }

    fn list_sessions(&self, request: &SessionsRequest) -> Result<Page<SessionView>> {
        self.recall().sessions(&request.scope, &request.paging)
    }

    fn session(&self, session: &str) -> Result<SessionView> {
        self.recall().session(session)
    }

    fn conversation(&self, request: &ConversationRequest) -> Result<Conversation> {
        self.recall().conversation(request)
    }

    fn subagents(&self, session: &str) -> Result<Vec<Subagent>> {
        self.recall().subagents(session)
    }

    fn digest(&self, session: Option<&str>) -> Result<Digest> {
        self.recall().digest(session)
    }

    fn resume(&self, session: &str) -> Result<String> {
        self.recall().resume(session)
    }

    fn handoff(&self, session: Option<&str>) -> Result<Handoff> {
        self.recall().handoff(session)
    }

    fn event(&self, request: &EventRequest) -> Result<EventView> {
        self.recall().event(&request.reference, request.offset.unwrap_or(0))
    }

    fn blame(&self, question: &Question) -> Result<Page<Blame>> {
        self.recall().blame(question)
    }

    fn fix(&self, question: &Question) -> Result<Page<Fix>> {
        self.recall().fix(question)
    }

    fn how(&self, question: &Question) -> Result<Page<How>> {
        self.recall().how(question)
    }

    fn overview(&self, days: u32) -> Result<Overview> {
        self.recall().overview(days)
    }

    fn list_notes(&self, request: &NotesRequest) -> Result<Page<NoteView>> {
        self.recall().notes(&request.filter, &request.paging)
    }

    fn remember(&self, fields: &NoteFields, actor: Actor) -> Result<Saved> {
        Hansard::remember(self, fields, actor)
    }

    fn note_history(&self, reference: &str) -> Result<NoteHistory> {
        self.notes().note_history(reference)
    }

    fn edit_note(&self, edit: &NoteEdit, actor: Actor) -> Result<NoteView> {
        Hansard::edit_note(self, &edit.note.reference, edit.note.revision.as_deref(), &edit.fields, actor)
    }

    fn undo_note(&self, note: &SeenNote, actor: Actor) -> Result<NoteView> {
        self.notes().undo_note(&note.reference, note.revision.as_deref(), actor)
    }

    fn list_facts(&self, request: &FactsRequest) -> Result<Page<FactView>> {
        self.facts().facts(&request.entity, request.as_of.as_deref(), request.project.as_deref(), &request.paging)
    }

    fn add_fact(&self, request: &FactRequest, actor: Actor) -> Result<FactView> {
        self.facts().add_fact(request, actor)
    }

    fn end_fact(&self, reference: &str) -> Result<FactView> {
        self.facts().invalidate_fact(reference, None)
    }

    fn graph_stats(&self) -> Result<GraphStats> {
        self.graph().graph_stats()
    }

    fn nodes(&self, request: &NodesRequest) -> Result<Page<NodeView>> {
        let project = request.project.as_deref();
        match &request.name {
            Some(name) => self.graph().find_nodes(name, request.kind, project, &request.paging),
            None => self.graph().top_nodes(request.kind, project, &request.paging),
        }
    }

    fn neighbours(&self, request: &NeighboursRequest) -> Result<Page<EdgeView>> {
        self.graph().neighbours(&request.name, &request.paging)
    }

    fn changed_together(&self, request: &NeighboursRequest) -> Result<Page<NodeView>> {
        self.graph().changed_together(&request.name, &request.paging)
    }

    fn walk(&self, request: &WalkRequest) -> Result<Subgraph> {
        self.graph().walk(&request.name, request.limits)
    }

    fn path(&self, request: &PathRequest) -> Result<Subgraph> {
        self.graph().path(&request.from, &request.to, request.limits)
    }

    fn status(&self, is_wired: &IsWired) -> Result<Status> {
        Hansard::status(self, is_wired)
    }

    fn doctor(&self, is_wired: &IsWired) -> Result<Diagnosis> {
        Ok(doctor(self.home(), is_wired))
    }

    fn forget_preview(&self, request: &ForgetRequest, actor: Actor) -> Result<Forgotten> {
        self.forgetter().forget_preview(request, actor, &|_| {})
    }

    fn forget(&self, request: &ForgetRequest, actor: Actor) -> Result<Forgotten> {
        self.forgetter().forget(request, actor, &|_| {})
    }

    fn jobs(&self, paging: &Paging) -> Result<Jobs> {
        self.curator().jobs(paging)
    }

    fn usage(&self, paging: &Paging) -> Result<Usage> {
        self.curator().usage(paging)
    }

    fn recalls(&self, paging: &Paging) -> Result<Page<Recall>> {
        self.recall().recalls(paging)
    }
}
