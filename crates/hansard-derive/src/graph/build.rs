//! Deriving nodes and edges from events and notes, a page at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use hansard_model::text::one_line;
use hansard_model::{Details, Kind, ProjectId, Seq, SessionId, Time, Uid, fault};
use hansard_projects::relative;
use hansard_request::{Progress, Step};
use hansard_store::{Change, EventRow, Record, Session, StoredEvent, StoredNote};

use super::store::{EDGE, Edge, Graph, NodeKind, Relation, State, identity, term};
use crate::commands;

/// Pages of the record per transaction, beside a capture.
pub const FEW_PAGES: usize = 24;
/// The same for a rebuild, which has the memory to itself. Each transaction rewrites much of the index of edges.
pub const MANY_PAGES: usize = 200;
const REMEMBERED_CALLS: usize = 4096;
/// The most files and commands that a fix is put down to.
const REMEDIES: usize = 8;

/// Brings the graph up to the record's end. Each transaction holds its own watermark, so a kill loses only that one.
pub fn follow(graph: &mut Graph, record: &Record, pages: usize, progress: Progress) -> Result<()> {
    let before = graph.state.mark;
    while graph.state.mark.seq < record.totals()?.seq {
        let transaction =
            rusqlite::Transaction::new_unchecked(&graph.connection, rusqlite::TransactionBehavior::Immediate)?;
        let mut builder = Builder { graph, record, state: graph.state, pending: Pending::default() };
        for _ in 0..pages {
            let Some(delta) = record.delta(builder.state.mark.seq)? else { break };
            record.snapshot(|| builder.redo(&delta.changes))?;
            delta.events.into_iter().try_for_each(|stored| builder.event(stored))?;
            delta.notes.iter().try_for_each(|stored| builder.note(stored))?;
            builder.state.mark = delta.reached;
        }
        builder.flush()?;
        let state @ State { mark, nodes, edges, .. } = builder.state;
        graph
            .run("UPDATE state SET seq = ?, token = ?, nodes = ?, edges = ?", (mark.seq, mark.commit, nodes, edges))?;
        fault::point()?;
        transaction.commit()?;
        graph.state = state;
        progress(Step::Linking { done: mark.seq as u64, total: record.totals()?.seq as u64 });
    }
    if graph.state.mark != before {
        graph.empty_log(Duration::from_millis(20))?;
    }
    Ok(())
}

type EdgeKey = (i64, Relation, i64, i64);

/// What one transaction has looked up or has yet to write.
#[derive(Default)]
struct Pending {
    nodes: HashMap<i64, i64>,
    degrees: BTreeMap<i64, i64>,
    /// In the order of the table, so that writing them touches each page once.
    edges: BTreeMap<EdgeKey, Edge>,
    sessions: HashMap<SessionId, Option<std::rc::Rc<(Session, i64)>>>,
    calls: HashMap<Uid, Details>,
}

struct Builder<'a> {
    graph: &'a Graph,
    record: &'a Record,
    state: State,
    pending: Pending,
}

