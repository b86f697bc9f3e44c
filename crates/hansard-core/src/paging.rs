//! Every list comes in pages, each with a cursor for the next.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Refusal;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Paging {
    /// How many to list
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Where an earlier page ended
    #[arg(long)]
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor for the next page, if there is one.
    pub next: Option<String>,
}

/// No page is longer, whatever limit is asked for.
pub const MAX_LIMIT: usize = 500;

impl<T> Page<T> {
    /// Takes a fetch of one more than `limit`, which shows whether there is a next page.
    pub(crate) fn of<S>(
        mut fetched: Vec<S>,
        limit: usize,
        cursor: impl Fn(&S) -> String,
        view: impl FnMut(S) -> Result<T>,
    ) -> Result<Self> {
        let has_more = fetched.len() > limit;
        fetched.truncate(limit);
        let next = fetched.last().filter(|_| has_more).map(cursor);
        Ok(Self { items: fetched.into_iter().map(view).collect::<Result<_>>()?, next })
    }
}

pub(crate) fn page_size(limit: Option<usize>, default: usize) -> usize {
    limit.unwrap_or(default).clamp(1, MAX_LIMIT)
}

/// The numbers in a cursor, which are joined by `_`.
pub(crate) fn cursor_numbers<const N: usize>(cursor: Option<&str>) -> Result<Option<[i64; N]>> {
    let parse = |cursor: &str| {
        let numbers = cursor.trim().split('_').map(|number| number.parse().ok()).collect::<Option<Vec<i64>>>();
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .ok_or_else(|| Refusal::invalid(format!("`{cursor}` is not a cursor of this list")))
    };
    cursor.filter(|cursor| !cursor.is_empty()).map(parse).transpose()
}

/// A page of a list that has no key to go on from, so that its cursor counts the items before it.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    skip: usize,
    limit: usize,
}

impl Window {
    pub fn new(cursor: Option<&str>, limit: usize, most_skipped: i64) -> Result<Self> {
        Ok(Self { skip: cursor_numbers(cursor)?.map_or(0, |[skip]| skip.clamp(0, most_skipped) as usize), limit })
    }

    /// How many items to fetch from the start of the list.
    pub fn needs(self) -> usize {
        self.skip + self.limit + 1
    }

    pub fn page<S, T>(self, fetched: Vec<S>, view: impl FnMut(S) -> Result<T>) -> Result<Page<T>> {
        let next = (self.skip + self.limit).to_string();
        Page::of(fetched.into_iter().skip(self.skip).collect(), self.limit, |_| next.clone(), view)
    }
}

impl Paging {
    pub(crate) fn window(&self, default_limit: usize) -> Result<Window> {
        Window::new(self.cursor.as_deref(), page_size(self.limit, default_limit), 100_000)
    }
}
