//! Sharing through a folder: what travels, to whom, and at what cost.

mod convergence;
mod days;
mod faults;
mod forgetting;
mod privacy;
mod removal;
mod s3;
pub mod team;

use std::fs;
use std::path::Path;
use std::process::Command;

use hansard_model::{Kind, SessionId, Time, Uid};
use hansard_search::{Code, Coverage, PassageKey, Position, Vectors};
use serde_json::json;

use self::team::{Device, Team, copy_folder, repository};
use crate::support::{eventually, files, filler, string, succeeded};

#[test]
fn nothing_goes_until_a_project_is_shared_and_then_only_that_project() {
    let (team, one) = Team::new();
    one.transcript_in(repository(&one, "diary")).turn("my private walrus plans", "Noted.");
    one.remember(&["--global", "a global gazelle"]);
    assert_eq!(one.tell("the checkout uses pelican queues")["bundles_pushed"], 0);
    let refusal = one.fails(&["sync", "share"]);
    assert!(refusal.contains("1 session, 2 events") && refusal.contains("--yes"), "{refusal}");
    assert_eq!(one.sync()["bundles_pushed"], 0);

    let one = one.sharing();
    assert_eq!(one.json(&["status"])["spaces"][0]["unsent"], 1);
    one.sync();
    assert_eq!(one.json(&["status"])["spaces"][0]["unsent"], 0);
    let plain = team.plain_text(&one);
    assert!(plain.contains("pelican") && !plain.contains("walrus") && !plain.contains("gazelle"));
    for file in files(team.folder.path()) {
        let seen = format!(
            "{} {}",
            file.strip_prefix(&team.url).unwrap().display(),
            String::from_utf8_lossy(&fs::read(&file).unwrap())
        );
        assert!(!seen.contains("pelican") && !seen.contains("example.com"));
    }

    let two = Device::new().join(&format!("file://{}", team.url), &format!("\u{feff}\r\n{}\r\n", team.key), "two");
    assert_eq!(two.sync()["pulled"]["events"], 2);
    assert_eq!(two.search("pelican", &["--project", "."])[0]["author"], "one");
    assert_eq!(
        [two.search("pelican", &["--author", "one"]).len(), two.search("pelican", &["--author", "me"]).len()],
        [1, 0]
    );
    let before = two.run(&["export", "-"]);
    assert_eq!(two.sync()["bytes_down"], 0);
    assert_eq!(two.run(&["export", "-"]), before);

    one.run(&["sync", "unshare"]);
    assert_eq!(one.tell("no longer for the team")["bundles_pushed"], 0);
}

#[test]
fn one_more_turn_is_small_and_an_idle_sync_is_a_request_per_device_and_two() {
    let (team, one) = Team::new();
    let (one, two, _three) = (one.sharing(), team.member("two").sharing(), team.member("three"));
    let mut transcript = one.transcript();
    for _ in 0..30 {
        transcript.shell("make", 0, &filler(200_000));
    }
    one.run(&["ingest"]);
    assert!(one.sync()["bundles_pushed"].as_u64().unwrap() > 1);
    transcript.turn(&filler(500), &filler(3000));
    one.run(&["ingest"]);
    assert!((1..20_000).contains(&one.sync()["bytes_up"].as_u64().unwrap()));
    assert_eq!(two.sync()["bytes_up"], 0, "what was pulled went back out");
    assert_eq!(two.count("events"), one.count("events"));
    for device in [&one, &two] {
        let idle = device.json(&["sync"]);
        assert_eq!([&idle["requests"], &idle["bytes_up"], &idle["bytes_down"]], [3 + 2, 0, 0]);
    }
}

#[test]
fn a_pinned_note_is_a_rule_on_my_other_machine_and_a_teammates_note_elsewhere() {
    let (team, one) = Team::new();
    let one = one.sharing();
    let (laptop, two) = (team.machine_of(&one).sharing(), team.member("two"));
    one.remember(&["--pin", "Always deploy with the heron script"]);
    one.remember(&["--global", "Prefer ibis everywhere"]);
    one.run(&["sync", "share", "--global", "--yes"]);
    one.sync();
    assert_eq!(laptop.sync()["bundles_pushed"], 0);
    two.sync();
    assert_eq!(laptop.run(&["context"]), one.run(&["context"]));
    two.run(&["sync", "accept"]);
    let context = two.run(&["context"]);
    let line = |context: &str| context.lines().find(|line| line.contains("heron")).unwrap().to_owned();
    assert!(line(&context).contains("by one") && !line(&one.run(&["context"])).contains("by one"), "{context}");
    assert!(laptop.finds("ibis") && !two.finds("ibis"));
    assert_eq!(two.json(&["notes", "edit", &two.top("heron"), "--tag", "deploy"])["pinned"], false);
}

