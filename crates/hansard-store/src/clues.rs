//! Stores what the ties between addresses follow from: clues, and the user's decisions. `hansard-projects` weighs them.

use hansard_model::{AddressId, Time, Uid};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use crate::error::{Result, damaged};
use crate::projects::Address;
use crate::record::Record;
use crate::sql::{json, time};
use crate::transaction::Tx;

/// A clue whose stored kind is this or higher says nothing by itself, only when two addresses both have it.
const FIRST_MATCHING_KIND: u8 = 10;

/// A remote, known only by hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RemoteMark {
    pub key: i64,
    /// The hash of its last part, which stays the same when the repository is transferred to another owner.
    pub name: i64,
}

/// Something that is known of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clue {
    /// Git showed this as its origin.
    Origin(RemoteMark),
    /// Its own README or manifest gives this remote, and it has the same name as that remote.
    NamedInFiles(RemoteMark),
    /// The host said that a remote has moved. These are the hashes of its old key and its new one.
    Moved(i64, i64),
    /// The same checkout went on under another address.
    Became(AddressId),
    /// Another address took over its folder, which may or may not have held the same repository.
    FollowedBy(AddressId),
    /// It has a commit whose hash starts with these seven hex digits.
    Commit(u32),
    /// The start of the hash of its first commit.
    FirstCommit(i64),
    /// It is a folder without a remote, and this hash identifies its git folder even after a move.
    GitFolder(i64),
}

impl Clue {
    /// The stored kind, value and detail.
    fn columns(self) -> (u8, i64, i64) {
        match self {
            Self::Origin(remote) => (0, remote.key, remote.name),
            Self::NamedInFiles(remote) => (1, remote.key, remote.name),
            Self::Moved(from, to) => (2, from, to),
            Self::Became(next) => (3, next.into(), 0),
            Self::FollowedBy(next) => (4, next.into(), 0),
            Self::FirstCommit(hash) => (5, hash, 0),
            Self::Commit(hash) => (10, hash.into(), 0),
            Self::GitFolder(hash) => (11, hash, 0),
        }
    }

    /// Reads a row of `address, kind, value, detail`.
    fn with_address(row: &Row) -> Result<(AddressId, Self)> {
        let remote = RemoteMark { key: row.get(2)?, name: row.get(3)? };
        let clue = match row.get::<_, u8>(1)? {
            0 => Self::Origin(remote),
            1 => Self::NamedInFiles(remote),
            2 => Self::Moved(row.get(2)?, row.get(3)?),
            3 => Self::Became(row.get(2)?),
            4 => Self::FollowedBy(row.get(2)?),
            5 => Self::FirstCommit(row.get(2)?),
            10 => Self::Commit(row.get(2)?),
            11 => Self::GitFolder(row.get(2)?),
            _ => return Err(damaged("a clue has an unknown kind")),
        };
        Ok((row.get(0)?, clue))
    }
}

/// Something that the user has said of the projects that have these addresses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Merge {
        from: AddressId,
        into: AddressId,
    },
    Rename {
        address: AddressId,
        name: String,
    },
    /// The address is a project by itself, whatever the clues say.
    Split {
        address: AddressId,
    },
}

/// A repository that was found on this disk.
#[derive(Clone, Copy, Debug)]
pub struct Checkout {
    /// When it was found to lead to its folder's address.
    pub seen: Time,
    /// The number of the last clue that has been compared with its history.
    pub surveyed: i64,
}

/// Checkouts are stored by the hash of their path, so that the table holds no text to forget.
fn folder_number(path: &str) -> i64 {
    Uid::of(&[path]).number()
}

