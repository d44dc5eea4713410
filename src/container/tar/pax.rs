//! A pax header gives values that a tar header has no room for (POSIX, "pax Extended Header"). Each of its
//! fields has the form `<length> <keyword>=<value>\n`, where the length counts the whole field.
//! Fields are split by that length, since a value can hold a newline.

use bstr::ByteSlice;
use jiff::Timestamp;

use crate::model::Fault;

/// What POSIX calls an extended header record.
#[derive(Debug, PartialEq, Eq)]
pub struct PaxField {
    pub keyword: Vec<u8>,
    pub value: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct PaxHeader {
    /// The fields in their order. A keyword can repeat.
    pub fields: Vec<PaxField>,
}

impl PaxHeader {
    /// Reads fields up to the end of the data, or up to a zero byte. Some writers leave blank lines.
    pub fn parse(data: &[u8]) -> Result<Self, Fault> {
        let mut fields = Vec::new();
        let mut rest = data;
        while rest.first().is_some_and(|&byte| byte != 0) {
            if let Some(after_blank_line) = rest.strip_prefix(b"\n") {
                rest = after_blank_line;
                continue;
            }
            let field = take_field(&mut rest).ok_or_else(|| Fault::malformed("a pax header is corrupt"))?;
            fields.push(field);
        }
        Ok(Self { fields })
    }

    /// The last value of this keyword. An empty value cancels the keyword.
    pub fn value(&self, keyword: &str) -> Option<&[u8]> {
        let field = self.fields.iter().rfind(|field| field.keyword == keyword.as_bytes())?;
        if field.value.is_empty() { None } else { Some(&field.value) }
    }

    /// Adds a field in the place of any earlier field with its keyword.
    pub fn replace(&mut self, field: PaxField) {
        self.fields.retain(|earlier| earlier.keyword != field.keyword);
        self.fields.push(field);
    }
}

/// Takes one field off the front of `rest`. Returns `None` if the field is corrupt.
fn take_field(rest: &mut &[u8]) -> Option<PaxField> {
    let space = rest.find_byte(b' ')?;
    let length = usize::try_from(decimal(&rest[..space])?).ok()?;
    let whole_field = rest.split_off(..length)?;
    let assignment = whole_field.get(space + 1..)?.strip_suffix(b"\n")?;
    let (keyword, value) = assignment.split_once_str("=")?;
    Some(PaxField { keyword: keyword.into(), value: value.into() })
}

/// Reads a number that fits in 63 bits, so that a sum of two such numbers cannot overflow.
pub fn decimal(digits: &[u8]) -> Option<u64> {
    let number: i64 = digits.to_str().ok()?.parse().ok()?;
    number.try_into().ok()
}

/// Reads seconds since 1970, with an optional sign and fraction (POSIX, "pax Extended Header File Times").
pub fn time(value: &[u8]) -> Option<Timestamp> {
    let value = value.to_str().ok()?;
    let (seconds, fraction) = value.split_once('.').unwrap_or((value, ""));
    let mut nanoseconds = nanoseconds_in(fraction)?;
    if value.starts_with('-') {
        nanoseconds = -nanoseconds;
    }
    Timestamp::new(seconds.parse().ok()?, nanoseconds).ok()
}

/// Reads the first nine digits of a fraction of a second. Missing digits are zeros.
fn nanoseconds_in(fraction: &str) -> Option<i32> {
    let mut digits = fraction.chars();
    let mut nanoseconds = 0;
    for _ in 0..9 {
        let digit = digits.next().unwrap_or('0').to_digit(10)?;
        nanoseconds = nanoseconds * 10 + digit as i32;
    }
    Some(nanoseconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_hold_a_newline() {
        let expected = PaxField { keyword: b"path".to_vec(), value: b"a\nb".to_vec() };
        assert_eq!(PaxHeader::parse(b"12 path=a\nb\n").unwrap().fields, [expected]);
        assert!(PaxHeader::parse(b"13 path=a\nb\n").is_err());
        assert!(PaxHeader::parse(b"0 path=a\n").is_err());
    }

    #[test]
    fn times_keep_their_sign_and_fraction() {
        assert_eq!(time(b"-0.25").unwrap().as_millisecond(), -250);
        assert_eq!(time(b"1.0000000019").unwrap().as_nanosecond(), 1_000_000_001);
    }
}
