//! SQLite has only integers, text and blobs. The functions here convert the ledger's values to those and
//! back: a path is its bytes, a time is nanoseconds since 1970, and a variant of an enum is its name.

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    str::FromStr,
};

use jiff::Timestamp;
use rusqlite::{Error, Result, Row, types::Type};
use serde::{Serialize, de::DeserializeOwned};

/// A root and all the paths below it, as a range of bytes that an index can serve.
pub struct PathRange {
    root: Vec<u8>,
    /// The root and a slash. Every path below the root sorts after this.
    pub lower_bound: Vec<u8>,
    /// The root and `0`, which is the byte after the slash. Every path below the root sorts before this.
    pub upper_bound: Vec<u8>,
}

impl PathRange {
    /// The condition that the column `path` is in the range. It takes [`Self::parameters`].
    pub const CONDITION: &str = "(path = ?1 OR (path > ?2 AND path < ?3))";

    pub fn under(root: &Path) -> Self {
        let root = bytes_of(root);
        let root = root.strip_suffix(b"/").unwrap_or(root);
        Self { root: root.into(), lower_bound: [root, b"/"].concat(), upper_bound: [root, b"0"].concat() }
    }

    pub fn parameters(&self) -> [&[u8]; 3] {
        [&self.root, &self.lower_bound, &self.upper_bound]
    }
}

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn nanoseconds(time: Timestamp) -> i64 {
    time.as_nanosecond().clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub fn time_of(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
}

pub fn json_of(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::ToSqlConversionFailure(error.into()))
}

pub fn time_at(row: &Row, column: usize) -> Result<Timestamp> {
    Ok(time_of(row.get(column)?))
}

/// SQLite's integers are signed, so a size or a count is stored as the `i64` of the same bits.
pub fn size_at(row: &Row, column: usize) -> Result<u64> {
    let signed: i64 = row.get(column)?;
    Ok(signed as u64)
}

/// NULL gives `None`.
pub fn path_at(row: &Row, column: usize) -> Result<Option<PathBuf>> {
    let bytes: Option<Vec<u8>> = row.get(column)?;
    Ok(bytes.map(|bytes| OsString::from_vec(bytes).into()))
}

/// NULL gives the empty text.
pub fn text_at<'r>(row: &'r Row, column: usize) -> Result<&'r str> {
    Ok(row.get_ref(column)?.as_str_or_null()?.unwrap_or_default())
}

/// NULL gives `None`.
pub fn json_at<T: DeserializeOwned>(row: &Row, column: usize) -> Result<Option<T>> {
    let json = text_at(row, column)?;
    if json.is_empty() {
        return Ok(None);
    }
    serde_json::from_str(json).map_err(|error| unreadable(column, error))
}

/// The variant of an enum that the column names.
pub fn name_at<T: FromStr<Err = strum::ParseError>>(row: &Row, column: usize) -> Result<T> {
    text_at(row, column)?.parse().map_err(|error| unreadable(column, error))
}

/// NULL gives `None`.
pub fn optional_name_at<T: FromStr<Err = strum::ParseError>>(row: &Row, column: usize) -> Result<Option<T>> {
    if text_at(row, column)?.is_empty() {
        return Ok(None);
    }
    name_at(row, column).map(Some)
}

fn unreadable(column: usize, error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::FromSqlConversionFailure(column, Type::Text, Box::new(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_its_root_and_the_paths_below_it() {
        let cases = [
            ("/c", "/c", true),
            ("/c", "/c/a", true),
            ("/c/", "/c/a/b", true),
            ("/", "/c", true),
            ("/c", "/c.md5", false),
            ("/c", "/c0", false),
            ("/c", "/copy/a", false),
        ];
        let connection = rusqlite::Connection::open_in_memory().unwrap();
        let query = format!("SELECT {} FROM (SELECT ?4 AS path)", PathRange::CONDITION);
        for (root, path, expected) in cases {
            let range = PathRange::under(Path::new(root));
            let values = range.parameters().into_iter().chain([path.as_bytes()]);
            let is_inside: bool =
                connection.query_row(&query, rusqlite::params_from_iter(values), |row| row.get(0)).unwrap();
            assert_eq!(is_inside, expected, "{path} under {root}");
        }
    }
}