#[test]
fn a_second_member_cannot_take_the_name_of_the_first() {
    let (team, _one) = Team::new();
    let (two, namesake, me) = (team.member("two"), team.member("one").sharing(), team.member("me").sharing());
    namesake.tell("the first toucan");
    me.tell("the second puffin");
    two.sync();
    assert!(string(&two.search("toucan", &[])[0]["author"]).starts_with("one#"));
    assert_eq!(two.search("puffin", &[])[0]["author"], "member");
}

#[test]
fn notes_only_sends_summaries_and_no_transcript_until_more_is_shared() {
    let (team, one) = Team::new();
    let mut transcript = one.transcript();
    transcript.turn(&format!("a transcript about marmots {}", filler(900)), "Done.");
    let reply = json!({ "summary": "The team chose the osprey design", "notes": [] }).to_string();
    one.configure(&format!(
        "[curate]\nprovider = \"command\"\ncommand = {}",
        json!(["sh", "-c", "cat >/dev/null; echo \"$0\"", reply])
    ));
    one.run(&["ingest"]);
    one.run(&["curate", "--yes", &transcript.id]);
    one.remember(&["Use the kestrel flag"]);
    one.run(&["sync", "share", "--notes-only", "--yes"]);
    one.sync();
    let two = team.member("two");
    two.sync();
    assert!(two.finds("kestrel") && two.finds("osprey") && !team.plain_text(&one).contains("marmots"));

    one.run(&["forget", "--yes", &one.top("marmots")]);
    one.sync();
    two.sync();
    assert!(!two.holds("osprey") && !team.plain_text(&one).contains("osprey"));

    one.tell("a later transcript about lemurs");
    one.sharing().sync();
    two.sync();
    assert!(two.finds("lemurs"));
}

#[test]
fn a_member_pulls_only_some_projects_and_the_rest_later() {
    let (team, one) = Team::new();
    one.transcript_in(repository(&one, "docs")).turn("the manual mentions ocelots", "Yes.");
    one.run(&["sync", "share", "--yes", "--project", "../docs"]);
    one.sharing().tell("the shop sells axolotls");
    let two = team.member("two");
    two.run(&["sync", "only", "."]);
    two.sync();
    assert!(two.finds("axolotls") && !two.holds("ocelots"));
    two.run(&["sync", "only", "--all"]);
    two.sync();
    assert!(two.finds("ocelots") && two.count("events") == 4);
}

#[test]
fn a_store_in_two_spaces_passes_on_only_its_owners_history() {
    let ((personal, laptop), (team, two)) = (Team::new(), Team::new());
    let desktop = personal.machine_of(&laptop).join(&team.url, &team.key, "worker");
    let laptop = laptop.sharing();
    laptop.tell("said on the laptop about quokkas");
    let two = two.sharing();
    two.tell("said by a teammate about numbats");
    assert!(desktop.fails(&["sync", "share", "--yes"]).contains("--space"));
    for space in [&personal.url, &team.url] {
        desktop.run(&["sync", "share", "--yes", "--space", space]);
    }
    (0..2).for_each(|_| drop(desktop.sync()));
    two.sync();
    assert_eq!(two.search("quokkas", &[])[0]["author"], "worker");
    assert!(desktop.finds("numbats") && !personal.plain_text(&laptop).contains("numbats"));
}

