//! Five devices write, edit, forget, crash and sync at random, and all end the same.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Device, Team};
use crate::support::{Transcript, string};

/// Two people have two machines each.
const MEMBERS: [&str; 5] = ["one", "one", "two", "two", "three"];

/// All that the device holds, with every author named.
fn contents(device: &Device, member: &str) -> BTreeSet<String> {
    let (mut all, mut session) = (BTreeSet::new(), String::new());
    let author = |item: &Value| item["author"].as_str().unwrap_or(member).to_owned();
    for line in device.run(&["export", "-"]).lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        match line.as_object().unwrap().iter().next().map(|(kind, item)| (kind.as_str(), item)).unwrap() {
            ("session", item) => {
                session = json!([item["project"], item["info"]["id"], author(&item["info"])]).to_string()
            }
            ("event", item) => {
                let position = all.iter().filter(|other: &&String| other.starts_with(&session)).count();
                all.insert(format!("{session} {position} {item}"));
            }
            ("note", item) => {
                all.insert(json!([item["revision"], item["title"], item["parents"], author(item)]).to_string());
            }
            ("fact", item) => {
                all.insert(json!([item["id"], item["object"], item["valid_until"], author(item)]).to_string());
            }
            _ => {}
        }
    }
    let notes = device.items(&["notes", "--limit", "500"]);
    all.extend(notes.iter().map(|note| json!(["current", note["revision"], note["conflict"]]).to_string()));
    all
}

fn converge(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (team, one) = Team::new();
    let two = team.member("two");
    let (one_more, two_more) = (team.machine_of(&one), team.machine_of(&two));
    let devices = [one, one_more, two, two_more, team.member("three")].map(Device::sharing);
    let mut transcripts: Vec<Transcript> = devices.iter().map(|device| device.transcript()).collect();
    // Each word that was written, with who wrote it, and for a note its ref.
    let (mut said, mut noted, mut facts) =
        (Vec::<(String, &str)>::new(), Vec::<(String, &str, String)>::new(), Vec::new());
    let (mut forgotten, mut crashes) = (Vec::new(), 0);
    for step in 0..130 {
        let at = random.usize(..5);
        let (device, member, word) = (&devices[at], MEMBERS[at], format!("word{step:03}x"));
        // The item may not have reached this device yet, or may be gone.
        let tries = |arguments: &[&str]| device.command(arguments).output().unwrap().status.success();
        match random.u8(..20) {
            0..4 => {
                if random.u8(..4) == 0 {
                    transcripts[at] = device.transcript();
                }
                transcripts[at].turn(&word, "answer");
                device.run(&["ingest"]);
                said.push((word, member));
            }
            4 | 5 => noted.push((word.clone(), member, device.remember(&[&word]))),
            6 | 7 => drop(random.choice(&noted).map(|(.., note)| tries(&["notes", "edit", note, &word]))),
            8 => facts.push(string(&device.json(&["facts", "add", &word, "uses", "it"])["ref"])),
            9 => drop(random.choice(&facts).map(|fact| tries(&["facts", "invalidate", fact]))),
            10 => {
                let own: Vec<_> = said.iter().filter(|(_, by)| *by == member).collect();
                if let Some((word, _)) = random.choice(own)
                    && let Some(hit) =
                        device.search(word, &[]).iter().find(|hit| string(&hit["snippet"]).contains(word))
                {
                    device.run(&["forget", "--yes", &string(&hit["ref"])]);
                    forgotten.push(word.clone());
                }
            }
            11 => {
                let own: Vec<_> = noted.iter().filter(|(_, by, _)| *by == member).collect();
                forgotten.extend(
                    random
                        .choice(own)
                        .filter(|(.., note)| tries(&["forget", "--yes", note]))
                        .map(|(word, ..)| word.clone()),
                );
            }
            12..15 => {
                let fault = format!("{}:{}", if random.bool() { "kill" } else { "full" }, random.u8(1..9));
                crashes += u32::from(
                    !device.command(&["sync"]).env("HANSARD_FAULT", fault).output().unwrap().status.success(),
                );
            }
            _ => drop(device.sync()),
        }
    }
    (0..3).for_each(|_| devices.iter().for_each(|device| drop(device.sync())));
    let newcomer = team.member("four");
    newcomer.sync();
    let (expected, plain) = (contents(&devices[0], MEMBERS[0]), team.plain_text(&newcomer));
    for (device, member) in devices.iter().zip(MEMBERS).chain([(&newcomer, "four")]) {
        let differences: Vec<_> = contents(device, member).symmetric_difference(&expected).cloned().collect();
        assert!(differences.is_empty(), "seed {seed}, {member}: {differences:#?}");
        device.sync();
        let idle = device.sync();
        assert_eq!([&idle["requests"], &idle["bytes_up"], &idle["bytes_down"]], [6 + 2, 0, 0], "seed {seed}");
        device.run(&["doctor"]);
    }
    for word in said.iter().map(|(word, _)| word).chain(noted.iter().map(|(word, ..)| word)) {
        let is_kept = !forgotten.contains(word);
        assert_eq!(
            [expected.iter().any(|item| item.contains(word)), plain.contains(word)],
            [is_kept; 2],
            "seed {seed}: {word}"
        );
    }
    assert!(crashes > 0 && !forgotten.is_empty(), "seed {seed} tries too little");
}

/// `HANSARD_TEST_SEEDS=N` tries more.
#[test]
fn five_devices_end_the_same() {
    (1..=std::env::var("HANSARD_TEST_SEEDS").map_or(2, |count| count.parse().unwrap())).for_each(converge);
}
