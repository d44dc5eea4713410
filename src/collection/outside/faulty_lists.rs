//! A line that cannot be read may have been meant for any package near its list. So that damage to a list
//! never lets a package pass, the list's faults fail the packages that none of its other lines names. They
//! are only warnings on the packages that it does name.

use std::path::{Path, PathBuf};

use super::{
    assignments::Assignments,
    found_record::FoundList,
    index::{LineTarget, SearchIndex},
};
use crate::{
    collection::Package,
    model::{Code, Finding, Map, Set, Verdict},
    standard::{outside, resolve::Tie},
};

/// More faults of one list, or more faulty lists in one folder, would tell a package nothing new.
const MOST_FAULTS_PER_LIST: usize = 3;
const MOST_LISTS_PER_FOLDER: usize = 3;

/// Which packages the faults of a list count against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FaultScope {
    ArchivesInOwnFolder,
    AllPackagesInReach,
}

/// Shares out the faults of the lists that belong to no single file.
#[derive(Default)]
pub struct FaultyLists {
    /// How many faulty lists of each scope each folder has had so far.
    counts: Map<(PathBuf, FaultScope), usize>,
}

impl FaultyLists {
    /// Gives the faults of a list to the packages in `reach`. Returns whether they are sure to be reported,
    /// because some package fails by them, or by enough earlier lists of the same folder.
    pub fn share_faults(
        &mut self,
        list: FoundList,
        reach: &Path,
        ties: &[Tie<LineTarget>],
        index: &SearchIndex,
        assignments: &mut Assignments,
    ) -> bool {
        let faults: Vec<Finding> = list.record.faults().take(MOST_FAULTS_PER_LIST).cloned().collect();
        if faults.is_empty() {
            return false;
        }
        assignments.pass_over(list.found, "a record with parts that cannot be read");

        let named = packages_named_by(ties);
        for &package in &named {
            assignments.of_package(package).findings.extend(faults.iter().map(Finding::as_warning));
        }

        if faults.iter().any(|fault| fault.code == Code::ColdStorage) {
            hold_back_loose_files(reach, &faults, index, assignments);
        }

        let scope = scope_of(list, ties, &named, index);
        let count = self.counts.entry((list.found.folder().into(), scope)).or_default();
        *count += 1;
        if *count > MOST_LISTS_PER_FOLDER {
            return true;
        }
        // A pointer file is about one package. It counts against the others only if it could not be read.
        let is_unreadable = faults.iter().any(|fault| fault.verdict() == Verdict::Unreadable);
        if !list.record.is_list && !is_unreadable {
            return false;
        }

        let mut has_failed_any = false;
        for nearby in index.packages_below(reach) {
            let is_in_scope =
                scope == FaultScope::AllPackagesInReach || is_archive_beside(list, nearby.package);
            if is_in_scope && !named.contains(&nearby.index) {
                assignments.of_package(nearby.index).findings.extend_from_slice(&faults);
                has_failed_any = true;
            }
        }
        has_failed_any
    }
}

/// A list in cold storage may name any loose file in its reach, so those wait for it too.
fn hold_back_loose_files(
    reach: &Path,
    faults: &[Finding],
    index: &SearchIndex,
    assignments: &mut Assignments,
) {
    let files = &index.collection.loose;
    let prefix = reach.join("");
    let first = files.partition_point(|file| file.key.as_os_str() < prefix.as_os_str());
    let in_reach = files.iter().enumerate().skip(first).take_while(|(_, file)| file.key.starts_with(reach));
    for (position, _) in in_reach.filter(|(_, file)| file.is_content()) {
        let Some(assigned) = assignments.of_file(&LineTarget::Loose(position)) else { continue };
        // One such list is enough to hold a file back.
        if !assigned.findings.iter().any(|finding| finding.code == Code::ColdStorage) {
            assigned.findings.extend_from_slice(faults);
        }
    }
}

/// The indices of the packages that the readable lines name.
fn packages_named_by(ties: &[Tie<LineTarget>]) -> Set<usize> {
    let mut named = Set::default();
    for tie in ties {
        if let Tie::File(target) = tie
            && let Some(package) = target.package()
        {
            named.insert(package);
        }
    }
    named
}

/// A list reaches into other folders if its readable lines do. A general list, such as `MD5SUMS`, of which
/// nothing can be read may have reached anywhere.
fn scope_of(
    list: FoundList,
    ties: &[Tie<LineTarget>],
    named: &Set<usize>,
    index: &SearchIndex,
) -> FaultScope {
    if !list.record.is_list {
        return FaultScope::ArchivesInOwnFolder;
    }
    let is_general_list = list.record.subject().is_none_or(outside::may_be_record);
    let names_more_than_archives_beside =
        named.iter().any(|&package| !is_archive_beside(list, &index.collection.packages[package]));
    if (is_general_list && ties.is_empty()) || names_more_than_archives_beside {
        FaultScope::AllPackagesInReach
    } else {
        FaultScope::ArchivesInOwnFolder
    }
}

fn is_archive_beside(list: FoundList, package: &Package) -> bool {
    package.key.parent() == Some(list.found.folder()) && !package.is_folder()
}