#[test]
fn a_project_without_a_remote_is_known_by_its_first_commit_and_not_by_its_name() {
    let (team, one) = Team::new();
    let (two, three) = (team.member("two"), team.member("three"));
    let git = |mut command: Command, arguments: &[&str]| {
        succeeded(
            command.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(arguments).output().unwrap(),
        )
    };
    let [original, clone, namesake] = [one.home.join("a/tool"), two.home.join("b/renamed"), three.home.join("c/tool")]
        .map(|path| path.display().to_string());
    for folder in [&original, &namesake] {
        git(one.program("git"), &["init", "-q", folder]);
        git(one.program("git"), &["-C", folder, "commit", "-q", "--allow-empty", "-m", folder]);
    }
    git(one.program("git"), &["clone", "-q", &original, &clone]);
    git(one.program("git"), &["-C", &clone, "remote", "remove", "origin"]);
    one.run(&["sync", "share", "--yes", "--project", &original]);
    for (device, folder, prompt) in
        [(&one, &original, "about tapirs"), (&two, &clone, "hello"), (&three, &namesake, "hello")]
    {
        device.transcript_in(folder).turn(prompt, "Yes.");
        device.run(&["ingest"]);
        device.sync();
    }
    assert_eq!(two.search("tapirs", &["--project", &clone]).len(), 1);
    assert!(three.finds("tapirs") && three.search("tapirs", &["--project", &namesake]).is_empty());
    succeeded(three.command(&["sync", "link", "tool"]).current_dir(&namesake).output().unwrap());
    assert_eq!(three.search("tapirs", &["--project", &namesake]).len(), 1);
}

#[test]
fn a_shared_folder_that_joins_the_project_above_does_not_share_that_project() {
    let (team, one) = Team::new();
    let outer = tempfile::tempdir().unwrap();
    let inner = outer.path().join("inner");
    fs::create_dir(&inner).unwrap();
    one.transcript_in(&inner).turn("chosen: bilbies", "Yes.");
    one.run(&["ingest"]);
    one.run(&["sync", "share", "--yes", "--project", inner.to_str().unwrap()]);
    one.sync();
    one.transcript_in(outer.path()).turn("not chosen: civets", "Yes.");
    one.run(&["ingest"]);
    one.sync();
    let plain = team.plain_text(&one);
    assert!(plain.contains("bilbies") && !plain.contains("civets"));
}

#[test]
fn edits_made_apart_show_as_a_conflict_everywhere_until_the_next_edit() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two").sharing());
    let everyone = || [&one, &two, &one].map(|device| device.sync());
    let conflicts = || [&one, &two].map(|device| device.items(&["notes"])[0]["conflict"].clone());
    let note = one.remember(&["Retry three times"]);
    everyone();
    one.run(&["notes", "edit", &note, "Retry four times"]);
    two.run(&["notes", "edit", &note, "Retry five times"]);
    everyone();
    assert_eq!(conflicts(), [true, true]);
    two.run(&["notes", "edit", &note, "Retry six times"]);
    everyone();
    assert_eq!(conflicts(), [false, false]);
    assert_eq!(one.items(&["notes"])[0]["author"], "two");
}

#[test]
fn small_bundles_are_merged_in_order_and_a_reader_who_is_past_them_fetches_nothing() {
    let (team, one) = Team::new();
    let (one, current, behind) = (one.sharing(), team.member("current"), team.member("behind"));
    let mut transcript = one.transcript();
    for turn in 1..=33 {
        transcript.turn(&format!("question {turn}"), "answer");
        one.run(&["ingest"]);
        assert_eq!(one.sync()["bundles_merged"], if turn == 32 { 32 } else { 0 });
        (turn == 5).then(|| behind.sync());
        (turn == 32).then(|| current.sync());
    }
    assert_eq!(team.bundles().len(), 2);
    assert_eq!(current.sync()["bundles_pulled"], 1);
    let events = |device: &Device| {
        device.run(&["export", "-"]).lines().filter(|line| line.starts_with("{\"event")).collect::<String>()
    };
    for device in [behind, team.member("newcomer")] {
        assert_eq!(device.sync()["bundles_pulled"], 2);
        assert_eq!(events(&device), events(&one));
    }
}

#[test]
fn vectors_travel_once_and_leave_with_their_text() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let folder =
        |device: &Device| device.store.join(format!("vectors-{:08x}", Uid::of(&["test/model"]).number() as u32));
    for device in [&one, &two] {
        fs::write(device.store.join("config.toml"), "[semantic]\nmodel = \"test/model\"").unwrap();
    }
    two.remember(&["Something of its own, so that the numbers differ"]);
    one.tell("a prompt about wombats");
    let record = rusqlite::Connection::open(one.store.join("hansard.db")).unwrap();
    let seq = record.query_row("SELECT seq FROM events WHERE kind = 0", [], |row| row.get(0)).unwrap();
    let code = Code::of(&(0..384).map(|at| (at as f32).sin()).collect::<Vec<_>>());
    let place =
        Position { key: PassageKey::new(seq, 0), session: Some(SessionId(1)), kind: Kind::Prompt, time: Time(0) };
    Vectors::empty(&folder(&one)).append(&[(place, code.clone())], Coverage::default()).unwrap();
    assert_eq!([&one.sync()["bundles_pushed"], &one.sync()["bundles_pushed"]], [1, 0]);
    assert_eq!(two.sync()["vectors_pulled"], 1);
    let rows = || Vectors::open(&folder(&two)).unwrap().rows(0).map(|(_, code)| code).collect::<Vec<_>>();
    assert_eq!(rows(), [code]);

    one.run(&["forget", "--yes", &string(&one.search("wombats", &["--lexical"])[0]["ref"])]);
    one.sync();
    two.sync();
    assert!(rows().is_empty() && !team.plain_text(&one).contains("nibbles"));
}

