//! The whole record as a stream of [`Line`]s, which is how it is exported, imported and salvaged.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use hansard_engine::{Imported, Line, Loader};
use hansard_home::Writer;
use hansard_model::{Fact, Kind, Note, Uid};
use hansard_request::{Actor, Progress, Refusal};

use crate::foreign;
use crate::transfer::Transfer;

/// The version of the export format, which `docs/data.md` describes.
pub(crate) const FORMAT: u32 = 1;
/// An event of the largest size, with every byte escaped.
pub(crate) const MAX_LINE_BYTES: u64 = 6 * hansard_agents::MAX_RECORD_BYTES;
pub(crate) const NOT_IMPORTABLE: &str = "it is not an export of Hansard, nor a store of MemPalace, claude-mem, Rememora or agentmemory; \
                              `hansard ingest` reads transcripts and chat exports";

/// Reads an export from its first line to its last.
pub(crate) fn each_line(path: &Path, mut visit: impl FnMut(Line) -> Result<()>) -> Result<()> {
    let (mut input, mut text, mut number) = (BufReader::with_capacity(256 << 10, File::open(path)?), Vec::new(), 0);
    let (mut begun, mut in_session, mut ended) = (false, false, false);
    while input.by_ref().take(if begun { MAX_LINE_BYTES } else { 4096 }).read_until(b'\n', &mut text)? > 0 {
        number += 1;
        let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii();
        if !json.is_empty() {
            let line = serde_json::from_slice(json);
            match line {
                Ok(Line::Hansard { format: FORMAT }) => begun = true,
                Ok(Line::Hansard { format }) => {
                    return Err(Refusal::invalid(format!(
                        "it has export format {format}, which needs a newer Hansard"
                    )));
                }
                _ if !begun => {
                    return Err(Refusal::invalid(NOT_IMPORTABLE));
                }
                Err(error) => {
                    return Err(Refusal::invalid(format!("line {number} is not valid, at column {}", error.column())));
                }
                Ok(Line::Event(event)) if !in_session || event.kind == Kind::Note => {
                    return Err(Refusal::invalid(format!("line {number} is not an event of a session")));
                }
                Ok(Line::Note(Note { id, .. }) | Line::Fact(Fact { id, .. })) if id == Uid::default() => {
                    return Err(Refusal::invalid(format!("line {number} has no id")));
                }
                Ok(line) => {
                    in_session |= matches!(line, Line::Session { .. });
                    ended = matches!(line, Line::End {});
                    visit(line)?;
                }
            }
        }
        text.clear();
    }
    anyhow::ensure!(begun, Refusal::Invalid(NOT_IMPORTABLE.to_owned()));
    ended.then_some(()).ok_or_else(|| Refusal::invalid("it was cut short: its last line is not {\"end\":{}}"))
}

impl Transfer<'_> {
    /// Whether this revision is new, and is pinned or follows one that is.
    pub(crate) fn would_change_rules(&self, revision: &Note) -> Result<bool> {
        let known = self.store.record.revisions(revision.id)?;
        let is_new = known.iter().all(|stored| stored.note.revision != revision.revision);
        Ok(is_new && (revision.pinned || self.store.record.note(revision.id)?.is_some_and(|stored| stored.note.pinned)))
    }

    /// Adds what an export or another tool's store has and the record lacks. An export is checked to its end before
    /// anything is stored.
    pub fn import(&self, path: &Path, actor: Actor, progress: Progress) -> Result<Imported> {
        let import = || {
            let kind = path.metadata()?;
            anyhow::ensure!(kind.is_file() || kind.is_dir(), "it is read twice, so it must be a file and not a pipe");
            let stores = foreign::stores_at(path)?;
            if !stores.is_empty() {
                return foreign::import(self.store, &stores, progress);
            } else if kind.is_dir() {
                return Err(Refusal::invalid(NOT_IMPORTABLE));
            }
            each_line(path, |line| match line {
                Line::Note(note) if actor == Actor::Agent && self.would_change_rules(&note)? => {
                    actor.check_may_change_rules()
                }
                _ => Ok(()),
            })?;
            let writer = Writer::acquire(&self.store.home, &self.store.config, progress)?;
            Loader::run(&writer, |loader| each_line(path, |line| loader.import(line)))
        };
        let imported = import().with_context(|| format!("cannot import {}", path.display()))?;
        if self.store.config.semantic.enabled {
            self.store.home.nudge();
        }
        Ok(imported)
    }
}
