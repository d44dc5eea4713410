//! A METS that is not called `METS.xml` may be a package's record, or just one of a collection's files. So it
//! makes a package of its folder only if it describes that folder. It takes in other packages only if it
//! leads into all the places where they may lie. If the folder stays a folder of packages, the METS counts as a
//! checksum list.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    outside::{kind_on_disk, tree_path},
    package::AuditedAs,
};
use crate::{
    container::Container,
    model::{MemberPath, Set, limits},
    standard::{
        self, Manifest,
        any_name::{self, FoundMets},
    },
    store::{Extent, FolderEntry, Source, Status},
    threads::Meter,
};

/// How much of a folder the METS files in it describe.
#[derive(Clone, Copy, PartialEq)]
pub enum Described {
    Nothing,
    /// The folder is a package, unless the search finds packages in it.
    Part,
    /// One METS names every archive in the folder, and something in every folder below it.
    Whole,
}

/// Reads the METS files in a folder. A file whose form is known already is no record of the folder, and is not
/// opened.
pub fn read_all(
    folder: &Path,
    entries: &[FolderEntry],
    known_form: &dyn Fn(&Path) -> Option<AuditedAs>,
    meter: &Meter,
) -> Vec<FoundMets> {
    // A pointer file is a record of the archive beside it.
    let may_be_mets = |entry: &&FolderEntry| {
        let name = entry.name.as_bytes();
        any_name::is_xml(name)
            && entry.status.as_ref().is_ok_and(Status::is_file)
            && !standard::outside::may_be_record(name)
    };
    let files =
        any_name::worth_a_look(entries.iter().filter(may_be_mets).collect(), |entry| entry.name.as_bytes());
    let paths: Vec<PathBuf> = files.iter().map(|entry| folder.join(&entry.name)).collect();
    let unknown = paths.iter().filter(|path| known_form(path).is_none());
    unknown.filter_map(|path| read_mets(path, meter)).collect()
}

pub fn described(found: &[FoundMets], entries: &[FolderEntry]) -> Described {
    let names_present_file = found.iter().any(|mets| mets.names_present_file);
    match found {
        [only] if names_present_file && names_all_that_may_be_packages(&only.manifest, entries) => {
            Described::Whole
        }
        // The loss of all its files must not make a package vanish.
        [only] if only.looks_like_record => Described::Part,
        _ if names_present_file => Described::Part,
        _ => Described::Nothing,
    }
}

/// A file that cannot be read gives `None`, and is reported when the search comes to it as a loose file.
fn read_mets(key: &Path, meter: &Meter) -> Option<FoundMets> {
    let source = Source::open(key, Extent::Parts, meter).ok()?;
    if !any_name::starts_mets(&source.read_range(0, any_name::HEAD_BYTES).ok()?) {
        return None;
    }
    let bytes = Source::read_all(key, limits::RECORD_BYTES, meter).ok()?;
    FoundMets::read(&tree_path(key), &bytes, &kind_on_disk)
}

fn names_all_that_may_be_packages(manifest: &Manifest, entries: &[FolderEntry]) -> bool {
    let mut named: Set<&[u8]> = Set::default();
    let paths: Vec<MemberPath> = manifest.claims.iter().map(|claim| MemberPath::new(&claim.name)).collect();
    for path in &paths {
        named.extend(path.bytes().split(|&byte| byte == b'/').next());
    }
    // A METS that has checksums only for archives is a delivery note, or the index of a collection.
    let has_own_content =
        manifest.claims.iter().any(|claim| claim.digest.is_some() && !is_archive(&claim.name));
    let mut containers = entries.iter().filter(|entry| is_folder(entry) || is_archive(entry.name.as_bytes()));
    has_own_content && containers.all(|entry| named.contains(entry.name.as_bytes()))
}

fn is_archive(name: &[u8]) -> bool {
    Container::promised_by(Path::new(OsStr::from_bytes(name))).is_some()
}

fn is_folder(entry: &FolderEntry) -> bool {
    entry.status.as_ref().is_ok_and(Status::is_folder)
}
