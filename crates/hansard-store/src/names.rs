//! Rewrites the names by which projects, folders and transcripts are known, for when a part of one is forgotten.

use rusqlite::Params;

use crate::change::Changed;
use crate::clues::Decision;
use crate::erasure::Erasure;
use crate::error::Result;
use crate::files::TABLES_BY_PATH;
use crate::projects::name_of;
use crate::transaction::Tx;

struct Renaming {
    old: String,
    new: String,
}

impl Tx<'_> {
    /// Gives every name the spelling that `reword` returns, and returns whether any changed.
    ///
    /// The paths that `kept_source` has read stay, since they must still lead to their files. The ties are stale
    /// afterwards, and hold the old names until they are set again.
    pub fn reword_names(&self, kept_source: &str, reword: impl Fn(&str) -> String) -> Result<bool> {
        let addresses = self.renamings("SELECT key FROM projects", [], &reword)?;
        for Renaming { old, new } in &addresses {
            self.rename_address(old, new)?;
        }
        let has_reworded_decisions = self.reword_decisions(&reword)?;
        let folders = self.renamings("SELECT path FROM folders", [], &reword)?;
        for Renaming { old, new } in &folders {
            self.run("UPDATE OR REPLACE folders SET path = ? WHERE path = ?", (new, old))?;
        }
        let files = self.renamings("SELECT path FROM files WHERE source != ?", [kept_source], &reword)?;
        for Renaming { old, new } in &files {
            for table in TABLES_BY_PATH {
                self.run(&format!("UPDATE OR REPLACE {table} SET path = ? WHERE path = ?"), (new, old))?;
            }
        }
        self.reword_erasures(&reword)?;
        Ok(has_reworded_decisions || !addresses.is_empty() || !folders.is_empty() || !files.is_empty())
    }

    /// Those of the names from a query that `reword` changes.
    fn renamings(&self, sql: &str, parameters: impl Params, reword: impl Fn(&str) -> String) -> Result<Vec<Renaming>> {
        let each = self.all(sql, parameters, |row| {
            let old: String = row.get(0)?;
            let new = reword(&old);
            Ok((new != old).then_some(Renaming { old, new }))
        })?;
        Ok(each.into_iter().flatten().collect())
    }

    /// Rewords the names that the user has given to projects, and returns whether any changed.
    fn reword_decisions(&self, reword: impl Fn(&str) -> String) -> Result<bool> {
        let mut has_changed = false;
        for (number, decision) in self.decisions()? {
            if let Decision::Rename { address, name } = decision
                && reword(&name) != name
            {
                self.put_decision(Some(number), &Decision::Rename { address, name: reword(&name) })?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// An erasure names an address by its key, so it must follow when that is reworded.
    fn reword_erasures(&self, reword: impl Fn(&str) -> String) -> Result<()> {
        for (seq, mut rule) in self.erasures()? {
            if let Erasure::Span { project: Some(key), .. } = &mut rule
                && reword(key) != *key
            {
                *key = reword(key);
                let json = serde_json::to_string(&rule)?;
                self.run("UPDATE OR REPLACE erasures SET rule = ? WHERE seq = ?", (json, seq))?;
                self.erasures.take();
            }
        }
        Ok(())
    }

    fn rename_address(&self, old: &str, new: &str) -> Result<()> {
        let Some(address) = self.address(old)? else { return Ok(()) };
        if let Some(twin) = self.address(new)? {
            return self.merge_address(&address, &twin);
        }
        self.run("UPDATE projects SET key = ?, name = ? WHERE id = ?", (new, name_of(new), address.id))?;
        if name_of(new) != name_of(old) {
            self.log_changes_at(address.id, Changed::Address)?;
        }
        self.mark_ties_stale()
    }
}
