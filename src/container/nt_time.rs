//! Windows counts time in ticks of 100 nanoseconds since the start of 1601, in UTC. A 7z keeps its times
//! in that form, and so does a zip's NTFS extra field.

use jiff::Timestamp;

const NANOSECONDS_PER_TICK: i128 = 100;
const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;
const TICKS_PER_SECOND: u128 = 10_000_000;
const TICKS_FROM_1601_TO_1970: i128 = 116_444_736_000_000_000;

/// Returns `None` for a time past the year 9999, which a `Timestamp` cannot hold.
pub fn from_nt_time(ticks: u64) -> Option<Timestamp> {
    let since_1970 = (i128::from(ticks) - TICKS_FROM_1601_TO_1970) * NANOSECONDS_PER_TICK;
    let seconds = since_1970 / NANOSECONDS_PER_SECOND;
    let nanoseconds = since_1970 % NANOSECONDS_PER_SECOND;
    Timestamp::new(seconds as i64, nanoseconds as i32).ok()
}

/// Returns `None` for a time before 1601.
pub fn to_nt_time(time: Timestamp) -> Option<u64> {
    let ticks = time.as_nanosecond() / NANOSECONDS_PER_TICK + TICKS_FROM_1601_TO_1970;
    ticks.try_into().ok()
}

/// The time as a pax header writes it: seconds since 1970, with a sign and a fraction.
pub fn nt_time_as_pax_text(ticks: u64) -> String {
    let since_1970 = i128::from(ticks) - TICKS_FROM_1601_TO_1970;
    let sign = if since_1970 < 0 { "-" } else { "" };
    let distance = since_1970.unsigned_abs();
    format!("{sign}{}.{:07}", distance / TICKS_PER_SECOND, distance % TICKS_PER_SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_in_each_form() {
        let cases = [
            (0, "1601-01-01T00:00:00Z", "-11644473600.0000000"),
            (116_444_735_997_500_000, "1969-12-31T23:59:59.75Z", "-0.2500000"),
            (116_444_736_010_000_001, "1970-01-01T00:00:01.0000001Z", "1.0000001"),
        ];
        for (ticks, time, pax_text) in cases {
            let time: Timestamp = time.parse().unwrap();
            assert_eq!(from_nt_time(ticks), Some(time));
            assert_eq!(to_nt_time(time), Some(ticks));
            assert_eq!(nt_time_as_pax_text(ticks), pax_text);
        }
        assert_eq!(from_nt_time(u64::MAX), None);
    }
}
