//! Which nodes and edges a prompt, a tool's call, its result and a note make.

use std::rc::Rc;

use anyhow::Result;
use foldhash::HashMap;
use hansard_model::text::{head, one_line};
use hansard_model::{Details, Event, Kind, Seq, SessionId, Uid};
use hansard_projects::relative;
use hansard_store::{Record, Session, StoredEvent, StoredNote};

use super::batch::{Batch, EdgeKey, Witness};
use crate::commands;
use crate::graph::rows::{NodeId, NodeKind, Owner, Relation};
use crate::graph::store::Graph;

/// The most calls that wait in memory for their results. Others are read from the record again.
const REMEMBERED_CALLS: usize = 4096;
/// The most files and commands that a fix is put down to, and the most that are looked at for it.
const REMEDIES: usize = 8;
const REMEDY_CANDIDATES: usize = 64;
const PATH_BYTES: usize = 1000;
const LINK_BYTES: usize = 200;
const NOTE_TITLE_BYTES: usize = 100;

/// A session that has its node.
struct SessionNode {
    session: Session,
    node: NodeId,
}

/// A command that has its result.
struct Run {
    session: NodeId,
    command: NodeId,
    /// The hash of the command's [`commands::task`].
    task: i64,
    result: Witness,
}

pub struct Builder<'a> {
    pub record: &'a Record,
    pub batch: Batch<'a>,
    /// The sessions that have been looked up, with None for one that is gone.
    sessions: HashMap<SessionId, Option<Rc<SessionNode>>>,
    calls: HashMap<Uid, Details>,
}

impl<'a> Builder<'a> {
    pub fn new(graph: &'a Graph, record: &'a Record) -> Self {
        Self { record, batch: Batch::new(graph), sessions: HashMap::default(), calls: HashMap::default() }
    }

    /// Writes the batch, and forgets all that was looked up, which a change in the record can make stale.
    pub fn flush(&mut self) -> Result<()> {
        self.sessions = HashMap::default();
        self.calls = HashMap::default();
        self.batch.flush()
    }

    pub fn add_event(&mut self, StoredEvent { row, event }: StoredEvent) -> Result<()> {
        if !matches!(row.kind, Kind::Prompt | Kind::ToolCall | Kind::ToolResult) {
            return Ok(());
        }
        let Some(owner) = self.session(row.session)? else { return Ok(()) };
        let witness = Witness { seq: row.seq, time: row.time };
        match row.kind {
            Kind::ToolCall => self.add_call(&owner, row.uid, event.details, witness),
            Kind::ToolResult => self.add_result(&owner, &event, witness),
            _ => self.add_prompt(&owner, &event.details, witness),
        }
    }

    fn session(&mut self, id: SessionId) -> Result<Option<Rc<SessionNode>>> {
        if let Some(known) = self.sessions.get(&id) {
            return Ok(known.clone());
        }
        let added = match self.record.session(id)? {
            Some(session) => Some(Rc::new(self.add_session(session)?)),
            None => None,
        };
        self.sessions.insert(id, added.clone());
        Ok(added)
    }

    /// Every session has an edge to its project, so that its node is never without one.
    fn add_session(&mut self, session: Session) -> Result<SessionNode> {
        let node = self.batch.session_node(&session.agent, &session.native)?;
        let project = self.batch.named_node(NodeKind::Project, session.project.id, &session.project.name)?;
        self.batch.edge(EdgeKey::new(node, Relation::In, project));
        self.batch.add_owner(Owner::Session(session.id), node)?;
        Ok(SessionNode { session, node })
    }

    /// A prompt links its session to its project, its branch and the session that it was forked from.
    fn add_prompt(&mut self, owner: &SessionNode, prompt: &Details, witness: Witness) -> Result<()> {
        let session = &owner.session;
        let project = self.batch.named_node(NodeKind::Project, session.project.id, &session.project.name)?;
        self.batch.link(EdgeKey::new(owner.node, Relation::In, project), witness);
        if let Some(branch) = &prompt.branch {
            let branch = self.batch.named_node(NodeKind::Branch, session.project.id, branch)?;
            self.batch.link(EdgeKey::new(owner.node, Relation::On, branch), witness);
        }
        if let Some(parent) = &session.forked_from {
            let parent = self.batch.session_node(&session.agent, parent)?;
            self.batch.link(EdgeKey::new(owner.node, Relation::ForkedFrom, parent), witness);
        }
        Ok(())
    }

