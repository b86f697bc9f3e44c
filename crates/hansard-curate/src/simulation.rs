//! Thirty sessions for a day on a stepped clock, with a provider that fails, hangs, talks nonsense and is killed.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use hansard_engine::capture::{ReadyRun, store_run};
use hansard_engine::jobs;
use hansard_home::redact::Redactor;
use hansard_home::{Due, Home, Store};
use hansard_model::{Details, Event, Kind, Run, SessionInfo, Time, Uid};
use hansard_projects::Location;
use hansard_request::Paging;
use hansard_store::{Record, Tx};

use crate::budget::DAY;
use crate::curator::Curator;
use crate::pause::MINUTE;
use crate::provider::{Answer, Failure};
use crate::schedule;

const SESSIONS: usize = 30;
const DAILY_CALLS: usize = 80;
const DAILY_TOKENS: u64 = 200_000;

struct World {
    _folder: tempfile::TempDir,
    store: Store,
    record: Record,
    now: Cell<Time>,
    /// How many turns each session has had.
    turns: [Cell<u32>; SESSIONS],
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::sealed(folder.path(), folder.path());
        let config = format!(
            "[curate]\nprovider = 'command'\ncommand = ['none']\n\
             daily_calls = {DAILY_CALLS}\ndaily_tokens = {DAILY_TOKENS}"
        );
        std::fs::write(&home.config, config).unwrap();
        let record = home.write_record().unwrap();
        Self {
            store: Store::open(home).unwrap(),
            record,
            _folder: folder,
            now: Cell::new(Time(1_800_000_000_000)),
            turns: Default::default(),
        }
    }

    fn pass(&self, time: Duration) {
        self.now.set(self.now.get() + time);
    }

    /// Adds a prompt and an answer to a session. The answer ends in a mark that names the session and the turn.
    fn turn(&self, number: usize) {
        self.turns[number].update(|turns| turns + 1);
        let mark = format!("mark{number}x{}", self.turns[number].get());
        let event = |kind: Kind, text: String| Event {
            uid: Uid::of(&[&mark, &text]),
            kind,
            time: self.now.get(),
            text,
            details: Details::default(),
        };
        let events = vec![
            event(Kind::Prompt, "please go on ".repeat(30)),
            event(Kind::Answer, format!("{} {mark}", "it is done ".repeat(30))),
        ];
        let run = Run {
            session: SessionInfo { agent: "pi".into(), id: number.to_string(), ..SessionInfo::default() },
            events,
            ..Run::default()
        };
        let ready = ReadyRun::new(run, Location::keyed("shop", None), &Redactor::default()).unwrap();
        let write = |tx: &Tx| {
            let (session, gained) = store_run(tx, ready)?.unwrap();
            jobs::session_grew(tx, &self.store.config, &session, &gained, self.now.get())
        };
        self.record.write(write).unwrap();
    }

    /// Runs the scheduler until it has to wait. A panic in `provider` is the worker being killed.
    fn work(&self, provider: &mut dyn FnMut(&str) -> Result<Answer, Failure>) {
        loop {
            let mut step =
                || schedule::step(&self.store, &|| self.now.get(), &mut |question, _| provider(question.prompt));
            let outcome = catch_unwind(AssertUnwindSafe(|| step().unwrap()));
            if outcome.is_ok_and(|due| due != Due::Now) {
                break;
            }
        }
    }

    /// Half of the time a session has another turn, which is sometimes its last.
    fn random_turn(&self, random: &mut fastrand::Rng) {
        if !random.bool() {
            return;
        }
        let number = random.usize(..SESSIONS);
        self.turn(number);
        if random.u8(..4) == 0 {
            jobs::session_ended(&self.record, &self.store.config, session_uid(number), self.now.get()).unwrap();
        }
    }

    /// Plays the provider for one call, and adds that to `calls`. A `luck` below 5 is one of the ways to go wrong.
    fn answer(&self, prompt: &str, luck: u8, calls: &mut Vec<SeenCall>) -> Result<Answer, Failure> {
        let began = self.now.get();
        let was_entered = self.record.calls(None, 1).unwrap().pop().is_some_and(|call| call.ended.is_none());
        self.pass(if luck == 0 { 3 * MINUTE } else { MINUTE / 6 });
        let tokens_spent = self.record.spent_since(began - DAY).unwrap().tokens;
        calls.push(SeenCall { began, ended: self.now.get(), was_entered, tokens_spent });
        match luck {
            0 | 1 => refusal(None),
            2 => resume_unwind(Box::new("killed")),
            3 => Ok(Answer { text: "Sure! {\"summary\": 7".into(), usage: None }),
            4 => {
                // Some sessions go on while the call runs.
                for number in (0..SESSIONS).step_by(7) {
                    self.turn(number);
                }
                summary(prompt)
            }
            _ => summary(prompt),
        }
    }
}

