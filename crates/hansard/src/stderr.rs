//! Messages for the user that are not a command's result.

use std::io::Write;

use hansard_model::text::harmless;

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub fn tell(message: &str) {
    let line = format!("{}\n", harmless(message));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
