//! Walks folders, and sorts what is in them into packages, records, loose files and the rest.

use std::{
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Collection, Exclusions, LooseFile, Package, PassedOver, Role, Root,
    exclusions::IGNORE_FILE,
    litter,
    outside::{self, FoundRecord},
};
use crate::{
    audit::is_apple_double,
    container::{self, Container, Recognised},
    model::{Fault, Kind, NameEncoding, Set, file_name, limits},
    standard,
    store::{self, FileId, FolderEntry, Location, PARTIAL_SUFFIX, Source, Status, leads_nowhere},
    threads::Meter,
};

const LOOSE_FILE: &str = "a loose file";

pub struct SearchOptions<'a> {
    pub exclusions: Exclusions,
    pub name_encoding: Option<NameEncoding>,
    /// The ledger's absolute path, in case it lies among the files.
    pub ledger: Option<&'a Path>,
    /// Whether to search a link to a folder, given its key. No other is followed.
    pub follows_link: &'a dyn Fn(&Path) -> bool,
}

/// A path in the course of a search.
struct Place {
    path: PathBuf,
    key: PathBuf,
    depth: usize,
    /// It, or a folder between it and its PATH, is hidden or temporary.
    is_litter: bool,
}

impl Place {
    fn child(&self, name: &std::ffi::OsStr) -> Self {
        Self {
            path: self.path.join(name),
            key: self.key.join(name),
            depth: self.depth + 1,
            is_litter: self.is_litter || litter::is_litter(name.as_bytes()),
        }
    }

    fn to_package(&self, status: io::Result<Status>) -> Package {
        Package::new(self.path.clone(), self.key.clone(), self.depth, status)
    }
}

struct Search<'a> {
    options: SearchOptions<'a>,
    meter: &'a Meter,
    written_by_us: Vec<FileId>,
    /// The index of the PATH that is being searched.
    root: usize,
    collection: Collection,
    records: Vec<FoundRecord>,
    on_found: &'a mut dyn FnMut(&Package),
}

/// Searches each root that exists. `on_found` hears of each package at once, before it has its records.
/// It fails only if it is cancelled.
pub fn search<'a>(
    roots: Vec<Root>,
    options: SearchOptions<'a>,
    meter: &'a Meter,
    on_found: &'a mut dyn FnMut(&Package),
) -> Result<Collection, Fault> {
    let mut search = Search {
        options,
        meter,
        written_by_us: store::files_written_by_us(),
        root: 0,
        collection: Collection::default(),
        records: Vec::new(),
        on_found,
    };
    for (index, root) in roots.iter().enumerate().filter(|(_, root)| !Location::of(&root.path).is_gone()) {
        search.root = index;
        let mut place = Place { path: root.path.clone(), key: root.key.clone(), depth: 0, is_litter: false };
        match Location::of(&root.path).stat() {
            Ok(status) if status.is_folder() => search.folder(&place, status)?,
            status => {
                place.is_litter = litter::is_litter(file_name(&root.key));
                search.file(place, status);
            }
        }
    }
    let Search { mut collection, records, options, .. } = search;
    if roots.len() > 1 {
        let mut seen = Set::default();
        collection.packages.retain(|package| seen.insert(package.key.clone()));
    }
    collection.packages.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    collection.loose.sort_unstable_by(|a, b| (a.key.as_os_str(), a.root).cmp(&(b.key.as_os_str(), b.root)));
    collection.loose.dedup_by(|a, b| a.key == b.key);
    collection.loose.shrink_to_fit();
    (collection.roots, collection.exclusions) = (roots, Arc::new(options.exclusions));
    outside::attach(&mut collection, records, options.name_encoding, meter);
    meter.control.check().map(|()| collection)
}

/// Whether its extension is that of a text, a picture, a sound or a film.
fn is_named_as_content(path: &Path) -> bool {
    mime_guess::from_path(path)
        .first()
        .is_some_and(|media_type| media_type.type_() != mime_guess::mime::APPLICATION)
}

fn is_folder(entry: &FolderEntry) -> bool {
    entry.status.as_ref().is_ok_and(Status::is_folder)
}