/// A call as the provider saw it.
struct SeenCall {
    began: Time,
    ended: Time,
    /// Whether it was in the ledger before it started.
    was_entered: bool,
    /// The tokens in the ledger for the day up to this call, its own included.
    tokens_spent: u64,
}

fn session_uid(number: usize) -> Uid {
    Uid::session("pi", &number.to_string())
}

/// A summary that names the last turn it saw.
fn summary(prompt: &str) -> Result<Answer, Failure> {
    let last = prompt.split_whitespace().rfind(|word| word.starts_with("mark")).unwrap();
    Ok(Answer { text: format!(r#"{{"summary": "All is done through {last}", "notes": []}}"#), usage: None })
}

fn refusal(retry_after: Option<Duration>) -> Result<Answer, Failure> {
    Err(Failure { reason: "logged out".into(), retry_after, ..Failure::default() })
}

#[test]
fn a_bad_day_stays_within_budget_and_every_session_is_summarised_in_the_end() {
    for seed in 0..2 {
        let world = World::new();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut calls = Vec::new();
        for number in 0..SESSIONS {
            world.turn(number);
        }
        let start = world.now.get();
        while world.now.get() < start + 3 * DAY {
            let is_bad_day = world.now.get() < start + DAY;
            if is_bad_day {
                world.random_turn(&mut random);
            }
            world.work(&mut |prompt| {
                let luck = if is_bad_day { random.u8(..12) } else { u8::MAX };
                world.answer(prompt, luck, &mut calls)
            });
            world.pass(if is_bad_day { 4 * MINUTE } else { 30 * MINUTE });
        }
        assert!(calls.len() > DAILY_CALLS, "the budget was never reached");
        assert!(calls.iter().all(|call| call.was_entered && call.tokens_spent <= DAILY_TOKENS));
        assert!(calls.windows(2).all(|pair| pair[0].ended <= pair[1].began));
        assert!(calls.windows(DAILY_CALLS + 1).all(|run| run[0].began + DAY <= run[DAILY_CALLS].began));
        for (number, turns) in world.turns.iter().enumerate() {
            let summary = world.record.event_by_uid(Uid::summary_of(session_uid(number))).unwrap().unwrap();
            assert_eq!(summary.event.text, format!("All is done through mark{number}x{}", turns.get()));
        }
    }
}

/// The minutes between the calls that `provider` gets in four hours.
fn gaps(world: &World, mut provider: impl FnMut(&str) -> Result<Answer, Failure>) -> Vec<i64> {
    let mut minutes = Vec::new();
    for minute in 0..240 {
        world.work(&mut |prompt| {
            minutes.push(minute);
            provider(prompt)
        });
        world.pass(MINUTE);
    }
    minutes.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn a_failing_provider_pauses_every_job_and_a_crash_counts_the_same() {
    for crashes in [false, true] {
        let world = World::new();
        for number in 0..5 {
            world.turn(number);
        }
        assert_eq!(
            gaps(&world, |_| if crashes { resume_unwind(Box::new("killed")) } else { refusal(None) })[..7],
            [1, 2, 4, 8, 16, 30, 30]
        );
    }
}

#[test]
fn retry_after_is_honoured() {
    let world = World::new();
    world.turn(0);
    assert_eq!(gaps(&world, |_| refusal(Some(90 * MINUTE))), [90, 90]);
}

#[test]
fn a_job_that_keeps_failing_is_parked() {
    let world = World::new();
    world.turn(0);
    assert_eq!(gaps(&world, |_| Ok(Answer { text: "no".into(), usage: None })), [1, 2, 4, 8, 16]);
    assert!(Curator::of(&world.store).jobs(&Paging::default()).unwrap().jobs.items[0].why.starts_with("parked"));
}
