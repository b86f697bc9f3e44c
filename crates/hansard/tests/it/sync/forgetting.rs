//! `forget` reaches the other machines and the bundles, and only as far as the member's own history.

use super::{Device, Team, repository};

fn sync_all(devices: &[&Device]) {
    (0..2).for_each(|_| devices.iter().for_each(|device| drop(device.sync())));
}

#[test]
fn a_forgotten_event_note_and_fact_leave_every_machine_and_every_bundle() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let mut transcript = one.transcript();
    transcript.turn("keep the first flamingo", "Yes.").turn("drop the second dingo", "Yes.");
    one.run(&["ingest"]);
    let note = one.remember(&["A note on narwhals"]);
    let fact = one.json(&["facts", "add", "service", "uses", "jackals"]);
    one.sync();
    transcript.turn("keep the third ferret", "Yes.");
    one.run(&["ingest"]);
    sync_all(&[&one, &two]);
    assert!(["dingo", "narwhals", "jackals"].iter().all(|word| two.holds(word)));

    for reference in [one.top("dingo"), note, crate::support::string(&fact["ref"])] {
        one.run(&["forget", "--yes", &reference]);
    }
    assert!(one.sync()["bundles_rewritten"].as_u64().unwrap() >= 1);
    let (newcomer, plain) = (team.member("three"), team.plain_text(&one));
    for device in [&two, &newcomer] {
        device.sync();
        assert!(["dingo", "narwhals", "jackals"].iter().all(|word| !device.holds(word) && !plain.contains(word)));
        let export = device.run(&["export", "-"]);
        assert!(export.find("flamingo").unwrap() < export.find("ferret").unwrap());
        device.run(&["doctor"]);
    }
}

#[test]
fn a_forgotten_session_goes_but_its_fork_stays_whole() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let mut parent = one.transcript();
    parent.turn("both know of bisons", "Yes.");
    one.run(&["ingest"]);
    one.sync();
    parent.fork(&one).turn("only the fork knows of foxes", "Yes.");
    parent.turn("only the parent knows of pandas", "Yes.");
    one.run(&["ingest"]);
    sync_all(&[&one, &two]);
    one.run(&["forget", "--yes", &parent.id]);
    one.sync();
    for device in [two, team.member("three")] {
        device.sync();
        assert_eq!([device.count("sessions"), device.count("events")], [1, 4]);
        assert!(device.finds("bisons") && !device.holds("pandas"));
    }
    assert!(!team.plain_text(&one).contains("pandas"));
}

#[test]
fn a_fork_of_pulled_events_stays_whole_when_its_parent_is_forgotten() {
    let (team, one) = Team::new();
    let (laptop, one) = (team.machine_of(&one).sharing(), one.sharing());
    let mut parent = one.transcript();
    parent.turn("both know of bisons", "Yes.");
    one.run(&["ingest"]);
    sync_all(&[&one, &laptop]);
    let mut fork = laptop.transcript();
    fork.append(std::fs::read_to_string(&parent.path).unwrap().replace(&parent.id, &fork.id));
    fork.turn("only the fork knows of foxes", "Yes.");
    laptop.run(&["ingest"]);
    laptop.run(&["forget", "--yes", &parent.id]);
    sync_all(&[&laptop, &one]);
    for device in [one, laptop, team.member("two")] {
        device.sync();
        assert_eq!([device.count("sessions"), device.count("events")], [1, 4]);
        assert!(device.finds("bisons"));
    }
}

#[test]
fn a_forgotten_string_is_cut_from_all_my_history_and_from_nobody_elses() {
    let (team, one) = Team::new();
    let (laptop, two) = (team.machine_of(&one).sharing(), team.member("two").sharing());
    let one = one.sharing();
    one.remember(&["The door code is tangerine77"]);
    one.tell("from the desktop: tangerine77 opens it");
    laptop.tell("from the laptop: tangerine77 again");
    two.tell("a teammate also typed tangerine77");
    sync_all(&[&one, &laptop, &two]);
    one.run(&["forget", "--yes", "--text", "tangerine77"]);
    sync_all(&[&one, &laptop, &two]);
    assert!(!one.holds("tangerine77") && !laptop.holds("tangerine77"));
    let (plain, export) = (team.plain_text(&one), two.run(&["export", "-"]));
    for text in [&plain, &export] {
        assert_eq!(text.matches("tangerine77").count(), text.matches("also typed tangerine77").count());
        assert!(
            text.contains("also typed tangerine77")
                && text.contains("code is [redacted]")
                && !text.contains("\"literal\"")
        );
    }
}

