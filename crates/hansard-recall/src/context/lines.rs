//! How a note, a session, a hit or a fix is worded in one injected line. Each opens with its day and its source.

use hansard_model::Note;
use hansard_model::text::one_line;
use hansard_store::Session;

use crate::fix::Fix;
use crate::search::Hit;

/// The most of the name of a person, a recipient or a branch.
const NAME_BYTES: usize = 40;
const AGENT_BYTES: usize = 20;
const SNIPPET_BYTES: usize = 300;
const REMARK_BYTES: usize = 120;
const REMEDIES_BYTES: usize = 240;
const SAID_BYTES: usize = 200;

/// The start of a text between two others, or nothing at all if there is no text.
fn optional_part(before: &str, text: Option<&str>, most: usize, after: &str) -> String {
    text.map(|text| format!("{before}{}{after}", one_line(text, most))).unwrap_or_default()
}

fn byline(author: Option<&str>) -> String {
    optional_part(", by ", author, NAME_BYTES, "")
}

pub fn note_line(note: &Note, most: usize) -> String {
    let recipient = optional_part(" for ", note.recipient.as_deref(), NAME_BYTES, "");
    let by = byline(note.author.as_deref());
    let text = if note.body.is_empty() { note.title.clone() } else { note.text().replacen('\n', ": ", 1) };
    format!("({}, {}{recipient}{by}) {}", note.time.day(), note.kind, one_line(&text, most))
}

/// The start of a session's line, which the parts of its digest follow.
pub fn session_label(session: &Session) -> String {
    let branch = optional_part(", ", session.branch.as_deref(), NAME_BYTES, "");
    let by = byline(session.author.as_deref());
    format!("({}, {}{branch}{by})", session.ended.day(), one_line(&session.agent, AGENT_BYTES))
}

pub fn hit_line(hit: &Hit) -> String {
    let agent = optional_part("", hit.agent.as_deref(), AGENT_BYTES, " ");
    let by = byline(hit.author.as_deref());
    let remark = optional_part(" [", hit.remark.as_deref(), REMARK_BYTES, "]");
    format!("({}, {agent}{}{by}) {}{remark}", hit.time.day(), hit.kind, one_line(&hit.snippet, SNIPPET_BYTES))
}

pub fn fix_line(fix: &Fix) -> String {
    let by = byline(fix.seen.author.as_deref());
    let done = one_line(&fix.done.join("; "), REMEDIES_BYTES);
    let said = optional_part(" The agent said: ", fix.said.as_deref(), SAID_BYTES, "");
    format!("({}{by}) It passed again after: {done}.{said}", fix.seen.time.day())
}
