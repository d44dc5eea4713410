//! When a PATH is a single file, the search does not visit its folder. The records in that folder still
//! count, so they are read here. The other files there are only noted, so that a line which names one of them
//! is not taken to mean the PATH.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    found_record::FoundRecord,
    paths::{is_named_like_archive, zip_of},
};
use crate::{
    collection::Collection,
    model::{Set, file_name},
    standard::{export, outside},
    store::{Location, leads_nowhere},
    threads::Meter,
};

/// What lies beside the files that are themselves PATHs, apart from records.
#[derive(Default)]
pub struct Surroundings {
    /// The keys of the files that are no records. A list may be about one of these.
    pub neighbours: Vec<PathBuf>,
    pub unsearchable: Vec<UnsearchableFolder>,
}

/// A folder that holds a PATH, and whose names cannot be listed.
pub struct UnsearchableFolder {
    pub key: PathBuf,
    pub error: io::Error,
}

/// Adds to `records` those that lie beside a file that is itself a PATH.
pub fn look_beside_named_files(
    collection: &Collection,
    records: &mut Vec<FoundRecord>,
    meter: &Meter,
) -> Surroundings {
    let mut surroundings = Surroundings::default();
    let named = named_files(collection);
    if named.is_empty() {
        return surroundings;
    }
    let already_read: Set<PathBuf> = records.iter().map(|found| found.key.clone()).collect();
    let folders: Set<&Path> = named.iter().filter_map(|key| key.parent()).collect();
    for folder in folders {
        let names = match Location::of(folder).names() {
            Ok(names) => names,
            Err(error) => {
                surroundings.unsearchable.push(UnsearchableFolder { key: folder.into(), error });
                continue;
            }
        };
        for name in names {
            let key = folder.join(name);
            if already_read.contains(&key) || is_named_after_another_archive(&key, &named) {
                continue;
            }
            match read_if_record(&key, &named, meter) {
                Some(record) => records.push(record),
                None => surroundings.neighbours.push(key),
            }
        }
    }
    surroundings
}

/// The keys of the archives and loose files that are themselves PATHs.
fn named_files(collection: &Collection) -> Set<&Path> {
    let mut named = Set::default();
    for package in &collection.packages {
        if package.was_named() && !package.is_folder() {
            named.insert(package.key.as_path());
        }
    }
    for root in &collection.roots {
        if collection.find_loose(&root.key).is_some() {
            named.insert(root.key.as_path());
        }
    }
    named
}

/// In a folder of many archives, each with a list of its own, only the lists of the PATHs are worth reading.
fn is_named_after_another_archive(key: &Path, named: &Set<&Path>) -> bool {
    let subject = key.with_extension("");
    is_named_like_archive(&subject) && !named.contains(subject.as_path())
}

fn read_if_record(key: &Path, named: &Set<&Path>, meter: &Meter) -> Option<FoundRecord> {
    // The receipt of a PATH has the PATH's name and two more extensions.
    let may_be_record = outside::may_be_record(file_name(key))
        || export::may_have_name(file_name(key))
        || named.contains(zip_of(key).as_path());
    if !may_be_record || !may_be_regular_file(key) {
        return None;
    }
    FoundRecord::read(key, key, 0, meter)
}

/// A file whose status cannot be read may be a record, and must then be reported as unreadable.
fn may_be_regular_file(key: &Path) -> bool {
    match Location::of(key).stat() {
        Ok(status) => status.is_file(),
        Err(error) => !leads_nowhere(&error),
    }
}
