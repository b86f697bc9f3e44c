//! Rewriting the names by which projects, folders and transcripts are known, for when a part of one is forgotten.

use crate::{Erasure, Result, Tx};

impl Tx<'_> {
    /// Gives every name the spelling that `reword` returns, except the paths that `kept_source` has read, which must
    /// still lead to their files. Returns whether any changed.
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
            self.rename_project(old, new)?;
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
        Ok(projects.len() + folders.len() + files.len() > 0)
    }

    fn rename_project(&self, old: &str, new: &str) -> Result<()> {
        let Some(project) = self.project_by_key(old)? else { return Ok(()) };
        if let Some(twin) = self.project_by_key(new)? {
            return self.merge_project(&project, &twin, None);
        }
        let name = crate::projects::name_of(new);
        self.run("UPDATE projects SET key = ?, name = ? WHERE id = ?", (new, name, project.id))?;
        if name != project.name { self.log_changes_in(project.id) } else { Ok(()) }
    }
}
