//! However a history grew and whenever it was looked at, the record ends up as after one clean read.

use std::fs;

use hansard_agents::{Found, Source};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use tempfile::tempdir;

use crate::support::{Record, database, fixture, found, write};

const NONE: [String; 0] = [];

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// What the file holds when the reader looks.
#[derive(Clone, Debug)]
enum Look {
    /// So many of its bytes, which may end inside a line or a character, and may be fewer than before.
    Bytes(Index),
    /// So many lines, the last without its newline.
    Lines(Index),
    /// So many lines, saved again with other line ends, which moves every offset.
    Rewritten(Index),
}

fn looks() -> impl Strategy<Value = Vec<Look>> {
    let look = prop_oneof![
        3 => any::<Index>().prop_map(Look::Bytes),
        2 => any::<Index>().prop_map(Look::Lines),
        1 => any::<Index>().prop_map(Look::Rewritten),
    ];
    prop::collection::vec(look, 1..8)
}

fn transcripts() -> Vec<Found> {
    let all = ["claude", "codex", "gemini", "pi", "copilot", "cursor", "generic.jsonl"].into_iter().flat_map(found);
    all.filter(|file| file.path.extension().unwrap() == "jsonl").collect()
}

/// A fixture's statements: those that set it up, and those that add the rows of `table` one by one.
fn statements(name: &str, table: &str) -> (String, Vec<String>) {
    let sql = fs::read_to_string(fixture(name)).unwrap();
    let is_row = |line: &String| line.starts_with(&format!("INSERT INTO {table} "));
    let (rows, start): (Vec<_>, Vec<_>) = sql.lines().map(str::to_owned).partition(is_row);
    (start.concat(), rows)
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn any_splitting_appending_and_rewriting_gives_the_events_of_one_clean_read(looks in looks()) {
        for Found { path: original, source } in transcripts() {
            let (folder, whole) = (tempdir().unwrap(), fs::read_to_string(&original).unwrap());
            let lines: Vec<&str> = whole.lines().collect();
            let path = folder.path().join(original.strip_prefix(fixture("")).unwrap());
            let mut record = Record::default();
            for look in &looks {
                let contents = match look {
                    Look::Bytes(end) => whole.as_bytes()[..end.index(whole.len())].to_vec(),
                    Look::Lines(end) => lines[..=end.index(lines.len())].join("\n").into(),
                    Look::Rewritten(end) => lines[..=end.index(lines.len())].join("\r\n").into(),
                };
                record.follow(source, &write(path.clone(), contents)).unwrap();
            }
            record.follow(source, &write(path.clone(), &whole)).unwrap();
            let clean = Record::of(&path);
            prop_assert_eq!(record.differences(&clean), NONE, "{:?}", original);
            prop_assert_eq!(&record.unread, &[], "{:?}", original);

            let delivered = record.delivered;
            record.follow(source, &path).unwrap();
            prop_assert_eq!(record.delivered, delivered, "{:?} was read again", original);
        }
    }

    #[test]
    fn hermes_gives_the_same_events_after_whichever_rows_it_is_read(reads in prop::collection::vec(any::<bool>(), 1..12)) {
        let (folder, source) = (tempdir().unwrap(), Source::named("hermes").unwrap());
        let (path, (start, rows)) = (folder.path().join("state.db"), statements("hermes.sql", "messages"));
        let (agent, mut record) = (database(&path, &start), Record::default());
        for (row, is_read) in rows.iter().zip(reads.iter().cycle()) {
            agent.execute_batch(row).unwrap();
            if *is_read {
                record.follow(source, &path).unwrap();
            }
        }
        record.follow(source, &path).unwrap();
        let mut clean = Record::default();
        clean.follow(source, &path).unwrap();
        prop_assert_eq!(record.differences(&clean), NONE);
    }

    /// Each part is first written unfinished, as while it streams, and then updated in place.
    #[test]
    fn opencode_gives_the_same_events_after_whichever_edits_it_is_read(reads in prop::collection::vec(any::<bool>(), 1..12)) {
        let (folder, source) = (tempdir().unwrap(), Source::named("opencode").unwrap());
        let (path, (start, rows)) = (folder.path().join("opencode.db"), statements("opencode.sql", "part"));
        let (agent, mut record, mut reads) = (database(&path, &start), Record::default(), reads.iter().cycle());
        for (row, clock) in rows.iter().zip((0..).step_by(20_000)) {
            let newest = "WHERE rowid = last_insert_rowid()";
            let draft = format!(
                "{row} UPDATE part SET time_updated = {clock}, data = iif(data ->> 'synthetic' OR data ->> 'time' IS NULL AND data ->> 'type' = 'text',
                   data, json_replace(data, '$.text', substr(data ->> 'text', 1, 5), '$.state.status', 'running')) {newest}"
            );
            let done = format!("{} UPDATE part SET time_updated = {clock} + 10000 {newest}", row.replacen("INSERT", "REPLACE", 1));
            for edit in [draft, done] {
                agent.execute_batch(&edit).unwrap();
                if reads.next() == Some(&true) {
                    record.follow(source, &path).unwrap();
                }
            }
        }
        record.follow(source, &path).unwrap();
        let mut clean = Record::default();
        clean.follow(source, &path).unwrap();
        prop_assert_eq!(record.differences(&clean), NONE);
    }
}
