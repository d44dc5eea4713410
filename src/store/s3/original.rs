//! The store sets an object's time itself, and knows no mode. Those of the original are in the metadata that rclone
//! uses, which no listing shows.

use std::io;

use jiff::{SignedDuration, Timestamp};
use rusty_s3::Method;

use super::{client::Client, key::ObjectKey, request::Request};
use crate::{store::time_and_mode::TimeAndMode, threads::Control};

const PERMISSION_BITS: u16 = 0o7777;
const REGULAR_FILE: u16 = 0o100_000;

/// `listed` fills in what the metadata does not give.
pub fn time_and_mode(object: &ObjectKey, listed: TimeAndMode, control: &Control) -> io::Result<TimeAndMode> {
    let request = Request::new("s3:GetObject", Method::Head, object);
    Client::shared()?.call_or_explain(&request, control, |answer| {
        Ok(TimeAndMode {
            modified: answer.header("x-amz-meta-mtime").and_then(parse_time).or(listed.modified),
            mode: answer.header("x-amz-meta-mode").and_then(parse_mode).or(listed.mode),
        })
    })
}

/// The text gives the seconds since 1970, perhaps with a fraction.
fn parse_time(text: &str) -> Option<Timestamp> {
    let since_epoch: SignedDuration = format!("PT{text}S").parse().ok()?;
    Timestamp::from_duration(since_epoch).ok()
}

/// The text is octal. s3fs writes a decimal number in the same field, which then shows no regular file.
fn parse_mode(text: &str) -> Option<u16> {
    let mode = u16::from_str_radix(text, 8).ok()?;
    matches!(mode & !PERMISSION_BITS, 0 | REGULAR_FILE).then_some(mode & PERMISSION_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_of_another_form_is_not_used() {
        assert_eq!(parse_time("86401.5"), Timestamp::new(86_401, 500_000_000).ok());
        assert_eq!(parse_time("1700000000"), Timestamp::new(1_700_000_000, 0).ok());
        assert_eq!(parse_time("yesterday"), None);
        assert_eq!(["640", "100640", "33152", ""].map(parse_mode), [Some(0o640), Some(0o640), None, None]);
    }
}
