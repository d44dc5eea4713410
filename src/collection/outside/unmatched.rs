//! A line is unmatched if its path leads to no file. Each such line ends in one of three ways:
//!
//! - It is given to the one file of its name, if its record is kept in a folder of records.
//! - It is dropped, if its path is excluded or lies outside the PATHs, or a zip has taken its archive's
//!   place.
//! - It becomes an [`AbsentPath`]. The files of its name under other folders are told to look for its digest.

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    absent::{AbsentPath, UntiedList, group_into_lost_packages},
    assignments::Assignments,
    found_record::FoundRecord,
    index::{LineTarget, SearchIndex},
    paths::{is_named_like_archive, without_extension},
    sidecar,
};
use crate::{
    collection::{AuditedAs, Package, root::path_below_root},
    model::{Digest, Map, Set, file_name, limits},
    standard::{
        outside::{FileClaim, OutsideClaims},
        receipt::{self, Receipt},
        resolve::claimed_path,
    },
    store::Source,
    threads::Meter,
};

/// One line whose path leads to no file.
pub struct UnmatchedLine<'a> {
    found: &'a FoundRecord,
    /// The folder in which the record may mean a file under another path.
    reach: &'a Path,
    /// Where the file should be.
    key: PathBuf,
    claim: FileClaim,
    /// A file that the line's path leads to only from another folder.
    pub namesake: Option<LineTarget>,
}

impl<'a> UnmatchedLine<'a> {
    pub fn new(found: &'a FoundRecord, reach: &'a Path, key: PathBuf, claim: FileClaim) -> Self {
        Self { found, reach, key, claim, namesake: None }
    }

    /// Whether the line's record is kept in a folder of records, apart from the files.
    fn is_in_folder_of_records(&self) -> bool {
        self.reach != self.found.folder()
    }
}

/// A list of which no line has found a file.
struct ListWithoutFiles<'a> {
    found: &'a FoundRecord,
    lines: Vec<UnmatchedLine<'a>>,
}

/// Lines that agree in all of this have the same namesakes, which are looked up once.
#[derive(PartialEq, Eq, Hash)]
struct NamesakeSearch<'a> {
    reach: &'a Path,
    is_in_folder_of_records: bool,
    file_name: Vec<u8>,
}

/// The files of one name that unmatched lines may mean, and the claims of those lines.
struct Namesakes {
    keys: Arc<[PathBuf]>,
    claims: Vec<FileClaim>,
}

/// An absent path whose claims are still being collected.
struct GrowingAbsentPath {
    absent: AbsentPath,
    claims: OutsideClaims,
}

/// Collects the unmatched lines of all records, and settles them at the end.
pub struct UnmatchedLines<'a> {
    index: &'a SearchIndex<'a>,
    records: &'a [FoundRecord],
    meter: &'a Meter,
    /// The unmatched lines of the records that are known to be about this collection.
    lines: Vec<UnmatchedLine<'a>>,
    untied_lists: Vec<ListWithoutFiles<'a>>,
    namesakes: Map<NamesakeSearch<'a>, Namesakes>,
    /// The files that some line names by its path.
    files_with_claims: Set<LineTarget>,
    /// All the digests that the records give for each file name. They are collected on first use.
    digests_by_name: OnceCell<Map<Vec<u8>, Set<&'a Digest>>>,
}

impl<'a> UnmatchedLines<'a> {
    pub fn new(index: &'a SearchIndex<'a>, records: &'a [FoundRecord], meter: &'a Meter) -> Self {
        Self {
            index,
            records,
            meter,
            lines: Vec::new(),
            untied_lists: Vec::new(),
            namesakes: Map::default(),
            files_with_claims: Set::default(),
            digests_by_name: OnceCell::new(),
        }
    }

    pub fn add(&mut self, line: UnmatchedLine<'a>) {
        self.lines.push(line);
    }

    pub fn add_all(&mut self, lines: Vec<UnmatchedLine<'a>>) {
        self.lines.extend(lines);
    }

    /// Adds a list of which no line has found a file, and which may therefore be about something else.
    pub fn add_untied_list(&mut self, found: &'a FoundRecord, lines: Vec<UnmatchedLine<'a>>) {
        self.untied_lists.push(ListWithoutFiles { found, lines });
    }

