//! `hansard hook AGENT`: whatever is broken, it returns in time and exits 0.

use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use hansard_core::home::off_record::OFF_SWITCH;
use hansard_core::hook::HookCall;

/// Past this the hook says nothing. Codex kills a hook at the end of a session after one second.
const DEADLINE: Duration = Duration::from_millis(700);
/// A larger payload is a tool's huge output. It is dropped, and the next hook or scan finds the turn.
const MAX_PAYLOAD_BYTES: u64 = 16 << 20;

pub fn run(agent: &str) {
    std::panic::set_hook(Box::new(|_| {}));
    let ((answer, answered), agent) = (mpsc::channel(), agent.to_owned());
    let work = move || {
        let mut payload = Vec::new();
        std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut payload).ok()?;
        let (home, call) = (crate::program::home().ok()?, HookCall::parse(&agent, &payload)?);
        if let Err(error) = call.heed_off_switch(&home) {
            let _ = writeln!(std::io::stdout(), "{}", HookCall::off_switch_warning(&error));
            return None;
        }
        // Cursor runs Claude Code's hooks as well as its own.
        if call.borrowed && crate::setup::is_wired(&home, "cursor") == Some(true) {
            return None;
        }
        let logged = |error: anyhow::Error| drop(home.log(&format!("hook: {error:#}")));
        // A store that cannot be written can still be read.
        call.announce(&home).unwrap_or_else(logged);
        let mut injections = Vec::new();
        if call.may_inject() && !home.is_set(OFF_SWITCH) {
            injections = call.recall(home.clone()).map_err(logged).unwrap_or_default();
        }
        answer.send((home, call, injections)).ok()
    };
    if std::thread::Builder::new().spawn(work).is_ok()
        && let Ok((home, call, injections)) = answered.recv_timeout(DEADLINE)
        && let Ok(Some(reply)) = std::panic::catch_unwind(|| call.reply(&home, &injections))
    {
        let _ = writeln!(std::io::stdout(), "{reply}");
    }
}
