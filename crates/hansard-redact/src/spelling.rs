//! Tells what a person would write from what a generator would, by how the letters follow each other.

/// For each letter from `a` to `z`, those that often follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdegilorsuy",
    "abcdefghilmnopqrstuvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortuy",
    "abcdefgklmnoprstvxz",
    "aeosuw",
    "eips",
    "acdeilopstuvy",
    "abeimopsuy",
    "acdefgiklmnorstuvy",
    "abcdfgiklmnoprstuvwx",
    "adehiloprstuwy",
    "u",
    "abcdefgiklmnoprstuvwy",
    "acehiklmnopqstuwy",
    "acdefhiloprstuwy",
    "abcdefgilmnprst",
    "aeio",
    "adehinorst",
    "aceipt",
    "eimnopst",
    "ae",
];

fn is_rare_pair(pair: &[u8]) -> bool {
    let followers = FOLLOWERS[usize::from(pair[0].to_ascii_lowercase() - b'a')];
    !followers.as_bytes().contains(&pair[1].to_ascii_lowercase())
}

/// The ASCII words and numbers of a name in any style: `parseHTTPHeader2` has `parse`, `HTTP`, `Header` and `2`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphanumeric)?;
        at = start + 1;
        while at < bytes.len() && continues_word(bytes[at - 1], bytes[at], bytes.get(at + 1)) {
            at += 1;
        }
        Some(&text[start..at])
    })
}

fn continues_word(previous: u8, byte: u8, next: Option<&u8>) -> bool {
    match byte {
        b'0'..=b'9' => previous.is_ascii_digit(),
        b'a'..=b'z' => previous.is_ascii_alphabetic(),
        b'A'..=b'Z' => previous.is_ascii_uppercase() && !next.is_some_and(u8::is_ascii_lowercase),
        _ => false,
    }
}

/// Whether a word, as `words` gives it, could be spoken.
pub fn is_plausible(word: &str) -> bool {
    word.len() >= 3
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        && word.bytes().any(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase()))
        && word.as_bytes().windows(2).filter(|pair| is_rare_pair(pair)).count() <= word.len() / 6
}

/// Whether the text is odd again and again: rare pairs of letters, scraps of words, digits among letters.
pub fn is_random(text: &str) -> bool {
    if text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_long_hex) || is_uuid(text) {
        return true;
    }
    let mut oddness = 0;
    let mut length = 0;
    for piece in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        length += piece.len() as isize;
        let mut previous = None;
        for word in words(piece) {
            oddness += oddness_of(word) + previous.map_or(0, |previous| oddness_of_joint(previous, word));
            previous = Some(word);
        }
    }
    oddness >= 6 && oddness * 2 >= length
}

/// Whether the text has only letters, in the cases that words have them in any language.
pub fn is_natural(text: &str) -> bool {
    let is_word = |word: &str| {
        word.chars().all(char::is_alphabetic)
            && (word.chars().all(char::is_uppercase) || word.chars().skip(1).all(|c| !c.is_uppercase()))
    };
    text.trim_end_matches(['.', ':', '!', '?']).split([' ', '-', ',', '\'']).all(is_word)
}

/// Whether words of four letters or more make up over half of the text.
pub fn is_mostly_words(text: &str) -> bool {
    let spoken: usize = words(text).filter(|word| word.len() >= 4 && is_plausible(word)).map(str::len).sum();
    spoken * 2 > text.len()
}

/// Rare pairs of letters count towards a text being random, and a word that can be spoken counts against it.
fn oddness_of(word: &str) -> isize {
    if is_number(word) {
        0
    } else if word.len() >= 4 && is_plausible(word) {
        -1
    } else {
        2 * word.as_bytes().windows(2).filter(|pair| is_rare_pair(pair)).count() as isize
    }
}

/// Each change from one word to the next counts, and twice so beside a number or after a scrap.
fn oddness_of_joint(left: &str, right: &str) -> isize {
    if is_number(left) || is_number(right) || left.len() <= 2 { 2 } else { 1 }
}

fn is_long_hex(text: &str) -> bool {
    text.len() >= 16 && is_hex(text) && !is_number(text) && digits(text) > 0
}

pub fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

pub fn has_lower_case(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub fn has_upper_case(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether the character is of a script that puts no spaces between words, or none before a particle.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0e7f}' | '\u{3000}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{ff00}'..='\u{ffef}')
}
