//! The explorer stays open, so it needs more than the commands do. It shows past verdicts without an audit,
//! and it runs jobs on packages that were found a while ago, and may have changed or gone since.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    error::Error, instance::Engine, knowledge::Knowledge, preconditions, schedule::LastAudit,
    target::AuditTarget,
};
use crate::{
    audit,
    collection::{AbsentPath, AuditedAs, Collection, Package, Presence},
    container::Container,
    judge::Purpose,
    model::{Set, Verdict, file_name},
    report::History,
    store::Location,
    threads::Control,
};

/// What the ledger last noted of a package.
pub(crate) struct RememberedPackage {
    pub package: Package,
    pub verdict: Option<Verdict>,
    pub audited: Option<Timestamp>,
    /// See [`Package::touched`].
    pub touched: Option<Timestamp>,
    pub is_gone: bool,
}

impl RememberedPackage {
    fn of_gone(package: &Package, last_audit: Option<LastAudit>) -> Self {
        Self { is_gone: true, ..Self::new(package, last_audit) }
    }

    /// A package that was last found missing, and is back, has no verdict until its next audit.
    fn of_present(package: &Package, last_audit: LastAudit) -> Self {
        let was_missing = last_audit.verdict == Some(Verdict::Missing);
        Self::new(package, if was_missing { None } else { Some(last_audit) })
    }

    fn new(package: &Package, last_audit: Option<LastAudit>) -> Self {
        let with_verdict = last_audit.filter(|last_audit| last_audit.verdict.is_some());
        Self {
            package: package.clone(),
            verdict: with_verdict.and_then(|last_audit| last_audit.verdict),
            audited: with_verdict.and_then(|last_audit| last_audit.time),
            touched: package.touched(),
            is_gone: false,
        }
    }
}

impl Package {
    /// Returns the package's key, which is equal for two spellings of one path.
    pub(crate) fn key(&self) -> &Path {
        &self.key
    }

    /// Says when the package was last written to or replaced. Unlike the time of modification, a copy cannot
    /// carry this time over.
    pub(crate) fn touched(&self) -> Option<Timestamp> {
        Location::of(&self.path).stat().ok()?.touched
    }
}

impl Collection {
    /// Fails if the collection has no package.
    pub(crate) fn require_packages(&self) -> Result<(), Error> {
        preconditions::require_packages(self)
    }

    /// Fails if `output` lies inside one of the collection's packages.
    pub(crate) fn require_output_outside(&self, output: &Path) -> Result<(), Error> {
        preconditions::require_outside_packages(self, output, "the output")
    }

    /// Like [`Self::only`], with each archive as it is now.
    pub(crate) fn chosen(packages: Vec<Package>) -> Self {
        // What was missing and has come back may be a loose file.
        let is_package = |package: &Package| package.form == AuditedAs::Package || package.is_gone();
        Self::only(packages.into_iter().filter(is_package).map(Package::refreshed).collect())
    }

    /// Returns for each package a folder of its own below `to`. The folder is named as the package's zip
    /// would be, without the extension. If that name is taken or is no name, the package's whole name is
    /// used.
    pub(crate) fn folders_below(&self, to: &Path) -> Vec<PathBuf> {
        let mut taken = Set::default();
        let mut folders = Vec::new();
        for package in &self.packages {
            let by_whole_name = to.join(package.relative());
            let stem = Container::stem(file_name(&by_whole_name));
            let by_stem = by_whole_name.with_file_name(OsStr::from_bytes(stem));
            let is_a_name = !matches!(stem, b"" | b"." | b"..");
            if is_a_name && taken.insert(by_stem.clone()) {
                folders.push(by_stem);
            } else {
                folders.push(by_whole_name);
            }
        }
        folders
    }
}

impl Engine {
    /// Returns what the ledger knows of the packages here, gone ones included. Adds to the collection the
    /// known packages that no longer look like packages.
    pub(crate) fn remembered_packages(
        &self,
        collection: &mut Collection,
        control: &Control,
    ) -> Result<Vec<RememberedPackage>, Error> {
        let mut knowledge = self.knowledge_to_consult(collection)?;
        let worklist = self.worklist(collection, &mut knowledge, Purpose::Audit, control)?;
        let mut remembered = Vec::new();
        let mut recalled = Vec::new();
        for present in worklist.present.iter().filter(|present| present.target.is_package()) {
            let package = present.target.package(collection);
            if let Some(last_audit) = present.last_audit {
                remembered.push(RememberedPackage::of_present(&package, last_audit));
            }
            if matches!(present.target, AuditTarget::Recalled(_)) {
                recalled.push(package.into_owned());
            }
        }
        for gone in &worklist.gone {
            // Only an audit can tell whether a line means a file under other folders.
            if gone.namesakes.is_empty() || gone.last_audit.is_some() {
                remembered.push(RememberedPackage::of_gone(&gone.package, gone.last_audit));
            }
        }
        add_recalled(collection, recalled);
        Ok(remembered)
    }

    /// Like [`Collection::chosen`], for a search. That leaves the PATH out of each package's path, so it must know it.
    pub(crate) fn chosen_under(&self, paths: &[PathBuf], packages: Vec<Package>) -> Collection {
        let mut collection = Collection::chosen(packages);
        collection.roots = self.roots(paths);
        collection
    }

    /// Sets aside the expected packages that are gone, so that an audit finds them missing rather than
    /// unreadable.
    pub(crate) fn without_absent(&self, mut collection: Collection) -> Result<Collection, Error> {
        let knowledge = self.knowledge_to_record(&collection)?;
        let gone: Vec<Package> = collection.packages.extract_if(.., |package| package.is_gone()).collect();
        for package in gone {
            let is_named_by_record = !package.outside_claims().whole.is_empty();
            if is_named_by_record {
                let reach = package.key.clone();
                let package = Package { presence: Presence::Expected, ..package };
                collection.absent_paths.push(AbsentPath { package, namesakes: Arc::default(), reach });
            } else if !is_expected_by_ledger(&knowledge, &package.key)? {
                collection.packages.push(package);
            }
        }
        Ok(collection)
    }

    /// Returns one package's history, if it has any.
    pub(crate) fn history_of(&self, package: &Package) -> Result<Option<History>, Error> {
        let histories = self.history(std::slice::from_ref(&package.path))?;
        Ok(histories.into_iter().find(|history| history.path == package.key))
    }

    /// At most `most` bytes from the start of the member of this index in the listing. They are not verified.
    pub fn peek(
        &self,
        package: &Package,
        member: usize,
        most: usize,
        control: &Control,
    ) -> Result<Vec<u8>, Error> {
        let bytes = self.run_alone(package.size(), control, |meter| {
            audit::peek(&package.path, package.is_folder(), member, most, meter)
        })?;
        Ok(bytes)
    }
}

/// Adds packages to a collection, and drops the files in them that the search took for loose files.
fn add_recalled(collection: &mut Collection, recalled: Vec<Package>) {
    if recalled.is_empty() {
        return;
    }
    let keys: Set<&Path> = recalled.iter().map(|package| package.key.as_path()).collect();
    collection.loose.retain(|file| !file.key.ancestors().any(|folder| keys.contains(folder)));
    collection.packages.extend(recalled);
}

/// Whether the ledger expects something at a path, either in its own right or because of a relocation.
fn is_expected_by_ledger(knowledge: &Knowledge, key: &Path) -> Result<bool, Error> {
    if knowledge.state_of(key)?.is_some_and(|state| state.is_expected()) {
        return Ok(true);
    }
    Ok(knowledge.expected_by_relocation(key, &|_| false)?.contains_key(key))
}
