//! Placement hands the claims and the faults of each outside record to the packages and loose files that they
//! are about. The lines that have no file are collected, and settled once every other line has been placed.
//!
//! A record's *reach* is the folder in which it may mean a file under another path than the one that it
//! gives. That is the record's own folder, unless the record is kept in a folder of records such as
//! `checksums`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    assignments::Assignments,
    exports::{exports_listed_as_content, place_payload_exports},
    faulty_lists::FaultyLists,
    found_record::{FoundList, FoundRecord},
    index::{LineTarget, SearchIndex},
    paths::{is_named_like_archive, key_at, names_archive, zip_of},
    resolving::{has_file, resolve_lists, take_absolute_paths_as_written, untie_doubtful},
    sidecar::{self, ListSubject},
    surroundings::UnsearchableFolder,
    unmatched::{UnmatchedLine, UnmatchedLines},
};
use crate::{
    collection::found::NAMES_NO_PACKAGE,
    model::{Fault, Set, file_name},
    standard::{
        Claim,
        outside::{FileClaim, OutsideRecord},
        resolve::{Resolution, Tie, is_folder_of_records},
    },
    store::{Location, partial_path},
    threads::Meter,
};

/// Works out what the records say of each package and loose file, and what else they name.
pub fn place_records<'a>(
    index: &'a SearchIndex<'a>,
    records: &'a [FoundRecord],
    unsearchable: &[UnsearchableFolder],
    meter: &'a Meter,
) -> Assignments {
    let mut placement = Placement {
        index,
        assignments: Assignments::default(),
        faulty_lists: FaultyLists::default(),
        unmatched: UnmatchedLines::new(index, records, meter),
    };
    for folder in unsearchable {
        placement.fail_packages_in(folder);
    }

    let lists: Vec<FoundList> = records.iter().filter_map(FoundRecord::as_list).collect();
    let resolutions = resolve_lists(&lists, index);
    let mistaken = files_mistaken_for_lists(&lists, &resolutions, index);
    let listed_exports = exports_listed_as_content(&lists, &resolutions, index);
    let mut payload_exports = Vec::new();
    for (list, resolution) in lists.into_iter().zip(resolutions) {
        match index.collection.find_loose(&list.found.key) {
            Some(file) if mistaken.contains(&file) => placement.assignments.mistaken_for_lists.push(file),
            Some(file) if listed_exports.contains(&file) => {
                placement.assignments.mistaken_for_lists.push(file);
                payload_exports.push((list, resolution));
            }
            _ => placement.place_list(list, resolution),
        }
    }
    place_payload_exports(payload_exports, &mut placement.assignments);
    for receipt in records.iter().filter(|found| found.is_receipt()) {
        placement.place_receipt(receipt);
    }

    let Placement { mut assignments, unmatched, .. } = placement;
    unmatched.settle(&mut assignments);
    assignments
}

/// The indices of the loose files that have the name of a list, but hold no claim and are named by another
/// list. The program `md5sum` is such a file.
fn files_mistaken_for_lists(
    lists: &[FoundList],
    resolutions: &[Resolution<LineTarget>],
    index: &SearchIndex,
) -> Set<usize> {
    let without_claims: Set<usize> = lists
        .iter()
        .filter(|list| list.record.claims().is_empty())
        .filter_map(|list| index.collection.find_loose(&list.found.key))
        .collect();
    let mut mistaken = Set::default();
    for tie in resolutions.iter().flat_map(|resolution| &resolution.ties) {
        if let Tie::File(LineTarget::Loose(file)) = tie
            && without_claims.contains(file)
        {
            mistaken.insert(*file);
        }
    }
    mistaken
}

struct Placement<'a> {
    index: &'a SearchIndex<'a>,
    assignments: Assignments,
    faulty_lists: FaultyLists,
    unmatched: UnmatchedLines<'a>,
}

