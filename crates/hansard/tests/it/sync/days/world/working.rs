//! The steps that write: turns, notes, forks, runs off the record, and their capture and curation.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Work, World};
use crate::support::filler;
use crate::sync::days::agents::{Agent, Session};
use crate::sync::days::model::{Audience, DeviceId, Marker, SessionId, markers_in, text_of};

const DAY: i64 = 86_400_000;

fn audience_in(project: &str) -> Audience {
    match project {
        "shop" => Audience::Team,
        "diary" => Audience::Author,
        _ => Audience::Nobody,
    }
}

impl World {
    fn new_marker(
        &mut self,
        author: DeviceId,
        project: &'static str,
        audience: Audience,
        holder: Option<SessionId>,
    ) -> String {
        // A removal keeps apart what is written after it, unless the writer or the reader has yet to hear of it.
        let mut banned_on = BTreeSet::new();
        for (removed, remover) in &self.removed {
            let is_heard = !self.unheard.contains(removed);
            if author == *removed {
                banned_on.extend((0..self.devices.len()).filter(|other| other != removed && is_heard));
            } else if is_heard || author == *remover {
                banned_on.insert(*removed);
            }
        }
        self.markers.push(Marker {
            author,
            audience,
            holders: holder.into_iter().collect(),
            project,
            is_note: holder.is_none(),
            kept_on: BTreeSet::new(),
            banned_on,
            is_forgotten: false,
            is_retracted: false,
            may_be_lost: false,
        });
        text_of(self.markers.len() - 1)
    }

    /// A marker for what a session does in the folder of `project`.
    fn said_in(&mut self, id: SessionId, project: &'static str) -> String {
        let Work { device, project: own, is_off, .. } = self.sessions[id];
        let audience = match (audience_in(own), audience_in(project)) {
            _ if is_off => Audience::Nobody,
            (Audience::Nobody, _) | (_, Audience::Nobody) => Audience::Nobody,
            (Audience::Team, Audience::Team) => Audience::Team,
            _ => Audience::Author,
        };
        self.new_marker(device, own, audience, Some(id))
    }

    fn start(&mut self, device: DeviceId) -> SessionId {
        let project = self.pick(&["shop", "shop", "shop", "shop", "diary", "payroll", "clients/acme"]).unwrap();
        let agent = self.pick(&[Agent::ClaudeCode, Agent::Codex, Agent::Pi]).unwrap();
        let id = self.sessions.len();
        let sandbox = &self.devices[device];
        let session = Session::start(sandbox, agent, format!("session-{id:04}"), sandbox.home.join(project));
        self.tell(format!("starts {id} of {agent:?} in {project}"));
        self.sessions.push(Work { device, project, session, is_off: false });
        id
    }

    pub(super) fn pick_session(&mut self, device: DeviceId, is_wanted: impl Fn(&Work) -> bool) -> Option<SessionId> {
        let fits = |id: &SessionId| self.sessions[*id].device == device && is_wanted(&self.sessions[*id]);
        let ids: Vec<SessionId> = (0..self.sessions.len()).filter(fits).collect();
        self.pick(&ids)
    }

    fn turn(&mut self, id: SessionId, project: &'static str) {
        let first = self.markers.len();
        let [prompt, output, answer] = [(); 3].map(|()| self.said_in(id, project));
        let hidden = self.said_in(id, "clients");
        let diary = self.said_in(id, if audience_in(project) == Audience::Nobody { project } else { "diary" });
        let form = self.random.u8(..7);
        let session = &mut self.sessions[id].session;
        match form {
            0 => session.say("user", &format!("please see to {prompt} <private>{hidden}")),
            _ => session.say("user", &format!("please see to {prompt}")),
        }
        match form {
            1 => session.run("sort <.env | head", &hidden),
            2 => session.run("cd $HOME/clients && cat acme/*.txt", &hidden),
            3 => session.run("git -C ~/payroll log", &hidden),
            4 => session.run("env", &format!("API_TOKEN={hidden}")),
            _ => {}
        }
        session.run(if form == 5 { "cat ~/diary/today.md" } else { "make" }, if form == 5 { &diary } else { &output });
        session.say("assistant", &format!("done with {answer} {}", filler(700)));
        let unused = first + if form == 5 { 1 } else { 4 };
        self.markers[unused].audience = Audience::Nobody;
        self.tell(format!("turn of form {form} in {id}, markers from {first}"));
    }

