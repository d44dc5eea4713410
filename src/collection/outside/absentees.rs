//! Lines that lead to no file by their path: what is missing, and which other files could stand for it.

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Absentee, FoundRecord, UntiedList,
    listing::{Listing, Target, without_extension},
    placement::Placed,
    sidecar,
};
use crate::{
    collection::{Form, Package, package::last_components},
    container::Container,
    model::{Digest, Map, Set, file_name, limits},
    standard::{
        self,
        beside::{FileClaim, OutsideClaims},
        receipt::{self, Receipt},
        resolve::claimed_path,
    },
    store::{Location, Source},
    threads::Meter,
};

/// One line without a file.
pub struct Absence<'a> {
    found: &'a FoundRecord,
    reach: &'a Path,
    key: PathBuf,
    claim: FileClaim,
    /// A file that the line's path leads to only from another folder.
    pub namesake: Option<Target>,
}

impl<'a> Absence<'a> {
    pub(super) fn new(found: &'a FoundRecord, reach: &'a Path, key: PathBuf, claim: FileClaim) -> Self {
        Self { found, reach, key, claim, namesake: None }
    }

    /// Whether its record is kept in a folder of records, apart from the files.
    fn is_apart(&self) -> bool {
        self.reach != self.found.folder()
    }
}

/// The files of one name that lines without a file may mean, and those lines.
struct Namesakes {
    keys: Arc<[PathBuf]>,
    claims: Vec<FileClaim>,
}

pub struct Absentees<'a> {
    listing: &'a Listing<'a>,
    records: &'a [FoundRecord],
    meter: &'a Meter,
    of_tied_lists: Vec<Absence<'a>>,
    of_untied_lists: Vec<(&'a FoundRecord, Vec<Absence<'a>>)>,
    /// By the record's reach, whether it lies apart, and the name.
    namesakes: Map<(&'a Path, bool, Vec<u8>), Namesakes>,
    /// The files that a line names by its path.
    owned: Set<Target>,
    digests_by_name: OnceCell<Map<Vec<u8>, Set<&'a Digest>>>,
}

impl<'a> Absentees<'a> {
    pub(super) fn new(listing: &'a Listing<'a>, records: &'a [FoundRecord], meter: &'a Meter) -> Self {
        Self {
            listing,
            records,
            meter,
            of_tied_lists: Vec::new(),
            of_untied_lists: Vec::new(),
            namesakes: Map::default(),
            owned: Set::default(),
            digests_by_name: OnceCell::new(),
        }
    }

    pub fn add(&mut self, absence: Absence<'a>) {
        self.of_tied_lists.push(absence);
    }

    pub(super) fn add_untied(&mut self, found: &'a FoundRecord, absences: Vec<Absence<'a>>) {
        self.of_untied_lists.push((found, absences));
    }

    /// To be called once every line that has a file has been placed.
    pub fn settle(mut self, placed: &mut Placed) {
        if self.of_tied_lists.is_empty() && self.of_untied_lists.is_empty() {
            return;
        }
        self.owned = placed.files_with_claims();
        let mut of_tied_lists = std::mem::take(&mut self.of_tied_lists);
        for (found, absences) in std::mem::take(&mut self.of_untied_lists) {
            if absences.iter().any(|absence| self.only_file_named(absence).is_some()) {
                of_tied_lists.extend(absences);
                continue;
            }
            let is_excluded =
                !absences.is_empty() && absences.iter().all(|absence| self.is_excluded(absence));
            let absentees = self.gather(absences, placed);
            if found.depth > 0 && !is_excluded {
                placed.untied_lists.push(UntiedList {
                    path: found.path.clone(),
                    key: found.key.clone(),
                    relative: last_components(&found.key, found.depth),
                    absentees,
                });
            }
        }
        placed.absentees = fold_into_lost_packages(self.gather(of_tied_lists, placed));
        for Namesakes { keys, claims } in self.namesakes.into_values() {
            let claims: Arc<[FileClaim]> = claims.into();
            for target in keys.iter().filter_map(|key| self.listing.at(key)) {
                placed.beside(&target).into_iter().for_each(|beside| beside.sought.push(claims.clone()));
            }
        }
    }

    /// One absentee for each path, in path order.
    fn gather(&mut self, absences: Vec<Absence<'a>>, placed: &mut Placed) -> Vec<Absentee> {
        let mut by_key: BTreeMap<PathBuf, (Absentee, OutsideClaims)> = BTreeMap::new();
        for absence in absences {
            if let Some(target) = self.only_file_named(&absence) {
                placed.add_claim(&target, absence.claim);
                continue;
            }
            let namesakes = self.namesakes_of(&absence, placed);
            let Some(package) = self.expected(&absence).filter(|_| !self.is_excluded(&absence)) else {
                continue;
            };
            if !self.was_migrated(&absence) {
                let absentee = Absentee { package, namesakes, reach: absence.reach.into() };
                by_key
                    .entry(absence.key)
                    .or_insert((absentee, OutsideClaims::default()))
                    .1
                    .add_claim(absence.claim);
            }
        }
        let finish = |(mut absentee, beside): (Absentee, OutsideClaims)| {
            absentee.package.beside = Some(Arc::new(beside));
            absentee
        };
        by_key.into_values().map(finish).collect()
    }

    /// None if it lies outside every PATH, and so is no concern of this job.
    fn expected(&self, absence: &Absence) -> Option<Package> {
        let form = if Container::promised_by(&absence.key).is_some() { Form::Package } else { Form::Loose };
        let root = self.listing.root_around(&absence.key).filter(|_| absence.found.depth > 0)?;
        Package::expected(root, &absence.key, form)
    }

