//! A [`RepairTarget`] is a package or a loose file that has failed its audit, with what is known of how it
//! should be. All targets are made before anything is written.

use std::path::{Path, PathBuf};

use super::options::RepairOptions;
use crate::{
    collection::{AuditedAs, Collection, Package},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::{Knowledge, has_vanished},
        sink::Sink,
    },
    judge::Purpose,
    ledger::{PackageState, Trust},
    model::{Code, Finding, Fingerprint, Inventory, Kind, Map, MemberPath, Set, Verdict},
    report::Report,
    standard::role_of,
    store::{Location, is_partial_name},
    threads::Control,
};

pub struct RepairTarget {
    pub package: Package,
    /// The row of the audit that it has failed.
    pub report: Report,
    /// What the ledger expects at its path.
    pub state: Option<PackageState>,
    /// The folder that would be written to, if that may be a mount point without its disk.
    pub bare_mount_point: Option<PathBuf>,
}

impl Engine {
    /// Finds the package of each failed row. A row that has none goes to the sink as it is.
    pub(super) fn repair_targets(
        &self,
        collection: &Collection,
        knowledge: &mut Knowledge,
        failures: Vec<Report>,
        control: &Control,
        sink: Sink,
    ) -> Result<Vec<RepairTarget>, Error> {
        let worklist = self.worklist(collection, knowledge, Purpose::Audit, control)?;
        let mut packages: Map<PathBuf, Option<Package>> =
            failures.iter().map(|report| (report.path.clone(), None)).collect();
        let mut offer = |package: &Package| {
            if let Some(place) = packages.get_mut(&package.path) {
                place.get_or_insert_with(|| package.clone());
            }
        };
        worklist.present.iter().for_each(|present| offer(&present.target.package(collection)));
        worklist.gone.iter().for_each(|gone| offer(&gone.package));
        worklist.enclosed.iter().for_each(|enclosed| offer(&enclosed.file));
        let named_by_lists = worklist.untied_lists.iter().flat_map(|list| &list.absent_paths);
        named_by_lists.for_each(|absent| offer(&absent.package));

        // What has not come along with its folder is expected by its old path, and lacks the lines that name it.
        for absent in &collection.absent_paths {
            if let Some(Some(package)) = packages.get_mut(&absent.package.path) {
                package.outside_claims = absent.package.outside_claims.clone();
            }
        }

        let mut targets = Vec::new();
        let mut vanished = Map::default();
        for report in failures {
            let Some(package) = packages.remove(&report.path).flatten() else {
                sink(vec![report]);
                continue;
            };
            let state = knowledge.ask(|ledger| knowledge.expected_at(ledger, &package.key))?;
            let folder = folder_that_must_be_mounted(&package);
            let is_bare = *vanished.entry(folder.to_path_buf()).or_insert_with(|| has_vanished(folder));
            let bare_mount_point = if is_bare { Some(folder.to_path_buf()) } else { None };
            targets.push(RepairTarget { package, report, state, bare_mount_point });
        }
        Ok(targets)
    }
}

/// Returns the nearest folder that exists at or above the package. A PATH that was searched counts even if it
/// is gone, since a mount point can go with its disk.
fn folder_that_must_be_mounted(package: &Package) -> &Path {
    let searched = if package.was_named() { None } else { package.key.ancestors().nth(package.depth) };
    let is_folder = |path: &Path| Location::of(path).stat().is_ok_and(|status| status.is_folder());
    let mut folders = package.key.ancestors();
    folders.find(|&path| is_folder(path) || Some(path) == searched).unwrap_or(&package.key)
}

/// Whether a member of an unpacked package is a hidden file that a killed repair has left there.
pub fn is_left_by_killed_run(member: &MemberPath) -> bool {
    member.name().starts_with(b".") && is_partial_name(member.name())
}

