//! Any string is a query, a text to cut into passages, and a time to read or refuse.
#![no_main]

use hansard_core::request::when::{self, Bound};
use hansard_model::{Kind, Time};
use hansard_search::{Query, Searcher, Snippet, passages};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let matches =
        Searcher::default().matches(&Query::new(text, Time(0)), &Default::default(), Default::default()).unwrap();
    assert_eq!(passages(text, Kind::Prompt).map(|range| &text[range]).collect::<String>(), text);
    let snippet = Snippet::of(text, &matches);
    assert!(snippet.highlights.iter().all(|range| snippet.text.get(range.clone()).is_some()));
    assert!(snippet.highlights.windows(2).all(|pair| pair[0].end <= pair[1].start));
    let _ = when::parse(hansard_model::text::head(text, 60), Bound::End);
});
