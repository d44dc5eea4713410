//! Searches folders for packages, and accounts for everything else that is there.

use std::{
    ffi::OsString,
    fs::{self, DirEntry, Metadata},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Engine, Error, outside::OutsideRecords};
use crate::{
    audit::is_apple_double,
    container::{self, Container, Recognised},
    migrate::PARTIAL_SUFFIX,
    model::{Fault, Finding, Set},
    report::PassedOver,
    source::{Control, Cores, Meter, Source, Stamp},
    standard::{self, beside::Beside},
};

/// An archive file or an unpacked package, found but not yet opened.
#[derive(Clone)]
pub struct Package {
    /// As it was found.
    pub path: PathBuf,
    /// What its name or its first bytes promise.
    pub container: Option<Container>,
    /// Its absolute path, by which the ledger knows it.
    pub(super) key: PathBuf,
    /// How many of the path's last components lie below the PATH that was searched.
    pub(super) depth: usize,
    pub(super) stamp: Stamp,
    pub(super) beside: Option<Arc<Beside>>,
    /// For an archive that is not there: the finding of the record that names it.
    pub(super) named_by: Option<Arc<Finding>>,
    /// Why it cannot even be opened, or why a folder cannot be searched.
    pub(super) obstacle: Option<Fault>,
}

/// What a search found.
#[derive(Clone, Default)]
pub struct Collection {
    /// In path order.
    pub packages: Vec<Package>,
    /// What is no package.
    pub passed_over: Vec<PassedOver>,
    /// Archives that a record here names, and that are not there. Each is also among what is passed over.
    pub(super) named_absent: Vec<Package>,
    /// Each PATH, as given and as the ledger knows it.
    pub(super) roots: Vec<(PathBuf, PathBuf)>,
}

impl Package {
    pub(super) fn new(path: PathBuf, key: PathBuf, depth: usize, status: io::Result<Metadata>) -> Self {
        let is_folder = status.as_ref().is_ok_and(Metadata::is_dir);
        let container = if is_folder { Some(Container::Folder) } else { Container::promised_by(&path) };
        let stamp = status.as_ref().ok().filter(|_| !is_folder).map(Stamp::from).unwrap_or_default();
        Self {
            path,
            container,
            key,
            depth,
            stamp,
            beside: None,
            named_by: None,
            obstacle: status.err().map(Fault::io),
        }
    }

    /// Its size on disk; zero for a folder, whose size is known only once it is read.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// One that should be at this path, and is not.
    pub(super) fn absent(path: PathBuf, key: PathBuf, depth: usize) -> Self {
        Self { obstacle: None, ..Self::new(path, key, depth, Err(io::ErrorKind::NotFound.into())) }
    }

    pub(super) fn is_folder(&self) -> bool {
        self.container == Some(Container::Folder)
    }

    /// Its path from the folder that was searched, or its name if it was named itself.
    pub(super) fn relative(&self) -> PathBuf {
        let components = self.key.components();
        components.clone().skip(components.count().saturating_sub(self.depth.max(1)).max(1)).collect()
    }

    pub(super) fn was_named(&self) -> bool {
        self.depth == 0
    }
}

impl Collection {
    /// Just these of its packages. Each keeps its place below the searched folder, and nothing counts as missing.
    pub fn only(packages: Vec<Package>) -> Self {
        let mut collection = Self {
            roots: packages.iter().map(|package| (package.path.clone(), package.key.clone())).collect(),
            packages,
            ..Self::default()
        };
        collection.sort();
        collection
    }

    pub(super) fn sort(&mut self) {
        self.packages.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        self.passed_over.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        self.passed_over.dedup_by(|a, b| a.path == b.path);
    }

    pub(super) fn nothing_found(&self) -> Error {
        let roots: Vec<_> = self.roots.iter().map(|(root, _)| crate::model::text::from_path(root)).collect();
        let passed = self.passed_over.first().map(|first| {
            format!(
                "; {} passed over, such as {} ({})",
                self.passed_over.len(),
                crate::model::text::from_path(&first.path),
                first.reason
            )
        });
        Error::Usage(format!("no package found in {}{}", roots.join(", "), passed.unwrap_or_default()))
    }

    /// No command writes to a package that it reads.
    pub(super) fn keep_out(&self, path: &Path, what: &str) -> Result<(), Error> {
        let key = key_of(path);
        match self.packages.iter().find(|package| {
            package.is_folder() && package.obstacle.is_none() && key.starts_with(&package.key)
        }) {
            Some(package) => Err(Error::about(
                &package.path,
                format!("{what} would lie inside this package; choose a place outside it"),
            )),
            None => Ok(()),
        }
    }
}

/// Only an answer of "no such file" counts: a path that cannot be looked at may still be there.
pub(super) fn is_gone(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory))
}

/// The absolute path without links, except that a link to a file keeps its own name. It need not exist.
pub(super) fn key_of(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = absolute.canonicalize().ok().filter(|resolved| resolved.is_dir());
    resolved
        .or_else(|| Some(key_of(absolute.parent()?).join(absolute.components().next_back()?)))
        .unwrap_or(absolute)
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
        outside.attach(&mut collection, &meter);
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

    fn pass_over(&mut self, path: PathBuf, reason: &'static str) {
        self.collection.passed_over.push(PassedOver { path, reason });
    }

    fn head(&self, path: &Path, length: usize) -> Vec<u8> {
        Source::open(path, &self.meter).and_then(|source| source.read_range(0, length)).unwrap_or_default()
    }

    fn folder(&mut self, path: &Path, key: &Path, depth: usize) -> Result<(), Fault> {
        self.meter.control.check()?;
        let as_package = || Package::new(path.into(), key.into(), depth, fs::metadata(path));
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
        let has_list = self.outside.has_own_list_since(before.2);
        // Only now, so that a deep tree holds no more than one folder open.
        folders.iter().try_for_each(|name| self.folder(&path.join(name), &key.join(name), depth + 1))?;
        if has_list && self.collection.packages.len() == before.0 {
            self.collection.passed_over.truncate(before.1);
            self.outside.truncate(before.2);
            self.found(as_package());
        }
        Ok(())
    }

    fn file(&mut self, path: PathBuf, key: PathBuf, depth: usize, status: io::Result<Metadata>) {
        let name = path.file_name().unwrap_or_default().as_bytes();
        let reason = match &status {
            _ if name.ends_with(PARTIAL_SUFFIX.as_bytes()) => "an unfinished output of fonds",
            Ok(status) if status.is_dir() => "a link to a folder",
            _ if is_apple_double(name, || self.head(&path, 4)) => "a loose file",
            // Whatever is named like a container is audited as one.
            _ if Container::promised_by(&path).is_some() => {
                return self.found(Package::new(path, key, depth, status));
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return self.found(Package::new(path, key, depth, status));
            }
            Err(_) => "a link that leads nowhere",
            Ok(status) if !status.is_file() => "a device, a pipe or a socket",
            Ok(_) if depth > 0 && self.outside.take(&path, &key, depth, &self.meter) => return,
            Ok(_) => match Source::open(&path, &self.meter)
                .and_then(|source| container::recognise(&path, &source))
            {
                Ok(Recognised::Package(container)) => {
                    return self.found(Package {
                        container: Some(container),
                        ..Package::new(path, key, depth, status)
                    });
                }
                Ok(Recognised::Other(reason)) => reason,
                Err(_) => "a file that could not be opened",
            },
        };
        self.pass_over(path, reason);
    }
}
