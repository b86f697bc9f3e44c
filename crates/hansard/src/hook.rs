//! `hansard hook AGENT`: whatever is broken, it returns in time and exits 0.

use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use hansard_core::home::Home;
use hansard_core::hook::{HookCall, OFF_SWITCH};
use hansard_core::recall::{Injection, Moment};

/// Past this the hook says nothing. Codex kills a hook at the end of a session after one second.
const DEADLINE: Duration = Duration::from_millis(700);
/// A larger payload is a tool's huge output. It is dropped, and the next hook or scan finds the turn.
const MAX_PAYLOAD_BYTES: u64 = 16 << 20;

/// All that the reply is made from.
struct Answer {
    home: Home,
    call: HookCall,
    injections: Vec<(Moment, Injection)>,
}

pub fn run(agent: &str) {
    // The message of a panic would show up in the agent.
    std::panic::set_hook(Box::new(|_| {}));
    let Some(Answer { home, call, injections }) = answer_in_time(agent) else { return };
    if let Ok(Some(reply)) = std::panic::catch_unwind(|| call.reply(&home, &injections)) {
        let _ = writeln!(std::io::stdout(), "{reply}");
    }
}

/// The work is done on a thread of its own, so that it can be abandoned at the deadline.
fn answer_in_time(agent: &str) -> Option<Answer> {
    let agent = agent.to_owned();
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(answer(&agent)).is_ok()).ok()?;
    receiver.recv_timeout(deadline()).ok()?
}

/// In a debug build a test can set another, so that its outcome does not depend on how busy the machine is.
fn deadline() -> Duration {
    if cfg!(debug_assertions)
        && let Some(milliseconds) = std::env::var("HANSARD_HOOK_MS").ok().and_then(|text| text.parse().ok())
    {
        return Duration::from_millis(milliseconds);
    }
    DEADLINE
}

/// Reads the call, announces it and recalls. None if there is to be no reply.
fn answer(agent: &str) -> Option<Answer> {
    let mut payload = Vec::new();
    std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut payload).ok()?;
    let home = crate::program::home().ok()?;
    let call = HookCall::parse(agent, &payload)?;
    if let Err(error) = call.heed_off_switch(&home) {
        let _ = writeln!(std::io::stdout(), "{}", HookCall::off_switch_warning(&error));
        return None;
    }
    // An agent that runs another's hooks as well as its own would get everything twice.
    if call.is_borrowed() && hansard_setup::is_wired(&home, call.agent()) == Some(true) {
        return None;
    }
    // A store that cannot be written can still be read, so this failure does not end the call.
    if let Err(error) = call.announce(&home) {
        log(&home, &error);
    }
    let mut injections = Vec::new();
    if call.may_inject() && !home.is_set(OFF_SWITCH) {
        match call.recall(home.clone()) {
            Ok(recalled) => injections = recalled,
            Err(error) => log(&home, &error),
        }
    }
    Some(Answer { home, call, injections })
}

fn log(home: &Home, error: &anyhow::Error) {
    let _ = home.log(&format!("hook: {error:#}"));
}