    pub(super) fn work(&mut self, device: DeviceId) {
        let known = self.pick_session(device, |_| true).filter(|_| self.random.bool());
        let id = known.unwrap_or_else(|| self.start(device));
        let Work { project, is_off, .. } = self.sessions[id];
        self.turn(id, project);
        if self.sessions[id].session.agent != Agent::Pi && self.random.u8(..3) == 0 {
            let elsewhere = self.pick(&["diary", "payroll", "clients/acme"]).unwrap();
            let home = self.devices[device].home.clone();
            self.tell(format!("moves to {elsewhere}"));
            self.sessions[id].session.move_to(&home.join(elsewhere));
            self.turn(id, elsewhere);
            self.sessions[id].session.move_to(&home.join(project));
        }
        self.sessions[id].session.hook(&self.devices[device], "Stop", is_off, json!({}));
    }

    pub(super) fn remember(&mut self, device: DeviceId) {
        let project = self.pick(&["shop", "diary"]).unwrap();
        let marker = self.new_marker(device, project, audience_in(project), None);
        self.tell(format!("notes {marker} in {project}"));
        let mut command = self.devices[device].command(&["remember", &format!("keep {marker} in mind")]);
        crate::support::succeeded(command.current_dir(self.devices[device].home.join(project)).output().unwrap());
        self.markers.last_mut().unwrap().kept_on.insert(device);
    }

    pub(super) fn fork(&mut self, device: DeviceId) {
        let Some(parent) = self.pick_session(device, |work| work.session.agent != Agent::Codex) else { return };
        let id = self.sessions.len();
        let project = self.sessions[parent].project;
        let session = self.sessions[parent].session.fork(format!("session-{id:04}"));
        self.tell(format!("forks {parent} as {id}"));
        self.sessions.push(Work { device, project, session, is_off: false });
        let ancestor = self.sessions[parent].session.id.clone();
        for marker in self.markers_in_transcript(&ancestor, device) {
            self.markers[marker].holders.insert(id);
        }
        self.turn(id, project);
    }

    fn markers_in_transcript(&self, name: &str, device: DeviceId) -> BTreeSet<usize> {
        let files = crate::support::files(&self.devices[device].home);
        let own = files.iter().filter(|file| file.to_string_lossy().ends_with(&format!("{name}.jsonl")));
        own.flat_map(|file| markers_in(&std::fs::read(file).unwrap())).collect()
    }

    pub(super) fn go_off_the_record(&mut self, device: DeviceId) {
        let resumed = self.pick_session(device, |work| !work.is_off).filter(|_| self.random.bool());
        let id = resumed.unwrap_or_else(|| self.start(device));
        let project = self.sessions[id].project;
        let is_scanned_first = resumed.is_none() && self.random.bool();
        self.tell(format!("{id} goes off the record, scanned first: {is_scanned_first}"));
        self.sessions[id].is_off = true;
        self.sessions[id].session.skew = self.pick(&[0, -DAY, DAY]).unwrap();
        if !is_scanned_first {
            let source = json!({ "source": if resumed.is_some() { "resume" } else { "startup" } });
            assert_eq!(self.sessions[id].session.hook(&self.devices[device], "SessionStart", true, source), "");
        }
        self.turn(id, project);
        if is_scanned_first {
            self.ingest(device);
            self.sessions[id].session.hook(&self.devices[device], "Stop", true, json!({}));
            self.ingest(device);
        }
    }

    pub(super) fn ingest(&mut self, device: DeviceId) {
        self.tell("ingests");
        self.devices[device].run(&["ingest"]);
        for marker in self.markers.iter_mut().filter(|marker| marker.author == device && marker.is_alive()) {
            if !marker.is_note {
                marker.kept_on.insert(device);
            }
        }
    }

    pub(super) fn curate(&mut self, device: DeviceId) {
        self.ingest(device);
        self.tell("curates the shop");
        self.devices[device].run(&["curate", "--yes", "--project", "."]);
        let prompts = self.devices[device].home.join("prompts");
        for marker in markers_in(&std::fs::read(&prompts).unwrap_or_default()) {
            let model = &self.markers[marker];
            self.require(
                model.audience == Audience::Team && model.may_be_on(device),
                marker,
                "is in a curator's prompt",
            );
        }
        let _ = std::fs::remove_file(prompts);
    }
}
