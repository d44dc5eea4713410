//! ASC MHL fixes the names of a history's folder and files. A generation is named after its number, its
//! folder, and its date and time.

use bstr::ByteSlice;

use crate::model::MemberPath;

/// The standard's name in reports.
pub const NAME: &str = "mhl";
pub const HISTORY_FOLDER: &str = "ascmhl";
pub const CHAIN: &str = "ascmhl_chain.xml";
const EXTENSION: &str = ".mhl";

/// Says whether a file of this name is a generation or a list.
pub fn is_hash_list(file_name: &[u8]) -> bool {
    let end = file_name.last_chunk::<{ EXTENSION.len() }>();
    end.is_some_and(|end| end.eq_ignore_ascii_case(EXTENSION.as_bytes()))
}

pub fn is_in_history(record: &MemberPath) -> bool {
    record.parent().name() == HISTORY_FOLDER.as_bytes()
}

/// Returns 2 for `0002_A001_2020-01-16_091500Z.mhl`.
pub fn generation_number(file_name: &[u8]) -> Option<u64> {
    let digits = file_name.split(|byte| !byte.is_ascii_digit()).next()?;
    digits.to_str().ok()?.parse().ok()
}

/// Returns `A001_2020-01-16_091500Z` for the same name.
pub fn folder_and_time_in(file_name: &[u8]) -> Option<&str> {
    let (stem, _extension) = file_name.to_str().ok()?.rsplit_once('.')?;
    let (_number, rest) = stem.split_once('_')?;
    Some(rest)
}

/// Returns `A001` for the same name, which is what the folder was called when the generation was made.
pub fn folder_name_in(file_name: &[u8]) -> Option<&str> {
    let (rest, _time) = folder_and_time_in(file_name)?.rsplit_once('_')?;
    let (folder_name, _date) = rest.rsplit_once('_')?;
    if folder_name.is_empty() { None } else { Some(folder_name) }
}
