//! Projects, their addresses, and the folders that are known to lead to each address.
//!
//! Everything is recorded at an address, which is a remote or a folder, and stays there. A project is the addresses
//! that are tied together. So a merge moves nothing and can be undone, and what was granted for an address covers no
//! other.
//!
//! In SQL, the table `projects` holds addresses, and the `project` columns of format 1 hold an address's id. Only
//! `ties` has projects.

use std::collections::BTreeMap;

use hansard_model::{AddressId, ProjectId, Seq, SessionId};
use rusqlite::Row;

use crate::change::Changed;
use crate::error::Result;
use crate::record::Record;
use crate::sql::{list, paged};
use crate::transaction::Tx;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub id: AddressId,
    /// A remote, as in `github.com/owner/repo`, or else the path of a top folder.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub id: ProjectId,
    /// The key of the address by which it is best known.
    pub key: String,
    pub name: String,
}

/// The project that an address is part of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tie {
    pub address: AddressId,
    pub project: Project,
}

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: String,
    /// Where what happens in it is recorded.
    pub address: Address,
    /// It is, or was, in a repository.
    pub versioned: bool,
    /// It was seen to be the top of a repository, so it never joins the project of a folder above it.
    pub certain: bool,
}

/// The setting that is there while the ties have to be worked out again from the clues.
const STALE_TIES: &str = "projects.stale";
/// The project of the address `p`, given its tie `t`.
const PROJECT: &str = "coalesce(t.project, p.id), coalesce(t.key, p.key), coalesce(t.name, p.name)";
const TIED: &str = "projects p LEFT JOIN ties t ON t.address = p.id";
const FOLDERS: &str =
    "SELECT p.id, p.key, path, versioned, certain FROM folders CROSS JOIN projects p ON p.id = project";

/// A list for `IN`, of all the addresses of these projects.
pub(crate) fn addresses_in(projects: &[ProjectId]) -> String {
    let ids = list(projects.iter().map(|id| i64::from(*id)));
    format!(
        "(SELECT value FROM json_each('{ids}')
          UNION SELECT address FROM ties WHERE project IN (SELECT value FROM json_each('{ids}')))"
    )
}

/// Reads a project from three columns, starting at `column`.
pub(crate) fn read_project_from(row: &Row, column: usize) -> Result<Project> {
    Ok(Project { id: row.get(column)?, key: row.get(column + 1)?, name: row.get(column + 2)? })
}

fn read_project(row: &Row) -> Result<Project> {
    read_project_from(row, 0)
}

fn read_address(row: &Row) -> Result<Address> {
    Ok(Address { id: row.get(0)?, key: row.get(1)? })
}

fn read_folder(row: &Row) -> Result<Folder> {
    Ok(Folder { address: read_address(row)?, path: row.get(2)?, versioned: row.get(3)?, certain: row.get(4)? })
}

/// The last part of a key.
pub fn name_of(key: &str) -> &str {
    key.rsplit('/').find(|part| !part.is_empty()).unwrap_or(key)
}

impl Record {
    /// Whether the ties have to be worked out again.
    pub fn has_stale_ties(&self) -> Result<bool> {
        Ok(self.setting(STALE_TIES)?.is_some())
    }

    pub fn address(&self, key: &str) -> Result<Option<Address>> {
        self.first("SELECT id, key FROM projects WHERE key = ?", [key], read_address)
    }

    pub fn address_by_id(&self, id: AddressId) -> Result<Option<Address>> {
        self.first("SELECT id, key FROM projects WHERE id = ?", [id], read_address)
    }

    /// Every address with its number of sessions, in order of id.
    pub fn addresses(&self) -> impl Iterator<Item = Result<(Address, u64)>> {
        let page = "SELECT id, key, (SELECT count(*) FROM sessions WHERE project = p.id) FROM projects p
                    WHERE id > ? ORDER BY id LIMIT 1000";
        let read = |row: &Row| Ok((read_address(row)?, row.get(2)?));
        paged(AddressId::default(), |(last, _): &(Address, u64)| last.id, move |after| self.all(page, [after], read))
    }

