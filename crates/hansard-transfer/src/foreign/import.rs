//! Runs each store's reader, and loads what it hands over.

use anyhow::{Context, Result};
use hansard_engine::capture::{self, Targets};
use hansard_engine::{Imported, Loader};
use hansard_home::{Store, Writer};
use hansard_request::Progress;

use super::importer::Importer;
use super::recognise::Recognised;

pub(crate) fn import(into: &Store, stores: &[Recognised], progress: Progress) -> Result<Imported> {
    let writer = Writer::acquire(&into.home, &into.config, progress)?;
    // The transcripts are the better copy, so they go first, and what repeats them is left out.
    capture::capture(&writer, Targets::full_scan(), &mut Vec::new())?;
    let mut left_out = 0;
    let mut imported = Loader::run(&writer, |loader| {
        for Recognised { tool, store } in stores {
            let mut importer = Importer::new(tool.name, loader)?;
            (tool.read)(store, &mut importer).with_context(|| format!("cannot read {}", store.path.display()))?;
            left_out += importer.left_out;
        }
        Ok(())
    })?;
    imported.tool = stores.first().map(|first| first.tool.name);
    imported.left_out += left_out;
    Ok(imported)
}
