//! Hands the claims and faults of outside records to what they speak of.

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use bstr::ByteSlice;

use super::{
    Absentee, FoundRecord, UntiedList,
    absentees::{Absence, Absentees},
    key_at,
    listing::{Listing, Target, zip_of},
    names_archive,
    sidecar::{self, Subject},
    tree_path,
};
use crate::{
    collection::{Collection, Package, PassedOver, Role},
    container::Container,
    model::{Fault, Finding, Map, MemberPath, Set, Verdict, file_name},
    standard::{
        Claim,
        beside::{self, FileClaim, OutsideClaims, OutsideRecord},
        resolve::{self, List, Resolution, Tie, claimed_path, is_folder_of_records},
        undecorated,
    },
    store::{Location, partial_path},
    threads::Meter,
};

/// More faults, or more faulty lists in one folder, would tell a package nothing new.
const MOST_SHARED: usize = 3;

const NAMES_NOTHING: &str = "a record that names no package here";

/// What the records have given out, until it is entered in the collection.
#[derive(Default)]
pub struct Placed {
    of_packages: Map<usize, OutsideClaims>,
    /// A loose file's position, and a line that names it.
    loose_claims: Vec<(usize, FileClaim)>,
    of_loose: Map<usize, OutsideClaims>,
    /// Files that only have the name of a list.
    no_records: Vec<usize>,
    pub(super) absentees: Vec<Absentee>,
    pub(super) untied_lists: Vec<UntiedList>,
    resolved_records: Set<PathBuf>,
    passed_over: Vec<PassedOver>,
}

impl Placed {
    pub(super) fn beside(&mut self, target: &Target) -> Option<&mut OutsideClaims> {
        match target {
            Target::Archive(package) => Some(self.of_packages.entry(*package).or_default()),
            Target::Loose(file) => Some(self.of_loose.entry(*file).or_default()),
            _ => None,
        }
    }

    pub(super) fn add_claim(&mut self, target: &Target, claim: FileClaim) {
        match target {
            Target::Loose(file) => self.loose_claims.push((*file, claim)),
            target => self.beside(target).into_iter().for_each(|beside| beside.add_claim(claim.clone())),
        }
    }

    pub(super) fn files_with_claims(&self) -> Set<Target> {
        let archives = self.of_packages.iter().filter(|(_, beside)| !beside.whole.is_empty());
        let loose = self.loose_claims.iter().map(|(file, _)| Target::Loose(*file));
        archives.map(|(package, _)| Target::Archive(*package)).chain(loose).collect()
    }

    pub fn enter(mut self, collection: &mut Collection) {
        for (package, beside) in self.of_packages {
            collection.packages[package].beside = Some(Arc::new(beside));
        }
        self.loose_claims.sort_by_key(|(file, _)| *file);
        for claims in self.loose_claims.chunk_by(|a, b| a.0 == b.0) {
            collection.loose[claims[0].0].claims = claims.iter().map(|(_, claim)| claim.clone()).collect();
        }
        for (file, beside) in self.of_loose {
            collection.loose[file].beside = Some(Box::new(beside));
        }
        for file in self.no_records {
            collection.loose[file].role = Role::Content;
        }
        collection.absentees = self.absentees;
        collection.untied_lists = self.untied_lists;
        collection.resolved_records = self.resolved_records;
        collection.passed_over.extend(self.passed_over);
    }
}

pub struct Placement<'a> {
    listing: &'a Listing<'a>,
    records: &'a [FoundRecord],
    absentees: Absentees<'a>,
    /// How many lists with faults each folder has, by whether they reach into the folders below.
    faulty_lists: Map<(PathBuf, bool), usize>,
    placed: Placed,
}

impl<'a> Placement<'a> {
    pub(super) fn new(listing: &'a Listing<'a>, records: &'a [FoundRecord], meter: &'a Meter) -> Self {
        let absentees = Absentees::new(listing, records, meter);
        Self { listing, records, absentees, faulty_lists: Map::default(), placed: Placed::default() }
    }

    fn of_package(&mut self, package: usize) -> &mut OutsideClaims {
        self.placed.of_packages.entry(package).or_default()
    }

    pub fn blame_folder(&mut self, folder: &Path, error: &io::Error) {
        let fault =
            Fault::io(format!("its folder cannot be searched for checksum lists and receipts: {error}"));
        for (index, package) in self.listing.packages_below(folder) {
            if package.key.parent() == Some(folder) {
                self.of_package(index).findings.push(fault.clone().into());
            }
        }
    }

