//! Writes the record, or a part of it, as an export: one [`Line`] of JSON after another.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use hansard_engine::Line;
use hansard_home::platform;
use hansard_model::Uid;

use crate::copied::Copied;
use crate::destination::{check_is_no_selection, place_for_copy};
use crate::format::{BUFFER_BYTES, FORMAT, is_export};
use crate::lines;
use crate::selection::{ExportRequest, Selection};
use crate::transfer::Transfer;

impl Transfer<'_> {
    /// Writes the file whole or not at all.
    pub fn export(&self, request: &ExportRequest, path: &Path) -> Result<Copied> {
        check_is_no_selection(&self.store.record, path)?;
        let path = place_for_copy(&self.store.home, path, is_export)?;
        let mut written = Copied::default();
        platform::write_durably(&path, |file| {
            written = self.export_to(request, file)?;
            Ok(())
        })
        .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Copied { path: path.display().to_string(), ..written })
    }

    /// Writes to a stream, and returns what was written, without a path.
    pub fn export_to(&self, request: &ExportRequest, out: impl Write) -> Result<Copied> {
        let record = &self.store.record;
        let selection = Selection::of(self.store, request)?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        let mut tally = Tally::default();
        let mut emit = |line: Line| {
            tally.count(&line);
            write_line(&mut out, &line)
        };
        emit(Line::Hansard { format: FORMAT })?;
        if selection.is_everything() {
            lines::everything(record, &mut emit)?;
        } else {
            lines::selected(record, &selection, &mut emit)?;
        }
        emit(Line::End {})?;
        out.flush()?;
        if selection.is_everything() { Copied::of(record, Path::new("")) } else { Ok(tally.into_copied()) }
    }
}

fn write_line(out: &mut impl Write, line: &Line) -> Result<()> {
    // As an I/O error, a closed pipe or a full disk can be told by the caller.
    serde_json::to_writer(&mut *out, line).map_err(io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}

/// Counts what is exported. A session has a line for each thread, and a note one for each revision.
#[derive(Default)]
struct Tally {
    sessions: HashSet<Uid>,
    notes: HashSet<Uid>,
    events: i64,
}

impl Tally {
    fn count(&mut self, line: &Line) {
        match line {
            Line::Session { info, .. } => {
                self.sessions.insert(info.uid());
            }
            Line::Note(note) => {
                self.notes.insert(note.id);
            }
            Line::Event(_) => self.events += 1,
            _ => {}
        }
    }

    fn into_copied(self) -> Copied {
        Copied {
            path: String::new(),
            sessions: self.sessions.len() as i64,
            events: self.events,
            notes: self.notes.len() as u64,
        }
    }
}
