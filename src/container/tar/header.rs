//! The fields of one tar header block.

use bstr::ByteSlice;
use tar::Header;

pub const BLOCK: usize = 512;
const CHECKSUM: std::ops::Range<usize> = 148..156;

/// Whether `bytes` start with a block that matches its own checksum.
pub fn is_header(bytes: &[u8]) -> bool {
    let Some(block) = bytes.first_chunk::<BLOCK>() else { return false };
    let field = &block[CHECKSUM];
    let sum = |value: fn(u8) -> i32| {
        let total = |bytes: &[u8]| bytes.iter().map(|&byte| value(byte)).sum::<i32>();
        i64::from(total(block) - total(field) + 8 * i32::from(b' '))
    };
    // Some old tars summed signed bytes. GNU tar reads no digit behind zero bytes.
    text(field).iter().any(u8::is_ascii_digit)
        && number(field)
            .is_some_and(|recorded| recorded == sum(i32::from) || recorded == sum(|byte| (byte as i8).into()))
}

/// An octal or base-256 field. The crate's readers reject empty fields and misread negative ones.
pub fn number(field: &[u8]) -> Option<i64> {
    if let Some((&first, rest)) = field.split_first().filter(|(first, _)| **first & 0x80 != 0) {
        let high = i128::from((first << 1) as i8 >> 1);
        return rest.iter().fold(high, |value, &byte| value << 8 | i128::from(byte)).try_into().ok();
    }
    let start = field.iter().position(|byte| !b" \0".contains(byte)).unwrap_or(field.len());
    let mut digits = text(&field[start..]).trim_ascii_end().iter();
    digits.try_fold(0i64, |value, &digit| {
        matches!(digit, b'0'..=b'7').then(|| value * 8 + i64::from(digit - b'0'))
    })
}

pub fn unsigned(field: &[u8]) -> Option<u64> {
    number(field)?.try_into().ok()
}

/// A field up to its first NUL.
pub fn text(field: &[u8]) -> &[u8] {
    &field[..field.find_byte(0).unwrap_or(field.len())]
}

pub fn path(header: &Header) -> Vec<u8> {
    let name = text(&header.as_old().name);
    // star keeps two times in the end of the prefix field.
    let is_star = header.as_bytes().ends_with(b"tar\0");
    match header.as_ustar().map(|ustar| text(&ustar.prefix[..if is_star { 131 } else { 155 }])) {
        Some(prefix) if !prefix.is_empty() => [prefix, b"/", name].concat(),
        _ => name.into(),
    }
}

/// The user's and the group's name, which v7 lacks.
pub fn owner_names(header: &Header) -> (&[u8], &[u8]) {
    (header.username_bytes().unwrap_or_default(), header.groupname_bytes().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_in_every_spelling() {
        assert_eq!(number(b"0000644\0"), Some(0o644));
        assert_eq!(number(b"   644 \0"), Some(0o644));
        assert_eq!(number(b"\0\0\0\0\0\0\0\0"), Some(0));
        assert_eq!(number(b"\x80\0\0\0\0\0\0\x02\0\0\0\0"), Some(1 << 33));
        assert_eq!(number(&[0xff; 12]), Some(-1));
        assert_eq!(number(b"0000648\0"), None);
        assert_eq!(number(b"\x80\x01\0\0\0\0\0\0\0\0\0\0"), None);
    }
}
