//! The format of an export, which `docs/data.md` describes, and the reader that checks a file against it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use hansard_agents::MAX_RECORD_BYTES;
use hansard_engine::Line;
use hansard_model::{Fact, Kind, Note, Uid};
use hansard_request::Refusal;

/// The version of the format.
pub(crate) const FORMAT: u32 = 1;
pub(crate) const BUFFER_BYTES: usize = 256 << 10;
pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";
pub(crate) const NOT_IMPORTABLE: &str = "it is not an export of Hansard, nor a store of MemPalace, claude-mem, \
                                         Rememora or agentmemory; `hansard ingest` reads transcripts and chat exports";

/// Enough for an event of the largest size, with every byte escaped.
const MAX_LINE_BYTES: u64 = 6 * MAX_RECORD_BYTES;
/// Until the header has been seen, the file may be anything, and need have no line ends.
const MAX_HEADER_BYTES: u64 = 4096;
const SNIFFED_BYTES: u64 = 64;

/// Whether the file starts as an export does.
pub(crate) fn is_export(path: &Path) -> Result<bool> {
    let start = start_of(path, SNIFFED_BYTES)?;
    Ok(start.trim_start_matches(BYTE_ORDER_MARK).starts_with(r#"{"hansard":{"format":"#))
}

/// The first bytes of a file, as text.
pub(crate) fn start_of(path: &Path, bytes: u64) -> Result<String> {
    let mut start = Vec::new();
    File::open(path)?.take(bytes).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}

/// Visits an export's lines after its header. It fails at the first that is not valid, or at the end if the file was
/// cut short.
pub(crate) fn each_line(path: &Path, mut visit: impl FnMut(Line) -> Result<()>) -> Result<()> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    let mut parser = Parser::default();
    let mut text = Vec::new();
    while input.by_ref().take(parser.max_line_bytes()).read_until(b'\n', &mut text)? > 0 {
        if let Some(line) = parser.parse(&text)? {
            visit(line)?;
        }
        text.clear();
    }
    parser.finish()
}

/// Parses an export's lines in their order, and checks that each may stand where it does.
#[derive(Default)]
struct Parser {
    line_number: u64,
    has_header: bool,
    has_session: bool,
    is_at_end: bool,
}

impl Parser {
    fn max_line_bytes(&self) -> u64 {
        if self.has_header { MAX_LINE_BYTES } else { MAX_HEADER_BYTES }
    }

    /// None for a blank line or a header.
    fn parse(&mut self, text: &[u8]) -> Result<Option<Line>> {
        self.line_number += 1;
        let number = self.line_number;
        let json = text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(text).trim_ascii();
        if json.is_empty() {
            return Ok(None);
        }
        match serde_json::from_slice(json) {
            Ok(Line::Hansard { format: FORMAT }) => {
                self.has_header = true;
                Ok(None)
            }
            Ok(Line::Hansard { format }) => {
                Err(Refusal::invalid(format!("it has export format {format}, which needs a newer Hansard")))
            }
            _ if !self.has_header => Err(Refusal::invalid(NOT_IMPORTABLE)),
            Err(error) => Err(Refusal::invalid(format!("line {number} is not valid, at column {}", error.column()))),
            Ok(Line::Event(event)) if !self.has_session || event.kind == Kind::Note => {
                Err(Refusal::invalid(format!("line {number} is not an event of a session")))
            }
            Ok(Line::Note(Note { id, .. }) | Line::Fact(Fact { id, .. })) if id == Uid::default() => {
                Err(Refusal::invalid(format!("line {number} has no id")))
            }
            Ok(line) => {
                self.has_session |= matches!(line, Line::Session { .. });
                self.is_at_end = matches!(line, Line::End {});
                Ok(Some(line))
            }
        }
    }

    fn finish(self) -> Result<()> {
        if !self.has_header {
            return Err(Refusal::invalid(NOT_IMPORTABLE));
        }
        if !self.is_at_end {
            return Err(Refusal::invalid("it was cut short: its last line is not {\"end\":{}}"));
        }
        Ok(())
    }
}
