//! The records that lie outside packages: checksum lists, pointer files and receipts.
//!
//! Once the search is over, their lines are resolved on its listing, and each package or loose file is given
//! what is said of it.

mod absentees;
mod listing;
mod placement;
mod sidecar;

use std::{
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Collection, Package};
use crate::{
    container::Container,
    model::{Fault, MemberPath, NameEncoding, Set, file_name, limits},
    standard::{
        Claim,
        beside::{self, OutsideRecord},
        receipt,
        resolve::{self, List, claimed_path},
    },
    store::{Location, Source, leads_nowhere},
    threads::Meter,
};

/// What a record names, and the search did not meet.
#[derive(Clone)]
pub struct Absentee {
    /// Where it should be, with the lines that name it.
    pub package: Package,
    /// The files of its name under other folders. It is one of them if that has its digest.
    pub namesakes: Arc<[PathBuf]>,
    /// The folder in which the record may mean it under an older path.
    pub reach: PathBuf,
}

/// A list of which no line leads to a file by its path.
#[derive(Clone)]
pub struct UntiedList {
    pub path: PathBuf,
    pub key: PathBuf,
    /// From the PATH that it was found under.
    pub relative: PathBuf,
    /// What it names. These count as missing only if the digest of one of them turns up.
    pub absentees: Vec<Absentee>,
}

pub(super) struct FoundRecord {
    path: PathBuf,
    key: PathBuf,
    /// None for a receipt, which is read only with its zip.
    record: Option<Arc<OutsideRecord>>,
    /// As a package's. It is zero for a record that was only found beside a PATH, and so misses nothing.
    depth: usize,
}

/// A key as the resolver takes it, and back.
fn tree_path(key: &Path) -> MemberPath {
    MemberPath::new(key.as_os_str().as_bytes())
}

fn key_at(path: &MemberPath) -> PathBuf {
    Path::new("/").join(path.as_path())
}

fn names_archive(claim: &Claim) -> bool {
    Container::promised_by(claimed_path(claim).as_path()).is_some()
}

/// Reads a list or a pointer file. `None` if the file is neither.
pub fn read_record(key: &Path, meter: &Meter) -> Option<OutsideRecord> {
    if !beside::may_be_record(file_name(key)) {
        return None;
    }
    let read = || -> Result<Option<OutsideRecord>, Fault> {
        let source = Source::open(key, meter)?;
        let head = source.read_range(0, limits::RECORD_HEAD_BYTES as usize)?;
        let mut record = OutsideRecord::read(key, &head);
        if record.is_some() && source.size() > head.len() as u64 {
            record = OutsideRecord::read(key, &Source::read_all(key, limits::RECORD_BYTES, meter)?);
        }
        Ok(record.map(|record| OutsideRecord { modified: source.status.modified, ..record }))
    };
    read().unwrap_or_else(|fault| Some(OutsideRecord::unreadable(key, fault)))
}

impl FoundRecord {
    /// `None` if the file is no record.
    pub fn read(path: &Path, key: &Path, depth: usize, meter: &Meter) -> Option<Self> {
        let is_receipt = file_name(key).ends_with(receipt::SUFFIX.as_bytes());
        let record = if is_receipt { None } else { Some(Arc::new(read_record(key, meter)?)) };
        Some(Self { path: path.into(), key: key.into(), record, depth })
    }

    fn folder(&self) -> &Path {
        self.key.parent().unwrap_or(&self.key)
    }

    /// The folders above its own, as far as the PATH that it was found under. Nearest first.
    fn folders_above(&self) -> impl Iterator<Item = &Path> {
        self.folder().ancestors().take(self.depth).skip(1)
    }
}

/// Whether these records, which lie in or below a folder that holds no package, make a package of it.
/// `earlier` are those that were met before it, which include all in the folders above.
pub(super) fn make_package(records: &[FoundRecord], earlier: &[FoundRecord], folder: &Path) -> bool {
    let lists = || {
        records
            .iter()
            .filter_map(|found| Some((found, found.record.as_ref().filter(|record| record.is_list)?)))
    };
    // A file without a single entry is no list if a list above it has a line for it.
    let is_content = |found: &FoundRecord, list: &OutsideRecord| {
        let mut above =
            earlier.iter().filter(|other| folder.starts_with(other.folder())).flat_map(|other| &other.record);
        let names_it = |claim: &Claim| claimed_path(claim).name() == file_name(&found.key);
        list.claims().is_empty() && above.any(|other| other.claims().iter().any(names_it))
    };
    // A folder whose archives are gone is no more a package than it was while it held them.
    lists().any(|(found, list)| home_of(found, list.claims()) == folder && !is_content(found, list))
        && !lists().any(|(_, list)| list.claims().iter().any(names_archive))
}

