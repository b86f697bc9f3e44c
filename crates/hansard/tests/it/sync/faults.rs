//! Damaged storage, copied devices, removed members and kills.

use std::fs;

use hansard_model::{Time, Uid};
use serde_json::{Value, json};

use super::{Device, Team, copy_folder};
use crate::support::{fed, files, filler, string};

fn refused(synced: &Value) -> Vec<String> {
    synced["refused"].as_array().unwrap().iter().map(|refused| string(&refused["object"])).collect()
}

#[test]
fn a_damaged_forged_or_half_copied_bundle_is_refused_by_name_and_blocks_nothing() {
    let (team, one) = Team::new();
    let (one, other) = (one.sharing(), team.member("other").sharing());
    other.tell("signed by another device: impala");
    let foreign = fs::read(&team.bundles()[0]).unwrap();
    let words = ["aardvark", "beaver", "cheetah", "dolphin", "elephant"];
    words.iter().for_each(|word| drop(one.tell(word)));
    let paths: Vec<_> = team.bundles().into_iter().filter(|path| path.parent().unwrap().ends_with(one.id())).collect();
    let whole: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let mut flipped = whole[0].clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (path, bytes) in paths.iter().zip([&flipped[..], &whole[1][..whole[1].len() / 2], &foreign, &whole[4]]) {
        fs::write(path, bytes).unwrap();
    }
    fs::write(paths[0].with_file_name(".syncthing.0000000009-9-0.tmp"), "a draft").unwrap();

    let two = team.member("two");
    let names: Vec<_> =
        paths[..4].iter().map(|path| path.strip_prefix(&team.url).unwrap().display().to_string()).collect();
    assert_eq!(refused(&two.sync()), names);
    assert!(two.finds("elephant") && two.finds("impala") && two.count("events") == 4);
    assert!(two.run(&["status"]).contains(&names[0]));
    let again = two.sync();
    assert_eq!((refused(&again), &again["bytes_down"]), (names, &0.into()));

    paths.iter().zip(&whole).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    assert!(refused(&two.sync()).is_empty() && words.iter().all(|word| two.finds(word)));
}

