//! Gathers the records that lie outside packages: checksum lists, pointer files and receipts.

mod anchor;
mod index;
mod placement;

use std::{
    io,
    path::{Path, PathBuf},
};

use self::{anchor::Anchor, index::Index, placement::Placement};
use super::{Collection, Package, collection::leads_nowhere};
use crate::{
    container::Container,
    model::{NameEncoding, Set, file_name, limits},
    source::{Meter, Source},
    standard::{
        Claim,
        beside::{self, Outside},
        receipt,
    },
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

    fn list(&self) -> Option<&Outside> {
        self.record.as_ref().filter(|record| record.is_list)
    }
}

fn names_archive(claim: &Claim) -> bool {
    Container::promised_by(beside::claimed_path(claim).as_path()).is_some()
}

#[derive(Default)]
pub struct OutsideRecords(Vec<Found>);

impl OutsideRecords {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    /// Whether the lists that were taken since `start` make a package of this folder, which holds no other.
    pub fn make_package(&self, start: usize, folder: &Path) -> bool {
        let lists =
            || self.0[start..].iter().filter_map(|found| Some((found, &found.list()?.witness.claims)));
        let speaks_of_it = |(found, claims): (&Found, &Vec<Claim>)| {
            let climbs = !claims.is_empty() && claims.iter().all(|claim| claim.name.starts_with(b".."));
            let is_above = climbs || Anchor::find(found.folder(), claims, |path| path.exists()).is_above;
            found.folder().ancestors().nth(is_above.into()) == Some(folder)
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
        self.0.extend(record.map(|record| Found { path: path.into(), key: key.into(), record, depth }));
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
            self.0.iter().filter(|_| !named.is_empty()).map(|found| found.key.clone()).collect();
        let mut unsearched = Vec::new();
        for folder in named.iter().filter_map(|key| key.parent()).collect::<Set<_>>() {
            let paths = std::fs::read_dir(folder)
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
            for path in paths.map_err(|error| unsearched.push((folder.into(), error))).unwrap_or_default() {
                let subject = path.with_extension("");
                let is_anothers = Container::promised_by(&subject).is_some() && !named.contains(&*subject);
                if !is_anothers
                    && !known.contains(&path)
                    && (beside::may_be_record(file_name(&path))
                        || named.contains(&*subject.with_extension("")))
                    && path.metadata().map_or_else(|error| !leads_nowhere(&error), |status| status.is_file())
                {
                    self.take(&path, &path, 0, meter);
                }
            }
        }
        unsearched
    }

    /// Gives each package what the records say of it, and the collection what else they name.
    pub fn attach(mut self, collection: &mut Collection, encoding: Option<NameEncoding>, meter: &Meter) {
        let unsearched = self.look_around(&collection.packages, meter);
        if self.0.is_empty() && unsearched.is_empty() {
            return;
        }
        self.0.sort_by(|a, b| a.key.cmp(&b.key));
        self.0.dedup_by(|a, b| a.key == b.key);
        let receipts = self.0.iter().filter(|found| found.record.is_none());
        let index = Index::new(&collection.packages, receipts.map(|found| &*found.key), encoding);
        let mut placement = Placement::default();
        unsearched.iter().for_each(|(folder, error)| placement.blame_folder(&index, folder, error));
        self.0.into_iter().for_each(|found| placement.place(&index, &found));
        placement.finish(collection);
    }
}
