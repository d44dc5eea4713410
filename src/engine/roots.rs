//! Each PATH of a command becomes a root with a key, the absolute path by which the ledger knows the place.
//!
//! A key usually has no link in it. But a known folder may have been replaced by a link, and its packages
//! must keep their history, so the key is then the name that the ledger knows.

use std::path::{Component, Path, PathBuf};

use super::{error::Error, instance::Engine};
use crate::{
    collection::SearchRoot,
    ledger::{Fate, LedgerFault, Transaction},
    store::Location,
};

impl Engine {
    pub(super) fn roots(&self, paths: &[PathBuf]) -> Vec<SearchRoot> {
        paths.iter().map(|path| SearchRoot { path: path.clone(), key: self.key_of(path) }).collect()
    }

    /// Returns the absolute path without links, unless the ledger knows the place by a name that passes
    /// through a link.
    pub(super) fn key_of(&self, path: &Path) -> PathBuf {
        let location = Location::of(path);
        let key = location.key();
        if location.is_remote() || (key == location.absolute() && location.stat().is_ok()) {
            return key;
        }
        match self.ask_ledger(|ledger| name_in_ledger(ledger, path, &key)) {
            Ok(Some(name)) => name,
            // A job that needs the ledger reports the ledger's faults later. Any other job must not fail by
            // them.
            Ok(None) | Err(_) => key,
        }
    }

    /// Whether the ledger expects a package or a loose file at or below a root.
    pub(super) fn expects_anything_under(&self, root: &SearchRoot) -> Result<bool, Error> {
        self.ask_ledger(|ledger| has_expected_under(ledger, &root.key))
    }

    /// Whether anything at or below these roots was disposed of. Such a place is rightly empty.
    pub(super) fn has_disposed_under(&self, roots: &[SearchRoot]) -> Result<bool, Error> {
        for root in roots {
            if self
                .ask_ledger(|ledger| ledger.any_under(&root.key, |state| Ok(state.fate == Fate::Disposed)))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Returns the roots that lie in no other root, in the order of their keys.
pub fn outermost(roots: &[SearchRoot]) -> Vec<&SearchRoot> {
    let mut sorted: Vec<&SearchRoot> = roots.iter().collect();
    sorted.sort_by_key(|root| &root.key);
    sorted.dedup_by(|inner, outer| inner.key.starts_with(&outer.key));
    sorted
}

fn has_expected_under(ledger: &Transaction, path: &Path) -> Result<bool, LedgerFault> {
    ledger.any_under(path, |state| Ok(state.is_expected()))
}

/// Returns the name by which the ledger knows `path`, if that is not `key`, the path without links.
fn name_in_ledger(ledger: &Transaction, path: &Path, key: &Path) -> Result<Option<PathBuf>, LedgerFault> {
    let absolute = Location::of(path).absolute();
    if let Some(name) = partly_resolved_name(ledger, &absolute, key)? {
        return Ok(Some(name));
    }
    // A new file in a known folder goes by the name under which that folder is known.
    let (Some(folder), Some(name), Some(folder_key)) =
        (absolute.parent(), absolute.file_name(), key.parent())
    else {
        return Ok(None);
    };
    let folder_is_behind_link = Location::of(folder).key() == folder_key && folder != folder_key;
    if !folder_is_behind_link || has_expected_under(ledger, key)? {
        return Ok(None);
    }
    let known_folder = name_in_ledger(ledger, folder, folder_key)?;
    Ok(known_folder.map(|folder| folder.join(name)))
}

/// Resolves the links in a path one by one, from the top, and stops at a name under which something is
/// expected.
fn partly_resolved_name(
    ledger: &Transaction,
    absolute: &Path,
    key: &Path,
) -> Result<Option<PathBuf>, LedgerFault> {
    let folders: Vec<&Path> = absolute.ancestors().collect();
    let mut tried = Vec::new();
    for folder in folders.into_iter().rev() {
        let rest = absolute.strip_prefix(folder).unwrap_or(Path::new(""));
        if rest.components().any(|part| part == Component::ParentDir) {
            continue;
        }
        let resolved = resolve_folder(ledger, folder)?;
        let name: PathBuf = resolved.components().chain(rest.components()).collect();
        if name != key && !tried.contains(&name) && has_expected_under(ledger, &name)? {
            return Ok(Some(name));
        }
        tried.push(name);
    }
    Ok(None)
}

/// Resolves the links in a folder's path. A link to a disk that is not mounted still stands for its last
/// target.
fn resolve_folder(ledger: &Transaction, folder: &Path) -> Result<PathBuf, LedgerFault> {
    let resolved = Location::of(folder).key();
    if Location::of(folder).stat().is_err()
        && let Some(target) = ledger.link_target(&resolved)?
        && Location::of(&target).is_gone()
    {
        return Ok(target);
    }
    Ok(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_inside_another_is_left_out() {
        let cases: [(&[&str], &[&str]); 3] = [
            (&["/b", "/a"], &["/a", "/b"]),
            (&["/a/x", "/a", "/a/y/z", "/a"], &["/a"]),
            (&["/a", "/ab"], &["/a", "/ab"]),
        ];
        for (keys, expected) in cases {
            let roots: Vec<SearchRoot> =
                keys.iter().map(|key| SearchRoot { path: key.into(), key: key.into() }).collect();
            let kept: Vec<&str> = outermost(&roots).iter().map(|root| root.key.to_str().unwrap()).collect();
            assert_eq!(kept, expected);
        }
    }
}
