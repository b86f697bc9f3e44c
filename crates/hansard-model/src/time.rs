//! Instants. They are stored and compared in UTC; only display and input use the user's zone.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const MIN: Self = Self(0);
    /// The last millisecond that can be written as a date in every zone.
    pub const MAX: Self = Self(253_402_041_599_999);

    pub fn now() -> Self {
        Timestamp::now().into()
    }

    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1000.0) as i64).clamp(Self::MIN, Self::MAX)
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.clamp(Self::MIN, Self::MAX).0).unwrap_or_default()
    }

    /// The calendar day in the user's zone, as in `2026-03-14`.
    pub fn day(self) -> String {
        self.local("%Y-%m-%d")
    }

    /// The day and minute in the user's zone.
    pub fn minute(self) -> String {
        self.local("%Y-%m-%d %H:%M")
    }

    fn local(self, format: &str) -> String {
        // Finding the system's zone by name walks the whole zone database, which a hook cannot afford more than once.
        static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
        ZONE.to_datetime(self.timestamp()).strftime(format).to_string()
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_millisecond())
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Timestamp::try_from(time).unwrap_or_default().into()
    }
}

fn milliseconds(span: Duration) -> i64 {
    span.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(milliseconds(span)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(milliseconds(span)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.timestamp())
    }
}

impl FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<Timestamp>().map(Self::from)
    }
}

written_as_string!(Time);
