//! Keeps the record in step with the documents that the user once named. No scan of an agent's folders finds those.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hansard_agents::{DOCUMENTS, Found};
use hansard_model::Uid;
use hansard_store::Record;

use super::ready::keep_only;

/// Removes the known documents below a folder that the user has named again, unless they are among `files`.
pub(super) fn revisit_named_folder(record: &Record, folder: &Path, files: &[Found]) -> Result<()> {
    let listed = paths_of(files);
    for path in record.files_of(DOCUMENTS.name) {
        let path = PathBuf::from(path?);
        if path.starts_with(folder) && !listed.contains(&path) {
            remove_document(record, &path)?;
        }
    }
    Ok(())
}

/// Adds every known document to `files`, and removes those that have been deleted.
pub(super) fn revisit_all_documents(record: &Record, files: &mut Vec<Found>) -> Result<()> {
    let listed = paths_of(files);
    for path in record.files_of(DOCUMENTS.name) {
        let path = PathBuf::from(path?);
        if listed.contains(&path) {
            continue;
        }
        // A missing folder may be an unmounted disk, so only the user's naming it again removes its documents.
        let is_deleted = matches!(path.try_exists(), Ok(false)) && path.parent().is_some_and(Path::exists);
        if is_deleted {
            remove_document(record, &path)?;
        } else {
            files.push(Found { path, source: &DOCUMENTS });
        }
    }
    Ok(())
}

fn paths_of(files: &[Found]) -> HashSet<PathBuf> {
    files.iter().map(|found| found.path.clone()).collect()
}

fn remove_document(record: &Record, path: &Path) -> Result<()> {
    let path = path.to_string_lossy();
    record.write_bulk(|tx| {
        if let Some(session) = tx.session_by_uid(Uid::session(DOCUMENTS.name, &path))? {
            keep_only(tx, &session, &HashSet::new())?;
        }
        Ok(tx.drop_file(&path)?)
    })
}