    fn add_call(&mut self, owner: &SessionNode, uid: Uid, call: Details, witness: Witness) -> Result<()> {
        for (relation, target) in self.targets(&owner.session, &call)? {
            self.batch.link(EdgeKey::new(owner.node, relation, target), witness);
        }
        if call.todo.is_some() {
            let id = Owner::Session(owner.session.id).stored_id();
            self.batch.graph.run("UPDATE owners SET plan = ? WHERE id = ?", (witness.seq, id))?;
        }
        if self.calls.len() >= REMEMBERED_CALLS {
            self.calls.clear();
        }
        self.calls.insert(uid, call);
        Ok(())
    }

    /// What a call touches: the files that it reads, those that it writes, and last its command.
    fn targets(&mut self, session: &Session, call: &Details) -> Result<Vec<(Relation, NodeId)>> {
        let shown = call.command.as_deref().map(commands::files_shown).unwrap_or_default();
        let mut targets = Vec::new();
        for file in call.reads.iter().map(String::as_str).chain(shown) {
            targets.push((Relation::Read, self.file_node(session, file)?));
        }
        for file in &call.writes {
            targets.push((Relation::Edited, self.file_node(session, file)?));
        }
        if let Some(command) = &call.command {
            let name = commands::command_name(command);
            let node = self.batch.node(NodeKind::Command, Some(session.project.id), command, &name)?;
            targets.push((Relation::Ran, node));
        }
        Ok(targets)
    }

    fn file_node(&mut self, session: &Session, file: &str) -> Result<NodeId> {
        let path = relative(head(file, PATH_BYTES), session.cwd.as_deref(), session.root.as_deref());
        self.batch.named_node(NodeKind::File, session.project.id, &path)
    }

    fn take_call(&mut self, uid: Uid) -> Result<Details> {
        match self.calls.remove(&uid) {
            Some(call) => Ok(call),
            None => Ok(self.record.event_by_uid(uid)?.map(|call| call.event.details).unwrap_or_default()),
        }
    }

    /// Marks the call's edges as passed or failed. A command's result can also show a commit, an error or a fix.
    fn add_result(&mut self, owner: &SessionNode, result: &Event, witness: Witness) -> Result<()> {
        let Some(call) = result.details.call else { return Ok(()) };
        let call = self.take_call(call)?;
        let command = call.command.as_deref().unwrap_or_default();
        let failed = result.details.failed || (!command.is_empty() && commands::looks_failed(command, &result.text));
        if command.is_empty() && !failed {
            return Ok(());
        }
        let targets = self.targets(&owner.session, &call)?;
        for &(relation, target) in &targets {
            let edge = self.batch.edge(EdgeKey::new(owner.node, relation, target));
            if failed {
                edge.failed = witness.seq;
                edge.failures += 1;
            } else {
                edge.passed = witness.seq;
            }
        }
        let Some(&(Relation::Ran, command_node)) = targets.last() else { return Ok(()) };
        self.add_commits_and_pull_request(owner, command, &result.text, witness)?;
        let task = Uid::of(&[&commands::task(command)]).number();
        let run = Run { session: owner.node, command: command_node, task, result: witness };
        if failed { self.add_failure(&owner.session, &run, result) } else { self.close_failures(&run) }
    }

    fn add_commits_and_pull_request(
        &mut self,
        owner: &SessionNode,
        command: &str,
        output: &str,
        witness: Witness,
    ) -> Result<()> {
        let project = owner.session.project.id;
        for commit in commands::commits(command, output) {
            let commit = self.batch.named_node(NodeKind::Commit, project, &commit)?;
            self.batch.link(EdgeKey::new(owner.node, Relation::Committed, commit), witness);
        }
        if let Some(link) = commands::pull_request(command, output) {
            let request = self.batch.named_node(NodeKind::PullRequest, project, &one_line(link, LINK_BYTES))?;
            self.batch.link(EdgeKey::new(owner.node, Relation::Opened, request), witness);
        }
        Ok(())
    }

