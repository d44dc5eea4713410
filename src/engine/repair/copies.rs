//! [`Copies`] are the COPYs of one repair. They say where a good copy of a file may lie, and which paths must
//! not be written to. Nothing here proves a file: whatever is found is only a candidate.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use parking_lot::Mutex;

use crate::{
    collection::{Package, QUARANTINE_FOLDER},
    engine::{error::Error, instance::Engine, preconditions::lies_in},
    model::{Algorithm, Algorithms, Digest, Digests, Fault, Kind, Map, text},
    store::{Location, Source, is_partial_name},
    threads::{Control, Meter},
};

pub struct Copies {
    roots: Vec<CopyRoot>,
    /// The copies are listed once, when that is first needed.
    listing: OnceLock<CopyListing>,
    /// The digests of files that a search has read, since the next search may meet them again.
    digests: Mutex<Map<(PathBuf, String), Digests>>,
}

struct CopyRoot {
    /// The path by which the ledger knows the copy.
    key: PathBuf,
    /// The path without any link in it.
    resolved: PathBuf,
    is_folder: bool,
}

/// Every file in the copies, also those in unpacked packages.
#[derive(Default)]
struct CopyListing {
    files: Vec<PathBuf>,
    by_size: Map<u64, Vec<usize>>,
    by_name: Map<OsString, Vec<usize>>,
}

impl Copies {
    /// Fails if a copy is absent or cannot be read, since a typing error must not pass for a lack of good copies.
    pub fn open(engine: &Engine, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut roots = Vec::new();
        for path in paths {
            let unusable = |error| Error::about(path, format!("this copy cannot be read: {error}"));
            let location = Location::of(path);
            let status = location.stat().map_err(unusable)?;
            if status.is_folder() {
                location.names().map_err(unusable)?;
            }
            let resolved = location.resolve().map_err(unusable)?;
            roots.push(CopyRoot { key: engine.key_of(path), resolved, is_folder: status.is_folder() });
        }
        Ok(Self { roots, listing: OnceLock::new(), digests: Mutex::default() })
    }

    /// Fails if `path` is or lies in a copy. The message calls the path `what`.
    pub fn require_outside(&self, path: &Path, what: &str) -> Result<(), Error> {
        let Some(copy) = self.roots.iter().find(|copy| lies_in(path, &copy.resolved)) else { return Ok(()) };
        let copy = text::from_path(&copy.key);
        Err(Error::about(path, format!("{what} lies in the copy {copy}, and a copy is never written to")))
    }

    /// Says why the name `path` must not be given to a file, or taken from one. A link that has this name is
    /// not followed, since only the link would go.
    pub fn objection_to_writing(&self, path: &Path) -> Option<String> {
        let folder = path.parent()?;
        let resolved = Location::of(folder).key().join(path.file_name()?);
        let would_change =
            |copy: &&CopyRoot| lies_in(folder, &copy.resolved) || copy.resolved.starts_with(&resolved);
        let copy = self.roots.iter().find(would_change)?;
        let (path, copy) = (text::from_path(path), text::from_path(&copy.key));
        Some(format!("writing {path} would change the copy {copy}, and a copy is never written to"))
    }

    pub fn contains(&self, key: &Path) -> bool {
        self.roots.iter().any(|copy| key.starts_with(&copy.key))
    }

