//! Stores a fact, and weighs it against those that already hold of its subject under any of the subject's names.

use std::collections::HashSet;

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::{Fact, Origin, Uid};
use hansard_request::Refusal;
use hansard_store::{Record, Tx};

const MAX_PART_BYTES: usize = 500;

/// Stores a fact, unless the same already holds. With `supersede`, it ends those with the same subject and predicate,
/// but the curator ends only its own.
pub fn assert(tx: &Tx, mut fact: Fact, supersede: bool) -> Result<Fact> {
    Redactor::of(tx)?.clean_all(fact.texts_mut());
    normalise(&mut fact)?;
    let subjects = names_of(tx, &fact.subject)?;
    let object = fact.object.to_lowercase();
    let mut same = None;
    for other in rivals(tx, &fact, &subjects)? {
        if other.object.to_lowercase() == object && other.valid_until == fact.valid_until {
            same = Some(other);
        } else if supersede && (fact.origin != Origin::Curator || other.origin == Origin::Curator) {
            tx.put_fact(&Fact { valid_until: Some(fact.valid_from), ..other })?;
        }
    }
    if let Some(same) = same {
        return Ok(same);
    }
    fact.id = Uid::of(&[
        fact.project.as_deref().unwrap_or_default(),
        &subjects[0],
        &fact.predicate,
        &object,
        &fact.valid_from.to_string(),
    ]);
    // Whoever asserts a forgotten fact again means it, except for the curator.
    while tx.is_forgotten(fact.id)? && fact.origin != Origin::Curator {
        fact.id = Uid::of(&[&fact.id.to_string()]);
    }
    tx.put_fact(&fact)?;
    Ok(fact)
}

/// Puts the parts of a fact in the form in which they are stored, and refuses one that is not whole.
fn normalise(fact: &mut Fact) -> Result<()> {
    for part in fact.texts_mut() {
        *part = single_spaced(part);
    }
    fact.predicate = fact.predicate.to_lowercase().replace(' ', "_");
    if fact.texts_mut().any(|part| part.is_empty() || part.len() > MAX_PART_BYTES) {
        return Err(Refusal::invalid(format!(
            "a fact needs a subject, a predicate and an object, each of at most {MAX_PART_BYTES} bytes"
        )));
    }
    if fact.valid_until.is_some_and(|end| end <= fact.valid_from) {
        return Err(Refusal::invalid("a fact must begin before it ends; give its start with --from"));
    }
    Ok(())
}

/// The facts of the same project that say something of the same subject and predicate when this one begins to hold.
fn rivals(tx: &Tx, fact: &Fact, subjects: &[String]) -> Result<Vec<Fact>> {
    let project_of = |fact: &Fact| fact.project.as_deref().map(|key| tx.project_by_key(key)).transpose();
    let project = project_of(fact)?;
    let mut rivals = Vec::new();
    for found in tx.facts_with(subjects, &fact.predicate) {
        let (_, other) = found?;
        if subjects.contains(&other.subject.to_lowercase())
            && other.holds_at(fact.valid_from)
            && project_of(&other)? == project
        {
            rivals.push(other);
        }
    }
    Ok(rivals)
}

/// A name and then its aliases, and theirs in turn, in lower case.
pub(crate) fn names_of(record: &Record, name: &str) -> Result<Vec<String>> {
    let mut names = vec![single_spaced(name).to_lowercase()];
    let mut known: HashSet<String> = names.iter().cloned().collect();
    let mut followed = 0;
    while followed < names.len() {
        let unfollowed = names[followed..].to_vec();
        followed = names.len();
        for found in record.facts_with(&unfollowed, Fact::ALIAS) {
            let (_, fact) = found?;
            for name in [fact.subject.to_lowercase(), fact.object.to_lowercase()] {
                if fact.valid_until.is_none() && known.insert(name.clone()) {
                    names.push(name);
                }
            }
        }
    }
    Ok(names)
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
