//! Removing members while the storage is half copied, late, or written to by those who are being removed.

use std::fs;

use super::team::{Device, Team};

/// The owner's two machines and three members, all sharing.
fn five() -> (Team, [Device; 5]) {
    let (team, one) = Team::new();
    let laptop = team.machine_of(&one);
    let devices = [one, laptop, team.member("two"), team.member("three"), team.member("four")].map(Device::sharing);
    (team, devices)
}

#[test]
fn nobody_is_removed_across_a_half_copied_roster() {
    let (team, [one, laptop, two, _three, four]) = five();
    one.run(&["sync", "remove", "two", "--yes"]);
    let roster = team.folder.path().join("keys/0000000002");
    let whole = fs::read(&roster).unwrap();
    fs::write(&roster, &whole[..whole.len() / 2]).unwrap();
    for owner in [&laptop, &one] {
        assert!(owner.fails(&["sync", "remove", "three", "--yes"]).contains("keys/0000000002"));
    }
    fs::write(&roster, whole).unwrap();
    laptop.run(&["sync", "remove", "three", "--yes"]);
    laptop.tell("said afterwards: quokka");
    for device in [&one, &four] {
        device.sync();
        assert!(device.finds("quokka"));
    }
    assert!(two.fails(&["sync"]).contains("removed") && !team.plain_text(&two).contains("quokka"));
}

#[test]
fn no_roster_is_taken_across_a_gap() {
    let (team, [one, laptop, _two, _three, four]) = five();
    one.run(&["sync", "remove", &laptop.id(), "--yes"]);
    one.run(&["sync", "remove", "two", "--yes"]);
    let (roster, aside) = (team.folder.path().join("keys/0000000002"), one.home.join("aside"));
    fs::rename(&roster, &aside).unwrap();
    four.remember(&["Not yet"]);
    assert!(four.fails(&["sync"]).contains("keys/0000000002 comes before it") && team.bundles().is_empty());
    fs::rename(aside, roster).unwrap();
    assert_eq!(four.sync()["bundles_pushed"], 1);
}

#[test]
fn two_removals_that_crossed_both_hold() {
    let (team, [one, laptop, two, three, four]) = five();
    one.run(&["sync", "remove", "two", "--yes"]);
    four.sync();
    fs::remove_file(team.folder.path().join("keys/0000000002")).unwrap();
    laptop.run(&["sync", "remove", "three", "--yes"]);
    assert!(four.fails(&["sync"]).contains("crossed"));
    one.sync();
    laptop.tell("said afterwards: quokka");
    four.tell("and raccoon");
    one.sync();
    assert!(one.finds("quokka") && one.finds("raccoon") && four.finds("quokka"));
    for removed in [two, three] {
        assert!(removed.fails(&["sync"]).contains("removed") && !team.plain_text(&removed).contains("quokka"));
    }
}

#[test]
fn a_stolen_device_cannot_pass_its_own_roster_off_as_a_crossed_removal() {
    let (team, [one, laptop, _two, _three, _four]) = five();
    one.run(&["sync", "remove", &laptop.id(), "--yes"]);
    let roster = team.folder.path().join("keys/0000000002");
    fs::remove_file(&roster).unwrap();
    laptop.run(&["sync", "remove", "two", "--yes"]);
    assert!(one.fails(&["sync"]).contains("does not follow"));
    fs::remove_file(&roster).unwrap();
    one.tell("said afterwards: quokka");
    assert!(!team.plain_text(&laptop).contains("quokka"));
}

#[test]
fn a_removed_devices_history_ends_with_what_it_had_signed() {
    let (team, [one, _laptop, two, three, _four]) = five();
    two.tell("said while a member: quail");
    let stray = team.folder.path().join(format!("bundles/{}/0999999999-999999999-0", two.id()));
    fs::write(&stray, "junk").unwrap();
    one.run(&["sync", "remove", "two", "--yes"]);
    let (roster, aside) = (team.folder.path().join("keys/0000000002"), one.home.join("aside"));
    fs::rename(&roster, &aside).unwrap();
    fs::remove_file(stray).unwrap();
    two.tell("said after removal: skunk");
    fs::rename(&aside, &roster).unwrap();
    three.sync();
    assert!(three.finds("quail") && !three.holds("skunk"));

    fs::rename(&roster, &aside).unwrap();
    team.write_bundle(&two, &[]);
    fs::rename(aside, roster).unwrap();
    assert!(one.sync()["refused"][0]["reason"].as_str().unwrap().contains("was removed"));
}