    pub fn place_all(mut self) -> Placed {
        let lists: Vec<(&FoundRecord, &Arc<OutsideRecord>)> =
            self.records.iter().filter_map(|found| Some((found, found.record.as_ref()?))).collect();
        let resolutions = resolve_lists(&lists, self.listing);
        let in_name_only = self.lists_in_name_only(&lists, &resolutions);
        for ((found, record), resolution) in lists.into_iter().zip(resolutions) {
            match self.listing.collection.find_loose(&found.key).filter(|file| in_name_only.contains(file)) {
                Some(file) => self.placed.no_records.push(file),
                None => self.place_record(found, record, resolution),
            }
        }
        for found in self.records.iter().filter(|found| found.record.is_none()) {
            self.place_receipt(found);
        }
        self.absentees.settle(&mut self.placed);
        self.placed
    }

    /// The files without a single entry that another list names, such as the program `md5sum`.
    fn lists_in_name_only(
        &self,
        lists: &[(&FoundRecord, &Arc<OutsideRecord>)],
        resolutions: &[Resolution<Target>],
    ) -> Set<usize> {
        let empty = lists.iter().filter(|(_, record)| record.claims().is_empty());
        let empty: Set<usize> =
            empty.filter_map(|(found, _)| self.listing.collection.find_loose(&found.key)).collect();
        let named = resolutions.iter().flat_map(|resolution| &resolution.ties).filter_map(|tie| match tie {
            Tie::File(Target::Loose(file)) if empty.contains(file) => Some(*file),
            _ => None,
        });
        named.collect()
    }

    fn pass_over(&mut self, found: &FoundRecord, reason: &'static str) {
        if found.depth > 0 {
            self.placed.passed_over.push(PassedOver { path: found.path.clone(), reason });
        }
    }

