//! Recognises what an interface says about a password, which translations and validators give to the same names.

use crate::shape::is_ordinary;
use crate::spelling::{digits, is_natural, is_random, is_unspaced, words};
use crate::vocabulary::{CREDENTIALS, FOREIGN_KEYS, FOREIGN_PASSWORDS, ORDINARY, PASSWORDS};

/// Whether the value is what a form shows beside a password, in any language.
pub fn is_label(value: &str) -> bool {
    let word = value.trim_end_matches([':', '?', '*', '.', ' ']);
    let is_other_script = !value.is_ascii() && digits(value) < 3 && !value.contains(|c: char| c.is_ascii_alphabetic());
    let has_unspaced_word =
        value.chars().filter(|c| is_unspaced(*c)).count() >= 2 && digits(value) < 3 && !is_random(value);
    let is_foreign = digits(value) == 0 && (FOREIGN_PASSWORDS.has_part_of(value) || FOREIGN_KEYS.has_part_of(value));
    let is_capitalised = value.starts_with(char::is_uppercase) && is_natural(value);
    is_other_script
        || has_unspaced_word
        || is_foreign
        || (is_capitalised && (!value.is_ascii() || value.contains("API")))
        || PASSWORDS.has(word)
        || (word.len() < value.len() && is_ordinary(word))
}

/// Whether a phrase is said to a user. A passphrase has neither the capital nor the small words of a sentence.
pub fn is_message(phrase: &str) -> bool {
    let has_small_word = phrase.split(' ').any(|word| ORDINARY.has(word) && word != "correct");
    let is_sentence =
        !phrase.starts_with(|c: char| c.is_lowercase()) && digits(phrase.split(' ').next().unwrap_or("")) == 0;
    let has_symbols = phrase.contains(['|', '<', '(', '{', '=', '+', ':']);
    has_small_word
        || is_sentence
        || !phrase.is_ascii()
        || has_symbols
        || is_label(phrase)
        || mentions_credential(phrase)
}

/// People do put `secret` in their passphrases, but hardly the other words for one.
pub fn mentions_credential(phrase: &str) -> bool {
    words(phrase).any(|word| CREDENTIALS.has(word) && word != "secret")
}

/// Whether the value is a list of rules, such as `required|min:8`.
pub fn is_validation(value: &str) -> bool {
    value.starts_with("required|") || value.starts_with("nullable|")
}