    /// The project's own key comes first.
    pub fn addresses_of(&self, project: &Project) -> Result<Vec<Address>> {
        let sql =
            format!("SELECT id, key FROM projects WHERE id IN {} ORDER BY key != ?, key", addresses_in(&[project.id]));
        self.all(&sql, [&project.key], read_address)
    }

    pub fn project(&self, id: ProjectId) -> Result<Option<Project>> {
        self.project_at(id.lowest_address())
    }

    /// The project that has this address.
    pub fn project_at(&self, id: AddressId) -> Result<Option<Project>> {
        let sql = format!(
            "SELECT {PROJECT} FROM {TIED} WHERE p.id = ?1
             UNION ALL SELECT project, key, name FROM ties WHERE project = ?1"
        );
        self.first(&sql, [id], read_project)
    }

    /// The project that has an address with this key.
    pub fn project_by_key(&self, key: &str) -> Result<Option<Project>> {
        self.first(&format!("SELECT {PROJECT} FROM {TIED} WHERE p.key = ?"), [key], read_project)
    }

    /// The projects that go by this name or key. If none does, those with an address that ends in it.
    pub fn projects_named(&self, name: &str) -> Result<Vec<Project>> {
        let having = |condition: &str| {
            self.all(&format!("SELECT DISTINCT {PROJECT} FROM {TIED} WHERE {condition}"), [name], read_project)
        };
        let named = having("coalesce(t.name, p.name) = ?1 COLLATE NOCASE OR p.key = ?1 COLLATE NOCASE")?;
        if named.is_empty() { having("p.name = ? COLLATE NOCASE") } else { Ok(named) }
    }

    /// A page of projects in order of key, each with its number of sessions.
    pub fn projects(&self, after_key: Option<&str>, limit: usize) -> Result<Vec<(Project, u64)>> {
        let sql = format!(
            "SELECT {PROJECT}, sum((SELECT count(*) FROM sessions WHERE project = p.id)) FROM {TIED}
             WHERE ?1 IS NULL OR coalesce(t.key, p.key) > ?1 GROUP BY 2 ORDER BY 2 LIMIT ?2"
        );
        self.all(&sql, (after_key, limit), |row| Ok((read_project(row)?, row.get(3)?)))
    }

    pub fn folder(&self, path: &str) -> Result<Option<Folder>> {
        self.first(&format!("{FOLDERS} WHERE path = ?"), [path], read_folder)
    }

    /// Every folder, in order of path.
    pub fn folders(&self) -> impl Iterator<Item = Result<Folder>> {
        let page = format!("{FOLDERS} WHERE path > ? ORDER BY path LIMIT 1000");
        paged(String::new(), |last: &Folder| last.path.clone(), move |after| self.all(&page, [after], read_folder))
    }

    /// The folders inside this one. `0` is the character after `/`, so the range holds just the paths with its prefix.
    pub fn folders_below(&self, path: &str) -> Result<Vec<Folder>> {
        self.all(&format!("{FOLDERS} WHERE path > ?1 || '/' AND path < ?1 || '0'"), [path], read_folder)
    }
}