impl Search<'_> {
    fn found(&mut self, package: Package) {
        (self.on_found)(&package);
        self.collection.packages.push(package);
    }

    fn head(&self, path: &Path, length: usize) -> Vec<u8> {
        Source::open(path, self.meter).and_then(|source| source.read_range(0, length)).unwrap_or_default()
    }

    fn marks_package(&self, folder: &Path, entry: &FolderEntry) -> bool {
        !is_folder(entry)
            && standard::role_of(entry.name.as_bytes())
                .is_some_and(|(_, role)| role.marks_root(|| self.head(&folder.join(&entry.name), 1 << 20)))
    }

    fn folder(&mut self, place: &Place, status: Status) -> Result<(), Fault> {
        self.meter.control.check()?;
        let entries = match Location::of(&place.path).list() {
            Ok(entries) => entries,
            Err(error) => {
                let obstacle = Fault::io(format!("the folder cannot be searched: {error}"));
                self.found(place.to_package(Ok(status)).blocked_by(obstacle));
                return Ok(());
            }
        };
        if entries.iter().any(|entry| self.marks_package(&place.path, entry)) {
            self.found(place.to_package(Ok(status)));
            return Ok(());
        }
        let found = &self.collection;
        let (packages, loose, passed_over) =
            (found.packages.len(), found.loose.len(), found.passed_over.len());
        let (excluded, records) = (found.excluded, self.records.len());
        if entries.iter().any(|entry| entry.name == IGNORE_FILE) {
            self.read_ignore_file(place);
        }
        self.entries(place, entries)?;
        if self.collection.packages.len() == packages
            && outside::make_package(&self.records[records..], &self.records[..records], &place.key)
        {
            self.collection.loose.truncate(loose);
            self.collection.passed_over.truncate(passed_over);
            self.collection.excluded = excluded;
            self.records.truncate(records);
            self.found(place.to_package(Ok(status)));
        }
        Ok(())
    }

    /// One that cannot be used gets a row, and excludes nothing.
    fn read_ignore_file(&mut self, folder: &Place) {
        let place = folder.child(IGNORE_FILE.as_ref());
        let added = Source::read_all(&place.path, limits::RECORD_BYTES, self.meter)
            .and_then(|bytes| self.options.exclusions.add_file(&folder.key, &bytes).map_err(Fault::io));
        if let Err(fault) = added {
            let obstacle = Fault::io(format!("its patterns cannot be used: {fault}"));
            self.found(place.to_package(Location::of(&place.path).stat()).blocked_by(obstacle));
        }
    }

    fn entries(&mut self, folder: &Place, entries: Vec<FolderEntry>) -> Result<(), Fault> {
        let mut folders = Vec::new();
        for entry in entries {
            self.meter.control.check()?;
            let place = folder.child(&entry.name);
            if self.options.exclusions.matches(&place.key, place.depth, is_folder(&entry)) {
                self.collection.excluded += 1;
                continue;
            }
            match entry.status {
                _ if entry.name.as_bytes().ends_with(PARTIAL_SUFFIX.as_bytes()) => {
                    self.pass_over(place, "an unfinished output of fonds");
                }
                Ok(status) if status.is_folder() => folders.push((entry.name, status)),
                Ok(status) if status.kind == Kind::Symlink => match Location::of(&place.path).stat() {
                    Ok(target) if target.is_folder() && (self.options.follows_link)(&place.key) => {
                        folders.push((entry.name, target))
                    }
                    target => self.file(place, target),
                },
                // It went away while its folder was listed.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                status => self.file(place, status),
            }
        }
        folders.iter().try_for_each(|(name, status)| self.folder(&folder.child(name), *status))
    }

    fn pass_over(&mut self, place: Place, reason: &'static str) {
        self.collection.passed_over.push(PassedOver { path: place.path, reason });
    }

    fn add_loose(&mut self, place: Place, status: &Status, role: Role, description: &'static str) {
        let is_ours = self.written_by_us.contains(&status.id)
            || litter::belongs_to_ledger(&place.key, self.options.ledger);
        let role = match role {
            Role::Content if is_ours => Role::Ours,
            Role::Content | Role::OtherArchive if place.is_litter => Role::Litter,
            role => role,
        };
        self.collection.loose.push(LooseFile {
            // A copy takes exactly the room that it needs.
            key: place.key.as_path().into(),
            root: self.root,
            size: status.size,
            stamp: status.stamp(),
            role,
            description,
            claims: Box::default(),
            beside: None,
        });
    }

    /// `status` is that of what the name leads to.
    fn file(&mut self, place: Place, status: io::Result<Status>) {
        let name = file_name(&place.path);
        match status {
            _ if name.ends_with(PARTIAL_SUFFIX.as_bytes()) => {
                self.pass_over(place, "an unfinished output of fonds")
            }
            Ok(status) if status.is_folder() => self.pass_over(place, "a link to a folder"),
            Ok(status) if is_apple_double(name, || self.head(&place.path, 4)) => {
                self.add_loose(place, &status, Role::Litter, LOOSE_FILE);
            }
            // Whatever is named like a container is audited as one.
            _ if Container::promised_by(&place.path).is_some() => self.found(place.to_package(status)),
            Err(error) if leads_nowhere(&error) => self.pass_over(place, "a link that leads nowhere"),
            Ok(status) if !status.is_file() => self.pass_over(place, "a device, a pipe or a socket"),
            // A record that is named directly counts as found in its folder.
            _ => match (FoundRecord::read(&place.path, &place.key, place.depth.max(1), self.meter), status) {
                (Some(record), status) => {
                    self.records.push(record);
                    if let Ok(status) = status {
                        self.add_loose(place, &status, Role::Record, LOOSE_FILE);
                    }
                }
                (None, Ok(status)) => self.file_by_content(place, status),
                (None, Err(error)) => self.found(place.to_package(Err(error))),
            },
        }
    }

    fn file_by_content(&mut self, place: Place, status: Status) {
        let recognised = Source::open(&place.path, self.meter)
            .and_then(|source| Ok((container::recognise(&place.path, &source)?, litter::is_ledger(&source))));
        match recognised {
            Ok((Recognised::Package(container), _)) => {
                self.found(Package { container: Some(container), ..place.to_package(Ok(status)) });
            }
            Ok((Recognised::OtherArchive(description), _)) => {
                self.add_loose(place, &status, Role::OtherArchive, description)
            }
            Ok((Recognised::Other(description), is_ledger)) => {
                self.add_loose(
                    place,
                    &status,
                    if is_ledger { Role::Ours } else { Role::Content },
                    description,
                );
            }
            Err(_) if place.is_litter || is_named_as_content(&place.path) => {
                self.add_loose(place, &status, Role::Content, "a file that could not be opened");
            }
            // It may be an archive under any name.
            Err(fault) => self.found(place.to_package(Ok(status)).blocked_by(fault)),
        }
    }
}