    fn is_excluded(&self, absence: &Absence) -> bool {
        let exclusions = &self.listing.collection.exclusions;
        self.expected(absence).is_some_and(|package| exclusions.covers(&package.key, package.depth, false))
    }

    /// In a folder of records, a bare name means the one file of that name beside that folder, unless the
    /// records know of two.
    fn only_file_named(&self, absence: &Absence) -> Option<Target> {
        let written = claimed_path(absence.claim.claim());
        if !absence.is_apart() || (absence.claim.record.is_list && !written.parent().is_top()) {
            return None;
        }
        let [only] = self.listing.named(written.name(), absence.reach) else { return None };
        let by_name = self.digests_by_name.get_or_init(|| {
            let mut by_name: Map<_, Set<_>> = Map::default();
            for claim in
                self.records.iter().flat_map(|found| &found.record).flat_map(|record| record.claims())
            {
                by_name.entry(claimed_path(claim).name().to_vec()).or_default().extend(&claim.digest);
            }
            by_name
        });
        let own = absence.claim.digest()?;
        let is_rival = |other: &&Digest| other.algorithm == own.algorithm && *other != own;
        if by_name.get(written.name())?.iter().any(is_rival) { None } else { self.listing.at(only) }
    }

    /// The files that the line means if they have its digest. Each is told to look for that.
    fn namesakes_of(&mut self, absence: &Absence<'a>, placed: &mut Placed) -> Arc<[PathBuf]> {
        if absence.claim.digest().is_none() {
            return Arc::default();
        }
        if let Some(target) = &absence.namesake {
            placed
                .beside(target)
                .into_iter()
                .for_each(|beside| beside.sought.push([absence.claim.clone()].into()));
            return [self.listing.key_of(target)].into();
        }
        let (listing, owned, name) = (self.listing, &self.owned, file_name(&absence.key));
        let find = || {
            let mut keys = listing.named(name, absence.reach).to_vec();
            // The list `a.md5` holds a lone digest, and several files have that stem.
            if sidecar::namesake(&absence.claim.record).as_ref() == Some(&absence.key) {
                keys.extend(listing.with_stem(&absence.key));
            }
            let is_free = |key: &&Path| match listing.at(key) {
                Some(target @ (Target::Archive(_) | Target::Loose(_))) => {
                    absence.is_apart() || !owned.contains(&target)
                }
                _ => false,
            };
            Namesakes {
                keys: keys.into_iter().filter(is_free).map(PathBuf::from).collect(),
                claims: Vec::new(),
            }
        };
        let namesakes =
            self.namesakes.entry((absence.reach, absence.is_apart(), name.into())).or_insert_with(find);
        namesakes.claims.push(absence.claim.clone());
        namesakes.keys.clone()
    }

    /// Whether the receipt of a zip in reach says that it was made of the archive that this line names.
    fn was_migrated(&self, absence: &Absence) -> bool {
        if Container::promised_by(&absence.key).is_none() {
            return false;
        }
        let in_place = without_extension(&absence.key).with_added_extension("zip");
        let is_its_zip = |zip: &Path| {
            let Some(source) = self.source_of(zip) else { return false };
            let mut passed = source.checksums.iter().filter_map(|digest| Digest::parse(digest));
            let own = absence.claim.digest();
            match passed.find(|passed| own.is_some_and(|own| own.algorithm == passed.algorithm)) {
                Some(passed) => own == Some(&passed),
                None => zip == in_place && source.file.name.to_vec() == file_name(&absence.key),
            }
        };
        let alike = self.listing.named(file_name(&in_place), absence.reach);
        is_its_zip(&in_place) || matches!(alike, [only] if *only != in_place && is_its_zip(only))
    }

    fn source_of(&self, zip: &Path) -> Option<receipt::Source> {
        let path = self.listing.is_migrated(zip).then(|| receipt::path_for(zip))?;
        let bytes = Source::read_all(&path, limits::RECEIPT_BYTES, self.meter).ok()?;
        Some(Receipt::parse(&bytes).ok()?.source)
    }
}

/// An unpacked package that is gone gets one row, though a list above it names each of its members.
fn fold_into_lost_packages(absentees: Vec<Absentee>) -> Vec<Absentee> {
    let marks_package = |key: &Path| {
        standard::role_of(file_name(key)).is_some_and(|(_, role)| role == standard::Role::Marker)
    };
    let mut lost: BTreeMap<PathBuf, Absentee> = BTreeMap::new();
    for marker in
        absentees.iter().filter(|absentee| marks_package(&absentee.package.key) && absentee.package.depth > 1)
    {
        let mut folder = marker.clone();
        let package = &mut folder.package;
        if package.key.pop() && package.path.pop() && Location::of(&package.key).is_gone() {
            (package.depth, package.form, folder.namesakes) =
                (package.depth - 1, Form::Package, Arc::default());
            let record =
                package.beside().whole.first().map(|claim| claim.record.key.clone()).unwrap_or_default();
            let naming = standard::beside::OutsideRecord::naming(&record, file_name(&package.key));
            let whole = vec![FileClaim::new(&Arc::new(naming), 0)];
            package.beside = Some(Arc::new(OutsideClaims { whole, ..OutsideClaims::default() }));
            lost.insert(package.key.clone(), folder);
        }
    }
    let folders: Set<PathBuf> = lost.keys().cloned().collect();
    let is_inside_one = |key: &Path| key.ancestors().skip(1).any(|folder| folders.contains(folder));
    let mut all: Vec<Absentee> = absentees.into_iter().chain(lost.into_values()).collect();
    all.retain(|absentee| !is_inside_one(&absentee.package.key));
    all
}
