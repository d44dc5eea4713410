//! The parsers here read the values of `--jobs`, `--due`, `--for`, `--bandwidth`, `--profile` and `--info`.
//! Each refuses a bad value with a message that says what it expected.

use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf, time::Duration};

use bytesize::ByteSize;
use jiff::{Span, Timestamp, tz::TimeZone};

const OFF: &str = "off";
const MOST_JOBS: usize = 4096;
const LEAST_BYTES_PER_SECOND: u64 = 1000;

/// The value of `--profile`.
#[derive(Clone, PartialEq)]
pub enum Profile {
    Aip,
    /// The file of a BagIt profile, and the place in the configuration file that names it, if no option does.
    File {
        path: PathBuf,
        named_at: Option<String>,
    },
    /// No profile, though the collection has one.
    Off,
}

impl Profile {
    /// The profile that a word stands for, if the word is no file's name.
    pub fn of_word(word: &str) -> Option<Self> {
        match word {
            "aip" => Some(Self::Aip),
            OFF => Some(Self::Off),
            _ => None,
        }
    }
}

impl From<OsString> for Profile {
    fn from(value: OsString) -> Self {
        value
            .to_str()
            .and_then(Self::of_word)
            .unwrap_or_else(|| Self::File { path: value.into(), named_at: None })
    }
}

/// The value of an option that can also be `off`, which sets a collection's value aside.
#[derive(Clone, Copy)]
pub struct OrOff<T>(Option<T>);

impl<T> OrOff<T> {
    /// The value of an option, unless that is absent or off.
    pub fn value(option: Option<Self>) -> Option<T> {
        option?.0
    }

    fn parse<E>(text: &str, parse: fn(&str) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self(if text == OFF { None } else { Some(parse(text)?) }))
    }
}

pub fn parse_time_or_off(text: &str) -> Result<OrOff<Duration>, &'static str> {
    OrOff::parse(text, parse_duration)
}

pub fn parse_rate_or_off(text: &str) -> Result<OrOff<u64>, &'static str> {
    OrOff::parse(text, parse_rate)
}

/// Reads a label and its value. The value may hold further equals signs.
pub fn parse_tag(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((label, value)) => Ok((label.into(), value.into())),
        None => Err("expected a label and its value, such as 'Contact-Name=A. Clerk'"),
    }
}

pub fn parse_jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    match text.parse::<NonZeroUsize>() {
        Ok(jobs) if jobs.get() <= MOST_JOBS => Ok(jobs),
        _ => Err("expected a number from 1 to 4096"),
    }
}

/// Reads a length of time, such as `90d`. Only zero needs no unit.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "expected a time with its unit, such as 90d, 6h, 45m, 3mo or 1y";
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let span: Span = text.parse().map_err(|_| EXPECTED)?;
    // Months and years vary in length, so they are counted back from today.
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let then = now.checked_sub(span).map_err(|_| EXPECTED)?;
    // The conversion refuses a negative length.
    Duration::try_from(now.duration_since(&then)).map_err(|_| EXPECTED)
}

/// Reads a number of bytes a second, such as `50M` or `1GiB/s`.
fn parse_rate(text: &str) -> Result<u64, &'static str> {
    match text.trim_end_matches("/s").parse::<ByteSize>() {
        Ok(size) if size.as_u64() >= LEAST_BYTES_PER_SECOND => Ok(size.as_u64()),
        _ => Err("expected at least 1000 bytes a second, such as 500K, 50M or 1GiB"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_from_1_to_4096() {
        for (text, jobs) in [("1", Some(1)), ("4096", Some(4096)), ("0", None), ("4097", None), ("all", None)]
        {
            assert_eq!(parse_jobs(text).ok().map(NonZeroUsize::get), jobs, "{text}");
        }
    }

    #[test]
    fn a_time_needs_a_unit_and_is_not_negative() {
        let cases = [("0", Some(0)), ("45m", Some(2700)), ("2d", Some(172_800)), ("90", None), ("-1h", None)];
        for (text, seconds) in cases {
            assert_eq!(parse_duration(text).ok(), seconds.map(Duration::from_secs), "{text}");
        }
    }

    #[test]
    fn a_rate_is_at_least_1000_bytes_a_second() {
        let cases = [("1000", Some(1000)), ("50M", Some(50_000_000)), ("1KiB/s", Some(1024)), ("999", None)];
        for (text, rate) in cases {
            assert_eq!(parse_rate(text).ok(), rate, "{text}");
        }
    }
}
