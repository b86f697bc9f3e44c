//! Small named values that the record keeps for the crates above it. They are not the user's configuration.

use crate::error::Result;
use crate::record::Record;
use crate::transaction::Tx;

impl Record {
    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        self.value("SELECT value FROM settings WHERE key = ?", [key])
    }

    /// The settings whose keys start with `prefix`, with those keys.
    pub fn settings_below(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT key, value FROM settings WHERE key >= ?1 AND key < ?1 || '~'";
        self.all(sql, [prefix], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Tx<'_> {
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))
    }

    pub fn unset(&self, key: &str) -> Result<()> {
        self.run("DELETE FROM settings WHERE key = ?", [key])
    }
}
