//! Some loose files come, change and go by themselves: hidden and temporary files, and the files of a ledger.
//! They get no baseline, since every audit would find them changed. A list that names one is still checked.

use std::path::Path;

use crate::{model::file_name, store::Source};

/// A SQLite file starts with a header, which has the application's own mark in its bytes 68 to 71.
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const LEDGER_APPLICATION_ID: &[u8] = b"fnds";
const APPLICATION_ID_END: usize = 72;
/// A SQLite file consists of whole pages, and every page size is a multiple of this.
const SMALLEST_SQLITE_PAGE: u64 = 512;

/// Whether a file or a folder of this name is hidden, or is left by a file manager, an editor or a transfer.
pub fn is_hidden_or_temporary(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with(b".")
        || name.starts_with(b"~$")
        || name.ends_with(b".part")
        || name.ends_with(b".tmp")
        || matches!(name.as_slice(), b"thumbs.db" | b"@eadir" | b"#recycle")
}

/// Whether this is the ledger in use, or by its name the journal or the catalogue of any ledger.
pub fn belongs_to_ledger(key: &Path, ledger_in_use: Option<&Path>) -> bool {
    let name = file_name(key);
    let suffixes = [".catalogue", ".catalogue-journal", ".sqlite-journal"];
    if suffixes.iter().any(|suffix| name.ends_with(suffix.as_bytes())) {
        return true;
    }
    let Some(ledger) = ledger_in_use else { return false };
    let Some(suffix) = name.strip_prefix(file_name(ledger)) else { return false };
    matches!(suffix, b"" | b"-journal") && key.parent() == ledger.parent()
}

/// Whether a file's bytes show it to be a ledger, such as that of another shard.
pub fn is_ledger(source: &Source) -> bool {
    if !source.size().is_multiple_of(SMALLEST_SQLITE_PAGE) {
        return false;
    }
    let Ok(header) = source.read_range(0, APPLICATION_ID_END) else { return false };
    header.starts_with(SQLITE_MAGIC) && header.ends_with(LEDGER_APPLICATION_ID)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn these_files_belong_to_a_ledger() {
        let cases = [
            ("/c/audit.db", true),
            ("/c/audit.db-journal", true),
            ("/d/other.sqlite-journal", true),
            ("/d/other.catalogue", true),
            ("/d/audit.db", false),
            ("/c/audit.db.txt", false),
        ];
        for (key, expected) in cases {
            assert_eq!(belongs_to_ledger(Path::new(key), Some(Path::new("/c/audit.db"))), expected, "{key}");
        }
    }
}
