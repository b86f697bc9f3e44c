//! Fills a store with the made-up history.

use std::path::Path;

use anyhow::Result;
use hansard_core::Hansard;
use hansard_core::home::Home;
use hansard_core::notes::NoteFields;
use hansard_core::request::Actor;
use hansard_model::NoteKind;

use super::transcripts;

/// Makes a store below `root`, ingests the made-up transcripts, and adds a note.
pub fn build(root: &Path) -> Result<Home> {
    let mut home = Home::sealed(&root.join("store"), root);
    home.cwd = transcripts::FOLDER.into();
    home.create()?;
    // Search by meaning would download a model.
    std::fs::write(&home.config, "[semantic]\nenabled = false\n")?;
    transcripts::write_all(root)?;
    hansard_core::ingest(&home, &[], false, &|_| {})?;
    let note = NoteFields {
        text: Some("Keep money in integer cents\nFloats lost a cent on every third invoice.".to_owned()),
        kind: Some(NoteKind::Decision),
        pinned: Some(true),
        ..NoteFields::default()
    };
    Hansard::open(home.clone())?.remember(&note, Actor::Person)?;
    Ok(home)
}
