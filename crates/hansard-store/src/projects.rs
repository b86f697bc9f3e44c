//! Projects, their addresses, and the folders that are known to lead to each address.
//!
//! Everything is recorded at an address, which is a remote or a folder, and stays there. A project is the addresses that
//! are tied together. So a merge moves nothing and can be undone, and what was granted for an address covers no other.

use std::collections::BTreeMap;

use hansard_model::{AddressId, ProjectId, SessionId};
use rusqlite::Row;

use crate::sql::{list, paged};
use crate::{Change, Record, Result, Tx};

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

/// The project of the address `p`, given its tie `t`.
pub(crate) const PROJECT: &str = "coalesce(t.project, p.id), coalesce(t.key, p.key), coalesce(t.name, p.name)";
const TIED: &str = "projects p LEFT JOIN ties t ON t.address = p.id";
const FOLDERS: &str =
    "SELECT p.id, p.key, path, versioned, certain FROM folders CROSS JOIN projects p ON p.id = project";

/// A list for `IN`, of all the addresses of these projects.
pub(crate) fn addresses_in(projects: &[ProjectId]) -> String {
    let ids = list(projects.iter().map(|id| i64::from(*id)));
    format!(
        "(SELECT value FROM json_each('{ids}') UNION SELECT address FROM ties WHERE project IN (SELECT value FROM json_each('{ids}')))"
    )
}

pub(crate) fn project_at(row: &Row, column: usize) -> Result<Project> {
    Ok(Project { id: row.get(column)?, key: row.get(column + 1)?, name: row.get(column + 2)? })
}

fn project(row: &Row) -> Result<Project> {
    project_at(row, 0)
}

fn address(row: &Row) -> Result<Address> {
    Ok(Address { id: row.get(0)?, key: row.get(1)? })
}

fn folder(row: &Row) -> Result<Folder> {
    Ok(Folder { address: address(row)?, path: row.get(2)?, versioned: row.get(3)?, certain: row.get(4)? })
}

/// The last part of a key.
pub fn name_of(key: &str) -> &str {
    key.rsplit('/').find(|part| !part.is_empty()).unwrap_or(key)
}

impl Record {
    pub fn address(&self, key: &str) -> Result<Option<Address>> {
        self.first("SELECT id, key FROM projects WHERE key = ?", [key], address)
    }

    pub fn address_by_id(&self, id: AddressId) -> Result<Option<Address>> {
        self.first("SELECT id, key FROM projects WHERE id = ?", [id], address)
    }

    /// Every address with its number of sessions, in order of id.
    pub fn addresses(&self) -> impl Iterator<Item = Result<(Address, u64)>> {
        let page = "SELECT id, key, (SELECT count(*) FROM sessions WHERE project = p.id) FROM projects p
                    WHERE id > ? ORDER BY id LIMIT 1000";
        let read = |row: &Row| Ok((address(row)?, row.get(2)?));
        paged(AddressId::default(), |(last, _): &(Address, u64)| last.id, move |after| self.all(page, [after], read))
    }

    /// The project's own key comes first.
    pub fn addresses_of(&self, project: &Project) -> Result<Vec<Address>> {
        let sql =
            format!("SELECT id, key FROM projects WHERE id IN {} ORDER BY key != ?, key", addresses_in(&[project.id]));
        self.all(&sql, [&project.key], address)
    }

    pub fn project(&self, id: ProjectId) -> Result<Option<Project>> {
        self.project_at(id.lowest_address())
    }

    /// The project that has this address.
    pub fn project_at(&self, id: AddressId) -> Result<Option<Project>> {
        let sql = format!(
            "SELECT {PROJECT} FROM {TIED} WHERE p.id = ?1 UNION ALL SELECT project, key, name FROM ties WHERE project = ?1"
        );
        self.first(&sql, [id], project)
    }

    /// The project that has an address with this key.
    pub fn project_by_key(&self, key: &str) -> Result<Option<Project>> {
        self.first(&format!("SELECT {PROJECT} FROM {TIED} WHERE p.key = ?"), [key], project)
    }

    /// The projects that go by this name or key. If none does, those with an address that ends in it.
    pub fn projects_named(&self, name: &str) -> Result<Vec<Project>> {
        let having = |condition: &str| {
            self.all(&format!("SELECT DISTINCT {PROJECT} FROM {TIED} WHERE {condition}"), [name], project)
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
        self.all(&sql, (after_key, limit), |row| Ok((project(row)?, row.get(3)?)))
    }

    pub fn folder(&self, path: &str) -> Result<Option<Folder>> {
        self.first(&format!("{FOLDERS} WHERE path = ?"), [path], folder)
    }

    /// Every folder, in order of path.
    pub fn folders(&self) -> impl Iterator<Item = Result<Folder>> {
        let page = format!("{FOLDERS} WHERE path > ? ORDER BY path LIMIT 1000");
        paged(String::new(), |last: &Folder| last.path.clone(), move |after| self.all(&page, [after], folder))
    }

    pub fn folders_below(&self, path: &str) -> Result<Vec<Folder>> {
        self.all(&format!("{FOLDERS} WHERE path > ?1 || '/' AND path < ?1 || '0'"), [path], folder)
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
            self.log_change(Change::REGROUPED, Some(session))?;
        }
        self.run("UPDATE folders SET project = ? WHERE project = ?", (outer.address.id, inner.id)).map(drop)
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
                self.log_changes_at(address, Change::REGROUPED)?;
            }
        }
        self.unset(crate::clues::STALE_TIES)
    }

    fn project_of_each_address(&self) -> Result<BTreeMap<AddressId, Project>> {
        let rows =
            self.all(&format!("SELECT p.id, {PROJECT} FROM {TIED}"), [], |row| Ok((row.get(0)?, project_at(row, 1)?)))?;
        Ok(rows.into_iter().collect())
    }

    pub fn move_session(&self, session: SessionId, into: &Address) -> Result<()> {
        self.run("UPDATE sessions SET project = ? WHERE id = ?", (into.id, session))?;
        self.log_change(Change::MOVED, Some(session))
    }

    /// Moves everything from one address to another for good, where both turn out to be spellings of one.
    pub fn merge_address(&self, from: &Address, into: &Address) -> Result<()> {
        self.log_changes_at(from.id, Change::MOVED)?;
        for table in ["sessions", "folders", "revisions", "facts", "tombstones"] {
            self.run(&format!("UPDATE {table} SET project = ? WHERE project = ?"), (into.id, from.id))?;
        }
        self.run("UPDATE OR IGNORE clues SET address = ? WHERE address = ?", (into.id, from.id))?;
        self.run("DELETE FROM clues WHERE address = ?", [from.id])?;
        self.run("DELETE FROM ties WHERE address = ?", [from.id])?;
        self.run("DELETE FROM projects WHERE id = ?", [from.id])?;
        self.mark_ties_stale()
    }

    /// Has all that was derived from the sessions and notes at an address made again, since it names their project.
    pub(crate) fn log_changes_at(&self, address: AddressId, kind: i64) -> Result<()> {
        for session in self.column::<SessionId>("SELECT id FROM sessions WHERE project = ?", [address])? {
            self.log_change(kind, Some(session))?;
        }
        for note in self.column::<i64>("SELECT seq FROM revisions WHERE current AND project = ?", [address])? {
            self.log_change(note, None)?;
        }
        Ok(())
    }
}