    /// A command has failed. If its output names an error, the failure stays open until one of its kind passes.
    fn add_failure(&mut self, session: &Session, run: &Run, result: &Event) -> Result<()> {
        let Some(signature) = commands::signature(&result.text, result.details.exit.is_some()) else { return Ok(()) };
        let error = self.batch.named_node(NodeKind::Error, session.project.id, &signature)?;
        self.batch.link(EdgeKey::new(run.command, Relation::FailedWith, error).owned_by(run.session), run.result);
        let values = (run.session, run.result.seq, run.task, run.command, error);
        self.batch.graph.run("INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?, ?, NULL)", values)?;
        Ok(())
    }

    /// A command has passed, so each open failure of its kind in the session was fixed.
    fn close_failures(&mut self, run: &Run) -> Result<()> {
        let graph = self.batch.graph;
        let sql =
            "SELECT seq, error FROM failures INDEXED BY failures_open WHERE owner = ? AND task = ? AND fixed IS NULL";
        let open: Vec<(Seq, NodeId)> = graph.all(sql, (run.session, run.task), |row| Ok((row.get(0)?, row.get(1)?)))?;
        if open.is_empty() {
            return Ok(());
        }
        self.batch.write_edges_from(run.session)?;
        for (failure, error) in open {
            for (remedy, _) in remedies(graph, run, failure)?.into_iter().take(REMEDIES) {
                self.batch.link(EdgeKey::new(error, Relation::FixedBy, remedy).owned_by(run.session), run.result);
            }
            let values = (run.result.seq, run.session, failure);
            graph.run("UPDATE failures SET fixed = ? WHERE owner = ? AND seq = ?", values)?;
        }
        Ok(())
    }

    /// A note is linked to its project and to the sessions that it came from. With neither, it has no node.
    pub fn add_note(&mut self, stored: &StoredNote) -> Result<()> {
        let note = &stored.note;
        let mut targets = Vec::new();
        if let Some(id) = stored.project
            && let Some(project) = self.record.project(id)?
        {
            targets.push((Relation::In, self.batch.named_node(NodeKind::Project, project.id, &project.name)?));
        }
        for source in &note.sources {
            let Some(event) = self.record.event_row_by_uid(*source)? else { continue };
            let Some(session) = self.record.session(event.session)? else { continue };
            let node = self.batch.session_node(&session.agent, &session.native)?;
            self.batch.add_owner(Owner::Session(session.id), node)?;
            targets.push((Relation::Cites, node));
        }
        if targets.is_empty() {
            return Ok(());
        }
        let name = format!("{} {}", note.reference(), one_line(&note.title, NOTE_TITLE_BYTES));
        let node = self.batch.node(NodeKind::Note, None, &note.revision.to_string(), &name)?;
        self.batch.add_owner(Owner::Note(stored.seq), node)?;
        for (relation, target) in targets {
            self.batch.link(EdgeKey::new(node, relation, target), Witness { seq: stored.seq, time: note.time });
        }
        Ok(())
    }
}

/// What a failure was fixed by when `passing` passed: the edits since, or else the commands. Each has its name.
fn remedies(graph: &Graph, passing: &Run, failure: Seq) -> Result<Vec<(NodeId, String)>> {
    let sql = format!(
        "SELECT dst, name FROM edges JOIN nodes ON id = dst
         WHERE src = ? AND relation = ? AND last > ? AND count > failures
         ORDER BY last, name LIMIT {REMEDY_CANDIDATES}"
    );
    let done_since = |relation: Relation| -> Result<Vec<(NodeId, String)>> {
        graph.all(&sql, (passing.session, relation as u8, failure), |row| Ok((row.get(0)?, row.get(1)?)))
    };
    let edited = done_since(Relation::Edited)?;
    if !edited.is_empty() {
        return Ok(edited);
    }
    let mut ran = done_since(Relation::Ran)?;
    ran.retain(|(command, name)| *command == passing.command || commands::changes_things(name));
    Ok(ran)
}
