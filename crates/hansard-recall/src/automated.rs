//! Tells the sessions that a program drove from those of people.

use hansard_model::Kind;
use hansard_store::{Error, Record, Session};

/// One exchange with more prose than this is taken for a program's.
const AUTOMATED_BYTES: u64 = 12_000;
/// A prompt longer than this is taken for a paste.
const PASTE_BYTES: usize = 2000;

fn is_one_exchange(session: &Session) -> bool {
    session.prompts == 1 && session.answers <= 1 && session.tool_bytes == 0
}

/// Other tools' summarisers do not always say what they are, but they have a shape: one huge prompt, and no tools.
pub fn is_automated(session: &Session) -> bool {
    session.automated || (is_one_exchange(session) && session.prose_bytes > AUTOMATED_BYTES)
}

/// Whether a session has that shape with a shorter prompt. This is reason enough to rank it lower, though not to leave
/// it uncurated.
pub fn is_one_paste(record: &Record, session: &Session) -> Result<bool, Error> {
    if !is_one_exchange(session) || session.prose_bytes <= PASTE_BYTES as u64 {
        return Ok(false);
    }
    let Some(main) = record.threads(session.id)?.into_iter().next() else { return Ok(false) };
    let long_prompts = record.rows_matching(main.id, |row| row.kind == Kind::Prompt && row.len > PASTE_BYTES)?;
    Ok(!long_prompts.is_empty())
}