    /// Settles all the lines. Every line that has a file must be in `assignments` already.
    pub fn settle(mut self, assignments: &mut Assignments) {
        if self.lines.is_empty() && self.untied_lists.is_empty() {
            return;
        }
        self.files_with_claims = assignments.files_with_claims();

        for list in std::mem::take(&mut self.untied_lists) {
            // One line that finds its file by name shows that the list is about this collection after all.
            if list.lines.iter().any(|line| self.only_file_of_that_name(line).is_some()) {
                self.add_all(list.lines);
            } else {
                self.settle_untied_list(list, assignments);
            }
        }

        let lines = std::mem::take(&mut self.lines);
        let absent_paths = self.settle_lines(lines, assignments);
        assignments.absent_paths = group_into_lost_packages(absent_paths);

        for namesakes in self.namesakes.into_values() {
            let claims: Arc<[FileClaim]> = namesakes.claims.into();
            for target in namesakes.keys.iter().filter_map(|key| self.index.at(key)) {
                assignments.add_possible_claims(&target, claims.clone());
            }
        }
    }

    fn settle_untied_list(&mut self, list: ListWithoutFiles<'a>, assignments: &mut Assignments) {
        let ListWithoutFiles { found, lines } = list;
        let names_only_excluded =
            !lines.is_empty() && lines.iter().all(|line| self.names_excluded_path(line));
        let absent_paths = self.settle_lines(lines, assignments);
        if found.is_under_a_root() && !names_only_excluded {
            assignments.untied_lists.push(UntiedList {
                path: found.path.clone(),
                key: found.key.clone(),
                relative: path_below_root(&found.key, found.depth),
                absent_paths,
            });
        }
    }

    /// Returns the paths that are absent, each once, in path order.
    fn settle_lines(
        &mut self,
        lines: Vec<UnmatchedLine<'a>>,
        assignments: &mut Assignments,
    ) -> Vec<AbsentPath> {
        let mut by_key: BTreeMap<PathBuf, GrowingAbsentPath> = BTreeMap::new();
        for line in lines {
            if let Some(target) = self.only_file_of_that_name(&line) {
                assignments.add_claim(&target, line.claim);
                continue;
            }
            let namesakes = self.offer_to_namesakes(&line, assignments);
            let Some(package) = self.expected_package(&line) else { continue };
            if self.is_excluded(&package) || self.was_migrated(&line) {
                continue;
            }
            let absent = AbsentPath { package, namesakes, reach: line.reach.into() };
            let growing = by_key
                .entry(line.key)
                .or_insert(GrowingAbsentPath { absent, claims: OutsideClaims::default() });
            growing.claims.add_claim(line.claim);
        }

        let mut absent_paths = Vec::with_capacity(by_key.len());
        for GrowingAbsentPath { mut absent, claims } in by_key.into_values() {
            absent.package.outside_claims = Some(Arc::new(claims));
            absent_paths.push(absent);
        }
        absent_paths
    }

    /// What should be at the line's path. Returns `None` if the path or the record lies outside every PATH,
    /// and so is no concern of this job.
    fn expected_package(&self, line: &UnmatchedLine) -> Option<Package> {
        if !line.found.is_under_a_root() {
            return None;
        }
        let root = self.index.root_around(&line.key)?;
        let form = if is_named_like_archive(&line.key) { AuditedAs::Package } else { AuditedAs::Loose };
        Package::expected(root, &line.key, form)
    }

    fn names_excluded_path(&self, line: &UnmatchedLine) -> bool {
        self.expected_package(line).is_some_and(|package| self.is_excluded(&package))
    }

    fn is_excluded(&self, expected: &Package) -> bool {
        let is_folder = false;
        self.index.collection.exclusions.covers(&expected.key, expected.depth, is_folder)
    }

    /// In a folder of records, a bare name means the one file of that name beside that folder, unless the
    /// records know of two such files.
    fn only_file_of_that_name(&self, line: &UnmatchedLine) -> Option<LineTarget> {
        if !line.is_in_folder_of_records() {
            return None;
        }
        // The path in a pointer file always counts as a bare name.
        let written = claimed_path(line.claim.claim());
        if line.claim.record.is_list && !written.parent().is_top() {
            return None;
        }
        let [only] = self.index.with_name(written.name(), line.reach) else { return None };

        let own_digest = line.claim.digest()?;
        let digests_by_name = self.digests_by_name.get_or_init(|| digests_by_name(self.records));
        let digests = digests_by_name.get(written.name())?;
        let records_know_two_files =
            digests.iter().any(|other| other.algorithm == own_digest.algorithm && *other != own_digest);
        if records_know_two_files {
            return None;
        }
        self.index.at(only)
    }

