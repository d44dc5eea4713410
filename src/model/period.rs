//! A [`Period`] limits a history to the events between two moments.

use jiff::{Timestamp, tz::TimeZone};

/// Both ends belong to the period. The default is all time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Period {
    pub fn is_all_time(self) -> bool {
        self == Self::default()
    }

    pub fn contains(self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }

    /// The ends in local time, such as `since 2026-03-01 00:00 CET`. All time gives no words.
    pub fn in_words(self) -> String {
        match (self.since.map(local_minute), self.until.map(local_minute)) {
            (Some(since), Some(until)) => format!("from {since} to {until}"),
            (Some(since), None) => format!("since {since}"),
            (None, Some(until)) => format!("until {until}"),
            (None, None) => String::new(),
        }
    }
}

fn local_minute(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}
