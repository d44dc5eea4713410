//! Gathers the records that lie outside packages: checksum lists, pointer files and receipts.

mod anchor;
mod index;
mod placement;
mod targets;

use std::{
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use self::{
    anchor::{Anchor, IsThere},
    index::Index,
    placement::Placement,
};
use super::{Collection, Package};
use crate::{
    container::Container,
    model::{MemberPath, NameEncoding, Set, file_name, limits},
    standard::{
        Claim,
        beside::{self, Outside},
        folders_beside, receipt,
    },
    store::{Source, leads_nowhere},
    threads::Meter,
};

struct Found {
    path: PathBuf,
    key: PathBuf,
    /// None for a receipt.
    record: Option<Outside>,
    /// As a package's. Above zero it lies in a folder that was searched, so all that it names is this job's concern.
    depth: usize,
}

impl Found {
    fn folder(&self) -> &Path {
        self.key.parent().unwrap_or(&self.key)
    }

    /// The folder below which a base name is sought. Records in a tree of their own speak of the folders beside it.
    fn reach(&self, index: &Index) -> &Path {
        let below_root = self.folder().ancestors().take(self.depth.saturating_sub(1));
        let tree = below_root.filter(|folder| holds_records(file_name(folder))).last();
        tree.filter(|tree| index.packages_below(tree).next().is_none())
            .and_then(Path::parent)
            .unwrap_or(self.folder())
    }

    fn anchor(&self, claims: &[Claim], is_there: IsThere) -> Anchor {
        let beside = folders_beside(&MemberPath::new(self.key.as_os_str().as_bytes()))
            .map(|folder| Path::new("/").join(folder.as_path()))
            .collect::<Vec<_>>();
        let above = self.folder().ancestors().take(self.depth.max(1)).skip(1).map(PathBuf::from);
        Anchor::find(self.folder(), beside.into_iter().chain(above), claims, is_there)
    }

    /// The path and the depth that the search would give this key, if it lies in what was searched.
    fn locate(&self, key: &Path, index: &Index) -> Option<(PathBuf, usize)> {
        let own = self.path.ancestors().nth(self.depth).zip(self.key.ancestors().nth(self.depth));
        let (path, root) =
            own.filter(|(_, root)| self.depth > 0 && key.starts_with(root)).or_else(|| index.root_of(key))?;
        let relative = key.strip_prefix(root).ok()?;
        Some((path.components().chain(relative.components()).collect(), relative.components().count()))
    }

    fn list(&self) -> Option<&Outside> {
        self.record.as_ref().filter(|record| record.is_list)
    }
}

/// By a folder's name.
fn holds_records(name: &[u8]) -> bool {
    let others = ["admin", "logs", "manifests", "metadata", "pointers"];
    beside::may_be_record(name) || others.iter().any(|other| name.eq_ignore_ascii_case(other.as_bytes()))
}

fn names_archive(claim: &Claim) -> bool {
    Container::promised_by(beside::claimed_path(claim).as_path()).is_some()
}

#[derive(Default)]
pub struct OutsideRecords {
    records: Vec<Found>,
    /// The keys of the files that the search passed over, which a record may name.
    pub loose: Vec<PathBuf>,
}

impl OutsideRecords {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Forgets what was met in a folder that turns out to be a package.
    pub fn forget(&mut self, start: usize, folder: &Path) {
        self.records.truncate(start);
        while self.loose.pop_if(|key| key.starts_with(folder)).is_some() {}
    }

    /// Whether the lists that were taken since `start` make a package of this folder, which holds no other.
    pub fn make_package(&self, start: usize, folder: &Path) -> bool {
        let lists =
            || self.records[start..].iter().filter_map(|found| Some((found, &found.list()?.witness.claims)));
        let speaks_of_it = |(found, claims): (&Found, &Vec<Claim>)| {
            let climbs = !claims.is_empty() && claims.iter().all(|claim| claim.name.starts_with(b".."));
            let base = if climbs {
                found.folder().with_file_name("")
            } else {
                found.anchor(claims, &|_, _, path| path.exists()).base
            };
            // The package is the folder that holds both the list and its files.
            found.folder().ancestors().find(|above| base.starts_with(above)) == Some(folder)
        };
        // A folder whose archives are gone is no more a package than it was while it held them.
        lists().any(speaks_of_it) && !lists().flat_map(|(_, claims)| claims).any(names_archive)
    }

    /// Keeps the file if it is a record.
    pub fn take(&mut self, path: &Path, key: &Path, depth: usize, meter: &Meter) -> bool {
        let name = file_name(path);
        let read = || {
            let whole = Source::open(path, meter).and_then(|source| {
                let head = source.read_range(0, limits::RECORD_HEAD_BYTES as usize)?;
                match Outside::read(name, &head) {
                    Some(_) if source.size() > head.len() as u64 => {
                        Ok(Outside::read(name, &Source::read_all(path, limits::RECORD_BYTES, meter)?))
                    }
                    record => Ok(record),
                }
            });
            whole.unwrap_or_else(|fault| Some(Outside::unreadable(name, fault)))
        };
        let record = match name.ends_with(receipt::SUFFIX.as_bytes()) {
            true => Some(None),
            false => beside::may_be_record(name).then(read).flatten().map(Some),
        };
        let is_record = record.is_some();
        self.records.extend(record.map(|record| Found { path: path.into(), key: key.into(), record, depth }));
        is_record
    }

    /// Also takes the records around archives that were named directly. Returns the folders where that failed.
    fn look_around(&mut self, packages: &[Package], meter: &Meter) -> Vec<(PathBuf, io::Error)> {
        let named: Set<&Path> = packages
            .iter()
            .filter(|package| package.was_named() && !package.is_folder())
            .map(|package| &*package.key)
            .collect();
        let known: Set<PathBuf> =
            self.records.iter().filter(|_| !named.is_empty()).map(|found| found.key.clone()).collect();
        let mut unsearched = Vec::new();
        for folder in named.iter().filter_map(|key| key.parent()).collect::<Set<_>>() {
            let paths = std::fs::read_dir(folder)
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
            for path in paths.map_err(|error| unsearched.push((folder.into(), error))).unwrap_or_default() {
                let subject = path.with_extension("");
                let is_anothers = Container::promised_by(&subject).is_some() && !named.contains(&*subject);
                let mut is_record = is_anothers;
                if !is_anothers
                    && !known.contains(&path)
                    && (beside::may_be_record(file_name(&path))
                        || named.contains(&*subject.with_extension("")))
                    && path.metadata().map_or_else(|error| !leads_nowhere(&error), |status| status.is_file())
                {
                    is_record = self.take(&path, &path, 0, meter);
                }
                // A list may be about one of these rather than about the archive.
                self.loose.extend((!is_record && !known.contains(&path)).then_some(path));
            }
        }
        unsearched
    }

    /// Gives each package what the records say of it, and the collection what else they name.
    pub fn attach(mut self, collection: &mut Collection, encoding: Option<NameEncoding>, meter: &Meter) {
        let unsearched = self.look_around(&collection.packages, meter);
        if self.records.is_empty() && unsearched.is_empty() {
            return;
        }
        self.records.sort_by(|a, b| (&a.key, b.depth).cmp(&(&b.key, a.depth)));
        self.records.dedup_by(|a, b| a.key == b.key);
        let index = Index::new(collection, &self.loose, &self.records, encoding);
        let mut placement = Placement::new(&index, meter);
        unsearched.iter().for_each(|(folder, error)| placement.blame_folder(folder, error));
        self.records.iter().for_each(|found| placement.place(found));
        placement.placed.enter(collection);
    }
}
