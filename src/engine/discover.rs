//! Searches folders for packages, and accounts for everything else that is there.

use std::{
    ffi::OsString,
    fs::{self, DirEntry, Metadata},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Collection, Engine, Error, Package, collection::key_of, outside::OutsideRecords};
use crate::{
    audit::is_apple_double,
    container::{self, Container, Recognised},
    model::{Fault, Set, file_name},
    report::PassedOver,
    standard,
    store::PARTIAL_SUFFIX,
    store::{Source, leads_nowhere},
    threads::{Control, Cores, Meter},
};

/// Whether its extension is that of a text, a picture, a sound or a film.
fn is_named_as_content(path: &Path) -> bool {
    mime_guess::from_path(path)
        .first()
        .is_some_and(|media_type| media_type.type_() != mime_guess::mime::APPLICATION)
}

struct Search<'a> {
    meter: Meter,
    collection: Collection,
    outside: OutsideRecords,
    on_found: &'a mut dyn FnMut(&Package),
}

impl Engine {
    /// Finds the packages at or below these paths. `on_found` hears of each at once.
    pub fn discover(
        &self,
        paths: &[PathBuf],
        control: &Control,
        on_found: &mut dyn FnMut(&Package),
    ) -> Result<Collection, Error> {
        for path in paths {
            match fs::symlink_metadata(path) {
                Err(error) if error.kind() != io::ErrorKind::PermissionDenied => {
                    return Err(Error::about(path, error));
                }
                _ => {}
            }
        }
        self.discover_what_exists(paths, control, on_found)
    }

    pub(super) fn discover_what_exists(
        &self,
        paths: &[PathBuf],
        control: &Control,
        on_found: &mut dyn FnMut(&Package),
    ) -> Result<Collection, Error> {
        // What a search reads is not part of the job's progress.
        let meter = Meter::new(&control.without_progress(), &Cores::new(1), 0);
        let mut search =
            Search { meter, collection: Collection::default(), outside: OutsideRecords::default(), on_found };
        for path in paths {
            let key = key_of(path);
            search.collection.roots.push((path.clone(), key.clone()));
            if path.is_dir() {
                search.folder(path, &key, 0)?;
            } else if !fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            {
                search.file(path.clone(), key, 0, fs::metadata(path));
            }
        }
        let Search { mut collection, outside, meter, .. } = search;
        if paths.len() > 1 {
            let mut seen = Set::default();
            collection.packages.retain(|package| seen.insert(package.key.clone()));
        }
        outside.attach(&mut collection, self.settings.name_encoding, &meter);
        control.check()?;
        collection.sort();
        self.settings.ledger.iter().try_for_each(|ledger| collection.keep_out(ledger, "the ledger"))?;
        Ok(collection)
    }
}

impl Search<'_> {
    fn found(&mut self, package: Package) {
        (self.on_found)(&package);
        self.collection.packages.push(package);
    }

    fn head(&self, path: &Path, length: usize) -> Vec<u8> {
        Source::open(path, &self.meter).and_then(|source| source.read_range(0, length)).unwrap_or_default()
    }

    fn folder(&mut self, path: &Path, key: &Path, depth: usize) -> Result<(), Fault> {
        self.meter.control.check()?;
        let as_package = || Package::new(path.into(), key.into(), depth, fs::metadata(path).map(Into::into));
        let named = |entry: io::Result<DirEntry>| {
            entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?, entry)))
        };
        let mut entries =
            match fs::read_dir(path).and_then(|entries| entries.map(named).collect::<io::Result<Vec<_>>>()) {
                Ok(entries) => entries,
                Err(error) => {
                    let obstacle = Some(Fault::io(format!("the folder cannot be searched: {error}")));
                    self.found(Package { obstacle, container: Some(Container::Folder), ..as_package() });
                    return Ok(());
                }
            };
        let marks = |name: &OsString| {
            standard::role_of(name.as_bytes())
                .is_some_and(|(_, role)| role.marks_root(|| self.head(&path.join(name), 1 << 20)))
        };
        if entries.iter().any(|(name, kind, _)| !kind.is_dir() && marks(name)) {
            self.found(as_package());
            return Ok(());
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let before = (self.collection.packages.len(), self.collection.passed_over.len(), self.outside.len());
        let mut folders = Vec::new();
        for (name, kind, entry) in entries {
            self.meter.control.check()?;
            if kind.is_dir() && !name.as_bytes().ends_with(PARTIAL_SUFFIX.as_bytes()) {
                folders.push(name);
            } else {
                let status = if kind.is_symlink() { fs::metadata(entry.path()) } else { entry.metadata() };
                self.file(path.join(&name), key.join(&name), depth + 1, status);
            }
        }

        // Only now, so that a deep tree holds no more than one folder open.
        folders.iter().try_for_each(|name| self.folder(&path.join(name), &key.join(name), depth + 1))?;
        if self.collection.packages.len() == before.0 && self.outside.make_package(before.2, key) {
            self.collection.passed_over.truncate(before.1);
            self.outside.forget(before.2, key);
            self.found(as_package());
        }
        Ok(())
    }

    fn file(&mut self, path: PathBuf, key: PathBuf, depth: usize, status: io::Result<Metadata>) {
        let name = file_name(&path);
        let reason = match &status {
            _ if name.ends_with(PARTIAL_SUFFIX.as_bytes()) => "an unfinished output of fonds",
            Ok(status) if status.is_dir() => "a link to a folder",
            _ if is_apple_double(name, || self.head(&path, 4)) => "a loose file",
            // Whatever is named like a container is audited as one.
            _ if Container::promised_by(&path).is_some() => {
                return self.found(Package::new(path, key, depth, status.map(Into::into)));
            }
            Err(error) if leads_nowhere(error) => "a link that leads nowhere",
            Ok(status) if !status.is_file() => "a device, a pipe or a socket",
            // A record that is named directly counts as found in its folder.
            _ if self.outside.take(&path, &key, depth.max(1), &self.meter) => return,
            Err(_) => return self.found(Package::new(path, key, depth, status.map(Into::into))),
            Ok(_) => match Source::open(&path, &self.meter)
                .and_then(|source| container::recognise(&path, &source))
            {
                Ok(Recognised::Package(container)) => {
                    return self.found(Package {
                        container: Some(container),
                        ..Package::new(path, key, depth, status.map(Into::into))
                    });
                }
                Ok(Recognised::Other(reason)) => reason,
                Err(_) if is_named_as_content(&path) => "a file that could not be opened",
                // It may be an archive under any name.
                Err(fault) => {
                    return self.found(Package {
                        obstacle: Some(fault),
                        ..Package::new(path, key, depth, status.map(Into::into))
                    });
                }
            },
        };
        self.outside.loose.push(key);
        self.collection.passed_over.push(PassedOver { path, reason });
    }
}
