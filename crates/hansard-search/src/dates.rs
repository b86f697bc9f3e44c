//! A date named in a query, which is a hint and not a filter.

use hansard_model::Time;
use jiff::civil::Date;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Period {
    Between(Time, Time),
    /// A month, and perhaps a day, of any year.
    Yearly(i8, Option<i8>),
}

impl Period {
    /// Finds `2026-03-14`, `14 March 2026`, `March 14th`, `in March`, `in 2026`, `yesterday` or `last week`.
    pub fn in_text(text: &str, now: Time) -> Option<Self> {
        let words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).collect();
        let word = |at: Option<usize>| at.and_then(|at| words.get(at)).copied().unwrap_or_default();
        let day = |word: &str| {
            word.trim_end_matches(char::is_alphabetic).parse::<i8>().ok().filter(|day| (1..=31).contains(day))
        };
        let year = |word: &str| word.parse::<i16>().ok().filter(|year| (1990..2100).contains(year));
        let ago = |from: i64, to: i64| Some(Self::Between(Time(now.0 - from * DAY_MS), Time(now.0 - to * DAY_MS)));
        let precise = (0..words.len()).find_map(|at| {
            let (before, own, after) = (word(at.checked_sub(1)), words[at].to_lowercase(), word(Some(at + 1)));
            let Some(month) = MONTHS.iter().position(|name| *name == own).map(|month| month as i8 + 1) else {
                return match (before.to_lowercase().as_str(), own.as_str()) {
                    (_, "yesterday") => ago(2, 0),
                    ("last", "week") => ago(14, 2),
                    ("last", "month") => ago(62, 7),
                    _ => own.parse::<Date>().ok().filter(|_| own.len() == 10).and_then(|date| Self::days(date, date)),
                };
            };
            let (day, year) = (day(before).or(day(after)), year(after).or(year(word(Some(at + 2)))));
            match (year, day) {
                (Some(year), Some(day)) => Date::new(year, month, day).ok().and_then(|date| Self::days(date, date)),
                (Some(year), None) => {
                    Date::new(year, month, 1).ok().and_then(|date| Self::days(date, date.last_of_month()))
                }
                // Alone, "may" and "march" are more often verbs.
                (None, None) if !matches!(before, "in" | "of" | "last" | "during" | "early" | "late") => None,
                (None, day) => Some(Self::Yearly(month, day)),
            }
        });
        precise.or_else(|| {
            let year = words
                .windows(2)
                .find_map(|pair| year(pair[1]).filter(|_| matches!(pair[0], "in" | "of" | "during")))?;
            Self::days(Date::new(year, 1, 1).ok()?, Date::new(year, 12, 31).ok()?)
        })
    }

    fn days(first: Date, last: Date) -> Option<Self> {
        let start = |date: Date| jiff::tz::Offset::UTC.to_timestamp(date.into()).ok().map(Time::from);
        Some(Self::Between(start(first)?, Time(start(last)?.0 + DAY_MS)))
    }

    /// 1 inside the period, fading over the week after it (people talk of a thing once it has happened) and the day
    /// before (zones differ).
    pub fn closeness(self, time: Time) -> f32 {
        match self {
            Self::Between(start, end) => {
                let outside = if time < start {
                    (start.0 - time.0) as f32 / DAY_MS as f32
                } else {
                    (time.0 - end.0).max(0) as f32 / (7 * DAY_MS) as f32
                };
                (1.0 - outside).max(0.0)
            }
            Self::Yearly(month, day) => {
                let first =
                    Date::new(jiff::tz::Offset::UTC.to_datetime(time.timestamp()).year(), month, day.unwrap_or(1)).ok();
                let period = first
                    .and_then(|first| Self::days(first, if day.is_some() { first } else { first.last_of_month() }));
                period.map_or(0.0, |period| period.closeness(time))
            }
        }
    }
}
