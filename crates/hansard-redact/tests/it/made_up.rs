//! Makes up secrets at run time, so that no scanner takes the tests for a leak.

use fastrand::Rng;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PUNCTUATION: &str = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;

fn drawn(rng: &mut Rng, alphabet: &[&str], length: usize) -> String {
    let alphabet: Vec<_> = alphabet.concat().chars().collect();
    (0..length).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
}

/// Fills each field of a pattern, such as `<h32>` for 32 hexadecimal digits.
pub fn token(rng: &mut Rng, pattern: &str) -> String {
    let mut pieces = pattern.split('<');
    let mut token = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (field, literal) = piece.split_once('>').unwrap();
        let alphabet: &[&str] = match &field[..1] {
            "a" => &[LOWER, UPPER, DIGITS],
            "b" => &[LOWER, UPPER, DIGITS, "+/"],
            "c" => &[UPPER, DIGITS],
            "d" => &[DIGITS],
            "e" => &[LOWER, UPPER, DIGITS, "_-~."],
            "h" => &[DIGITS, "abcdef"],
            "l" => &[LOWER, DIGITS],
            "m" => &[LOWER, UPPER],
            "u" => &[LOWER, UPPER, DIGITS, "_-"],
            other => panic!("no alphabet is called {other}"),
        };
        token += &drawn(rng, alphabet, field[1..].parse().unwrap());
        token += literal;
    }
    token
}

/// A password of any kind that people and generators make, without the characters in `forbidden`.
pub fn password(rng: &mut Rng, forbidden: &str) -> String {
    let punctuation = PUNCTUATION.replace(|c| forbidden.contains(c), "");
    let length = rng.usize(10..=28);
    match rng.u8(..6) {
        0 => drawn(rng, &[LOWER, UPPER, DIGITS], length),
        1 => drawn(rng, &[&punctuation], 1) + &drawn(rng, &[LOWER, UPPER, DIGITS], length),
        2 => drawn(rng, &[LOWER, UPPER, DIGITS, &punctuation, "äöüßéñøжщя"], length),
        3 => {
            let word = rng.choice(["Summer", "dragon", "Tr0ub4dor", "hunter", "Münchén", "BlueWhale"]).unwrap();
            let symbol = drawn(rng, &[&"!@#$%&*_-".replace(|c| forbidden.contains(c), "")], 1);
            let number = rng.u32(10..10_000);
            if rng.bool() { format!("{word}{number}{symbol}") } else { format!("{word}{symbol}{number}") }
        }
        _ => drawn(rng, &[LOWER, UPPER, DIGITS, &punctuation], length),
    }
}
