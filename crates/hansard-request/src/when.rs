//! Dates as people type them, in the user's zone.

use std::ops::Range;

use anyhow::Result;
use hansard_model::Time;
use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan, ZonedDateTime};

use crate::refusal::Refusal;

/// A bare name of a day stands for the last such day or for the next. These are the numbers that `nth_weekday` takes.
const LAST: i32 = -1;
const NEXT: i32 = 1;
/// Fewer letters than this do not name a day of the week.
const SHORTEST_WEEKDAY: usize = 3;
/// Digits alone are a date only if there are this many, as in `20260314`.
const COMPACT_DATE_DIGITS: usize = 8;
/// A number outside these is not taken for a year.
const YEARS: Range<i16> = 1970..3000;

/// A day, a month or a year is the whole of it: `--since` takes its start, and `--until` its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Start,
    End,
}

/// Reads a date, a time, a span such as `3d`, or words such as "last tuesday".
pub fn parse(text: &str, edge: Bound) -> Result<Time> {
    parse_at(text, edge, LAST, &local_now())
}

pub fn parse_optional(text: Option<&str>, edge: Bound) -> Result<Option<Time>> {
    text.map(|text| parse(text, edge)).transpose()
}

/// As [`parse`], but a bare span or weekday lies ahead.
pub fn parse_future(text: &str) -> Result<Time> {
    let now = local_now();
    if let Ok(span) = text.trim().parse::<Span>()
        && let Ok(later) = now.checked_add(span)
    {
        return Ok(later.timestamp().into());
    }
    parse_at(text, Bound::End, NEXT, &now)
}

fn local_now() -> ZonedDateTime {
    Time::now().timestamp().to_zoned_datetime(TimeZone::system())
}

/// `nth` is [`LAST`] or [`NEXT`].
fn parse_at(text: &str, edge: Bound, nth: i32, now: &ZonedDateTime) -> Result<Time> {
    let words = text.trim().to_lowercase();
    if let Ok(instant) = text.trim().parse::<Time>() {
        return Ok(instant);
    }
    if let Some((first_day, length)) = month_or_year(&words) {
        let day = if edge == Bound::Start { first_day } else { first_day.checked_add(length)? };
        return Ok(day.to_zoned_datetime(now.time_zone().clone())?.timestamp().into());
    }
    let words = with_iso_date(&words).ok_or_else(|| {
        Refusal::invalid(format!("`{text}` could have the day or the month first; write it as 2026-03-14"))
    })?;
    read(&words, edge, nth, now).ok_or_else(|| {
        Refusal::invalid(format!(
            "`{text}` is not a time; try 2026-03-14, \"2026-03-14 09:30\", 3d or \"last tuesday\""
        ))
    })
}

/// The words with a date at their start, such as `2026/3/1`, rewritten as `2026-03-01`. None if they start with a date
/// that could have the day or the month first.
fn with_iso_date(words: &str) -> Option<String> {
    let first_word = words.split_whitespace().next().unwrap_or_default();
    let numbers: Vec<&str> = first_word.split(['/', '.', '-']).collect();
    let is_day_or_month = |number: &str| number.len() <= 2 && number.parse::<u8>().is_ok();
    match numbers[..] {
        // After a `t` comes a time of day, as in ISO 8601.
        [year, month, day] if year.len() == 4 && !day.contains('t') => {
            let rest = &words[first_word.len()..];
            Some(format!("{year}-{month:0>2}-{day:0>2}{rest}"))
        }
        [first, second, _] if is_day_or_month(first) && is_day_or_month(second) => None,
        _ => Some(words.to_owned()),
    }
}