impl<'a> Placement<'a> {
    /// A package must not pass while the records beside it cannot be looked for.
    fn fail_packages_in(&mut self, folder: &UnsearchableFolder) {
        let error = &folder.error;
        let fault =
            Fault::io(format!("its folder cannot be searched for checksum lists and receipts: {error}"));
        for below in self.index.packages_below(&folder.key) {
            if below.package.key.parent() == Some(&folder.key) {
                self.assignments.of_package(below.index).findings.push(fault.clone().into());
            }
        }
    }

    /// Gives a receipt to its zip. If the zip is not there, the receipt counts as a record that names it.
    fn place_receipt(&mut self, receipt: &'a FoundRecord) {
        if receipt.is_under_a_root() {
            self.assignments.resolved_records.insert(receipt.key.clone());
        }
        let zip = zip_of(&receipt.key);
        if let Some(LineTarget::Archive(archive)) = self.index.at(&zip) {
            self.assignments.of_package(archive).receipt = Some(receipt.key.clone());
            return;
        }
        // A migration gives the receipt its name just before the zip. While the partial zip exists, none is
        // lost.
        if is_named_like_archive(&zip) && Location::of(&partial_path(&zip)).is_gone() {
            let record = Arc::new(OutsideRecord::naming(&receipt.key, file_name(&zip)));
            self.unmatched.add(UnmatchedLine::new(
                receipt,
                receipt.folder(),
                zip,
                FileClaim::new(&record, 0),
            ));
        }
        self.assignments.pass_over(receipt, NAMES_NO_PACKAGE);
    }

    fn place_list(&mut self, list: FoundList<'a>, resolution: Resolution<LineTarget>) {
        let FoundList { found, record } = list;
        let reach = self.reach_of(found);
        let mut ties = resolution.ties;
        let namesake = if resolution.is_doubtful { untie_doubtful(list, &mut ties) } else { None };
        if found.is_under_a_root() && record.faults().next().is_none() {
            self.assignments.resolved_records.insert(found.key.clone());
        }

        // The owner is the file that the list is named after, and that its faults count against.
        let owner = match sidecar::subject_of(record, &ties, reach, self.index) {
            ListSubject::Lines => None,
            ListSubject::LinesWithOwner(target) => Some(target),
            ListSubject::File(target) => {
                ties.fill(Tie::File(target.clone()));
                Some(target)
            }
            ListSubject::MembersOf(archive) => {
                self.assignments.of_package(archive).add_list_of_members(record);
                ties.clear();
                Some(LineTarget::Archive(archive))
            }
            ListSubject::AbsentArchive(archive) => {
                self.add_absent_archive(list, reach, &archive);
                return;
            }
        };
        if let Some(LineTarget::Archive(archive)) = owner {
            self.assignments.of_package(archive).add_opex_members(record);
        }
        let mut are_faults_shared = false;
        match &owner {
            Some(owner) => self.give_findings_to(owner, record),
            None => {
                are_faults_shared =
                    self.faulty_lists.share_faults(list, reach, &ties, self.index, &mut self.assignments);
            }
        }

        take_absolute_paths_as_written(record, &mut ties, self.index);
        let is_tied = owner.is_some() || ties.iter().any(has_file);
        let mut unmatched = self.hand_out_lines(list, reach, ties);
        for line in &mut unmatched {
            line.namesake = namesake.clone();
        }

        let has_only_faults = are_faults_shared && unmatched.is_empty();
        if is_tied || has_only_faults || self.must_be_about_its_folder(record, reach) {
            self.unmatched.add_all(unmatched);
        } else {
            self.assignments.resolved_records.remove(&found.key);
            self.unmatched.add_untied_list(found, unmatched);
        }
    }

