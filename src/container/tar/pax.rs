//! Pax extended headers. Records are split by their length, since values can hold newlines.

use bstr::ByteSlice;
use jiff::Timestamp;

use crate::model::Fault;

/// Keywords and values, in their order.
pub type Records = Vec<(Vec<u8>, Vec<u8>)>;

pub fn parse(mut data: &[u8]) -> Result<Records, Fault> {
    let mut records = Records::new();
    while data.first().is_some_and(|&byte| byte != 0) {
        records.push(take_record(&mut data).ok_or_else(|| Fault::malformed("a pax header is corrupt"))?);
    }
    Ok(records)
}

fn take_record(data: &mut &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let space = data.find_byte(b' ')?;
    let length = decimal(&data[..space])?.try_into().ok()?;
    let record = data.split_off(..length)?.get(space + 1..)?.strip_suffix(b"\n")?;
    let (key, value) = record.split_once_str("=")?;
    Some((key.into(), value.into()))
}

/// A number that fits in 63 bits, so that a sum of two cannot overflow.
pub fn decimal(digits: &[u8]) -> Option<u64> {
    digits.to_str().ok()?.parse::<i64>().ok()?.try_into().ok()
}

/// Seconds since 1970, with an optional sign and fraction.
pub fn time(value: &[u8]) -> Option<Timestamp> {
    let value = value.to_str().ok()?;
    let (seconds, fraction) = value.split_once('.').unwrap_or((value, ""));
    let mut digits = fraction.chars().chain(std::iter::repeat('0')).take(9);
    let nanoseconds = digits.try_fold(0, |sum, digit| Some(sum * 10 + digit.to_digit(10)? as i32))?;
    Timestamp::new(seconds.parse().ok()?, if value.starts_with('-') { -nanoseconds } else { nanoseconds })
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_hold_a_newline() {
        assert_eq!(parse(b"12 path=a\nb\n").unwrap(), [(b"path".to_vec(), b"a\nb".to_vec())]);
        assert!(parse(b"13 path=a\nb\n").is_err());
        assert!(parse(b"0 path=a\n").is_err());
    }

    #[test]
    fn times_keep_their_sign_and_fraction() {
        assert_eq!(time(b"-0.25").unwrap().as_millisecond(), -250);
        assert_eq!(time(b"1.0000000019").unwrap().as_nanosecond(), 1_000_000_001);
    }
}
