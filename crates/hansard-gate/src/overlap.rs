//! Whether a glob in a command can name a file that a pattern excludes, judged without the disk, where it may be gone.
//!
//! `.env*` overlaps `.env`, and `secrets/*` overlaps `secrets/*.json`. But `*` alone could be anything, and so could
//! `test*` beside `*.pem`. So an overlap counts only if the two spell at least one character in the same place.

use std::collections::HashSet;

const ANY_FOLDERS: &str = "**";

/// How two globs can fit one name, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Never,
    ByWildcards,
    BySpelling,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    AnyText,
    AnyCharacter,
    /// A dot inside a name, which most names have and so tells nothing.
    Dot,
    Character(char),
}

fn tokens(name: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut characters = name.chars();
    while let Some(character) = characters.next() {
        tokens.push(match character {
            '*' => Token::AnyText,
            '?' => Token::AnyCharacter,
            '.' if !tokens.is_empty() => Token::Dot,
            '[' if characters.as_str().contains(']') => {
                // A class of characters is skipped up to its end, and taken to match any one.
                characters.find(|inside| *inside == ']');
                Token::AnyCharacter
            }
            other => Token::Character(other.to_ascii_lowercase()),
        });
    }
    tokens
}

/// How much of the first sequence the second has to match.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    Start,
}

/// Walks two sequences side by side in every way that their wildcards allow, and returns the best fit of any.
///
/// `stretches` says which items match any number of the other's, and `pair` how well two other items fit.
fn best_fit<T>(
    one: &[T],
    other: &[T],
    extent: Extent,
    stretches: impl Fn(&T) -> bool,
    pair: impl Fn(&T, &T) -> Fit,
) -> Fit {
    let mut best = Fit::Never;
    let mut seen = HashSet::new();
    // Each is a position in `one`, a position in `other`, and how well they fit up to there.
    let mut to_try = vec![(0, 0, Fit::ByWildcards)];
    while let Some((in_one, in_other, fit)) = to_try.pop() {
        let is_dead_end = fit == Fit::Never || in_one > one.len() || in_other > other.len();
        if is_dead_end || !seen.insert((in_one, in_other, fit == Fit::BySpelling)) {
            continue;
        }
        if in_other == other.len() && (extent == Extent::Start || in_one == one.len()) {
            best = best.max(fit);
        }
        if one.get(in_one).is_some_and(&stretches) || other.get(in_other).is_some_and(&stretches) {
            to_try.push((in_one + 1, in_other, fit));
            to_try.push((in_one, in_other + 1, fit));
        } else if let Some((first, second)) = one.get(in_one).zip(other.get(in_other)) {
            let fit = match pair(first, second) {
                Fit::Never => Fit::Never,
                step => fit.max(step),
            };
            to_try.push((in_one + 1, in_other + 1, fit));
        }
    }
    best
}

fn fit_of_tokens(one: &Token, other: &Token) -> Fit {
    match (one, other) {
        (Token::Character(one), Token::Character(other)) if one == other => Fit::BySpelling,
        (Token::Dot, Token::Character('.')) | (Token::Character('.'), Token::Dot) => Fit::ByWildcards,
        (Token::Character(_) | Token::Dot, Token::Character(_)) | (Token::Character(_), Token::Dot) => Fit::Never,
        _ => Fit::ByWildcards,
    }
}

fn fit_of_names(glob: &str, pattern: &str) -> Fit {
    // A shell's wildcard does not match the dot that starts a name.
    if pattern.starts_with('.') && !glob.starts_with('.') {
        return Fit::Never;
    }
    best_fit(&tokens(glob), &tokens(pattern), Extent::Whole, |token| *token == Token::AnyText, fit_of_tokens)
}

/// Whether one name fits a glob as a shell would match it.
pub fn matches_name(glob: &str, name: &str) -> bool {
    fit_of_names(glob, name) != Fit::Never
}

/// Whether the glob can name something that is at or below the pattern. Both are paths with forward slashes.
pub fn overlaps(glob: &str, pattern: &str) -> bool {
    let glob: Vec<&str> = glob.split('/').collect();
    let pattern: Vec<&str> = pattern.split('/').collect();
    let pair = |glob: &&str, pattern: &&str| fit_of_names(glob, pattern);
    best_fit(&glob, &pattern, Extent::Start, |name| *name == ANY_FOLDERS, pair) == Fit::BySpelling
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_overlaps_a_pattern_that_it_spells_a_part_of() {
        for (glob, pattern) in [
            ("/w/.env*", "**/.env"),
            ("/w/.e?v", "**/.env"),
            ("/w/.*", "**/.env"),
            ("/w/.[a-e]nv", "**/.env"),
            ("/w/secrets/*", "**/secrets/*.json"),
            ("/w/secrets/**", "**/secrets/*.json"),
            ("/w/s*/p*", "**/secrets/*.json"),
            ("/w/**/*.pem", "**/*.pem"),
            ("/home/me/cl*/a/b.txt", "/home/me/clients"),
            ("/home/me/**", "/home/me/clients"),
        ] {
            assert!(overlaps(glob, pattern), "{glob} {pattern}");
        }
    }

    #[test]
    fn wildcards_alone_are_no_overlap() {
        for (glob, pattern) in [
            ("/w/*", "**/.env"),
            ("/w/*env", "**/.env"),
            ("/w/*", "**/*.pem"),
            ("/w/test*", "**/*.pem"),
            ("/w/src/*.rs", "**/secrets.*"),
            ("/w/src/*.json", "**/secrets/*.json"),
            ("/w/**/*.ts", "**/secrets/*.json"),
            ("/w/src/**", "**/.env"),
            ("/home/me/shop/**", "/home/me/clients"),
        ] {
            assert!(!overlaps(glob, pattern), "{glob} {pattern}");
        }
    }
}
