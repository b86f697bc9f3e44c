//! Weighs the query's terms by how rare they are in the index, and corrects those that look like typos.

use crate::Result;
use crate::matches::{MAX_TERMS, Matches, WeighedTerm, rarity};
use crate::query::{Query, QueryTerm};
use crate::schema::{PerClass, TextClass};
use crate::searcher::Searcher;
use crate::tuning::TERM;
use crate::words::stem;

/// Matches that have their terms, and as yet no passages. `totals` is the number of passages in the index.
pub fn weigh_terms(
    searcher: &Searcher,
    query: &Query,
    totals: PerClass<u64>,
    most_corrections: usize,
) -> Result<Matches> {
    let count = |term: &str| PerClass::try_from_fn(|class| searcher.passages_with(class, term));
    let mut matches = Matches::default();
    let mut tries_left = most_corrections;
    for QueryTerm { mut term, typed, weight, required } in query.terms.iter().cloned() {
        let mut having = count(&term)?;
        if having.total() == 0
            && tries_left > 0
            && let Some(typed) = typed
        {
            tries_left -= 1;
            if let Some(corrected) = correction(searcher, &typed)? {
                term = stem(&corrected);
                having = count(&term)?;
                matches.corrections.push((typed, corrected));
            }
        }
        let share = weight * blended_rarity(having, totals, query.literalness);
        matches.terms.push(WeighedTerm { term, weight, share, required, passages: having.total() });
    }

    matches.terms.sort_by_key(|term| (!term.required, !term.occurs(), term.passages));
    matches.dropped_terms = matches.terms.get(MAX_TERMS).is_some_and(WeighedTerm::occurs);
    matches.terms.truncate(MAX_TERMS);
    matches.weight = matches.terms.iter().map(|term| term.share).sum();
    for term in &mut matches.terms {
        term.share /= matches.weight.max(f32::MIN_POSITIVE);
    }
    Ok(matches)
}

/// A term's rarity in all passages, mixed with its rarity in prose as far as the query is a description.
fn blended_rarity(having: PerClass<u64>, totals: PerClass<u64>, literalness: f32) -> f32 {
    let overall = rarity(having.total(), totals.total());
    let in_prose = rarity(having.prose, totals.prose).min(overall + TERM.most_prose_excess);
    let blend = TERM.prose_rarity * (1.0 - literalness);
    blend * in_prose + (1.0 - blend) * overall
}

/// The likeliest word in prose that is one slip of the fingers from `typed`, which is ASCII. The first letter is taken
/// to be right.
fn correction(searcher: &Searcher, typed: &str) -> Result<Option<String>> {
    let mut best = None;
    let mut best_likelihood = 0.0;
    for at in 1..=typed.len() {
        for candidate in edits_at(typed, at) {
            let term = stem(&candidate);
            let count = searcher.passages_with(TextClass::Prose, &term)?;
            // The logarithm of zero is minus infinity, so a word that occurs nowhere is never chosen.
            let likelihood = TERM.correction_letter * term.len() as f32 + (count as f32).ln();
            if likelihood > best_likelihood {
                best = Some(candidate);
                best_likelihood = likelihood;
            }
        }
    }
    Ok(best)
}

/// The word with a letter inserted at `at`, or with the letter there replaced, swapped with the next, or deleted.
fn edits_at(word: &str, at: usize) -> impl Iterator<Item = String> {
    let (before, from_here) = word.split_at(at);
    let after = from_here.get(1..).unwrap_or_default();
    let inserted_or_replaced = ('a'..='z')
        .flat_map(move |letter| [format!("{before}{letter}{from_here}"), format!("{before}{letter}{after}")]);
    let swapped = after.get(..1).map(|next| format!("{before}{next}{}{}", &from_here[..1], &after[1..]));
    let deleted = format!("{before}{after}");
    inserted_or_replaced.chain(swapped).chain([deleted])
}
