//! What a front end that stays open needs: past verdicts, and jobs on packages that were found a while ago.

use std::{
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{
    Collection, Engine, Error, Package, absence::with_expected, collection::is_gone, verify::standings_in,
};
use crate::{
    container::Container,
    ledger::Fate,
    model::{Set, Verdict, file_name},
    report::Chronicle,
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
        let status = self.path.metadata().ok()?;
        Timestamp::new(status.ctime(), status.ctime_nsec().try_into().ok()?).ok()
    }

    pub(crate) fn is_gone(&self) -> bool {
        is_gone(&self.key)
    }

    /// An archive may have been replaced, or made readable, since it was found.
    fn refreshed(self) -> Self {
        if self.is_folder() {
            return self;
        }
        let status = crate::store::Location::of(&self.path).stat();
        Self {
            container: self.container,
            beside: self.beside,
            named_by: self.named_by,
            ..Self::new(self.path, self.key, self.depth, status)
        }
    }
}

impl Collection {
    /// Fails if it is empty.
    pub(crate) fn require_packages(&self) -> Result<(), Error> {
        if self.packages.is_empty() { Err(self.nothing_found()) } else { Ok(()) }
    }

    /// Fails if `output` lies inside one of its packages.
    pub(crate) fn admit_output(&self, output: &Path) -> Result<(), Error> {
        self.keep_out(output, "the output")
    }

    /// Like [`Self::only`], with each archive as it is now.
    pub(crate) fn chosen(packages: Vec<Package>) -> Self {
        // What a list missed and has come back may be a loose file.
        let is_package = |package: &Package| {
            package.named_by.is_none() || package.container.is_some() || package.is_gone()
        };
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
    pub(crate) fn recall(&self, collection: &mut Collection) -> Result<Vec<Remembered>, Error> {
        let standings = self.consult(|book| standings_in(book, collection))?;
        let (completed, absent) = with_expected(collection, &standings, false);
        let remember = |package: &Package, is_gone: bool| {
            let standing = standings.get(&package.key).filter(|standing| standing.fate == Fate::Present);
            if standing.is_none() && !is_gone {
                return None;
            }
            let verdict = standing
                .and_then(|standing| standing.verdict)
                .filter(|&verdict| is_gone || verdict != Verdict::Missing);
            let audited = verdict.and(standing).and_then(|standing| standing.audited);
            Some(Remembered {
                package: package.clone(),
                verdict,
                audited,
                touched: package.touched(),
                is_gone,
            })
        };
        let present = completed.packages.iter().filter_map(|package| remember(package, false));
        let remembered = present.chain(absent.iter().filter_map(|package| remember(package, true))).collect();
        if let std::borrow::Cow::Owned(completed) = completed {
            *collection = completed;
        }
        Ok(remembered)
    }

    /// Sets aside the expected packages that are gone, so that an audit finds them missing rather than unreadable.
    pub(crate) fn without_absent(&self, mut collection: Collection) -> Result<Collection, Error> {
        let standings = self.standings(&collection)?;
        let is_expected = |package: &Package| {
            standings
                .get(&package.key)
                .map_or(package.named_by.is_some(), |known| known.fate == Fate::Present)
        };
        let absent = collection.packages.extract_if(.., |package| package.is_gone() && is_expected(package));
        collection.named_absent = absent.filter(|package| package.named_by.is_some()).collect();
        Ok(collection)
    }

    /// One package's history, if it has any.
    pub(crate) fn chronicle(&self, package: &Package) -> Result<Option<Chronicle>, Error> {
        let chronicles = self.history(std::slice::from_ref(&package.path))?;
        Ok(chronicles.into_iter().find(|chronicle| chronicle.path == package.key))
    }
}