impl Record {
    /// Every clue that can tie two addresses, or keep them apart. A commit that only one address has is left out,
    /// unless it is the first.
    pub fn decisive_clues(&self) -> Result<Vec<(AddressId, Clue)>> {
        let sql = "SELECT address, kind, value, detail FROM clues WHERE kind < ?1 OR (kind, value) IN (
                     SELECT kind, value FROM clues WHERE kind >= ?1 GROUP BY kind, value HAVING count(*) > 1
                   ) ORDER BY kind, value, detail, address";
        self.all(sql, [FIRST_MATCHING_KIND], Clue::with_address)
    }

    /// The addresses that have this clue.
    pub fn addresses_with(&self, clue: Clue) -> Result<Vec<AddressId>> {
        self.column("SELECT address FROM clues WHERE (kind, value, detail) = (?, ?, ?)", clue.columns())
    }

    /// The clues numbered above `after` about the history of addresses whose project's key is a folder, not a remote.
    pub fn commits_without_remote(&self, after: i64) -> Result<Vec<(AddressId, Clue)>> {
        let sql = "SELECT c.address, kind, value, detail FROM clues c CROSS JOIN projects p ON p.id = c.address
                   LEFT JOIN ties t ON t.address = p.id
                   WHERE c.id > ? AND +kind >= ?
                     AND (coalesce(t.key, p.key) LIKE '/%' OR coalesce(t.key, p.key) LIKE '_:/%')";
        self.all(sql, (after, FIRST_MATCHING_KIND), Clue::with_address)
    }

    pub fn has_first_commit(&self, address: AddressId) -> Result<bool> {
        let (kind, ..) = Clue::FirstCommit(0).columns();
        self.exists("SELECT 1 FROM clues WHERE kind = ? AND address = ?", (kind, address))
    }

    pub fn last_clue(&self) -> Result<i64> {
        Ok(self.value("SELECT max(id) FROM clues", [])?.unwrap_or(0))
    }

    pub fn checkout(&self, path: &str) -> Result<Option<Checkout>> {
        self.first("SELECT seen, surveyed FROM checkouts WHERE folder = ?", [folder_number(path)], |row| {
            Ok(Checkout { seen: time(row, 0)?, surveyed: row.get(1)? })
        })
    }

    /// For each top folder of the owner's sessions, the addresses that it has had, with the time of the last session.
    pub fn addresses_by_root(&self) -> Result<Vec<(String, Address, Time)>> {
        let sql = "SELECT root, p.id, p.key, max(ended) FROM sessions s JOIN projects p ON p.id = s.project
                   WHERE root NOT NULL AND author IS NULL GROUP BY 1, 2 ORDER BY 1, 4";
        self.all(sql, [], |row| Ok((row.get(0)?, Address { id: row.get(1)?, key: row.get(2)? }, time(row, 3)?)))
    }

    /// Oldest first, each with its number.
    pub fn decisions(&self) -> Result<Vec<(i64, Decision)>> {
        self.all("SELECT id, body FROM decisions ORDER BY id", [], |row| Ok((row.get(0)?, json(row, 1)?)))
    }
}

impl Tx<'_> {
    /// Returns whether it is new.
    pub fn add_clue(&self, address: AddressId, clue: Clue) -> Result<bool> {
        let (kind, value, detail) = clue.columns();
        let insert = "INSERT OR IGNORE INTO clues VALUES (NULL, ?, ?, ?, ?)";
        if self.run_counting(insert, (address, kind, value, detail))? == 0 {
            return Ok(false);
        }
        // A new commit cannot change the ties unless another project has it too, which is rare.
        let elsewhere = "SELECT 1 FROM clues c LEFT JOIN ties t USING (address) WHERE (kind, value) = (?1, ?2)
                         AND coalesce(t.project, c.address)
                           != coalesce((SELECT project FROM ties WHERE address = ?3), ?3)";
        if kind < FIRST_MATCHING_KIND || self.exists(elsewhere, (kind, value, address))? {
            self.mark_ties_stale()?;
        }
        Ok(true)
    }

    pub fn put_checkout(&self, path: &str, checkout: Checkout) -> Result<()> {
        let values = (folder_number(path), checkout.seen.0, checkout.surveyed);
        self.run("INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?)", values)
    }

    /// Adds a decision or, given a number, replaces that one.
    pub fn put_decision(&self, number: Option<i64>, decision: &Decision) -> Result<()> {
        self.run("INSERT OR REPLACE INTO decisions VALUES (?, ?)", (number, serde_json::to_string(decision)?))?;
        self.mark_ties_stale()
    }

    pub fn drop_decision(&self, number: i64) -> Result<()> {
        self.run("DELETE FROM decisions WHERE id = ?", [number])?;
        self.mark_ties_stale()
    }
}