    /// A record reaches from its own folder, unless it lies in a tree that holds only records. It then
    /// reaches from the folder that holds that tree.
    fn reach_of(&self, found: &'a FoundRecord) -> &'a Path {
        let folders_below_root = found.folder().ancestors().take(found.depth.saturating_sub(1));
        let outermost = folders_below_root.filter(|folder| is_folder_of_records(file_name(folder))).last();
        if let Some(tree) = outermost
            && self.index.packages_below(tree).is_empty()
            && let Some(parent) = tree.parent()
        {
            return parent;
        }
        found.folder()
    }

    /// The archive that a list is named after is gone, whatever the list's lines call it.
    fn add_absent_archive(&mut self, list: FoundList<'a>, reach: &'a Path, archive: &Path) {
        let claims = list.record.claims();
        let holds_digest_of_archive =
            sidecar::only_name(claims).is_some() && claims.iter().all(names_archive);
        let record = if holds_digest_of_archive {
            list.record.clone()
        } else {
            // The lines may name members, so all that the list says of the archive is that it exists.
            Arc::new(OutsideRecord::naming(&list.found.key, file_name(archive)))
        };
        for line in 0..record.claims().len() {
            let claim = FileClaim::new(&record, line);
            self.unmatched.add(UnmatchedLine::new(list.found, reach, PathBuf::from(archive), claim));
        }
    }

    fn give_findings_to(&mut self, owner: &LineTarget, record: &OutsideRecord) {
        // An archive is always told that it has a list. A loose file is told only if there are findings.
        if record.findings.is_empty() && !matches!(owner, LineTarget::Archive(_)) {
            return;
        }
        if let Some(assigned) = self.assignments.of_file(owner) {
            assigned.standards.extend(record.standard());
            assigned.findings.extend_from_slice(&record.findings);
        }
    }

    /// Gives each line to its file. Returns the lines that have no file.
    fn hand_out_lines(
        &mut self,
        list: FoundList<'a>,
        reach: &'a Path,
        ties: Vec<Tie<LineTarget>>,
    ) -> Vec<UnmatchedLine<'a>> {
        let list_itself = self.index.at(&list.found.key);
        let mut member_claims: BTreeMap<usize, Vec<Claim>> = BTreeMap::new();
        let mut unmatched = Vec::new();
        for (line, tie) in ties.into_iter().enumerate() {
            let claim = FileClaim::new(list.record, line);
            match tie {
                Tie::File(LineTarget::Member { package, member }) => {
                    let from_top_of_package = Claim { name: member.bytes().into(), ..claim.claim().clone() };
                    member_claims.entry(package).or_default().push(from_top_of_package);
                }
                Tie::File(target) => {
                    // `md5sum * > MD5SUMS` lists the list itself, as it was half-way through.
                    if Some(&target) != list_itself.as_ref() {
                        self.assignments.add_claim(&target, claim);
                    }
                }
                Tie::Absent(path) => {
                    unmatched.push(UnmatchedLine::new(list.found, reach, key_at(&path), claim))
                }
                Tie::Nowhere => {}
            }
        }
        for (package, claims) in member_claims {
            self.assignments.of_package(package).add_member_claims(list.record, claims);
        }
        unmatched
    }

    /// Whether a list of which no file is left must all the same have been about this folder, so that its
    /// files are missing. Any other such list may name the members of some package.
    fn must_be_about_its_folder(&self, record: &OutsideRecord, reach: &Path) -> bool {
        let claims = record.claims();
        if claims.is_empty() {
            return false;
        }
        if record.is_opex()
            || claims.iter().all(names_archive)
            || names_only_the_file_it_is_named_after(record)
        {
            return true;
        }
        let was_searched = self.index.root_around(reach).is_some();
        // Exports are often kept apart from the files that they report on.
        let is_plain_list = record.is_list && !record.manifest.is_export;
        is_plain_list && was_searched && self.index.packages_below(reach).is_empty()
    }
}

/// This is true of `a.pdf.md5` with a line for `a.pdf`. A name without an extension may be only a stem.
fn names_only_the_file_it_is_named_after(record: &OutsideRecord) -> bool {
    let Some(written) = sidecar::only_name(record.claims()) else { return false };
    Some(written.name()) == record.subject() && written.name().contains(&b'.')
}
