//! Whether a glob in a command can name a file that a pattern excludes, judged without the disk, where it may be gone.
//!
//! `.env*` overlaps `.env`, and `secrets/*` overlaps `secrets/*.json`. But `*` alone could be anything, and so could
//! `test*` beside `*.pem`. So an overlap counts only if the two spell at least one character in the same place.

use std::collections::HashSet;

const ANY_FOLDERS: &str = "**";

/// How two globs can fit one name.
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
                characters.find(|inside| *inside == ']');
                Token::AnyCharacter
            }
            other => Token::Character(other.to_ascii_lowercase()),
        });
    }
    tokens
}

/// Walks two sequences side by side. `stretches` says which items match any number of the other's, and `pair` how well
/// two others fit. With `is_prefix`, the end of the second is enough.
fn best_fit<T>(
    one: &[T],
    other: &[T],
    is_prefix: bool,
    stretches: impl Fn(&T) -> bool,
    pair: impl Fn(&T, &T) -> Fit,
) -> Fit {
    let mut best = Fit::Never;
    let mut seen = HashSet::new();
    let mut open = vec![(0, 0, Fit::ByWildcards)];
    while let Some((a, b, fit)) = open.pop() {
        if fit == Fit::Never || a > one.len() || b > other.len() || !seen.insert((a, b, fit == Fit::BySpelling)) {
            continue;
        }
        if b == other.len() && (is_prefix || a == one.len()) {
            best = best.max(fit);
        }
        if one.get(a).is_some_and(&stretches) || other.get(b).is_some_and(&stretches) {
            open.extend([(a + 1, b, fit), (a, b + 1, fit)]);
        } else if let Some((first, second)) = one.get(a).zip(other.get(b)) {
            let step = pair(first, second);
            open.push((a + 1, b + 1, if step == Fit::Never { step } else { fit.max(step) }));
        }
    }
    best
}

fn fit_of_names(glob: &str, pattern: &str) -> Fit {
    // A shell's wildcard does not match the dot that starts a name.
    if pattern.starts_with('.') && !glob.starts_with('.') {
        return Fit::Never;
    }
    let pair = |one: &Token, other: &Token| match (one, other) {
        (Token::Character(one), Token::Character(other)) if one == other => Fit::BySpelling,
        (Token::Dot, Token::Character('.')) | (Token::Character('.'), Token::Dot) => Fit::ByWildcards,
        (Token::Character(_) | Token::Dot, Token::Character(_)) | (Token::Character(_), Token::Dot) => Fit::Never,
        _ => Fit::ByWildcards,
    };
    best_fit(&tokens(glob), &tokens(pattern), false, |token| *token == Token::AnyText, pair)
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
    best_fit(&glob, &pattern, true, |name| *name == ANY_FOLDERS, pair) == Fit::BySpelling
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