#[test]
fn retention_stays_on_its_machine_and_what_it_dropped_can_still_be_forgotten() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let mut old = one.transcript();
    old.clock.0 -= 90 * 86_400_000;
    old.turn("long ago: mammoths", "Yes.");
    one.tell("lately: minks");
    one.configure("[[retention]]\ndays = 30");
    one.run(&["ingest"]);
    sync_all(&[&one, &two]);
    assert!(!one.holds("mammoths") && two.finds("mammoths"));
    one.run(&["forget", "--yes", "--project", "."]);
    one.sync();
    two.sync();
    assert!(two.count("events") == 0 && !team.plain_text(&one).contains("mammoths"));
}

#[test]
fn a_member_retracts_only_their_own_history() {
    let (team, one) = Team::new();
    let (one, two, three) = (one.sharing(), team.member("two").sharing(), team.member("three"));
    let note = one.remember(&["The original about otters"]);
    one.tell("an event about egrets");
    two.sync();
    two.run(&["notes", "edit", &note, "An edit about emus"]);
    sync_all(&[&two, &one]);
    let session = crate::support::string(&two.search("egrets", &[])[0]["session"]);
    for reference in [&note, &session] {
        two.run(&["forget", "--yes", reference]);
    }
    sync_all(&[&two, &one, &three]);
    assert!(!two.holds("egrets") && !two.holds("otters"));
    for device in [&one, &three] {
        assert!(device.finds("egrets") && device.finds("otters") && !device.holds("emus"));
    }
}

#[test]
fn forgetting_on_one_of_my_machines_rewrites_what_the_other_sent() {
    let (team, one) = Team::new();
    let (laptop, two) = (team.machine_of(&one), team.member("two"));
    let one = one.sharing();
    one.tell("an event about ermines");
    laptop.sync();
    laptop.run(&["forget", "--yes", &laptop.top("ermines")]);
    laptop.sync();
    // The retraction and the text can arrive in either order.
    two.sync();
    assert!(!two.holds("ermines"));
    one.sync();
    one.run(&["ingest"]);
    assert!(!one.holds("ermines") && !team.plain_text(&one).contains("ermines"));
}

#[test]
fn a_string_is_cut_from_a_project_that_is_no_longer_shared() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    one.remember(&["The door code is tangerine77"]);
    one.tell("tangerine77 opens it");
    two.sync();
    one.run(&["sync", "unshare"]);
    one.tell("afterwards, in private: walruses and tangerine77");
    one.run(&["forget", "--yes", "--text", "tangerine77"]);
    sync_all(&[&one, &two]);
    assert!(two.finds("opens") && !two.holds("tangerine77") && !team.plain_text(&one).contains("walruses"));
}

#[test]
fn forgetting_reaches_what_a_fork_shared_under_another_project() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let mut parent = one.transcript_in(repository(&one, "diary"));
    parent.turn("dingoes say tangerine77", "Yes.");
    one.run(&["ingest"]);
    one.run(&["sync", "share", "--yes", "--project", "diary"]);
    two.run(&["sync", "only", "example.com/dev/shop"]);
    let mut fork = one.transcript();
    fork.append(
        std::fs::read_to_string(&parent.path).unwrap().replace(&parent.id, &fork.id).replace("/diary", "/shop"),
    );
    fork.turn("and more", "Yes.");
    one.run(&["ingest"]);
    sync_all(&[&one, &two]);
    for (word, what) in [("tangerine77", ["--text", "tangerine77"]), ("dingoes", ["--", &one.top("dingoes")])] {
        assert!(two.holds(word));
        one.run(&[&["forget", "--yes"], &what[..]].concat());
        sync_all(&[&one, &two]);
        assert!(!two.holds(word), "{word}");
    }
}

#[test]
fn the_rules_in_someone_elses_export_take_nothing_of_mine_away() {
    let ((team, one), stranger) = (Team::new(), Device::new());
    let (laptop, one) = (team.machine_of(&one), one.sharing());
    one.tell("my work for acmecorp");
    one.run(&["backup", "../mine.db"]);
    stranger.remember(&["acmecorp"]);
    stranger.run(&["forget", "--yes", "--text", "acmecorp"]);
    stranger.remember(&["anything"]);
    stranger.run(&["forget", "--yes", "--since", "1d"]);
    one.write("theirs.jsonl", stranger.run(&["export", "-"]));
    one.run(&["import", "../theirs.jsonl"]);
    sync_all(&[&one, &laptop]);
    one.run(&["restore", "--yes", "../mine.db"]);
    assert!(one.finds("acmecorp") && laptop.finds("acmecorp"));
}