    /// Returns what lies at the package's place in each copy.
    ///
    /// A PATH may be a part of the collection that COPY holds whole, so the folders above the PATH are tried
    /// too. For a package that was named, COPY may be the package itself.
    pub fn at_place_of(&self, package: &Package) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for copy in &self.roots {
            for top in package.key.ancestors().skip(package.depth.max(1)) {
                if let Ok(relative) = package.key.strip_prefix(top) {
                    places.push(copy.key.join(relative));
                }
            }
            if package.was_named() || copy.key.file_name() == package.key.file_name() {
                places.push(copy.key.clone());
            }
        }
        places.retain(|place| !Location::of(place).is_gone());
        places
    }

    /// Returns the files, anywhere in the copies, that have the name of `path` or this size. Without a size,
    /// any file may be the right one. The namesakes come first.
    pub fn search(&self, path: &Path, size: Option<u64>, control: &Control) -> impl Iterator<Item = &Path> {
        let listing = self.listing(control);
        let name = path.file_name().unwrap_or_default().to_owned();
        let namesakes = listing.by_name.get(&name).cloned().unwrap_or_default();
        let mut others = match size {
            Some(size) => listing.by_size.get(&size).cloned().unwrap_or_default(),
            None => (0..listing.files.len()).collect(),
        };
        others.retain(|index| namesakes.binary_search(index).is_err());
        namesakes.into_iter().chain(others).map(|index| listing.files[index].as_path())
    }

    /// Returns every file in the copies.
    pub fn files(&self, control: &Control) -> &[PathBuf] {
        &self.listing(control).files
    }

    fn listing(&self, control: &Control) -> &CopyListing {
        self.listing.get_or_init(|| CopyListing::of(&self.roots, control))
    }

    /// Reads a file that [`Self::search`] gave, and says whether it has all these digests.
    pub fn found_file_has(&self, file: &Path, wanted: &[Digest], meter: &Meter) -> Result<bool, Fault> {
        let key = (file.to_path_buf(), algorithms_for(wanted).names());
        if let Some(digests) = self.digests.lock().get(&key) {
            return Ok(confirms_all(digests, wanted));
        }
        let read = Source::digests(file, algorithms_for(wanted), meter);
        meter.control.check()?;
        let Ok((digests, _status)) = read else { return Ok(false) };
        let is_match = confirms_all(&digests, wanted);
        self.digests.lock().insert(key, digests);
        Ok(is_match)
    }
}

/// A record may not have named its algorithm, so each that gives a digest of that length is tried. BLAKE3,
/// which baselines use, is never a guess.
pub fn algorithms_for(wanted: &[Digest]) -> Algorithms {
    let mut algorithms = Algorithms::NONE;
    for digest in wanted {
        match digest.algorithm {
            Algorithm::Blake3 => algorithms.insert(Algorithm::Blake3),
            other => algorithms.insert(other.of_same_length()),
        }
    }
    algorithms
}

pub fn confirms_all(digests: &Digests, wanted: &[Digest]) -> bool {
    wanted.iter().all(|digest| digests.algorithm_giving(&digest.bytes).is_some())
}

/// Reads a file of a copy, and says why it is not the one that has this size and these digests.
pub fn objection_to_bytes(
    file: &Path,
    size: Option<u64>,
    wanted: &[Digest],
    meter: &Meter,
) -> Result<Option<String>, Fault> {
    if let (Ok(status), Some(size)) = (Location::of(file).stat(), size)
        && status.size != size
    {
        return Ok(Some(format!("it has {} bytes, not {size}", status.size)));
    }
    let read = Source::digests(file, algorithms_for(wanted), meter);
    meter.control.check()?;
    match read {
        Ok((digests, _status)) if confirms_all(&digests, wanted) => Ok(None),
        Ok(_) => Ok(Some("it has other bytes".into())),
        Err(fault) => Ok(Some(format!("it cannot be read: {fault}"))),
    }
}

impl CopyListing {
    /// A folder that cannot be listed offers no candidates. Links to folders are not followed.
    fn of(roots: &[CopyRoot], control: &Control) -> Self {
        let mut listing = Self::default();
        let mut folders = Vec::new();
        for copy in roots.iter().rev() {
            if copy.is_folder {
                folders.push(copy.key.clone());
            } else {
                listing.add_if_file(copy.key.clone());
            }
        }
        while let Some(folder) = folders.pop().filter(|_| !control.is_cancelled()) {
            for entry in Location::of(&folder).list().unwrap_or_default() {
                if is_partial_name(entry.name.as_encoded_bytes()) || entry.name == QUARANTINE_FOLDER {
                    continue;
                }
                let path = folder.join(&entry.name);
                match entry.status {
                    Ok(status) if status.is_folder() => folders.push(path),
                    Ok(status) if status.is_file() => listing.add(path, status.size),
                    Ok(status) if status.kind == Kind::Symlink => listing.add_if_file(path),
                    Ok(_) | Err(_) => {}
                }
            }
        }
        listing
    }

    fn add_if_file(&mut self, path: PathBuf) {
        if let Ok(status) = Location::of(&path).stat()
            && status.is_file()
        {
            self.add(path, status.size);
        }
    }

    fn add(&mut self, path: PathBuf, size: u64) {
        let index = self.files.len();
        self.by_size.entry(size).or_default().push(index);
        self.by_name.entry(path.file_name().unwrap_or_default().into()).or_default().push(index);
        self.files.push(path);
    }
}
