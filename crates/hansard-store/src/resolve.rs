//! Finds the ids that a ref stands for.

use hansard_model::{Ref, RefKind, Uid};

use crate::error::Result;
use crate::record::Record;
use crate::sql::uid;

impl Record {
    /// The first few ids that a ref fits. A short ref can fit more than one.
    pub fn resolve(&self, reference: Ref) -> Result<Vec<Uid>> {
        let (table, column) = match reference.kind {
            RefKind::Event => ("events", "uid"),
            RefKind::Session => ("sessions", "uid"),
            RefKind::Note => ("revisions", "note"),
            RefKind::Fact => ("facts", "uid"),
        };
        let (low, high) = reference.bounds();
        let sql = format!("SELECT DISTINCT {column} FROM {table} WHERE {column} BETWEEN ? AND ? LIMIT 5");
        self.all(&sql, (low.0, high.0), |row| uid(row, 0))
    }
}
