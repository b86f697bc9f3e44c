//! Holds the finder to both of its duties: secrets go whole, and everything else stays.

mod cut;
mod generated;
mod kept;
mod made_up;
mod robustness;
mod tokens;

use hansard_redact::{REDACTED, secrets};

fn cleaned(text: &str) -> String {
    let mut text = text.to_owned();
    for span in secrets(&text).into_iter().rev() {
        text.replace_range(span, REDACTED);
    }
    text
}
