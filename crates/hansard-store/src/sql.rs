//! Shorthand for cached statements.

use hansard_model::{Ref, Time, Uid};
use rusqlite::{Params, Row};

use crate::{Error, Record, Result};

impl Record {
    pub(crate) fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }

    pub(crate) fn first<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.next().transpose()
    }

    /// The first column of the first row, if there is one and it is not null.
    pub(crate) fn value<T: rusqlite::types::FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>> {
        Ok(self.first(sql, parameters, |row| Ok(row.get(0)?))?.flatten())
    }

    pub(crate) fn column<T: rusqlite::types::FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>> {
        self.all(sql, parameters, |row| Ok(row.get(0)?))
    }

    /// The first few ids that a ref fits. A short ref can fit more than one.
    pub fn resolve(&self, reference: Ref) -> Result<Vec<Uid>> {
        use hansard_model::RefKind::{Event, Fact, Note, Session};
        let (table, column) = match reference.kind {
            Event => ("events", "uid"),
            Session => ("sessions", "uid"),
            Note => ("revisions", "note"),
            Fact => ("facts", "uid"),
        };
        let (low, high) = reference.bounds();
        let sql = format!("SELECT DISTINCT {column} FROM {table} WHERE {column} BETWEEN ? AND ? LIMIT 5");
        self.all(&sql, (low.0, high.0), |row| uid(row, 0))
    }
}

/// Every item of a list, of which it holds a page at a time and no transaction in between. `fetch` gives the page after
/// a key. It ends after an error.
pub fn paged<K, T>(
    after: K,
    key: impl Fn(&T) -> K,
    fetch: impl Fn(K) -> Result<Vec<T>>,
) -> impl Iterator<Item = Result<T>> {
    let (mut after, mut page) = (Some(after), Vec::new().into_iter());
    std::iter::from_fn(move || {
        if page.len() == 0 {
            let fetched = match fetch(after.take()?) {
                Ok(fetched) => fetched,
                Err(error) => return Some(Err(error)),
            };
            (after, page) = (fetched.last().map(&key), fetched.into_iter());
        }
        page.next().map(Ok)
    })
}

/// Numbers as one parameter, for `IN (SELECT value FROM json_each(?))`. One statement for many rows is several times as
/// fast as one for each.
pub fn list(numbers: impl IntoIterator<Item = i64>) -> String {
    serde_json::Value::from_iter(numbers).to_string()
}

pub fn uid(row: &Row, column: usize) -> Result<Uid> {
    Ok(Uid(row.get(column)?))
}

pub fn time(row: &Row, column: usize) -> Result<Time> {
    Ok(Time(row.get(column)?))
}

pub fn json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(&row.get::<_, String>(column)?)?)
}

pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::Damaged(what.to_string())
}