    /// The folder in which a record may mean a file under another path. That is its own, unless it lies in
    /// a tree that holds only records.
    fn reach_of(&self, found: &'a FoundRecord) -> &'a Path {
        let below_root = found.folder().ancestors().take(found.depth.saturating_sub(1));
        let tree = below_root.filter(|folder| is_folder_of_records(file_name(folder))).last();
        let tree = tree.filter(|tree| self.listing.packages_below(tree).next().is_none());
        tree.and_then(Path::parent).unwrap_or(found.folder())
    }

    fn place_receipt(&mut self, found: &'a FoundRecord) {
        let zip = zip_of(&found.key);
        if found.depth > 0 {
            self.placed.resolved_records.insert(found.key.clone());
        }
        if let Some(Target::Archive(archive)) = self.listing.at(&zip) {
            self.of_package(archive).receipt = Some(found.key.clone());
            return;
        }
        // A migration names its receipt just before its zip.
        if Container::promised_by(&zip).is_some() && Location::of(&partial_path(&zip)).is_gone() {
            let claim = FileClaim::new(&Arc::new(OutsideRecord::naming(&found.key, file_name(&zip))), 0);
            self.absentees.add(Absence::new(found, found.folder(), zip, claim));
        }
        self.pass_over(found, NAMES_NOTHING);
    }

    fn place_record(
        &mut self,
        found: &'a FoundRecord,
        record: &Arc<OutsideRecord>,
        resolution: Resolution<Target>,
    ) {
        let reach = self.reach_of(found);
        let Resolution { mut ties, is_doubtful, .. } = resolution;
        let namesake = if is_doubtful { doubt(found, record, &mut ties) } else { None };
        if found.depth > 0 && record.faults().next().is_none() {
            self.placed.resolved_records.insert(found.key.clone());
        }
        let subject = match sidecar::subject_of(record, &ties, reach, self.listing) {
            Subject::Lines => None,
            Subject::LinesAnd(target) => Some(target),
            Subject::File(target) => {
                ties.fill(Tie::File(target.clone()));
                Some(target)
            }
            Subject::Members(archive) => {
                self.of_package(archive).add_list_of_members(record);
                ties.clear();
                Some(Target::Archive(archive))
            }
            Subject::Gone(archive) => return self.miss_subject(found, record, reach, archive),
        };
        let is_anyone_blamed = match &subject {
            Some(subject) => self.give_faults_to(subject, record),
            None => self.share_faults(found, record, reach, &ties),
        };
        self.take_absolute_paths_as_written(record, &mut ties);
        let is_tied = subject.is_some() || ties.iter().any(|tie| matches!(tie, Tie::File(_)));
        let mut absences = self.hand_out(found, record, reach, ties);
        absences.iter_mut().for_each(|absence| absence.namesake = namesake.clone());
        if is_tied || self.lists_its_folder(record, reach) || (is_anyone_blamed && absences.is_empty()) {
            absences.into_iter().for_each(|absence| self.absentees.add(absence));
        } else {
            self.placed.resolved_records.remove(&found.key);
            self.absentees.add_untied(found, absences);
        }
    }

    /// Whether a list of which no file is left must all the same have been about this folder. Any other may
    /// list the members of some package.
    fn lists_its_folder(&self, record: &OutsideRecord, reach: &Path) -> bool {
        let claims = record.claims();
        let names_its_subject = sidecar::only_name(claims)
            .is_some_and(|name| Some(name.name()) == record.subject() && name.name().contains(&b'.'));
        let was_searched = self.listing.root_around(reach).is_some();
        let is_alone = record.is_list && was_searched && self.listing.packages_below(reach).next().is_none();
        !claims.is_empty() && (claims.iter().all(names_archive) || names_its_subject || is_alone)
    }

    /// Whatever its lines call it, the archive that a list is named after is gone.
    fn miss_subject(
        &mut self,
        found: &'a FoundRecord,
        record: &Arc<OutsideRecord>,
        reach: &'a Path,
        archive: PathBuf,
    ) {
        let names_it =
            sidecar::only_name(record.claims()).is_some() && record.claims().iter().all(names_archive);
        let record = if names_it {
            record.clone()
        } else {
            Arc::new(OutsideRecord::naming(&found.key, file_name(&archive)))
        };
        for index in 0..record.claims().len() {
            self.absentees.add(Absence::new(found, reach, archive.clone(), FileClaim::new(&record, index)));
        }
    }

    /// A list that was made right here may also name files on other disks.
    fn take_absolute_paths_as_written(&self, record: &OutsideRecord, ties: &mut [Tie<Target>]) {
        let written = |claim: &Claim| claim.name.starts_with(b"/").then(|| claimed_path(claim));
        let is_as_written = |(claim, tie): (&Claim, &Tie<Target>)| match (written(claim), tie) {
            (Some(path), Tie::File(target)) => self.listing.key_of(target) == key_at(&path),
            _ => false,
        };
        if ties.iter().all(|tie| matches!(tie, Tie::File(_)))
            || !record.claims().iter().zip(&*ties).any(is_as_written)
        {
            return;
        }
        for (claim, tie) in record.claims().iter().zip(ties) {
            if let (Some(path), Tie::Absent(_)) = (written(claim), &tie) {
                *tie = self.listing.at(&key_at(&path)).map_or(Tie::Absent(path), Tie::File);
            }
        }
    }

    /// Gives each line to its file. Returns the lines that have none.
    fn hand_out(
        &mut self,
        found: &'a FoundRecord,
        record: &Arc<OutsideRecord>,
        reach: &'a Path,
        ties: Vec<Tie<Target>>,
    ) -> Vec<Absence<'a>> {
        let mut members: BTreeMap<usize, Vec<Claim>> = BTreeMap::new();
        let mut absences = Vec::new();
        let itself = self.listing.at(&found.key);
        for (index, tie) in ties.into_iter().enumerate() {
            let claim = FileClaim::new(record, index);
            match tie {
                Tie::File(Target::Member(package, member)) => {
                    let renamed = Claim { name: member.bytes().into(), ..claim.claim().clone() };
                    members.entry(package).or_default().push(renamed);
                }
                // `md5sum * > MD5SUMS` lists the list itself, as it was half-way through.
                Tie::File(target) if Some(&target) == itself.as_ref() => {}
                Tie::File(target) => self.placed.add_claim(&target, claim),
                Tie::Absent(path) => absences.push(Absence::new(found, reach, key_at(&path), claim)),
                Tie::Nowhere => {}
            }
        }
        for (package, claims) in members {
            self.of_package(package).add_member_claims(record, claims);
        }
        absences
    }

    fn give_faults_to(&mut self, subject: &Target, record: &OutsideRecord) -> bool {
        let is_news = !record.findings.is_empty() || matches!(subject, Target::Archive(_));
        if let Some(beside) = is_news.then(|| self.placed.beside(subject)).flatten() {
            beside.has_list = true;
            beside.findings.extend(record.findings.iter().cloned());
        }
        true
    }

