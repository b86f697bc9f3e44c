//! A date that a query names, which raises the hits from that time and filters nothing.

use std::ops::Range;

use hansard_model::Time;
use jiff::civil::Date;
use jiff::tz::Offset;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const DAY_MS: i64 = 24 * 60 * 60 * 1000;
/// Any other number is not taken for a year.
const YEARS: Range<i16> = 1990..2100;
/// Closeness fades over this long after a period, since people talk of a thing once it has happened.
const FADE_AFTER_MS: i64 = 7 * DAY_MS;
/// It fades over this long before a period, since zones differ.
const FADE_BEFORE_MS: i64 = DAY_MS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Period {
    Between {
        start: Time,
        end: Time,
    },
    /// A month, and perhaps a day, of any year.
    Yearly {
        month: i8,
        day: Option<i8>,
    },
}

impl Period {
    /// Finds `2026-03-14`, `14 March 2026`, `March 14th`, `in March`, `in 2026`, `yesterday` or `last week`.
    pub fn in_text(text: &str, now: Time) -> Option<Self> {
        let words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).collect();
        let precise = (0..words.len()).find_map(|at| Self::at_word(&words, at, now));
        precise.or_else(|| Self::whole_year(&words))
    }

    /// The period that the word at `at` names, with the help of those around it.
    fn at_word(words: &[&str], at: usize, now: Time) -> Option<Self> {
        let before = if at > 0 { words[at - 1] } else { "" };
        let word = words[at].to_lowercase();
        if let Some(index) = MONTHS.iter().position(|name| *name == word) {
            return Self::around_month(index as i8 + 1, before, &words[at + 1..]);
        }
        // These are wide, since the asker's day, week or month may have only just begun or be nearly over.
        match (before.to_lowercase().as_str(), word.as_str()) {
            (_, "yesterday") => Some(Self::days_ago(2, 0, now)),
            ("last", "week") => Some(Self::days_ago(14, 2, now)),
            ("last", "month") => Some(Self::days_ago(62, 7, now)),
            _ if word.len() == "2026-03-14".len() => {
                let date = word.parse().ok()?;
                Self::days(date, date)
            }
            _ => None,
        }
    }

    /// The period of a month's name, with a day before or after it and a year after it.
    fn around_month(month: i8, before: &str, after: &[&str]) -> Option<Self> {
        let day = parse_day(before).or_else(|| parse_day(after.first()?));
        let year = after.iter().take(2).find_map(|word| parse_year(word));
        if let Some(year) = year {
            return Self::in_year(year, month, day);
        }
        // Alone, "may" and "march" are more often verbs.
        if day.is_none() && !matches!(before, "in" | "of" | "last" | "during" | "early" | "late") {
            return None;
        }
        Some(Self::Yearly { month, day })
    }

    fn whole_year(words: &[&str]) -> Option<Self> {
        let mut introduced = words.windows(2).filter(|pair| matches!(pair[0], "in" | "of" | "during"));
        let year = introduced.find_map(|pair| parse_year(pair[1]))?;
        Self::days(Date::new(year, 1, 1).ok()?, Date::new(year, 12, 31).ok()?)
    }

    /// One day, or without a day the whole month.
    fn in_year(year: i16, month: i8, day: Option<i8>) -> Option<Self> {
        let first = Date::new(year, month, day.unwrap_or(1)).ok()?;
        let last = if day.is_some() { first } else { first.last_of_month() };
        Self::days(first, last)
    }

    fn days_ago(from: i64, to: i64, now: Time) -> Self {
        Self::Between { start: Time(now.0 - from * DAY_MS), end: Time(now.0 - to * DAY_MS) }
    }

    fn days(first: Date, last: Date) -> Option<Self> {
        let midnight = |date: Date| Offset::UTC.to_timestamp(date.into()).ok().map(Time::from);
        Some(Self::Between { start: midnight(first)?, end: Time(midnight(last)?.0 + DAY_MS) })
    }

    /// 1 inside the period, fading to 0 outside it.
    pub fn closeness(self, time: Time) -> f32 {
        match self {
            Self::Between { start, end } => {
                let faded = if time < start {
                    (start.0 - time.0) as f32 / FADE_BEFORE_MS as f32
                } else {
                    (time.0 - end.0).max(0) as f32 / FADE_AFTER_MS as f32
                };
                (1.0 - faded).max(0.0)
            }
            Self::Yearly { month, day } => {
                let year = Offset::UTC.to_datetime(time.timestamp()).year();
                Self::in_year(year, month, day).map_or(0.0, |period| period.closeness(time))
            }
        }
    }
}

/// Reads `14` or `14th`.
fn parse_day(word: &str) -> Option<i8> {
    word.trim_end_matches(char::is_alphabetic).parse().ok().filter(|day| (1..=31).contains(day))
}

fn parse_year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| YEARS.contains(year))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_found_in_a_query_and_verbs_are_not() {
        let now = Time(100 * DAY_MS);
        for (text, expected) in [
            ("the outage of 2026-03-14", Period::in_year(2026, 3, Some(14))),
            ("on 14 March 2026", Period::in_year(2026, 3, Some(14))),
            ("March 14th, 2026", Period::in_year(2026, 3, Some(14))),
            ("march 2026", Period::in_year(2026, 3, None)),
            ("March 14th", Some(Period::Yearly { month: 3, day: Some(14) })),
            ("in May", Some(Period::Yearly { month: 5, day: None })),
            ("in 2026", Period::days(Date::constant(2026, 1, 1), Date::constant(2026, 12, 31))),
            ("Last week", Some(Period::Between { start: Time(86 * DAY_MS), end: Time(98 * DAY_MS) })),
            ("it may fail on port 2026", None),
            ("30 February 2026", None),
        ] {
            assert_eq!(Period::in_text(text, now), expected, "{text}");
        }
    }
}
