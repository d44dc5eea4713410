//! Tells an OPEX record by its name, and says what the record is named after.

use crate::model::MemberPath;

const EXTENSION: &str = ".opex";

/// Returns `x` for `x.opex`, and `None` for the name of any other file.
pub fn stem_of(file_name: &[u8]) -> Option<&[u8]> {
    let stem = strip_extension(file_name, EXTENSION)?;
    if matches!(stem, b"" | b"." | b"..") { None } else { Some(stem) }
}

pub fn strip_extension<'n>(name: &'n [u8], extension: &str) -> Option<&'n [u8]> {
    let (stem, end) = name.split_at(name.len().checked_sub(extension.len())?);
    if end.eq_ignore_ascii_case(extension.as_bytes()) { Some(stem) } else { None }
}

/// The path that a record is named after, which lies beside the record.
pub fn sibling_of(record: &MemberPath) -> MemberPath {
    record.parent().join(stem_of(record.name()).unwrap_or_default())
}
