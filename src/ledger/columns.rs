//! How paths, times and names go into columns and come back.

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    str::FromStr,
};

use jiff::Timestamp;
use rusqlite::{Error, Result, Row, types::Type};
use serde::{Serialize, de::DeserializeOwned};

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// The bounds of a query for `root` and all below it: `path = ?1 OR (path > ?2 AND path < ?3)`.
pub fn bounds_of(root: &Path) -> [Vec<u8>; 3] {
    let stem = bytes_of(root).strip_suffix(b"/").unwrap_or(bytes_of(root));
    [stem.into(), [stem, b"/"].concat(), [stem, b"0"].concat()]
}

pub const UNDER_ROOT: &str = "(path = ?1 OR (path > ?2 AND path < ?3))";

pub fn nanoseconds(time: Timestamp) -> i64 {
    time.as_nanosecond().try_into().unwrap_or(i64::MAX)
}

pub fn time_of(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
}

pub fn path_at(row: &Row, index: usize) -> Result<Option<PathBuf>> {
    Ok(row.get::<_, Option<Vec<u8>>>(index)?.map(|bytes| OsString::from_vec(bytes).into()))
}

pub fn text_at<'r>(row: &'r Row, index: usize) -> Result<&'r str> {
    Ok(row.get_ref(index)?.as_str_or_null()?.unwrap_or_default())
}

/// None for NULL.
pub fn json_at<T: DeserializeOwned>(row: &Row, index: usize) -> Result<Option<T>> {
    match text_at(row, index)? {
        "" => Ok(None),
        json => serde_json::from_str(json).map_err(|error| unreadable(index, error)),
    }
}

pub fn json_of(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::ToSqlConversionFailure(error.into()))
}

fn unreadable(index: usize, error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::FromSqlConversionFailure(index, Type::Text, Box::new(error))
}

pub fn name_at<T: FromStr<Err = strum::ParseError>>(row: &Row, index: usize) -> Result<T> {
    text_at(row, index)?.parse().map_err(|error| unreadable(index, error))
}

pub fn optional_name_at<T: FromStr<Err = strum::ParseError>>(row: &Row, index: usize) -> Result<Option<T>> {
    if text_at(row, index)?.is_empty() { Ok(None) } else { name_at(row, index).map(Some) }
}