impl Tx<'_> {
    /// The address with this key, which is added if it is new.
    pub fn ensure_address(&self, key: &str) -> Result<Address> {
        if let Some(known) = self.address(key)? {
            return Ok(known);
        }
        self.run("INSERT INTO projects (key, name) VALUES (?, ?)", (key, name_of(key)))?;
        let id = AddressId(self.connection.last_insert_rowid() as u32);
        self.mark_ties_stale()?;
        Ok(Address { id, key: key.to_owned() })
    }

    /// The id of a note's or a fact's address, which is added if it is new. A global one has no key, and gets no id.
    pub(crate) fn ensure_address_of(&self, key: Option<&str>) -> Result<Option<AddressId>> {
        let Some(key) = key else { return Ok(None) };
        Ok(Some(self.ensure_address(key)?.id))
    }

    pub(crate) fn mark_ties_stale(&self) -> Result<()> {
        self.set(STALE_TIES, "yes")
    }

    pub fn put_folder(&self, folder: &Folder) -> Result<()> {
        let values = (&folder.path, folder.address.id, folder.versioned, folder.certain);
        self.run("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)", values)?;
        self.mark_ties_stale()
    }

    /// For a folder that has turned out to lie inside another checkout: that checkout's top becomes its sessions' root,
    /// and what happens in it from now on is recorded at the checkout's address.
    pub fn enclose(&self, inner: &Address, outer: &Folder) -> Result<()> {
        let rerooted = "UPDATE sessions SET root = ? WHERE project = ? AND root = ? RETURNING id";
        for session in self.column::<SessionId>(rerooted, (&outer.path, inner.id, &inner.key))? {
            self.log_change(Changed::Grouping, Some(session))?;
        }
        self.run("UPDATE folders SET project = ? WHERE project = ?", (outer.address.id, inner.id))
    }

    /// Makes these the only ties. An address that is not among them becomes a project by itself.
    pub fn set_ties(&self, ties: &[Tie]) -> Result<()> {
        let before = self.project_of_each_address()?;
        self.run("DELETE FROM ties", [])?;
        for Tie { address, project } in ties {
            self.run("INSERT INTO ties VALUES (?, ?, ?, ?)", (address, project.id, &project.key, &project.name))?;
        }
        for (address, now) in self.project_of_each_address()? {
            if before.get(&address).is_none_or(|then| then.id != now.id || then.name != now.name) {
                self.log_changes_at(address, Changed::Grouping)?;
            }
        }
        self.unset(STALE_TIES)
    }

    fn project_of_each_address(&self) -> Result<BTreeMap<AddressId, Project>> {
        let rows = self.all(&format!("SELECT p.id, {PROJECT} FROM {TIED}"), [], |row| {
            Ok((row.get(0)?, read_project_from(row, 1)?))
        })?;
        Ok(rows.into_iter().collect())
    }

    pub fn move_session(&self, session: SessionId, into: &Address) -> Result<()> {
        self.run("UPDATE sessions SET project = ? WHERE id = ?", (into.id, session))?;
        self.log_change(Changed::Address, Some(session))
    }

    /// Moves everything from one address to another for good, where both turn out to be spellings of one.
    pub fn merge_address(&self, from: &Address, into: &Address) -> Result<()> {
        self.log_changes_at(from.id, Changed::Address)?;
        for table in ["sessions", "folders", "revisions", "facts", "tombstones"] {
            self.run(&format!("UPDATE {table} SET project = ? WHERE project = ?"), (into.id, from.id))?;
        }
        self.run("UPDATE OR IGNORE clues SET address = ? WHERE address = ?", (into.id, from.id))?;
        self.run("DELETE FROM clues WHERE address = ?", [from.id])?;
        self.run("DELETE FROM ties WHERE address = ?", [from.id])?;
        self.run("DELETE FROM projects WHERE id = ?", [from.id])?;
        self.mark_ties_stale()
    }

    /// Logs a change to every session and note at an address, since what is derived from them names their project.
    pub(crate) fn log_changes_at(&self, address: AddressId, what: Changed) -> Result<()> {
        for session in self.column::<SessionId>("SELECT id FROM sessions WHERE project = ?", [address])? {
            self.log_change(what, Some(session))?;
        }
        for note in self.column::<Seq>("SELECT seq FROM revisions WHERE current AND project = ?", [address])? {
            self.log_change(Changed::Item(note), None)?;
        }
        Ok(())
    }
}
