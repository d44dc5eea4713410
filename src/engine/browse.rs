//! What a front end that stays open needs: past verdicts, and jobs on packages that were found a while ago.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::{Collection, Engine, Error, Package, discover, item::Item, schedule::LastAudit};
use crate::{
    collection::{Absentee, Form},
    container::Container,
    judge::Purpose,
    model::{Set, Verdict, file_name},
    report::History,
    store::Location,
    threads::Control,
};

/// The ledger's last word on a package.
pub(crate) struct Remembered {
    pub package: Package,
    pub verdict: Option<Verdict>,
    pub audited: Option<Timestamp>,
    /// See [`Package::touched`].
    pub touched: Option<Timestamp>,
    pub is_gone: bool,
}

impl Package {
    /// Equal for two spellings of one path.
    pub(crate) fn identity(&self) -> &Path {
        &self.key
    }

    /// When it was last written to or replaced. Unlike the time of modification, a copy cannot carry this over.
    pub(crate) fn touched(&self) -> Option<Timestamp> {
        Location::of(&self.path).stat().ok()?.touched
    }
}

impl Collection {
    /// Fails if it is empty.
    pub(crate) fn require_packages(&self) -> Result<(), Error> {
        discover::require_packages(self)
    }

    /// Fails if `output` lies inside one of its packages.
    pub(crate) fn admit_output(&self, output: &Path) -> Result<(), Error> {
        discover::keep_out(self, output, "the output")
    }

    /// Like [`Self::only`], with each archive as it is now.
    pub(crate) fn chosen(packages: Vec<Package>) -> Self {
        // What was missing and has come back may be a loose file.
        let is_package = |package: &Package| package.form == Form::Package || package.is_gone();
        Self::only(packages.into_iter().filter(is_package).map(Package::refreshed).collect())
    }

    /// For each package a folder of its own below `to`, named as its zip would be.
    pub(crate) fn folders_below(&self, to: &Path) -> Vec<PathBuf> {
        let mut taken = Set::default();
        let folder = |package: &Package| {
            let whole = to.join(package.relative());
            let stem = Container::stem(file_name(&whole));
            let short = whole.with_file_name(std::ffi::OsStr::from_bytes(stem));
            if !matches!(stem, b"" | b"." | b"..") && taken.insert(short.clone()) { short } else { whole }
        };
        self.packages.iter().map(folder).collect()
    }
}

impl Engine {
    /// What the ledger knows of the packages here, gone ones included. Adds to the collection the known
    /// packages that no longer look like one.
    pub(crate) fn recall(
        &self,
        collection: &mut Collection,
        control: &Control,
    ) -> Result<Vec<Remembered>, Error> {
        let mut knowledge = self.knowledge_to_consult(collection)?;
        let list = self.worklist(collection, &mut knowledge, Purpose::Audit, control)?;
        let remember = |package: &Package, last: Option<LastAudit>, is_gone: bool| {
            let verdict =
                last.and_then(|last| last.verdict).filter(|&verdict| is_gone || verdict != Verdict::Missing);
            let audited = verdict.and(last).and_then(|last| last.time);
            Remembered { package: package.clone(), verdict, audited, touched: package.touched(), is_gone }
        };
        let (mut remembered, mut recalled) = (Vec::new(), Vec::new());
        for entry in list.entries.iter().filter(|entry| entry.item.is_package()) {
            let package = entry.item.package(collection);
            if entry.last.is_some() {
                remembered.push(remember(&package, entry.last, false));
            }
            if matches!(entry.item, Item::Recalled(_)) {
                recalled.push(package.into_owned());
            }
        }
        // Only an audit can tell whether a line means a file under other folders.
        let is_gone =
            |gone: &&super::verify::worklist::Gone| gone.namesakes.is_empty() || gone.last.is_some();
        remembered
            .extend(list.gone.iter().filter(is_gone).map(|gone| remember(&gone.package, gone.last, true)));
        let keys: Set<&Path> = recalled.iter().map(|package| &*package.key).collect();
        collection
            .loose
            .retain(|file| keys.is_empty() || !file.key.ancestors().any(|folder| keys.contains(folder)));
        collection.packages.extend(recalled);
        Ok(remembered)
    }

    /// Sets aside the expected packages that are gone, so that an audit finds them missing rather than unreadable.
    pub(crate) fn without_absent(&self, mut collection: Collection) -> Result<Collection, Error> {
        let knowledge = self.knowledge_to_record(&collection)?;
        for package in collection.packages.extract_if(.., |package| package.is_gone()).collect::<Vec<_>>() {
            let is_expected =
                knowledge.ask(|ledger| ledger.state(&package.key))?.is_some_and(|state| state.is_expected());
            if !package.beside().whole.is_empty() {
                let (reach, package) = (
                    package.key.clone(),
                    Package { presence: crate::collection::Presence::Expected, ..package },
                );
                collection.absentees.push(Absentee { package, namesakes: Arc::default(), reach });
            } else if !is_expected
                && !knowledge.expected_by_relocation(&package.key, &|_| false)?.contains_key(&package.key)
            {
                collection.packages.push(package);
            }
        }
        Ok(collection)
    }

    /// One package's history, if it has any.
    pub(crate) fn history_of(&self, package: &Package) -> Result<Option<History>, Error> {
        let histories = self.history(std::slice::from_ref(&package.path))?;
        Ok(histories.into_iter().find(|history| history.path == package.key))
    }
}
