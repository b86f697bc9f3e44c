//! Helpers for queries: paging through them, passing lists to them, and reading their columns.

use hansard_model::{Time, Uid};
use rusqlite::Row;
use serde::de::DeserializeOwned;

use crate::error::Result;

/// Every item of a list, fetched a page at a time, with no transaction open in between.
///
/// `fetch` gives the page after a key, and `key` gives an item's key. The list ends with an empty page or an error.
pub fn paged<K, T>(
    after: K,
    key: impl Fn(&T) -> K,
    fetch: impl Fn(K) -> Result<Vec<T>>,
) -> impl Iterator<Item = Result<T>> {
    let mut after = Some(after);
    let mut page = Vec::new().into_iter();
    std::iter::from_fn(move || {
        if page.len() == 0 {
            let fetched = match fetch(after.take()?) {
                Ok(fetched) => fetched,
                Err(error) => return Some(Err(error)),
            };
            after = fetched.last().map(&key);
            page = fetched.into_iter();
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

pub fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(&row.get::<_, String>(column)?)?)
}
