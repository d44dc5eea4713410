//! The rules here say what a relocation means for the old folder: when that folder counts as vanished, which
//! of its packages should have come along, and where they should be. None of the rules asks the ledger.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
};

use crate::{
    collection::is_hidden_or_temporary,
    ledger::{Fate, PackageState, Relocation},
    store::Location,
};

/// Whether a folder is gone, or is as empty as a mount point without its disk.
pub fn has_vanished(folder: &Path) -> bool {
    match Location::of(folder).names() {
        Ok(names) => names.iter().all(|name| may_lie_in_empty_folder(name)),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

fn may_lie_in_empty_folder(name: &OsStr) -> bool {
    is_hidden_or_temporary(name.as_encoded_bytes()) || name == "lost+found"
}

/// Returns the path that lies in the folder `to` as `path` lies in the folder `from`.
pub fn same_place(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    let relative = path.strip_prefix(from).ok()?;
    Some(to.components().chain(relative.components()).collect())
}

/// Whether a path of the old folder was expected there when the relocation was found.
pub fn was_expected(old: &PackageState, relocation: &Relocation) -> bool {
    let has_moved_since = old.fate == Fate::Moved && old.last_event() > relocation.time;
    let anything_is_known = !old.was_never_seen() || old.baseline.is_some() || !old.open_checks.is_empty();
    (old.is_expected() || has_moved_since) && anything_is_known && old.first_seen < relocation.time
}

/// Returns the path at which a package of the old folder has turned up.
pub fn destination<'a>(old: &'a PackageState, relocation: &Relocation) -> Option<&'a PathBuf> {
    if old.fate == Fate::Moved {
        return old.successor.as_ref();
    }
    let path = old.found_at.as_ref()?;
    let found = old.found_time?;
    let has_come_back = old.last_seen >= found;
    if has_come_back {
        return None;
    }
    // A twin that was found elsewhere while the old folder was still there excused nothing, so it does not
    // count.
    let is_in_either_folder = path.starts_with(&relocation.old) || path.starts_with(&relocation.new);
    if found > relocation.time || is_in_either_folder { Some(path) } else { None }
}

/// Whether a path has been vacated, and so freed for another use, since the relocation.
pub fn was_vacated_since(state: &PackageState, relocation: &Relocation) -> bool {
    let is_vacated = !matches!(state.fate, Fate::Present | Fate::Released);
    is_vacated && state.last_event() > relocation.time
}

/// Whether the new folder has to answer for a path of the old folder. After a link was changed it has to,
/// even if the old path is still there.
pub fn is_superseded(old_path: &Path, relocation: &Relocation) -> bool {
    relocation.by_link || Location::of(old_path).is_gone()
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn a_path_keeps_its_place_below_the_folder() {
        let cases = [("/old/x/a.zip", Some("/new/x/a.zip")), ("/old", Some("/new")), ("/older/a.zip", None)];
        for (path, expected) in cases {
            let moved = same_place(Path::new(path), Path::new("/old"), Path::new("/new"));
            assert_eq!(moved.as_deref().and_then(Path::to_str), expected, "{path}");
        }
    }

    #[test]
    fn a_find_counts_after_the_relocation_or_inside_its_folders() {
        let relocation = Relocation { old: "/old".into(), new: "/new".into(), time: at(50), by_link: false };
        // The package was last seen at second 20. Each case says where and when it was found, and if that
        // counts.
        let cases = [
            ("/replica/a.zip", 60, true),
            ("/replica/a.zip", 40, false),
            ("/old/b.zip", 40, true),
            ("/new/b.zip", 40, true),
            ("/new/b.zip", 10, false),
        ];
        for (path, second, counts) in cases {
            let old = PackageState {
                last_seen: at(20),
                found_at: Some(path.into()),
                found_time: Some(at(second)),
                ..PackageState::default()
            };
            assert_eq!(destination(&old, &relocation).is_some(), counts, "{path} at {second}");
        }
    }
}
