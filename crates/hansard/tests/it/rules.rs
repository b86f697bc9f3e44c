//! Only a person can pin, change or forget a standing rule.

use crate::support::Sandbox;

fn run_as(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &[&str]) -> Result<(), String> {
    let mut command = sandbox.command(arguments);
    let output = command.env_remove("HANSARD_AS_USER").envs(variables.iter().copied()).output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

#[test]
fn without_a_sign_of_a_person_no_command_touches_a_rule() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let plain = sandbox.remember(&["An ordinary note"]);
    sandbox.run(&["backup", "../before.db"]);
    let rule = sandbox.remember(&["--pin", "Never push to wombat"]);
    let other = Sandbox::new();
    other.remember(&["--pin", "--global", "Always run quokka"]);
    sandbox.write("rule.jsonl", other.run(&["export", "-"]));
    let before = sandbox.run(&["context"]);
    let changes: [&[&str]; 9] = [
        &["remember", "--pin", "Always run quokka"],
        &["notes", "pin", &plain],
        &["notes", "unpin", &rule],
        &["notes", "edit", &rule, "Always push"],
        &["notes", "supersede", &rule, "Always push"],
        &["notes", "reject", &rule],
        &["forget", "--yes", &rule],
        &["forget", "--yes", "--text", "Never"],
        &["forget", "--yes", "--since", "1d"],
    ];
    let of_the_whole: [&[&str]; 3] =
        [&["forget", "--yes", "--project", "."], &["import", "../rule.jsonl"], &["restore", "--yes", "../before.db"]];
    for arguments in changes {
        assert!(run_as(&sandbox, &[], arguments).unwrap_err().contains("standing rules"), "{arguments:?}");
    }
    let agent = [("CLAUDECODE", "1"), ("HANSARD_AS_USER", "1")];
    for arguments in changes.into_iter().chain(of_the_whole) {
        assert!(run_as(&sandbox, &agent, arguments).unwrap_err().contains("standing rules"), "{arguments:?}");
    }
    assert_eq!(sandbox.run(&["context"]), before);
    run_as(&sandbox, &agent, &["forget", "--yes", &plain]).unwrap();
    run_as(&sandbox, &[("HANSARD_AS_USER", "1")], &["forget", "--yes", &rule]).unwrap();
    assert_eq!(sandbox.count("notes"), 0);
}

#[test]
#[cfg(unix)]
fn a_terminal_is_the_sign_of_a_person() {
    use rustix::pty::{OpenptFlags, openpt};
    let sandbox = Sandbox::new();
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    let mut pin = sandbox.command(&["remember", "--pin", "Never push to wombat"]);
    crate::support::succeeded(pin.env_remove("HANSARD_AS_USER").stdin(terminal).output().unwrap());
    assert!(sandbox.run(&["context"]).contains("standing rules:\n- n-"));
}
