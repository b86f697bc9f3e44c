//! Thirty agents fire hooks while everything else goes on and processes are killed. `HANSARD_SOAK_TURNS` makes it longer.
#![cfg(target_os = "linux")]

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::{Sandbox, eventually, files, filler};
use crate::worker::{kill_worker, workers};

const AGENTS: u64 = 30;

#[test]
fn soak() {
    let turns: u64 = std::env::var("HANSARD_SOAK_TURNS").map_or(5, |turns| turns.parse().unwrap());
    let (sandbox, done) = (Sandbox::new(), AtomicBool::new(false));
    sandbox.configure("[curate]\nprovider = 'command'\ncommand = ['echo', '{\"summary\": \"It went well enough.\"}']");
    sandbox.transcript().turn("needleword", "yes");
    sandbox.run(&["ingest"]);
    sandbox.run(&["sync", "init", sandbox.home.join("space").to_str().unwrap()]);
    sandbox.run(&["sync", "share", "--yes"]);
    let (sandbox, going) = (&sandbox, || !done.load(Ordering::SeqCst));
    let notes = thread::scope(|scope| {
        let agent = move |agent: u64| {
            let mut transcript = sandbox.transcript();
            for turn in 0..turns {
                sandbox.hook("UserPromptSubmit", &transcript, json!({ "prompt": filler(50) }));
                transcript
                    .turn(&format!("agent{agent}turn{turn}x"), &filler(1000))
                    .edit(&format!("file{turn}.rs"))
                    .shell("make", 0, &filler(6000));
                sandbox.hook(if turn + 1 == turns { "SessionEnd" } else { "Stop" }, &transcript, json!({}));
            }
        };
        let agents: Vec<_> = (0..AGENTS).map(|number| scope.spawn(move || agent(number))).collect();
        let notes = scope.spawn(|| {
            (0..)
                .take_while(|_| going())
                .map(|note| {
                    assert!(
                        sandbox.remember(&[&format!("note{note}x")]).starts_with("n-") && sandbox.finds("needleword")
                    )
                })
                .count()
        });
        scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(1);
            while going() {
                let chore = random.choice([&["graph", "rebuild"][..], &["reindex"], &["sync"], &["ingest"]]).unwrap();
                let mut child = sandbox.command(chore).stdout(Stdio::null()).spawn().unwrap();
                thread::sleep(Duration::from_millis(random.u64(..400)));
                match random.u8(..3) {
                    0 => child.kill().unwrap(),
                    1 => kill_worker(sandbox),
                    _ => {}
                }
                assert!(child.wait().unwrap().code().is_none_or(|code| code == 0), "{chore:?}");
            }
        });
        let finished: Vec<_> = agents.into_iter().map(|agent| agent.join()).collect();
        done.store(true, Ordering::SeqCst);
        assert!(finished.iter().all(Result::is_ok));
        notes.join().unwrap()
    });
    sandbox.configure("");
    sandbox.run(&["ingest"]);
    eventually(|| workers(sandbox).is_empty());
    sandbox.run(&["doctor"]);
    let export = sandbox.run(&["export", "-"]);
    let events = export.lines().filter(|line| line.starts_with("{\"event\"") && !line.contains("\"kind\":\"summary\""));
    assert_eq!((events.count() as u64, sandbox.count("notes")), (2 + 6 * AGENTS * turns, notes as u64));
    assert!((0..AGENTS).all(|agent| sandbox.finds(&format!("agent{agent}turn{}x", turns - 1))));
    let size = |folder: &std::path::Path| {
        files(folder).iter().map(|file| file.metadata().map_or(0, |file| file.len())).sum::<u64>()
    };
    assert!(size(&sandbox.store) < 3_000_000 + 2 * size(&sandbox.home.join(".claude")), "{}", size(&sandbox.store));
}
