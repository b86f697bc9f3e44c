//! Hansard as a library: reads one transcript into a new store, keeps a note, and searches both.
//!
//! Run it with `cargo run --example remember_and_search`.

use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::notes::NoteFields;
use hansard_core::recall::SearchRequest;
use hansard_core::request::{Actor, Refusal};

/// Two events, in the plain format that `docs/sources.md` describes.
const TRANSCRIPT: &str = r#"
{"session": "1", "time": "2026-03-14T09:30:00Z", "kind": "prompt", "text": "Why do the tests hang?"}
{"session": "1", "time": "2026-03-14T09:30:05Z", "kind": "answer", "text": "Two workers share a database."}
"#;

fn main() -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let transcript = scratch.path().join("transcript.jsonl");
    std::fs::write(&transcript, TRANSCRIPT)?;

    // A sealed store starts no process, and sees no agent outside the folder that it is given.
    let home = Home::sealed(&scratch.path().join("store"), scratch.path());
    let ingested = hansard_core::ingest(&home, &[transcript], false, &|_| {})?;
    println!("{} events were read", ingested.events);

    let hansard = Hansard::open(home)?;
    let note =
        NoteFields { text: Some("Give each of the tests' workers a database".to_owned()), ..NoteFields::default() };
    hansard.remember(&note, Actor::Script)?;

    let request = SearchRequest { query: "workers database".to_owned(), lexical: true, ..SearchRequest::default() };
    for hit in hansard.recall().search(&request)?.hits {
        println!("{} {}", hit.reference, hit.snippet);
    }

    // A request that cannot be met is a `Refusal`. Any other error means that the store has failed.
    if let Err(error) = hansard.recall().session("no-such-session")
        && let Some(Refusal::NotFound(why)) = error.downcast_ref()
    {
        println!("{why}");
    }
    Ok(())
}
