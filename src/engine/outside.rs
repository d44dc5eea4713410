//! Ties the records that lie beside archives to the archives that they speak of.

use std::{
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Collection, Package, collection::is_gone};
use crate::{
    container::Container,
    migrate::partial_path,
    model::{Code, Fault, Finding, Map, MemberPath, Set, file_name, limits},
    report::PassedOver,
    source::{Meter, Source},
    standard::{
        Claim, Place, Witness,
        beside::{self, Beside, Outside},
        leaves_package, receipt,
    },
};

struct Found {
    path: PathBuf,
    key: PathBuf,
    /// None for a receipt.
    record: Option<Outside>,
    /// As a package's. Above zero it lies in a folder that was searched, so what is wrong with it is this job's concern.
    depth: usize,
}

#[derive(Default)]
pub struct OutsideRecords(Vec<Found>);

/// What came of a record, apart from what it says of archives that are there.
#[derive(Default)]
struct Unplaced {
    passed: Vec<PassedOver>,
    absent: Vec<Package>,
}

impl Found {
    /// The archive that this record expects at a path from its own folder.
    fn expects(&self, relative: &MemberPath, place: Place) -> Package {
        let [path, key] = [&self.path, &self.key].map(|path| path.with_file_name(relative.as_path()));
        let finding = place.finding(
            &MemberPath::new(file_name(&self.key)),
            Code::PackageMissing,
            "a record names it, and it is not there",
        );
        let depth = self.depth + relative.ancestors().skip(1).count();
        Package { named_by: Some(Arc::new(finding)), ..Package::absent(path, key, depth) }
    }
}

/// The archives of a collection, by their paths and by their names.
struct Archives<'a> {
    by_key: Map<&'a Path, usize>,
    /// In path order, so that those below one folder are neighbours.
    by_name: Map<&'a [u8], Vec<usize>>,
    by_folder: Map<Option<&'a Path>, Vec<usize>>,
    packages: &'a [Package],
}

impl OutsideRecords {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    /// Whether a list that was taken since then speaks of its own folder.
    pub fn has_own_list_since(&self, start: usize) -> bool {
        let is_own = |list: &Outside| {
            list.witness.claims.is_empty()
                || list.witness.claims.iter().any(|claim| !claim.name.starts_with(b".."))
        };
        self.0[start..]
            .iter()
            .filter_map(|found| found.record.as_ref())
            .any(|record| record.is_list && is_own(record))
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
            whole.unwrap_or_else(|fault| Outside::unreadable(name, fault))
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
                    && path.is_file()
                {
                    self.take(&path, &path, 0, meter);
                }
            }
        }
        unsearched
    }

    pub fn attach(mut self, collection: &mut Collection, meter: &Meter) {
        let unsearched = self.look_around(&collection.packages, meter);
        if self.0.is_empty() && unsearched.is_empty() {
            return;
        }
        self.0.sort_by(|a, b| a.key.cmp(&b.key));
        self.0.dedup_by(|a, b| a.key == b.key);
        let archives = Archives::new(&collection.packages);
        let mut besides: Map<usize, Beside> = Map::default();
        for (folder, error) in unsearched {
            let finding = Finding::from(Fault::io(format!(
                "its folder cannot be searched for checksum lists and receipts: {error}"
            )));
            for &index in archives.by_folder.get(&Some(&folder)).into_iter().flatten() {
                besides.entry(index).or_default().findings.push(finding.clone());
            }
        }
        for found in self.0 {
            let mut unplaced = Unplaced::default();
            let is_used = match &found.record {
                Some(record) => archives.apply(record, &found, &mut besides, &mut unplaced),
                None => archives.apply_receipt(&found, &mut besides, &mut unplaced),
            };
            let Unplaced { mut passed, absent } = unplaced;
            passed.extend(
                (!is_used).then_some(PassedOver {
                    path: found.path,
                    reason: "a record that names no package here",
                }),
            );
            if found.depth > 0 {
                collection.passed_over.extend(passed);
                collection.named_absent.extend(absent);
            }
        }
        for (index, beside) in besides {
            collection.packages[index].beside = Some(Arc::new(beside));
        }
    }
}

impl<'a> Archives<'a> {
    fn new(packages: &'a [Package]) -> Self {
        let mut archives =
            Self { by_key: Map::default(), by_name: Map::default(), by_folder: Map::default(), packages };
        for (index, package) in packages.iter().enumerate().filter(|(_, package)| !package.is_folder()) {
            archives.by_key.insert(&package.key, index);
            archives.by_name.entry(file_name(&package.key)).or_default().push(index);
            archives.by_folder.entry(package.key.parent()).or_default().push(index);
        }
        archives.by_name.values_mut().for_each(|alike| alike.sort_by_key(|&index| &packages[index].key));
        archives
    }

