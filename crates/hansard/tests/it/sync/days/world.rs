//! A team of five devices, the steps that it can take, and the checks after each.

mod checks;
mod forgetting;
mod sharing;
mod working;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;

use super::agents::Session;
use super::model::{DeviceId, Marker};
use crate::sync::team::{Device, Team, repository};

/// The first two are the owner's.
const NAMES: [&str; 5] = ["one", "one", "two", "three", "four"];
/// It keeps its prompts, and its summary retells every marker of the conversation.
const CURATOR: &str =
    r#"echo "{\"summary\":\"it was about $(tee -a "$0" | grep '^E[0-9]' | grep -o 'qzmark[0-9]*x' | xargs)\"}""#;

struct Work {
    device: DeviceId,
    project: &'static str,
    session: Session,
    is_off: bool,
}

pub struct World {
    seed: u64,
    random: Rng,
    team: Team,
    devices: Vec<Device>,
    sessions: Vec<Work>,
    markers: Vec<Marker>,
    /// For each device that has a backup, how many markers there were at the time.
    backups: BTreeMap<DeviceId, usize>,
    /// Each removed device, with the one that removed it.
    removed: BTreeMap<DeviceId, DeviceId>,
    /// The removals of which some device may not have heard, because a roster was late.
    unheard: BTreeSet<DeviceId>,
    /// Who wrote each object of the space.
    writers: BTreeMap<PathBuf, DeviceId>,
    /// The steps so far, for the message of a failure.
    story: Vec<String>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let (team, owner) = Team::new();
        let laptop = team.machine_of(&owner);
        let members = NAMES[2..].iter().map(|name| team.member(name));
        let devices: Vec<Device> = [owner, laptop].into_iter().chain(members).map(Device::sharing).collect();
        for device in &devices {
            repository(device, "diary");
            repository(device, "payroll");
            let curator = json!(["sh", "-c", CURATOR, device.home.join("prompts")]);
            device.configure(&format!(
                "[capture]\nexclude = ['~/clients', '.env', 'https://example.com/dev/payroll']\n\
                 [curate]\nprovider = 'command'\ncommand = {curator}\nskills = false\ndaily_calls = 1000"
            ));
        }
        Self {
            seed,
            random: Rng::with_seed(seed),
            team,
            devices,
            sessions: Vec::new(),
            markers: Vec::new(),
            backups: BTreeMap::new(),
            removed: BTreeMap::new(),
            unheard: BTreeSet::new(),
            writers: BTreeMap::new(),
            story: Vec::new(),
        }
    }

    pub fn step(&mut self) {
        let device = self.random.usize(..self.devices.len());
        self.story.push(format!("device {device}:"));
        match self.random.u32(..100) {
            0..26 => self.work(device),
            26..30 => self.remember(device),
            30..35 => self.fork(device),
            35..40 => self.go_off_the_record(device),
            40..48 => self.ingest(device),
            48..53 => self.curate(device),
            53..65 => self.forget(device),
            65..70 => self.back_up(device),
            70..75 => self.restore(device),
            75..86 => self.sync(device),
            86..94 => self.amid_faults(device, Self::sync),
            94..97 => {
                let owner = device % 2;
                self.amid_faults(owner, Self::remove);
                self.check(owner);
            }
            _ => self.settle(),
        }
        self.check(device);
    }

    fn tell(&mut self, what: impl std::fmt::Display) {
        let step = self.story.last_mut().unwrap();
        *step = format!("{step} {what};");
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        self.random.choice(choices).copied()
    }
}