impl RepairTarget {
    /// The state that holds the baseline. A baseline that has failed a record and never matched one may have
    /// been taken of the wrong bytes, and so proves nothing.
    pub fn trusted_state(&self) -> Option<&PackageState> {
        self.state.as_ref().filter(|state| state.baseline.is_some() && state.trust != Trust::Contradicted)
    }

    pub fn baseline(&self) -> Option<Fingerprint> {
        self.trusted_state()?.baseline
    }

    /// The size that it should have, or failing that the size that it has.
    pub fn size(&self) -> Option<u64> {
        match self.trusted_state() {
            Some(state) => Some(state.size),
            None => self.report.identity.size,
        }
    }

    /// Whether its own name is a link to a file, or to nothing.
    pub fn is_link(&self) -> bool {
        let name = Location::of(&self.package.key).stat_name();
        name.is_ok_and(|status| status.kind == Kind::Symlink) && !self.package.is_folder()
    }

    /// Whether it should be a folder. The ledger does not keep the container, but only a folder is exactly as
    /// large as its files.
    pub fn is_unpacked(&self, baseline: Option<&Inventory>) -> bool {
        let (Some(state), Some(baseline)) = (self.trusted_state(), baseline) else {
            return self.package.form == AuditedAs::Package && self.package.is_folder();
        };
        let files = baseline.items().filter(|item| item.kind == Kind::File);
        let size_of_files = files.map(|file| file.size).fold(0, u64::saturating_add);
        size_of_files == state.size && (self.package.is_folder() || state.file_crc32.is_none())
    }

    /// Whether its members may be put back as the baseline has them. A change may have been deliberate.
    pub fn may_be_reverted(&self, options: &RepairOptions) -> bool {
        options.changed
            || self.report.audit.verdict != Some(Verdict::Changed)
            || self.has_only_broken_records()
    }

    /// Whether all that differs from the baseline are records that now break their standard, or that it
    /// requires and are gone. Nobody makes such a change on purpose.
    fn has_only_broken_records(&self) -> bool {
        let of_verdict = |verdict| self.report.errors().filter(move |error| error.verdict() == verdict);
        // A deliberate change may well break a profile.
        let against_standard =
            of_verdict(Verdict::Invalid).filter(|error| error.code != Code::ProfileViolation);
        let broken: Set<&MemberPath> = against_standard.filter_map(|error| error.record.as_ref()).collect();
        let lacks_a_record = self.has_error(Code::RecordMissing);
        let is_broken_record = |change: &Finding| match (change.code, &change.member) {
            (Code::MemberChanged, Some(member)) => broken.contains(member),
            (Code::MemberRemoved, Some(member)) => lacks_a_record && role_of(member.name()).is_some(),
            _ => false,
        };
        of_verdict(Verdict::Changed).next().is_some() && of_verdict(Verdict::Changed).all(is_broken_record)
    }

    fn has_error(&self, code: Code) -> bool {
        self.report.errors().any(|error| error.code == code)
    }

    pub fn reason_to_skip(&self, options: &RepairOptions) -> Option<&'static str> {
        if self.has_error(Code::ChangedWhileRead) {
            return Some("something else is writing to it");
        }
        if self.has_error(Code::ColdStorage) {
            return Some("a part of it lies in cold storage, and must be restored first");
        }
        // Rot can make a package look encrypted or unsupported, but one that has a baseline was once readable.
        let is_unreadable = self.report.audit.verdict == Some(Verdict::Unreadable);
        if is_unreadable && !self.has_error(Code::IoError) && self.baseline().is_none() {
            return Some("nothing shows that it was ever readable");
        }
        let mut members = self.report.errors().filter_map(|error| error.member.as_ref());
        let has_leftovers = self.package.is_folder() && members.any(is_left_by_killed_run);
        if !self.may_be_reverted(options) && !has_leftovers {
            return Some("the change may be deliberate; --changed puts back what the baseline has");
        }
        None
    }
}