#[test]
fn what_a_teammate_takes_back_does_not_cost_me_the_record_that_a_restore_replaced() {
    let (team, one) = Team::new();
    let two = team.member("two").sharing();
    one.remember(&["early"]);
    one.run(&["backup", "../early.db"]);
    one.remember(&["a month of marmots"]);
    one.run(&["restore", "--yes", "../early.db"]);
    let typo = two.remember(&["a typo about tapirs"]);
    sync_all(&[&two, &one]);
    two.run(&["forget", "--yes", &typo]);
    sync_all(&[&two, &one]);
    assert!(!one.holds("tapirs") && one.holds("marmots"));
}

#[test]
fn a_teammates_restore_brings_back_nothing_that_was_taken_back() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    one.tell("a slip about stoats");
    one.tell("tangerine77 opens the door");
    two.sync();
    two.run(&["backup", "../early.db"]);
    one.run(&["forget", "--yes", &one.top("stoats")]);
    one.run(&["forget", "--yes", "--text", "tangerine77"]);
    sync_all(&[&one, &two]);
    two.run(&["restore", "--yes", "../early.db"]);
    assert!(!two.holds("stoats") && !two.holds("tangerine77"));
    two.sync();
    assert!(two.finds("opens") && !two.holds("stoats") && !two.holds("tangerine77"));
}

#[test]
fn a_summary_that_my_other_device_made_meanwhile_goes_with_what_it_retells() {
    for (forgets_project, laptop_sends_first) in [(true, true), (true, false), (false, true), (false, false)] {
        let (team, one) = Team::new();
        let (laptop, one, two) = (team.machine_of(&one).sharing(), one.sharing(), team.member("two"));
        let mut transcript = one.transcript();
        transcript.turn("a slip about stoats", &crate::support::filler(900));
        one.run(&["ingest"]);
        sync_all(&[&one, &laptop, &two]);
        let reply = serde_json::json!({ "summary": "It was all about stoats" }).to_string();
        let command = serde_json::json!(["sh", "-c", "cat >/dev/null; echo \"$0\"", reply]);
        laptop.configure(&format!("[curate]\nprovider = 'command'\ncommand = {command}"));
        laptop.run(&["curate", &transcript.id]);
        laptop.configure("");

        let slip = one.search("slip", &[])[0]["ref"].as_str().unwrap().to_owned();
        let what = if forgets_project { ["--project", "."] } else { ["--", &slip] };
        one.run(&[&["forget", "--yes"], &what[..]].concat());
        laptop.sync();
        // If the bundle with the summary is late, the others hear of the forgetting first.
        let late = team.bundles().into_iter().filter(|bundle| bundle.parent().unwrap().ends_with(laptop.id()));
        let late: Vec<_> =
            late.filter(|_| !laptop_sends_first).map(|bundle| (std::fs::read(&bundle).unwrap(), bundle)).collect();
        late.iter().for_each(|(_, bundle)| std::fs::remove_file(bundle).unwrap());
        two.sync();
        one.sync();
        two.sync();
        late.iter().for_each(|(bytes, bundle)| std::fs::write(bundle, bytes).unwrap());
        sync_all(&[&two, &one, &laptop, &two]);
        let case = format!("{forgets_project} {laptop_sends_first}");
        assert!(!team.plain_text(&one).contains("stoats"), "{case}");
        assert!([&one, &laptop, &two].iter().all(|device| !device.holds("stoats")), "{case}");
    }
}

#[test]
fn a_teammates_later_summary_does_not_retell_what_i_forgot() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let mut transcript = one.transcript();
    transcript.turn("a slip about stoats", &crate::support::filler(900));
    one.run(&["ingest"]);
    sync_all(&[&one, &two]);
    two.run(&["forget", "--yes", "--project", "."]);

    transcript.clock = hansard_model::Time::now() + std::time::Duration::from_secs(1);
    transcript.turn("and now ferrets", "Yes.");
    let reply = serde_json::json!({ "summary": "It was all about stoats" }).to_string();
    let command = serde_json::json!(["sh", "-c", "cat >/dev/null; echo \"$0\"", reply]);
    one.configure(&format!("[curate]\nprovider = 'command'\ncommand = {command}"));
    one.run(&["ingest"]);
    one.run(&["curate", &transcript.id]);
    sync_all(&[&one, &two]);
    assert!(team.plain_text(&one).contains("all about stoats") && two.finds("ferrets") && !two.holds("stoats"));
    two.run(&["doctor"]);
}
