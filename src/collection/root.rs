//! Everything in a collection has two names. Its *path* starts with a PATH as the user gave it, and is shown
//! in reports. Its *key* is absolute, and is how the ledger knows it. Its *depth* is the number of components
//! below the PATH, so a PATH itself has a depth of zero.

use std::path::{Path, PathBuf};

/// One PATH of a command.
#[derive(Clone, Debug)]
pub struct SearchRoot {
    /// The PATH as it was given.
    pub path: PathBuf,
    /// The absolute path by which the ledger knows the PATH.
    pub key: PathBuf,
}

impl SearchRoot {
    /// The path and the depth that a search of this root gives to a key. Returns `None` for a key outside the
    /// root.
    pub fn locate(&self, key: &Path) -> Option<(PathBuf, usize)> {
        let relative = key.strip_prefix(&self.key).ok()?;
        let depth = relative.components().count();
        // Joining an empty path would add a slash.
        let path = if depth == 0 { self.path.clone() } else { self.path.join(relative) };
        Some((path, depth))
    }
}

/// The part of a key that lies below its PATH. For a PATH itself, that is its file name.
pub fn path_below_root(key: &Path, depth: usize) -> PathBuf {
    let to_keep = depth.max(1);
    let to_skip = key.components().count().saturating_sub(to_keep);
    // The first component is the leading slash, which is never kept.
    key.components().skip(to_skip.max(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_below_a_root_is_never_absolute() {
        let cases = [
            ("/c/d/a.tar", 0, "a.tar"),
            ("/c/d/a.tar", 2, "d/a.tar"),
            ("/c/a.tar", 9, "c/a.tar"),
            ("/", 0, ""),
        ];
        for (key, depth, expected) in cases {
            assert_eq!(path_below_root(Path::new(key), depth), Path::new(expected), "{key} at {depth}");
        }
    }
}
