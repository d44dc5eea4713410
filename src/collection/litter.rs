//! Loose files that get no baseline, because they come, change and go by themselves.

use std::path::Path;

use crate::{model::file_name, store::Source};

/// Whether a file or a folder of this name is hidden, or is left by a file manager, an editor or a transfer.
pub fn is_litter(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with(b".")
        || name.starts_with(b"~$")
        || name.ends_with(b".part")
        || name.ends_with(b".tmp")
        || matches!(&name[..], b"thumbs.db" | b"@eadir" | b"#recycle")
}

/// Whether this is the ledger in use, or by its name the journal or the catalogue of any ledger.
pub fn belongs_to_ledger(key: &Path, ledger: Option<&Path>) -> bool {
    let name = file_name(key);
    let ends = [".catalogue", ".catalogue-journal", ".sqlite-journal"];
    let is_in_use = ledger.is_some_and(|ledger| {
        name.strip_prefix(file_name(ledger)).is_some_and(|end| matches!(end, b"" | b"-journal"))
            && key.parent() == ledger.parent()
    });
    is_in_use || ends.iter().any(|end| name.ends_with(end.as_bytes()))
}

/// Whether this is another ledger, such as a shard's. SQLite has whole pages, and our mark at byte 68.
pub fn is_ledger(source: &Source) -> bool {
    source.size().is_multiple_of(512)
        && source
            .read_range(0, 72)
            .is_ok_and(|head| head.starts_with(b"SQLite format 3\0") && head.ends_with(b"fnds"))
}