#[test]
fn a_bundle_speaks_only_for_its_signer_whatever_it_claims() {
    let (team, one) = Team::new();
    let (one, two, project) = (one.sharing(), team.member("two"), "example.com/dev/shop");
    one.remember(&["The original note"]);
    one.tell("the original prompt");
    let before = one.run(&["export", "-"]);
    let line = |kind: &str| {
        let mut lines = before.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.find_map(|line| line.get(kind).cloned()).unwrap()
    };
    let (mut event, mut note, mut session) = (line("event"), line("note"), line("session"));
    let session_id = Uid::session("claude-code", &string(&session["info"]["id"]));
    let always = json!({ "session": session_id, "project": null, "since": Time::MIN, "until": Time::MAX });
    (event["text"], note["title"], session["info"]["title"]) =
        ("planted".into(), "planted [redacted]".into(), "planted".into());
    let claim = |id: &str, author: Value| {
        let id = Uid::of(&[id]);
        json!({ "line": { "note": { "id": id, "revision": id, "title": "Claimed", "pinned": true, "project": project, "author": author } } })
    };
    team.write_bundle(
        &two,
        &[
            json!({ "line": { "session": session } }),
            json!({ "revised": event }),
            json!({ "line": { "session": { "project": project, "info": { "agent": "codex", "id": "x" } } } }),
            json!({ "revised": event }),
            json!({ "line": { "note": note } }),
            json!({ "line": { "tombstone": { "id": event["uid"], "local": false } } }),
            json!({ "line": { "erasure": { "span": always } } }),
            json!({ "untitled": session_id }),
            claim("as the owner", Value::Null),
            claim("as another", "three".into()),
        ],
    );
    assert_eq!(one.sync()["bundles_pulled"], 1);
    let after = one.run(&["export", "-"]);
    let (claimed, rest): (Vec<_>, Vec<_>) = after.lines().partition(|line| line.contains("Claimed"));
    assert_eq!(rest, before.lines().collect::<Vec<_>>());
    assert!(claimed.len() == 2 && claimed.iter().all(|line| line.contains(r#""author":"two""#)));
}

#[test]
fn a_bundle_that_arrives_after_its_successor_is_still_read() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    ["gecko", "hyena"].iter().for_each(|word| drop(one.tell(word)));
    let (first, aside) = (team.bundles().remove(0), one.home.join("aside"));
    fs::rename(&first, &aside).unwrap();
    two.sync();
    assert!(two.finds("hyena") && two.json(&["status"])["spaces"][0]["gaps"] == 1);
    fs::rename(aside, first).unwrap();
    two.sync();
    assert!(two.finds("gecko") && two.json(&["status"])["spaces"][0]["gaps"] == 0);
}

#[test]
fn a_forged_replacement_hides_and_destroys_nothing() {
    let (team, one) = Team::new();
    let one = one.sharing();
    ["iguana", "jaguar"].iter().for_each(|word| drop(one.tell(word)));
    fs::write(team.bundles()[0].with_file_name("0000000002-1-7"), "junk").unwrap();
    let two = team.member("two");
    assert_eq!(refused(&two.sync()).len(), 1);
    assert!(two.finds("iguana") && two.finds("jaguar"));
    one.run(&["forget", "--yes", &one.top("iguana")]);
    one.sync();
    let plain = team.plain_text(&one);
    assert!(plain.contains("jaguar") && !plain.contains("iguana"));
}

#[test]
fn a_cloned_device_is_noticed_and_neither_copy_loses_anything() {
    let (team, one) = Team::new();
    let (one, two, clone) = (one.sharing(), team.member("two"), Device::new());
    one.tell("before the copy: koala");
    copy_folder(&one.store, &clone.store);
    assert_eq!(one.tell("on the original: llama")["cloned"], false);
    assert_eq!(clone.tell("on the copy: meerkat")["cloned"], true);
    assert_ne!(clone.id(), one.id());
    for device in [&one, &clone, &two] {
        assert_eq!(device.sync()["cloned"], false);
        assert!(["koala", "llama", "meerkat"].iter().all(|word| device.finds(word)));
    }
    assert_eq!(two.search("meerkat", &[])[0]["author"], "one");
}

#[test]
fn a_clone_whose_bundle_lost_to_the_others_sends_it_again() {
    let (team, one) = Team::new();
    let (one, clone) = (one.sharing(), Device::new());
    one.sync();
    copy_folder(&one.store, &clone.store);
    clone.tell("written while apart: newt");
    fs::remove_file(&team.bundles()[0]).unwrap();
    one.tell("took the same number: okapi");
    assert_eq!(clone.sync()["cloned"], true);
    one.sync();
    assert!(one.finds("newt") && clone.finds("okapi"));
}

#[test]
fn a_restored_store_gets_back_what_it_had_sent() {
    let (_team, one) = Team::new();
    let (backup, one) = (one.home.join("backup.db").display().to_string(), one.sharing());
    one.tell("hello");
    one.run(&["backup", &backup]);
    one.remember(&["Written after the backup: parrot"]);
    one.sync();
    one.run(&["restore", "--yes", &backup]);
    assert!(!one.finds("parrot"));
    one.sync();
    assert!(one.finds("parrot"));
}

#[test]
fn a_removed_member_reads_nothing_new_and_is_heard_no_more() {
    let (team, one) = Team::new();
    let (one, two, three) = (one.sharing(), team.member("two").sharing(), team.member("three").sharing());
    two.tell("said while a member: quail");
    assert!(three.fails(&["sync", "remove", "two", "--yes"]).contains("only the member who made"));
    one.run(&["sync", "remove", "two", "--yes"]);
    assert_ne!(one.key(&[]), team.key);
    one.tell("said afterwards: raccoon");
    assert!(two.fails(&["sync"]).contains("removed"));
    let rejoined = fed(Device::new().command(&["sync", "join", &team.url]), team.key.as_bytes());
    assert!(String::from_utf8_lossy(&rejoined.stderr).contains("replaced"));

    // A copy of the folder that has yet to get the new key.
    let (roster, aside) = (team.folder.path().join("keys/0000000002"), one.home.join("aside"));
    fs::rename(&roster, &aside).unwrap();
    assert_eq!(refused(&two.tell("said after removal: skunk")).len(), 1);
    assert!(!two.holds("raccoon"));
    team.member("late").sharing().tell("joined with the old key: termite");
    fs::rename(aside, roster).unwrap();

    for device in [&three, &Device::new().join(&team.url, &one.key(&[]), "four")] {
        device.sync();
        assert!(device.finds("quail") && device.finds("raccoon") && !device.holds("skunk") && !device.holds("termite"));
    }
    let removed: Vec<_> =
        three.items(&["sync", "members"]).into_iter().filter(|device| device["removed"] == true).collect();
    assert_eq!(removed.iter().map(|device| &device["member"]).collect::<Vec<_>>(), ["two"]);

    let two = two.join(&team.url, &one.key(&[]), "two");
    two.sync();
    assert!(two.finds("raccoon"));
}

#[test]
fn a_lost_device_is_removed_and_its_member_stays() {
    let (team, one) = Team::new();
    let (laptop, desktop) = (team.machine_of(&one), team.machine_of(&one));
    one.run(&["sync", "remove", &laptop.id(), "--yes"]);
    one.sharing().tell("said afterwards: urchin");
    desktop.sync();
    assert!(laptop.fails(&["sync"]).contains("removed") && desktop.finds("urchin"));
    assert!(laptop.fails(&["sync", "remove", &desktop.id(), "--yes"]).contains("removed"));
}

#[test]
fn nothing_is_sent_while_a_change_of_key_is_half_copied() {
    let (team, one) = Team::new();
    let (_two, three) = (team.member("two"), team.member("three").sharing());
    one.run(&["sync", "remove", "two", "--yes"]);
    let roster = team.folder.path().join("keys/0000000002");
    let whole = fs::read(&roster).unwrap();
    fs::write(&roster, &whole[..100]).unwrap();
    three.remember(&["Not under the old key"]);
    assert!(three.fails(&["sync"]).contains("keys/0000000002") && team.bundles().is_empty());
    fs::write(&roster, whole).unwrap();
    assert_eq!(three.sync()["bundles_pushed"], 1);
}

#[test]
fn being_offline_loses_nothing_and_shows_in_status() {
    let (team, one) = Team::new();
    let (one, aside) = (one.sharing(), team.folder.path().with_extension("aside"));
    one.remember(&["Written offline: vulture"]);
    fs::rename(&team.url, &aside).unwrap();
    assert!(one.fails(&["sync"]).contains("cannot reach"));
    fs::create_dir(&team.url).unwrap();
    assert!(one.fails(&["sync"]).contains("mount it") && files(team.folder.path()).is_empty());
    let status = one.run(&["status"]);
    assert!(status.contains("1 change to send") && status.contains("mount it"), "{status}");
    fs::rename(aside, &team.url).unwrap();
    assert_eq!(one.sync()["bundles_pushed"], 1);
    assert!(one.json(&["status"])["spaces"][0]["trouble"].is_null());
}

#[test]
fn a_kill_at_any_step_of_a_push_or_a_pull_is_finished_by_the_next_sync() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    for _ in 0..5 {
        one.transcript().shell("make", 0, &filler(1_100_000));
    }
    one.run(&["ingest"]);
    for device in [&one, &two] {
        let is_finished = |step: &u32| {
            device.command(&["sync"]).env("HANSARD_FAULT", format!("kill:{step}")).output().unwrap().status.success()
        };
        assert!((1..100).find(is_finished).unwrap() > 3);
        assert!(device.json(&["status"])["spaces"][0]["cloned"].is_null());
    }
    assert_eq!(two.count("events"), 10);
    two.run(&["doctor"]);
}

#[test]
fn mistakes_are_refused_with_what_to_do() {
    let ((team, _one), (elsewhere, _other), device) = (Team::new(), Team::new(), Device::new());
    let join = |url: &str, key: &str| {
        String::from_utf8(fed(device.command(&["sync", "join", url]), key.as_bytes()).stderr).unwrap()
    };
    assert!(device.fails(&["sync"]).contains("sync init"));
    assert!(device.fails(&["sync", "init", &team.url]).contains("already"));
    assert!(device.fails(&["sync", "init", "ftp://host/path"]).contains("s3://"));
    assert!(join(&team.url, &team.key[..60]).contains("not a whole key"));
    assert!(join(&team.url, &elsewhere.key).contains("not the key"));
    assert!(join(".", &team.key).contains("no space at"));
    assert!(device.items(&["sync", "status"]).is_empty());
}
