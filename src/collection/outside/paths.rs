//! The small conversions here turn one kind of path into another. None of them asks the disk.
//!
//! The resolver of checksum lists works on member paths. Outside packages, it takes the whole file system for
//! one tree, in which a key is the path from the top.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    container::Container,
    model::{MemberPath, file_name},
    standard::{Claim, resolve::claimed_path},
};

/// A key as the resolver takes it.
pub fn tree_path(key: &Path) -> MemberPath {
    MemberPath::new(key.as_os_str().as_bytes())
}

/// The inverse of [`tree_path`].
pub fn key_at(path: &MemberPath) -> PathBuf {
    Path::new("/").join(path.as_path())
}

/// The zip that a receipt belongs to: `a.zip` for `a.zip.receipt.json`.
pub fn zip_of(receipt: &Path) -> PathBuf {
    receipt.with_extension("").with_extension("")
}

/// Drops a file's extension. That of a container counts as one extension, so `a.tar.gz` gives `a`.
pub fn without_extension(file: &Path) -> PathBuf {
    let name = file_name(file);
    let stem = Container::stem(name);
    if stem == name { file.with_extension("") } else { file.with_file_name(OsStr::from_bytes(stem)) }
}

/// Whether the path has the extension of a container.
pub fn is_named_like_archive(path: &Path) -> bool {
    Container::promised_by(path).is_some()
}

/// Whether a claim is about a file that is named like an archive.
pub fn names_archive(claim: &Claim) -> bool {
    is_named_like_archive(claimed_path(claim).as_path())
}