    /// Tells each file that the line may mean to look for the line's digest. Returns the keys of those files.
    fn offer_to_namesakes(
        &mut self,
        line: &UnmatchedLine<'a>,
        assignments: &mut Assignments,
    ) -> Arc<[PathBuf]> {
        if line.claim.digest().is_none() {
            return Arc::default();
        }
        if let Some(target) = &line.namesake {
            assignments.add_possible_claims(target, Arc::new([line.claim.clone()]));
            return Arc::new([self.index.key_of(target)]);
        }
        // Many lines may have the same namesakes, so their claims are gathered here and assigned in `settle`.
        let search = NamesakeSearch {
            reach: line.reach,
            is_in_folder_of_records: line.is_in_folder_of_records(),
            file_name: file_name(&line.key).into(),
        };
        let namesakes = self.namesakes.entry(search).or_insert_with(|| Namesakes {
            keys: find_namesakes(line, self.index, &self.files_with_claims),
            claims: Vec::new(),
        });
        namesakes.claims.push(line.claim.clone());
        namesakes.keys.clone()
    }

    /// Whether the receipt of a zip in reach says that the zip was made of the archive that this line names.
    fn was_migrated(&self, line: &UnmatchedLine) -> bool {
        if !is_named_like_archive(&line.key) {
            return false;
        }
        let zip_in_place = without_extension(&line.key).with_added_extension("zip");
        if let Some(source) = self.source_in_receipt_of(&zip_in_place) {
            let is_its_source = match compare_digests(&source, &line.claim) {
                DigestComparison::Same => true,
                DigestComparison::Different => false,
                // For a zip in the archive's very place, the name is enough.
                DigestComparison::NoCommonAlgorithm => source.file.name.to_vec() == file_name(&line.key),
            };
            if is_its_source {
                return true;
            }
        }
        let [zip_elsewhere] = self.index.with_name(file_name(&zip_in_place), line.reach) else {
            return false;
        };
        if *zip_elsewhere == zip_in_place {
            return false;
        }
        let Some(source) = self.source_in_receipt_of(zip_elsewhere) else { return false };
        compare_digests(&source, &line.claim) == DigestComparison::Same
    }

    /// What a zip's receipt says of its source. Returns `None` if there is no such zip, or no usable receipt.
    fn source_in_receipt_of(&self, zip: &Path) -> Option<receipt::Source> {
        if !self.index.is_zip_with_receipt(zip) {
            return None;
        }
        let bytes = Source::read_all(&receipt::path_for(zip), limits::RECEIPT_BYTES, self.meter).ok()?;
        let receipt = Receipt::parse(&bytes).ok()?;
        Some(receipt.source)
    }
}

fn digests_by_name(records: &[FoundRecord]) -> Map<Vec<u8>, Set<&Digest>> {
    let mut by_name: Map<_, Set<_>> = Map::default();
    for list in records.iter().filter_map(FoundRecord::as_list) {
        for claim in list.record.claims() {
            if let Some(digest) = &claim.digest {
                by_name.entry(claimed_path(claim).name().to_vec()).or_default().insert(digest);
            }
        }
    }
    by_name
}

/// The archives and loose files in reach that have the name of the line's file. A file that another line
/// names by its path is left out, unless this line is from a folder of records.
fn find_namesakes(
    line: &UnmatchedLine,
    index: &SearchIndex,
    files_with_claims: &Set<LineTarget>,
) -> Arc<[PathBuf]> {
    let mut candidates = index.with_name(file_name(&line.key), line.reach).to_vec();
    // The list `a.md5` may hold a lone digest, while several files have that stem.
    if sidecar::key_named_after(&line.claim.record).as_ref() == Some(&line.key) {
        candidates.extend(index.with_stem(&line.key));
    }
    let mut namesakes = Vec::new();
    for key in candidates {
        let Some(target) = index.at(key) else { continue };
        let is_free = line.is_in_folder_of_records() || !files_with_claims.contains(&target);
        if target.is_audited_file() && is_free {
            namesakes.push(PathBuf::from(key));
        }
    }
    namesakes.into()
}

#[derive(PartialEq)]
enum DigestComparison {
    Same,
    Different,
    NoCommonAlgorithm,
}

/// Compares a claim's digest with the first of that algorithm that a receipt has for its source.
fn compare_digests(source: &receipt::Source, claim: &FileClaim) -> DigestComparison {
    let Some(claimed) = claim.digest() else { return DigestComparison::NoCommonAlgorithm };
    for recorded in source.checksums.iter().filter_map(|digest| Digest::parse(digest)) {
        if recorded.algorithm == claimed.algorithm {
            return if recorded == *claimed { DigestComparison::Same } else { DigestComparison::Different };
        }
    }
    DigestComparison::NoCommonAlgorithm
}
