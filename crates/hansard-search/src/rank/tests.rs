//! The ranker against a small record in memory. A hit is named by the number of the event or note that it shows.

use hansard_model::{Kind, Seq, SessionId, Time};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Wanted, rank};
use crate::testing::{MemoryCorpus, NOW};
use crate::{Filter, Near, Query, Ranked};

const TEN: Wanted = Wanted { count: 10, first_batch: 10, per_event: false, as_of: None };

fn hits(corpus: &mut MemoryCorpus, query: &str, near: &[Near], wanted: Wanted) -> Vec<Ranked> {
    let matches = corpus.matches(query);
    rank(&Query::new(query, NOW), &matches, near, wanted, NOW, corpus).unwrap().hits
}

fn numbers(hits: &[Ranked]) -> Vec<Seq> {
    hits.iter().map(|hit| hit.place.key.seq()).collect()
}

fn search(corpus: &mut MemoryCorpus, query: &str) -> Vec<Seq> {
    numbers(&hits(corpus, query, &[], TEN))
}

#[test]
fn prompts_rank_by_their_words() {
    let cases: [(&str, &str, &[&str], &[Seq]); 7] = [
        ("more of the query first", "red fox", &["red fox", "red hen", "blue fox red", "blue hen"], &[1, 3, 2]),
        ("a rare word before a common one", "red fox", &["a fox", "a red", "a red", "a red"], &[1, 4, 3, 2]),
        ("the query's order first", "red fox", &["red fox", "fox red"], &[1, 2]),
        ("the later of equals first", "fox", &["fox", "fox"], &[2, 1]),
        ("a phrase only in its order", "\"red fox\"", &["red fox", "fox red", "red old fox"], &[1]),
        ("a typo is corrected", "wombta", &["a wombat", "a fox"], &[1]),
        ("nonsense finds nothing", "xyzzy plugh", &["red fox"], &[]),
    ];
    for (rule, query, prompts, expected) in cases {
        assert_eq!(search(&mut MemoryCorpus::of_prompts(prompts), query), expected, "{rule}");
    }
}

#[test]
fn priors_decide_between_sessions_that_say_the_same() {
    type Change = fn(&mut MemoryCorpus);
    let cases: [(&str, Change); 4] = [
        ("automated", |corpus| corpus.automated.extend([SessionId(2)])),
        ("in another project", |corpus| corpus.in_current_project.extend([SessionId(1)])),
        ("older", |corpus| corpus.entries[1].time = Time(0)),
        ("a thought", |corpus| corpus.entries[1].kind = Kind::Thought),
    ];
    for (flaw, change) in cases {
        let mut corpus = MemoryCorpus::of_prompts(&["red fox", "red fox"]);
        change(&mut corpus);
        assert_eq!(search(&mut corpus, "fox"), [1, 2], "the second is {flaw}");
    }
}

#[test]
fn a_note_goes_before_a_session_and_a_minor_or_lapsed_one_goes_lower() {
    let mut corpus = MemoryCorpus::default();
    for importance in [Some(3), Some(1), None] {
        corpus.add_note("red fox", importance);
    }
    corpus.add_event(1, Kind::Prompt, "red fox");
    let order = search(&mut corpus, "red fox");
    let notes: Vec<Seq> = order.iter().copied().filter(|seq| *seq != 4).collect();
    assert_eq!(order[0], 1);
    assert_eq!(notes, [1, 2, 3]);
}

#[test]
fn a_date_in_the_query_lifts_what_was_said_then() {
    let mut corpus = MemoryCorpus::of_prompts(&["red fox", "red fox"]);
    corpus.entries[0].time = Time(NOW.0 - 5 * 24 * 3_600_000);
    assert_eq!(search(&mut corpus, "red fox last week"), [1, 2]);
}

#[test]
fn a_session_gives_one_hit_unless_each_event_is_wanted() {
    let mut corpus = MemoryCorpus::default();
    corpus.add_event(1, Kind::Prompt, "red fox");
    corpus.add_event(1, Kind::Answer, "fox");
    let per_event = Wanted { per_event: true, ..TEN };
    assert_eq!(search(&mut corpus, "red fox"), [1]);
    assert_eq!(numbers(&hits(&mut corpus, "red fox", &[], per_event)), [1, 2]);
}

#[test]
fn later_events_and_those_gone_from_the_record_are_no_hits() {
    let mut corpus = MemoryCorpus::of_prompts(&["fox", "fox", "fox"]);
    corpus.add_note("fox", Some(3));
    corpus.gone.insert(1);
    assert_eq!(numbers(&hits(&mut corpus, "fox", &[], Wanted { as_of: Some(2), ..TEN })), [4, 2]);
}

#[test]
fn a_filter_of_sessions_lets_notes_pass() {
    let mut corpus = MemoryCorpus::of_prompts(&["fox", "fox", "fox"]);
    corpus.add_note("fox", Some(3));
    let sessions = [SessionId(1), SessionId(2)].into_iter().collect();
    let filter = Filter { sessions: Some(sessions), not_session: Some(SessionId(2)), ..Filter::default() };
    let matches = corpus.filtered_matches("fox", &filter);
    let sessions: Vec<_> = matches.passages.iter().map(|found| found.session.id()).collect();
    assert_eq!(sessions, [Some(SessionId(1)), None]);
}

#[test]
fn meaning_alone_makes_a_hit_if_it_is_near_enough_and_no_phrase_is_asked_for() {
    let mut corpus = MemoryCorpus::of_prompts(&["a vixen", "a teapot"]);
    let near = [
        Near { place: corpus.entries[0].place(0), cosine: 0.6 },
        Near { place: corpus.entries[1].place(0), cosine: 0.2 },
    ];
    assert_eq!(numbers(&hits(&mut corpus, "red fox", &near, TEN)), [1]);
    assert!(hits(&mut corpus, "\"red fox\"", &near, TEN).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn a_longer_ranking_starts_with_the_shorter_and_its_scores_never_rise(
        events in prop::collection::vec((1..40_u32, "((red|fox|hen|den|owl|barn) ){1,8}"), 1..80),
        query in "(red|fox|hen) (den|owl)|\"(red|fox) (hen|den)\"",
        count in 1..20_usize,
        per_event: bool,
    ) {
        let mut corpus = MemoryCorpus::default();
        for (session, text) in &events {
            corpus.add_event(*session, Kind::Prompt, text);
        }
        let wanted = Wanted { count, first_batch: 2, per_event, as_of: None };
        let shorter = hits(&mut corpus, &query, &[], wanted);
        let longer = hits(&mut corpus, &query, &[], Wanted { count: 100, ..wanted });
        prop_assert_eq!(shorter.len(), count.min(longer.len()));
        prop_assert!(numbers(&longer).starts_with(&numbers(&shorter)));
        prop_assert!(longer.is_sorted_by(|a, b| a.score >= b.score));
    }
}