/// The folder that holds both a list and its files. The search has not yet listed all that lies around it.
fn home_of<'a>(found: &'a FoundRecord, claims: &[Claim]) -> &'a Path {
    let own = found.folder();
    if !claims.is_empty() && claims.iter().all(|claim| claim.name.starts_with(b"..")) {
        return own.parent().unwrap_or(own);
    }
    let (path, folder) = (tree_path(&found.key), tree_path(own));
    let list = List {
        path: &path,
        folder: &folder,
        folder_name: folder.name(),
        above: found.folders_above().map(tree_path).collect(),
        claims,
    };
    let find = |_, base: &MemberPath, name: &[u8]| Location::of(&key_at(&base.join(name))).stat_name().ok();
    let base = key_at(&resolve::base_of(&list, &find));
    own.ancestors().find(|above| base.starts_with(above)).unwrap_or(own)
}

/// What lies beside the files that were named directly.
#[derive(Default)]
struct Surroundings {
    /// The files that are neither records nor under any PATH. A list may be about one of these.
    neighbours: Vec<PathBuf>,
    unsearched: Vec<(PathBuf, io::Error)>,
}

/// Adds the records that lie beside the files that were named directly.
fn look_around(collection: &Collection, records: &mut Vec<FoundRecord>, meter: &Meter) -> Surroundings {
    let archives = collection.packages.iter().filter(|package| package.was_named() && !package.is_folder());
    let roots = collection.roots.iter().map(|root| &*root.key);
    let loose = roots.filter(|root| collection.find_loose(root).is_some());
    let named: Set<&Path> = archives.map(|package| &*package.key).chain(loose).collect();
    let mut around = Surroundings::default();
    if named.is_empty() {
        return around;
    }
    let known: Set<PathBuf> = records.iter().map(|found| found.key.clone()).collect();
    for folder in named.iter().filter_map(|key| key.parent()).collect::<Set<_>>() {
        let names = match Location::of(folder).names() {
            Ok(names) => names,
            Err(error) => {
                around.unsearched.push((folder.into(), error));
                continue;
            }
        };
        for key in names.iter().map(|name| folder.join(name)).filter(|key| !known.contains(key)) {
            // In a folder of many archives, each with a list of its own, only ours is worth reading.
            let subject = key.with_extension("");
            if Container::promised_by(&subject).is_some() && !named.contains(&*subject) {
                continue;
            }
            let may_be_record =
                beside::may_be_record(file_name(&key)) || named.contains(&*subject.with_extension(""));
            let is_file = || {
                Location::of(&key)
                    .stat()
                    .map_or_else(|error| !leads_nowhere(&error), |status| status.is_file())
            };
            match (may_be_record && is_file()).then(|| FoundRecord::read(&key, &key, 0, meter)).flatten() {
                Some(record) => records.push(record),
                None => around.neighbours.push(key),
            }
        }
    }
    around
}

/// Gives each package and loose file what the records say of it, and the collection what else they name.
pub(super) fn attach(
    collection: &mut Collection,
    mut records: Vec<FoundRecord>,
    encoding: Option<NameEncoding>,
    meter: &Meter,
) {
    let around = look_around(collection, &mut records, meter);
    if records.is_empty() && around.unsearched.is_empty() {
        return;
    }
    records.sort_by(|a, b| (&a.key, b.depth).cmp(&(&b.key, a.depth)));
    records.dedup_by(|a, b| a.key == b.key);
    let listing = listing::Listing::new(collection, &around.neighbours, &records, encoding);
    let mut placement = placement::Placement::new(&listing, &records, meter);
    for (folder, error) in &around.unsearched {
        placement.blame_folder(folder, error);
    }
    placement.place_all().enter(collection);
}