/// The first day and the length of a period such as `2026`, `2026-06` or `june 2026`.
fn month_or_year(words: &str) -> Option<(Date, Span)> {
    let parts: Vec<&str> = words.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let as_year = |part: &str| part.parse().ok().filter(|year| YEARS.contains(year));
    let (year, month) = match parts[..] {
        [only] => return Some((Date::new(as_year(only)?, 1, 1).ok()?, 1.year())),
        [first, second] => match as_year(first) {
            Some(year) => (year, second),
            None => (as_year(second)?, first),
        },
        _ => return None,
    };
    let first_day = format!("{year} {month} 1");
    let date = ["%Y %m %d", "%Y %B %d", "%Y %b %d"].iter().find_map(|form| Date::strptime(form, &first_day).ok())?;
    Some((date, 1.month()))
}

/// Reads a span, a day of the week, or whatever else `date -d` would take.
fn read(words: &str, edge: Bound, nth: i32, now: &ZonedDateTime) -> Option<Time> {
    if let Ok(span) = words.parse::<Span>() {
        return Some(now.checked_sub(span.abs()).ok()?.timestamp().into());
    }
    let (name, nth) = words.strip_prefix("last ").map_or((words, nth), |name| (name, LAST));
    let found = match weekday_named(name) {
        Some(weekday) => now.nth_weekday(nth, weekday).ok()?,
        None if words.bytes().all(|byte| byte.is_ascii_digit()) && words.len() != COMPACT_DATE_DIGITS => return None,
        None => parse_datetime::parse_datetime_at_date(now.clone(), words).ok()?.into_zoned()?,
    };
    let moment = match edge {
        _ if has_time_of_day(words) => found,
        Bound::Start => found.start_of_day().ok()?,
        Bound::End => found.tomorrow().ok()?.start_of_day().ok()?,
    };
    Some(moment.timestamp().into())
}

/// The day of the week whose English name starts like this.
fn weekday_named(name: &str) -> Option<Weekday> {
    if name.len() < SHORTEST_WEEKDAY {
        return None;
    }
    let mut week = Weekday::Monday.cycle_forward().take(7);
    week.find(|day| format!("{day:?}").to_lowercase().starts_with(name))
}

/// Whether the words name a moment, and not a whole day. An `@` starts a Unix time.
fn has_time_of_day(words: &str) -> bool {
    words.contains(':')
        || ["now", "am", "pm", "noon", "hour", "minute"].iter().any(|word| words.contains(word))
        || words.starts_with('@')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_the_users_zone() {
        let tokyo = TimeZone::fixed(jiff::tz::offset(9));
        let saturday = "2026-03-14T03:00:00Z".parse::<Time>().unwrap().timestamp().to_zoned_datetime(tokyo);
        for (text, edge, expected) in [
            ("2026-03-01", Bound::Start, "2026-02-28T15:00:00Z"),
            ("2026/3/1", Bound::End, "2026-03-01T15:00:00Z"),
            ("1 March 2026", Bound::Start, "2026-02-28T15:00:00Z"),
            ("2026-03-01 09:30", Bound::End, "2026-03-01T00:30:00Z"),
            ("2026-03-01T09:30:00Z", Bound::End, "2026-03-01T09:30:00Z"),
            ("2026-06", Bound::Start, "2026-05-31T15:00:00Z"),
            ("June 2026", Bound::End, "2026-06-30T15:00:00Z"),
            ("2026", Bound::End, "2026-12-31T15:00:00Z"),
            ("3d", Bound::Start, "2026-03-11T03:00:00Z"),
            ("2 hours ago", Bound::Start, "2026-03-14T01:00:00Z"),
            ("Last Tuesday", Bound::Start, "2026-03-09T15:00:00Z"),
            ("today", Bound::Start, "2026-03-13T15:00:00Z"),
            ("yesterday", Bound::End, "2026-03-13T15:00:00Z"),
        ] {
            assert_eq!(parse_at(text, edge, LAST, &saturday).unwrap(), expected.parse().unwrap(), "{text}");
        }
        for text in ["01/02/2026", "soon", "", "26", "2026-13", "2026-13-01"] {
            assert!(parse_at(text, Bound::Start, LAST, &saturday).is_err(), "{text}");
        }
        assert_eq!(parse_at("friday", Bound::End, NEXT, &saturday).unwrap(), "2026-03-20T15:00:00Z".parse().unwrap());
    }
}
