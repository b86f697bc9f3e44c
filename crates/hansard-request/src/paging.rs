//! Every list comes in pages, each with a cursor for the next. Following the cursors gives each item once, and ends.

use anyhow::Result;
use hansard_model::{Seq, Uid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::refusal::Refusal;

/// No page is longer, whatever limit is asked for.
pub const MAX_LIMIT: usize = 500;
/// Each item's hash is cut to below this, to keep a cursor short.
const FINGERPRINT_RANGE: i64 = 1_000_000;
const CHANGED: &str =
    "the list has changed since its first page, so an item may be repeated or missed; start again to be sure";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Paging {
    /// How many to list
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub limit: Option<usize>,
    /// Where an earlier page ended
    #[cfg_attr(feature = "clap", arg(long))]
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor for the next page, if there is one.
    pub next: Option<String>,
    /// Why the list is empty, or may not be whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

impl<T> Page<T> {
    /// A short list that is given at once.
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None, notice: None }
    }

    pub fn try_map<U>(self, view: impl FnMut(T) -> Result<U>) -> Result<Page<U>> {
        let items = self.items.into_iter().map(view).collect::<Result<_>>()?;
        Ok(Page { items, next: self.next, notice: self.notice })
    }

    /// Adds a notice after the one that the page has.
    pub fn with_notice(self, notice: Option<String>) -> Self {
        let notices: Vec<String> = self.notice.into_iter().chain(notice).collect();
        let joined = notices.join("; ");
        Self { notice: if joined.is_empty() { None } else { Some(joined) }, ..self }
    }
}

/// What a list is in order of, in the form that a cursor has.
pub trait SortKey: Sized {
    fn write(&self) -> String;
    fn read(cursor: &str) -> Option<Self>;
}

impl SortKey for String {
    fn write(&self) -> String {
        self.clone()
    }

    fn read(cursor: &str) -> Option<Self> {
        Some(cursor.to_owned())
    }
}

impl<const N: usize> SortKey for [i64; N] {
    fn write(&self) -> String {
        self.map(|number| number.to_string()).join("_")
    }

    fn read(cursor: &str) -> Option<Self> {
        let numbers: Option<Vec<i64>> = cursor.trim().split('_').map(|number| number.parse().ok()).collect();
        numbers?.try_into().ok()
    }
}

/// None if there is no cursor, which stands for the start.
pub fn read_cursor<K: SortKey>(cursor: Option<&str>) -> Result<Option<K>> {
    let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else { return Ok(None) };
    match K::read(cursor) {
        Some(key) => Ok(Some(key)),
        None => Err(Refusal::invalid(format!("`{cursor}` is not a cursor of this list"))),
    }
}

/// How many items a page has, if this `limit` was asked for.
pub fn page_size(limit: Option<usize>, default: usize) -> usize {
    limit.unwrap_or(default).clamp(1, MAX_LIMIT)
}

/// A short hash of which items these are, in whatever order.
fn fingerprint(ids: impl Iterator<Item = i64>) -> i64 {
    ids.fold(0, |sum, id| sum ^ (Uid::of(&[&id.to_string()]).number() % FINGERPRINT_RANGE))
}

impl Paging {
    /// A page of a list in which no two items have one key. `fetch` gives that many items from after a key.
    pub fn by_key<K: SortKey, T>(
        &self,
        default_limit: usize,
        fetch: impl FnOnce(Option<K>, usize) -> Result<Vec<T>>,
        key: impl Fn(&T) -> K,
    ) -> Result<Page<T>> {
        let limit = page_size(self.limit, default_limit);
        let mut items = fetch(read_cursor(self.cursor.as_deref())?, limit + 1)?;
        let has_more = items.len() > limit;
        items.truncate(limit);
        let next = if has_more { items.last().map(|last| key(last).write()) } else { None };
        Ok(Page { items, next, notice: None })
    }

    /// The same for a list that was worked out whole, which this puts in order.
    pub fn of_all<K: SortKey + Ord, T>(
        &self,
        default_limit: usize,
        mut all: Vec<T>,
        key: impl Fn(&T) -> K,
    ) -> Result<Page<T>> {
        all.sort_by_key(&key);
        let fetch = |after: Option<K>, _| Ok(all.into_iter().filter(|item| Some(key(item)) > after).collect());
        self.by_key(default_limit, fetch, &key)
    }

    /// A page of a ranking, which has no key to go on from and is worked out again for each page.
    ///
    /// `fetch` gives that many items from the top, in an order that does not depend on how many. It is told where the
    /// record stood at the first page, which is `head` if this is that page, so that it can leave out what came since.
    pub fn by_rank<T>(
        &self,
        default_limit: usize,
        head: Seq,
        fetch: impl FnOnce(usize, Seq) -> Result<Vec<T>>,
        id: impl Fn(&T) -> i64,
    ) -> Result<Page<T>> {
        // The cursor says how many items have been shown, their fingerprint, and where the record stood at first.
        let [shown, expected, as_of] = read_cursor(self.cursor.as_deref())?.unwrap_or([0, 0, head]);
        let start = usize::try_from(shown).unwrap_or(0);
        let end = start.saturating_add(page_size(self.limit, default_limit));
        let mut items = fetch(end.saturating_add(1), as_of)?;
        let has_more = items.len() > end;
        items.truncate(end);
        let has_changed = fingerprint(items.iter().take(start).map(&id)) != expected;
        let next = has_more.then(|| [end as i64, fingerprint(items.iter().map(&id)), as_of].write());
        items.drain(..start.min(items.len()));
        Ok(Page { items, next, notice: has_changed.then(|| CHANGED.to_owned()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(limit: impl Fn() -> usize, mut page: impl FnMut(&Paging) -> Result<Page<i64>>) -> Vec<i64> {
        let mut all = Vec::new();
        let mut cursor = None;
        loop {
            let Page { items, next, notice } = page(&Paging { limit: Some(limit()), cursor }).unwrap();
            assert!(notice.is_none() && (next.is_none() || !items.is_empty()));
            all.extend(items);
            cursor = next;
            if cursor.is_none() {
                return all;
            }
        }
    }

    #[test]
    fn pages_of_any_sizes_make_up_the_list() {
        for seed in 0..200 {
            let random = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
            let list: Vec<i64> = (0..random.borrow_mut().i64(0..3000)).map(|at| 3 * at - 50).collect();
            let limit = || random.borrow_mut().usize(0..700);
            assert_eq!(follow(limit, |paging| paging.of_all(5, list.clone(), |item| [*item])), list);
            let top = |count: usize, _| Ok(list.iter().copied().take(count).collect());
            assert_eq!(follow(limit, |paging| paging.by_rank(5, 0, top, |item| *item)), list);
        }
    }

    #[test]
    fn a_ranking_says_when_it_has_changed_under_its_cursor() {
        let page = |cursor, list: &[i64]| {
            Paging { limit: Some(2), cursor }.by_rank(5, 0, |_, _| Ok(list.to_vec()), |item| *item).unwrap()
        };
        let next = page(None, &[1, 2, 3, 4]).next;
        assert!(page(next.clone(), &[2, 1, 4, 3]).notice.is_none());
        assert!(page(next, &[1, 3, 2, 4]).notice.is_some());
    }
}