    /// A line that cannot be read may have been meant for any package in reach that no other line names.
    /// Returns whether there is such a package.
    fn share_faults(
        &mut self,
        found: &FoundRecord,
        record: &OutsideRecord,
        reach: &Path,
        ties: &[Tie<Target>],
    ) -> bool {
        let faults: Vec<Finding> = record.faults().take(MOST_SHARED).cloned().collect();
        if faults.is_empty() {
            return false;
        }
        self.pass_over(found, "a record with parts that cannot be read");
        let tied =
            ties.iter().filter_map(|tie| if let Tie::File(target) = tie { target.package() } else { None });
        let named: Set<usize> = tied.collect();
        for &package in &named {
            self.of_package(package).findings.extend(faults.iter().map(Finding::as_warning));
        }
        let is_here =
            |package: &Package| package.key.parent() == Some(found.folder()) && !package.is_folder();
        let is_lost = ties.is_empty() && record.subject().is_none_or(beside::may_be_record);
        let names_deeper = named.iter().any(|&package| !is_here(&self.listing.collection.packages[package]));
        let goes_deeper = record.is_list && (is_lost || names_deeper);
        let earlier = self.faulty_lists.entry((found.folder().into(), goes_deeper)).or_default();
        *earlier += 1;
        if *earlier > MOST_SHARED {
            return true;
        }
        if !record.is_list && faults.iter().all(|fault| fault.verdict() != Verdict::Unreadable) {
            return false;
        }
        let mut is_anyone_blamed = false;
        for (index, package) in self.listing.packages_below(reach) {
            if !named.contains(&index) && (goes_deeper || is_here(package)) {
                self.of_package(index).findings.extend(faults.iter().cloned());
                is_anyone_blamed = true;
            }
        }
        is_anyone_blamed
    }
}

/// Unties the one line of a list whose file may be a mere namesake, and returns that file.
fn doubt(found: &FoundRecord, record: &OutsideRecord, ties: &mut [Tie<Target>]) -> Option<Target> {
    let Some(Tie::File(target @ (Target::Archive(_) | Target::Loose(_)))) = ties.first().cloned() else {
        return None;
    };
    let written = tree_path(found.folder()).join(claimed_path(record.claims().first()?).bytes());
    ties.fill(Tie::Absent(written.resolved()?));
    Some(target)
}

fn resolve_lists(
    lists: &[(&FoundRecord, &Arc<OutsideRecord>)],
    listing: &Listing,
) -> Vec<Resolution<Target>> {
    let places: Vec<_> =
        lists.iter().map(|(found, _)| (tree_path(&found.key), tree_path(found.folder()))).collect();
    let inputs: Vec<List> = lists
        .iter()
        .zip(&places)
        .map(|((found, record), (path, folder))| {
            // An absolute path that still exists is often where this copy was taken from, so it comes last.
            let above = found.folders_above().map(tree_path).chain([MemberPath::default()]).collect();
            List { path, folder, folder_name: folder.name(), above, claims: record.claims() }
        })
        .collect();
    let names_in_list: Vec<OnceCell<Set<Vec<u8>>>> = vec![OnceCell::new(); lists.len()];
    let find = |list: usize, base: &MemberPath, name: &[u8]| {
        let at = |path: &MemberPath| listing.at(&key_at(path));
        let exact = base.join(name).resolved().and_then(|path| at(&path));
        if let Some(target) = exact.as_ref().filter(|target| !matches!(target, Target::Member(..))) {
            return Some(target.clone());
        }
        let tidied = base.join(undecorated(name).replace("\\", "/")).resolved()?;
        if let Some(target) = exact.or_else(|| at(&tidied)) {
            return Some(target);
        }
        // A list that has both `A.tar` and `a.tar` means two files.
        let respelled = listing.respelled(&tidied)?;
        let own_names = names_in_list[list].get_or_init(|| {
            inputs[list].claims.iter().map(|claim| claimed_path(claim).name().to_vec()).collect()
        });
        let is_another = file_name(&respelled) != tidied.name() && own_names.contains(file_name(&respelled));
        if is_another { None } else { listing.at(&respelled) }
    };
    resolve::resolve(&inputs, &find, &|_| false)
}