impl Builder<'_> {
    fn node(&mut self, kind: NodeKind, project: ProjectId, key: &str, name: &str) -> Result<i64> {
        let hash = identity(kind, project, key);
        if let Some(id) = self.pending.nodes.get(&hash) {
            return Ok(*id);
        }
        let term = term(name, kind == NodeKind::File);
        let id = match self.graph.number("SELECT id FROM nodes WHERE term = ? AND hash = ?", (&term, hash))? {
            Some(id) => id,
            None => {
                self.graph.run(
                    "INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?, ?, 0)",
                    (&term, hash, kind as u8, project, name),
                )?;
                self.state.nodes += 1;
                self.graph.connection.last_insert_rowid()
            }
        };
        self.pending.nodes.insert(hash, id);
        Ok(id)
    }

    fn named(&mut self, kind: NodeKind, project: ProjectId, name: &str) -> Result<i64> {
        self.node(kind, project, name, name)
    }

    fn session_node(&mut self, agent: &str, id: &str) -> Result<i64> {
        self.node(NodeKind::Session, ProjectId::default(), &format!("{agent} {id}"), id)
    }

    fn edge(&mut self, src: i64, relation: Relation, dst: i64, owner: i64) -> &mut Edge {
        let owner = if owner == src { 0 } else { owner };
        let empty =
            Edge { src, relation, dst, owner, count: 0, failures: 0, last: 0, passed: 0, failed: 0, time: Time::MIN };
        self.pending.edges.entry((src, relation, dst, owner)).or_insert(empty)
    }

    fn link(&mut self, src: i64, relation: Relation, dst: i64, owner: i64, (seq, time): (Seq, Time)) {
        let edge = self.edge(src, relation, dst, owner);
        (edge.count, edge.last, edge.time) = (edge.count + 1, seq, edge.time.max(time));
    }

    fn write_edges(&mut self, edges: BTreeMap<EdgeKey, Edge>) -> Result<()> {
        for Edge { src, relation, dst, owner, count, failures, last, passed, failed, time } in edges.into_values() {
            let values = (src, relation as u8, dst, owner, count, failures, last, passed, failed, time.0);
            if self.graph.run("INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)? == 1 {
                self.state.edges += 1;
                [src, dst].into_iter().for_each(|node| *self.pending.degrees.entry(node).or_default() += 1);
            } else {
                let sql = "UPDATE edges SET count = count + ?5, failures = failures + ?6, last = max(last, ?7), passed = max(passed, ?8),
                           failed = max(failed, ?9), time = max(time, ?10) WHERE (src, relation, dst, owner) = (?1, ?2, ?3, ?4)";
                self.graph.run(sql, values)?;
            }
        }
        Ok(())
    }

    /// Writes what is pending, and deletes the nodes that have lost their last edge.
    fn flush(&mut self) -> Result<()> {
        let edges = std::mem::take(&mut self.pending.edges);
        self.write_edges(edges)?;
        for (node, change) in std::mem::take(&mut self.pending).degrees {
            self.graph.run("UPDATE nodes SET degree = degree + ? WHERE id = ?", (change, node))?;
            if change < 0 {
                self.state.nodes -= self.graph.run("DELETE FROM nodes WHERE id = ? AND degree = 0", [node])? as i64;
            }
        }
        Ok(())
    }

    /// Drops the edges of each session and note that changed, and derives them again from what is left.
    fn redo(&mut self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let (mut owners, mark) = (HashSet::default(), self.state.mark.seq);
        let rows = self.record.event_rows(changes.iter().map(|change| change.target))?;
        let rows: HashMap<Seq, EventRow> = rows.into_iter().map(|row| (row.seq, row)).collect();
        for change in changes.iter().filter(|change| change.target <= mark) {
            let now = rows.get(&change.target);
            // Prose that was only reworded changes no edge.
            if now
                .is_none_or(|row| row.kind.is_tool() || row.kind == Kind::Prompt || Some(row.session) != change.session)
            {
                owners.insert(change.session.map_or(-change.target, i64::from));
                owners.extend(now.map(|row| i64::from(row.session)));
            }
        }
        if owners.is_empty() {
            return Ok(());
        }
        self.flush()?;
        for owner in owners.clone() {
            let citing = "SELECT -last FROM edges WHERE dst = (SELECT node FROM owners WHERE id = ?) AND relation = ?";
            owners.extend(self.graph.all(citing, (owner, Relation::Cites as u8), |row| Ok(row.get::<_, i64>(0)?))?);
        }
        owners.iter().try_for_each(|owner| self.drop_owner(*owner))?;
        self.flush()?;
        for owner in owners {
            match u32::try_from(owner).map(SessionId) {
                Ok(session) => self.replay(session)?,
                Err(_) => self
                    .record
                    .note_at(-owner)?
                    .filter(|note| note.seq > self.state.since)
                    .map_or(Ok(()), |note| self.note(&note))?,
            }
        }
        Ok(())
    }

    fn drop_owner(&mut self, owner: i64) -> Result<()> {
        let Some(node) = self.graph.number("DELETE FROM owners WHERE id = ? RETURNING node", [owner])? else {
            return Ok(());
        };
        self.graph.run("DELETE FROM failures WHERE owner = ?", [node])?;
        for sql in [
            "DELETE FROM edges WHERE src = ? RETURNING src, dst",
            "DELETE FROM edges WHERE owner = ? AND owner != 0 RETURNING src, dst",
        ] {
            for ends in self.graph.all(sql, [node], |row| Ok([row.get::<_, i64>(0)?, row.get(1)?]))? {
                self.state.edges -= 1;
                ends.into_iter().for_each(|end| *self.pending.degrees.entry(end).or_default() -= 1);
            }
        }
        Ok(())
    }

    /// A session's own events up to the watermark, in the order in which they first came.
    fn replay(&mut self, session: SessionId) -> Result<()> {
        let mut seqs = Vec::new();
        for thread in self.record.threads(session)? {
            for row in self.record.rows_of(thread.id, self.state.since) {
                let row = row?;
                seqs.extend((row.thread == thread.id && row.seq <= self.state.mark.seq).then_some(row.seq));
            }
        }
        seqs.sort_unstable();
        seqs.into_iter().try_for_each(|seq| self.record.event(seq)?.map_or(Ok(()), |stored| self.event(stored)))
    }

    fn own(&self, owner: i64, node: i64) -> Result<()> {
        self.graph.run("INSERT OR IGNORE INTO owners VALUES (?, ?, NULL)", (owner, node)).map(drop)
    }

    fn event(&mut self, StoredEvent { row, event }: StoredEvent) -> Result<()> {
        if !matches!(row.kind, Kind::Prompt | Kind::ToolCall | Kind::ToolResult) {
            return Ok(());
        }
        if !self.pending.sessions.contains_key(&row.session) {
            let known = self.record.session(row.session)?.map(|session| self.enter(session)).transpose()?;
            self.pending.sessions.insert(row.session, known.map(std::rc::Rc::new));
        }
        let Some(known) = self.pending.sessions[&row.session].clone() else { return Ok(()) };
        let ((session, node), when) = ((&known.0, known.1), (row.seq, row.time));
        match row.kind {
            Kind::ToolCall => {
                for (relation, target) in self.targets(session, &event.details)? {
                    self.link(node, relation, target, node, when);
                }
                if event.details.todo.is_some() {
                    self.graph.run("UPDATE owners SET plan = ? WHERE id = ?", (row.seq, row.session))?;
                }
                if self.pending.calls.len() >= REMEMBERED_CALLS {
                    self.pending.calls.clear();
                }
                self.pending.calls.insert(row.uid, event.details);
            }
            Kind::ToolResult => self.result(session, node, &row, &event.details, &event.text)?,
            _ => {
                let project = self.named(NodeKind::Project, session.project.id, &session.project.name)?;
                let branch = event
                    .details
                    .branch
                    .map(|branch| self.named(NodeKind::Branch, session.project.id, &branch))
                    .transpose()?;
                let parent =
                    session.forked_from.as_ref().map(|parent| self.session_node(&session.agent, parent)).transpose()?;
                let targets = [(Relation::In, Some(project)), (Relation::On, branch), (Relation::ForkedFrom, parent)];
                targets
                    .into_iter()
                    .filter_map(|(relation, target)| Some((relation, target?)))
                    .for_each(|(relation, target)| self.link(node, relation, target, node, when));
            }
        }
        Ok(())
    }

    /// Every session has an edge to its project, so that its node is never without one.
    fn enter(&mut self, session: Session) -> Result<(Session, i64)> {
        let node = self.session_node(&session.agent, &session.native)?;
        let project = self.named(NodeKind::Project, session.project.id, &session.project.name)?;
        self.edge(node, Relation::In, project, node);
        self.own(session.id.into(), node)?;
        Ok((session, node))
    }

    /// What a call touches.
    fn targets(&mut self, session: &Session, call: &Details) -> Result<Vec<(Relation, i64)>> {
        let (project, mut targets) = (session.project.id, Vec::new());
        let reads = call
            .reads
            .iter()
            .map(String::as_str)
            .chain(call.command.iter().flat_map(|command| commands::files_shown(command)));
        for (relation, file) in reads
            .map(|file| (Relation::Read, file))
            .chain(call.writes.iter().map(|file| (Relation::Edited, file.as_str())))
        {
            let path = relative(hansard_model::text::head(file, 1000), session.cwd.as_deref(), session.root.as_deref());
            targets.push((relation, self.named(NodeKind::File, project, &path)?));
        }
        if let Some(command) = &call.command {
            targets.push((
                Relation::Ran,
                self.node(NodeKind::Command, project, command, &commands::command_name(command))?,
            ));
        }
        Ok(targets)
    }

    fn result(&mut self, session: &Session, node: i64, row: &EventRow, result: &Details, output: &str) -> Result<()> {
        let Some(call) = result.call else { return Ok(()) };
        let call = match self.pending.calls.remove(&call) {
            Some(call) => call,
            None => self.record.event_by_uid(call)?.map(|call| call.event.details).unwrap_or_default(),
        };
        let (command, project, when) =
            (call.command.as_deref().unwrap_or_default(), session.project.id, (row.seq, row.time));
        let failed = result.failed || (!command.is_empty() && commands::looks_failed(command, output));
        if command.is_empty() && !failed {
            return Ok(());
        }
        let targets = self.targets(session, &call)?;
        for (relation, target) in &targets {
            let edge = self.edge(node, *relation, *target, node);
            *(if failed { &mut edge.failed } else { &mut edge.passed }) = row.seq;
            edge.failures += u32::from(failed);
        }
        let Some(&(Relation::Ran, ran)) = targets.last() else { return Ok(()) };
        let task = Uid::of(&[&commands::task(command)]).number();
        let made = commands::commits(command, output).map(|commit| (NodeKind::Commit, Relation::Committed, commit));
        for (kind, relation, name) in made.chain(
            commands::pull_request(command, output)
                .map(|link| (NodeKind::PullRequest, Relation::Opened, one_line(link, 200))),
        ) {
            let target = self.named(kind, project, &name)?;
            self.link(node, relation, target, node, when);
        }
        if !failed {
            return self.fixed(node, task, ran, when);
        } else if let Some(signature) = commands::signature(output, result.exit.is_some()) {
            let error = self.named(NodeKind::Error, project, &signature)?;
            self.link(ran, Relation::FailedWith, error, node, when);
            self.graph.run(
                "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?, ?, NULL)",
                (node, row.seq, task, ran, error),
            )?;
        }
        Ok(())
    }

    /// A command has passed. Each open failure of its kind was fixed by the edits since, or else by the commands.
    fn fixed(&mut self, session: i64, task: i64, passing: i64, when: (Seq, Time)) -> Result<()> {
        let open =
            "SELECT seq, error FROM failures INDEXED BY failures_open WHERE owner = ? AND task = ? AND fixed IS NULL";
        let failures =
            self.graph.all(open, (session, task), |row| Ok((row.get::<_, Seq>(0)?, row.get::<_, i64>(1)?)))?;
        if failures.is_empty() {
            return Ok(());
        }
        let own = self
            .pending
            .edges
            .extract_if((session, Relation::In, 0, 0)..(session + 1, Relation::In, 0, 0), |_, _| true)
            .collect();
        self.write_edges(own)?;
        let since = format!(
            "SELECT {EDGE}, name FROM edges e JOIN nodes ON id = dst WHERE src = ? AND relation = ? AND last > ? AND count > failures ORDER BY last, name LIMIT 64"
        );
        for (seq, error) in failures {
            let done = |relation: Relation| {
                self.graph.all(&since, (session, relation as u8, seq), |row| {
                    Ok((row.get::<_, i64>(2)?, row.get::<_, String>(10)?))
                })
            };
            let mut remedies = done(Relation::Edited)?;
            if remedies.is_empty() {
                remedies = done(Relation::Ran)?
                    .into_iter()
                    .filter(|(node, name)| *node == passing || commands::changes_things(name))
                    .collect();
            }
            remedies
                .into_iter()
                .take(REMEDIES)
                .for_each(|(remedy, _)| self.link(error, Relation::FixedBy, remedy, session, when));
            self.graph.run("UPDATE failures SET fixed = ? WHERE owner = ? AND seq = ?", (when.0, session, seq))?;
        }
        Ok(())
    }

    fn note(&mut self, stored: &StoredNote) -> Result<()> {
        let mut targets = Vec::new();
        if let Some(project) = stored.project.map(|id| self.record.project(id)).transpose()?.flatten() {
            targets.push((Relation::In, self.named(NodeKind::Project, project.id, &project.name)?));
        }
        for source in &stored.note.sources {
            let session = self
                .record
                .event_row_by_uid(*source)?
                .map(|row| self.record.session(row.session))
                .transpose()?
                .flatten();
            if let Some(session) = session {
                let node = self.session_node(&session.agent, &session.native)?;
                self.own(session.id.into(), node)?;
                targets.push((Relation::Cites, node));
            }
        }
        if !targets.is_empty() {
            let name = format!("{} {}", stored.note.reference(), one_line(&stored.note.title, 100));
            let node = self.node(NodeKind::Note, ProjectId::default(), &stored.note.revision.to_string(), &name)?;
            self.own(-stored.seq, node)?;
            targets
                .into_iter()
                .for_each(|(relation, target)| self.link(node, relation, target, node, (stored.seq, stored.note.time)));
        }
        Ok(())
    }
}