    /// The archive that a claim names: by its path, or else by a base name that is unique on both sides.
    fn named_by(
        &self,
        claim: &Claim,
        folder: &Path,
        spellings: &Map<Vec<u8>, Set<MemberPath>>,
    ) -> Option<usize> {
        let named = beside::claimed_path(claim);
        let from = if claim.name.starts_with(b"/") {
            MemberPath::default()
        } else {
            MemberPath::new(folder.as_os_str().as_bytes())
        };
        let exact = from.join(named.bytes()).resolved().map(|path| Path::new("/").join(path.as_path()));
        if let Some(&index) = exact.as_deref().and_then(|exact| self.by_key.get(exact)) {
            return Some(index);
        }
        let alike = self.by_name.get(named.name())?;
        let first = alike.partition_point(|&index| *self.packages[index].key < *folder);
        let mut below =
            alike[first..].iter().take_while(|&&index| self.packages[index].key.starts_with(folder));
        // An absolute path that still exists is where this copy was taken from.
        let means_another = !claim.name.starts_with(b"/") && exact.is_some_and(|exact| exact.exists());
        below.next().copied().filter(|_| {
            below.next().is_none()
                && !means_another
                && spellings.get(named.name()).is_some_and(|paths| paths.len() == 1)
        })
    }

    /// Returns whether its zip is there.
    fn apply_receipt(
        &self,
        found: &Found,
        besides: &mut Map<usize, Beside>,
        unplaced: &mut Unplaced,
    ) -> bool {
        let zip = found.key.with_extension("").with_extension("");
        if let Some(&index) = self.by_key.get(&*zip) {
            besides.entry(index).or_default().receipt = Some(found.path.clone());
            return true;
        }
        // A migration names its receipt just before its zip.
        if Container::promised_by(&zip).is_some() && is_gone(&zip) && is_gone(&partial_path(&zip)) {
            unplaced.absent.push(found.expects(&MemberPath::new(file_name(&zip)), Place::Unknown));
        }
        false
    }

    /// Gives each archive what the record says of it. Returns whether any got something.
    fn apply(
        &self,
        record: &Outside,
        found: &Found,
        besides: &mut Map<usize, Beside>,
        unplaced: &mut Unplaced,
    ) -> bool {
        let (folder, claims) = (found.key.parent().unwrap_or(&found.key), &record.witness.claims);
        let mut spellings: Map<Vec<u8>, Set<MemberPath>> = Map::default();
        claims
            .iter()
            .map(beside::claimed_path)
            .for_each(|path| _ = spellings.entry(path.name().into()).or_default().insert(path));
        let mut targets: Vec<Option<usize>> =
            claims.iter().map(|claim| self.named_by(claim, folder, &spellings)).collect();
        let subject = record
            .subject
            .as_ref()
            .and_then(|subject| self.by_key.get(&*folder.join(MemberPath::new(subject).as_path())))
            .copied();
        let is_archive = |name: &Vec<u8>| Container::stem(name) != &name[..];
        if let Some(subject) = subject {
            let beside = besides.entry(subject).or_default();
            beside.has_list = true;
            beside.findings.extend(record.findings.iter().cloned());

            if !targets.contains(&Some(subject)) && spellings.len() == 1 && spellings.keys().all(is_archive) {
                // The archive was renamed together with its list.
                targets.fill(Some(subject));
            } else if targets.iter().all(Option::is_none) {
                beside.witnesses.push(Witness::clone(&record.witness));
                return true;
            }
        }
        // Otherwise it may list the members of some package, with archives among them.
        let lists_this_folder = targets.iter().any(Option::is_some) || spellings.keys().all(is_archive);
        for (claim, target) in claims.iter().zip(&targets) {
            let Some(target) = target else {
                let relative = beside::claimed_path(claim);
                let expected = found.expects(&relative, claim.place);
                if expected.container.is_some() && is_gone(&expected.key) {
                    let reason = "an archive that a record names, and that is not there";
                    unplaced.passed.push(PassedOver { path: expected.path.clone(), reason });
                    let is_here = lists_this_folder && !leaves_package(&claim.name);
                    unplaced.absent.extend(is_here.then_some(expected));
                }
                continue;
            };
            let beside = besides.entry(*target).or_default();
            beside.has_list |= record.is_list;
            beside.guessed.extend(record.witness.guessed.then(|| record.name.clone()));
            beside.claims.push((record.name.clone(), claim.clone()));
            let is_on_its_line = |finding: &&Finding| {
                claim.digest.is_none()
                    && subject != Some(*target)
                    && (finding.line.is_none() || claim.place == Place::Line(finding.line.unwrap_or(0)))
            };
            beside.findings.extend(record.findings.iter().filter(is_on_its_line).cloned());
        }
        if subject.is_none() {
            self.share_faults(record, folder, &targets, besides, &mut unplaced.passed, &found.path);
        }
        subject.is_some() || targets.iter().any(Option::is_some)
    }

    /// A line that cannot be read may have been meant for any archive here that no other line names.
    fn share_faults(
        &self,
        record: &Outside,
        folder: &Path,
        targets: &[Option<usize>],
        besides: &mut Map<usize, Beside>,
        passed: &mut Vec<PassedOver>,
        path: &Path,
    ) {
        let faults: Vec<&Finding> =
            record.findings.iter().filter(|finding| finding.verdict().is_failure()).take(3).collect();
        if faults.is_empty() {
            return;
        }
        passed.push(PassedOver { path: path.into(), reason: "a record with parts that cannot be read" });
        let named: Set<usize> = targets.iter().flatten().copied().collect();
        let here = self.by_folder.get(&Some(folder)).into_iter().flatten();
        for &index in here.filter(|index| record.is_list && !named.contains(index)) {
            besides.entry(index).or_default().findings.extend(faults.iter().copied().cloned());
        }
    }
}