#[test]
fn no_key_is_in_an_export_a_backup_or_a_transcript() {
    let (team, one) = Team::new();
    let one = one.sharing();
    let key = one.key(&["--mine"]);
    one.tell(&format!("the key is {key}"));
    let backup = one.home.join("backup.db");
    one.run(&["backup", backup.to_str().unwrap()]);
    let copies = [
        one.run(&["export", "-"]),
        String::from_utf8_lossy(&fs::read(backup).unwrap()).into_owned(),
        team.plain_text(&one),
    ];
    assert!(key.contains("AGE-SECRET-KEY") && copies.iter().all(|copy| !copy.contains("AGE-SECRET-KEY")));
}

#[test]
fn the_worker_pushes_after_a_turn_and_pulls_at_the_start_of_a_session() {
    let (team, one) = Team::new();
    let [one, two] = [one.sharing(), team.member("two")].map(|device| device.sandbox);
    let mut transcript = one.transcript();
    transcript.turn("the worker carries capybaras", "Yes.");
    one.hook("Stop", &transcript, json!({}));
    eventually(|| !team.bundles().iter().all(|file| file.file_name().unwrap().to_string_lossy().starts_with('.')));
    two.hook("SessionStart", &two.transcript(), json!({}));
    eventually(|| two.count("events") == 2);
}

#[cfg(unix)]
#[test]
fn files_in_a_shared_folder_are_as_open_as_the_folder() {
    use std::os::unix::fs::PermissionsExt;
    let (team, one) = Team::new();
    fs::set_permissions(team.folder.path(), fs::Permissions::from_mode(0o770)).unwrap();
    one.sharing().tell("hello");
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&team.bundles()[0]), mode(team.bundles()[0].parent().unwrap())], [0o660, 0o770]);
}

#[test]
fn linking_a_private_folder_to_a_shared_project_is_refused() {
    let (team, one) = Team::new();
    let mut one = one.sharing();
    one.tell("the shop sells axolotls");
    one.sandbox.project = repository(&one, "diary");
    assert!(one.fails(&["sync", "link", "shop"]).contains("unshare"));
    one.tell("my private walrus plans");
    assert!(!team.plain_text(&one).contains("walrus"));
    assert!(one.fails(&["sync", "status", "--space", "nonesuch"]).contains(&team.url));
}

#[test]
fn a_salvaged_store_keeps_its_spaces_and_tokens() {
    let (_team, mut one) = Team::new();
    one.run(&["tokens", "add", "reader"]);
    let key = one.key(&["--mine"]);
    one.run(&["doctor", "--salvage", "../saved"]);
    one.sandbox.store = one.home.join("saved");
    assert!(one.key(&["--mine"]) == key && one.run(&["tokens"]).contains("reader"));
}

#[test]
fn linking_another_folder_sends_its_past_and_brings_the_teammates_sessions_along() {
    let (team, one) = Team::new();
    let (one, mut two) = (one.sharing(), team.member("two"));
    one.tell("the shop sells axolotls");
    two.sync();
    for (folder, word) in [("first", "ferrets"), ("second", "stoats")] {
        two.transcript_in(repository(&two, folder)).turn(word, "Yes.");
    }
    two.run(&["ingest"]);
    for folder in ["first", "second"] {
        two.sandbox.project = two.home.join(folder);
        for step in [&["sync", "link", "shop"][..], &["sync", "share", "--yes"], &["sync"], &["sync", "unshare"]] {
            two.run(step);
        }
    }
    one.sync();
    assert!(one.finds("ferrets") && one.finds("stoats"));
    assert_eq!(two.search("axolotls", &["--project", "."]).len(), 1);
}
