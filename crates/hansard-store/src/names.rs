//! Rewriting the names by which projects, folders and transcripts are known, for when a part of one is forgotten.

use crate::{Change, Decision, Erasure, Result, Tx, name_of};

impl Tx<'_> {
    /// Gives every name the spelling that `reword` returns, except the paths that `kept_source` has read, which must
    /// still lead to their files. Returns whether any changed. The ties are then stale, and hold the old names.
    pub fn reword_names(&self, kept_source: &str, reword: impl Fn(&str) -> String) -> Result<bool> {
        let renamings = |sql: &str, parameters: &[&dyn rusqlite::ToSql]| -> Result<Vec<(String, String)>> {
            let each = self.all(sql, parameters, |row| {
                let old: String = row.get(0)?;
                let new = reword(&old);
                Ok((new != old).then_some((old, new)))
            })?;
            Ok(each.into_iter().flatten().collect())
        };
        let projects = renamings("SELECT key FROM projects", &[])?;
        for (old, new) in &projects {
            self.rename_address(old, new)?;
        }
        let mut has_renamed_project = false;
        for (number, decision) in self.decisions()? {
            if let Decision::Rename { address, name } = decision
                && reword(&name) != name
            {
                self.put_decision(Some(number), &Decision::Rename { address, name: reword(&name) })?;
                has_renamed_project = true;
            }
        }
        let folders = renamings("SELECT path FROM folders", &[])?;
        for (old, new) in &folders {
            self.run("UPDATE OR REPLACE folders SET path = ? WHERE path = ?", (new, old))?;
        }
        let files = renamings("SELECT path FROM files WHERE source != ?", &[&kept_source])?;
        for (old, new) in &files {
            for table in ["files", "cursors", "unread"] {
                self.run(&format!("UPDATE OR REPLACE {table} SET path = ? WHERE path = ?"), (new, old))?;
            }
        }
        for (seq, mut rule) in self.erasures()? {
            if let Erasure::Span { project: Some(key), .. } = &mut rule
                && reword(key) != *key
            {
                *key = reword(key);
                self.run(
                    "UPDATE OR REPLACE erasures SET rule = ? WHERE seq = ?",
                    (serde_json::to_string(&rule)?, seq),
                )?;
                self.erasures.take();
            }
        }
        Ok(has_renamed_project || projects.len() + folders.len() + files.len() > 0)
    }

    fn rename_address(&self, old: &str, new: &str) -> Result<()> {
        let Some(address) = self.address(old)? else { return Ok(()) };
        if let Some(twin) = self.address(new)? {
            return self.merge_address(&address, &twin);
        }
        self.run("UPDATE projects SET key = ?, name = ? WHERE id = ?", (new, name_of(new), address.id))?;
        if name_of(new) != name_of(old) {
            self.log_changes_at(address.id, Change::MOVED)?;
        }
        self.mark_ties_stale()
    }
}
