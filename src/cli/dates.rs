//! `--since` and `--until` take a date, a time, or a length of time before now.
//!
//! A value stands for all the time that it names, so `--since 2026 --until 2026` is that whole year. A date
//! whose day and month could be swapped, such as `03/04/2026`, is refused.

use jiff::{
    SignedDuration, Span, Timestamp, ToSpan, ZonedDateTime,
    civil::{Date, DateTime},
};

const EXPECTED: &str = "expected a date such as 2026-03-31, '31 March 2026', 2026-03, 2026 or yesterday, \
                        a time such as '2026-03-31 14:00', or a time ago such as 90d, 6h or 3mo";
const YEAR_DIGITS: usize = 4;

/// The first and the last moment of the time that a value names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NamedTime {
    pub first: Timestamp,
    pub last: Timestamp,
}

pub fn parse_time(text: &str) -> Result<NamedTime, &'static str> {
    named_time(text.trim(), &ZonedDateTime::now()).ok_or(EXPECTED)
}

fn named_time(text: &str, now: &ZonedDateTime) -> Option<NamedTime> {
    let (start, length) = start_and_length(text, now)?;
    let end = start.checked_add(length).ok()?.timestamp();
    let just_before_end = end.checked_sub(SignedDuration::from_nanos(1)).ok()?;
    Some(NamedTime { first: start.timestamp(), last: just_before_end.max(start.timestamp()) })
}

fn start_and_length(text: &str, now: &ZonedDateTime) -> Option<(ZonedDateTime, Span)> {
    let zone = now.time_zone().clone();
    if let Some((date, length)) = calendar_date(text, now.date()) {
        return Some((date.to_zoned_datetime(zone).ok()?, length));
    }
    // CSV and PREMIS give times to the second, and such a time must take in the event that it was copied from.
    if let Ok(time) = text.parse::<Timestamp>() {
        let length = if time.subsec_nanosecond() == 0 { 1.second() } else { Span::new() };
        return Some((time.to_zoned_datetime(zone), length));
    }
    for (pattern, length) in [("%F %H:%M", 1.minute()), ("%F %H:%M:%S", 1.second())] {
        if let Ok(time) = DateTime::strptime(pattern, text.replace('T', " ")) {
            return Some((time.to_zoned_datetime(zone).ok()?, length));
        }
    }
    // jiff reads `14:00:00` as fourteen hours, where a person means a time of day.
    if text.contains(':') {
        return None;
    }
    let ago: Span = text.parse().ok()?;
    // `3 days ago` is negative, and means the same as `3 days`.
    Some((now.checked_sub(ago.abs()).ok()?, Span::new()))
}

/// The first day and the length of a day, a month or a year.
fn calendar_date(text: &str, today: Date) -> Option<(Date, Span)> {
    match text.to_ascii_lowercase().as_str() {
        "today" => return Some((today, 1.day())),
        "yesterday" => return Some((today.yesterday().ok()?, 1.day())),
        _ => {}
    }
    let parts: Vec<&str> = text.split(['-', '/', '.', ',', ' ']).filter(|part| !part.is_empty()).collect();
    let (year, month, day, length) = match parts[..] {
        [year] => (year, 1, "1", 1.year()),
        [year, month] if is_year(year) => (year, month_of(month)?, "1", 1.month()),
        [month, year] => (year, month_by_name(month)?, "1", 1.month()),
        [year, month, day] if is_year(year) => (year, month_of(month)?, day, 1.day()),
        [first, second, year] => match month_by_name(first) {
            Some(month) => (year, month, second, 1.day()),
            None => (year, month_by_name(second)?, first, 1.day()),
        },
        _ => return None,
    };
    if !is_year(year) {
        return None;
    }
    Some((Date::new(year.parse().ok()?, month, day.parse().ok()?).ok()?, length))
}

/// A year has all its digits, so that `90` is not taken for one where `90d` was meant.
fn is_year(text: &str) -> bool {
    text.len() == YEAR_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn month_of(text: &str) -> Option<i8> {
    text.parse().ok().or_else(|| month_by_name(text))
}

fn month_by_name(text: &str) -> Option<i8> {
    ["%B", "%b"].iter().find_map(|pattern| jiff::fmt::strtime::parse(pattern, text).ok()?.month())
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    fn ends_of(text: &str) -> Option<String> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2026-06-15T10:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone.clone());
        let time = named_time(text, &now)?;
        let [first, last] =
            [time.first, time.last].map(|end| zone.to_datetime(end).strftime("%F %T").to_string());
        Some(format!("{first} to {last}"))
    }

    #[test]
    fn a_value_stands_for_all_the_time_that_it_names() {
        let cases: [(&[&str], &str); 8] = [
            (&["2025"], "2025-01-01 00:00:00 to 2025-12-31 23:59:59"),
            (&["2024-02", "February 2024", "feb 2024"], "2024-02-01 00:00:00 to 2024-02-29 23:59:59"),
            // The clocks go forward on this day.
            (
                &["2026-03-29", "2026/3/29", "29 March 2026", "29-Mar-2026", "March 29, 2026"],
                "2026-03-29 00:00:00 to 2026-03-29 23:59:59",
            ),
            (&["Yesterday"], "2026-06-14 00:00:00 to 2026-06-14 23:59:59"),
            (&["2026-06-01 14:30", "2026-06-01T14:30"], "2026-06-01 14:30:00 to 2026-06-01 14:30:59"),
            (&["2026-06-01 14:30:05", "2026-06-01T12:30:05Z"], "2026-06-01 14:30:05 to 2026-06-01 14:30:05"),
            (&["14d", "2w", "2 weeks ago"], "2026-06-01 12:00:00 to 2026-06-01 12:00:00"),
            (&["3mo"], "2026-03-15 12:00:00 to 2026-03-15 12:00:00"),
        ];
        for (texts, expected) in cases {
            for text in texts {
                assert_eq!(ends_of(text).as_deref(), Some(expected), "{text}");
            }
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for text in
            ["", "90", "03/04/2026", "26-03-04", "2026-02-30", "2026-13", "March", "14:00:00", "19998y"]
        {
            assert_eq!(ends_of(text), None, "{text}");
        }
    }
}
