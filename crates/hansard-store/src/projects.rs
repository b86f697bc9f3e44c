//! Projects, and the folders that are known to belong to each.

use rusqlite::Row;

use crate::sql::paged;
use crate::{Record, Result, SessionId, Tx};

pub type ProjectId = u32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub id: ProjectId,
    /// Its remote, as in `github.com/owner/repo`, or else the path of its top folder.
    pub key: String,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: String,
    pub project: Project,
    /// It is, or was, in a repository.
    pub versioned: bool,
    /// It was seen to be the top of a repository, so it never joins the project of a folder above it.
    pub certain: bool,
}

fn project(row: &Row) -> Result<Project> {
    Ok(Project { id: row.get(0)?, key: row.get(1)?, name: row.get(2)? })
}

pub(crate) fn name_of(key: &str) -> &str {
    key.rsplit('/').find(|part| !part.is_empty()).unwrap_or(key)
}

const FOLDERS: &str =
    "SELECT p.id, p.key, p.name, path, versioned, certain FROM folders CROSS JOIN projects p ON p.id = project";

fn folder(row: &Row) -> Result<Folder> {
    Ok(Folder { project: project(row)?, path: row.get(3)?, versioned: row.get(4)?, certain: row.get(5)? })
}

impl Record {
    pub fn project(&self, id: ProjectId) -> Result<Option<Project>> {
        self.first("SELECT id, key, name FROM projects WHERE id = ?", [id], project)
    }

    pub fn project_by_key(&self, key: &str) -> Result<Option<Project>> {
        self.first("SELECT id, key, name FROM projects WHERE key = ?", [key], project)
    }

    pub fn projects_named(&self, name: &str) -> Result<Vec<Project>> {
        self.all(
            "SELECT id, key, name FROM projects WHERE name = ?1 COLLATE NOCASE OR key = ?1 COLLATE NOCASE LIMIT 100",
            [name],
            project,
        )
    }

    /// A page of projects in order of key, each with its number of sessions.
    pub fn projects(&self, after_key: Option<&str>, limit: usize) -> Result<Vec<(Project, u64)>> {
        let sql = "SELECT id, key, name, (SELECT count(*) FROM sessions WHERE project = p.id) FROM projects p
                   WHERE ?1 IS NULL OR key > ?1 ORDER BY key LIMIT ?2";
        self.all(sql, (after_key, limit), |row| Ok((project(row)?, row.get(3)?)))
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
    /// The project with this key, which is added if it is new.
    pub fn ensure_project(&self, key: &str) -> Result<Project> {
        if let Some(known) = self.project_by_key(key)? {
            return Ok(known);
        }
        let name = name_of(key);
        self.run("INSERT INTO projects (key, name) VALUES (?, ?)", (key, name))?;
        Ok(Project { id: self.connection.last_insert_rowid() as ProjectId, key: key.to_owned(), name: name.to_owned() })
    }

    pub fn put_folder(&self, folder: &Folder) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)",
            (&folder.path, folder.project.id, folder.versioned, folder.certain),
        )
        .map(drop)
    }

    /// Moves one session to another project.
    pub fn move_session(&self, session: SessionId, into: &Project) -> Result<()> {
        self.run("UPDATE sessions SET project = ? WHERE id = ?", (into.id, session))?;
        self.log_change(0, Some(session)).map(drop)
    }

    /// Moves everything in one project to another. `reroot` gives the top of the checkout, where the first project
    /// turned out to be a subfolder of the second.
    pub fn merge_project(&self, from: &Project, into: &Project, reroot: Option<&str>) -> Result<()> {
        self.log_changes_in(from.id)?;
        let sql =
            "UPDATE sessions SET project = ?1, root = iif(root = ?3 AND ?4 NOT NULL, ?4, root) WHERE project = ?2";
        self.run(sql, (into.id, from.id, &from.key, reroot))?;
        for table in ["folders", "revisions", "facts", "tombstones"] {
            self.run(&format!("UPDATE {table} SET project = ? WHERE project = ?"), (into.id, from.id))?;
        }
        self.run("DELETE FROM projects WHERE id = ?", [from.id]).map(drop)
    }

    /// Has all that was derived from a project's sessions and notes made again, since it holds the project's name.
    pub(crate) fn log_changes_in(&self, project: ProjectId) -> Result<()> {
        for session in self.column::<SessionId>("SELECT id FROM sessions WHERE project = ?", [project])? {
            self.log_change(0, Some(session))?;
        }
        for note in self.column::<i64>("SELECT seq FROM revisions WHERE current AND project = ?", [project])? {
            self.log_change(note, None)?;
        }
        Ok(())
    }
}
