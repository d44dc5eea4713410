//! A row of the table names its package only by path. The packages themselves are kept here, for the jobs.
//!
//! Until the first search is over, a package lacks the checksum lists that lie beside it, and must not be
//! audited. Every method that serves a job therefore waits for that search.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;

use crate::{
    container::Container,
    engine::{Collection, Error, Package},
    model::Map,
    report::PassedOver,
    tui::state::PackageRow,
};

/// How the first search of the folders ended.
pub enum FirstSearch {
    Finished { passed_over: Vec<PassedOver> },
    Failed,
}

#[derive(Default)]
pub struct FoundPackages {
    by_path: Mutex<Map<OsString, Package>>,
    first_search: OnceLock<FirstSearch>,
}

impl FoundPackages {
    /// Keeps a package, in place of any earlier package at its path.
    pub fn keep(&self, package: &Package) {
        self.by_path.lock().insert(package.path.clone().into(), package.clone());
    }

    /// Lets the jobs go on that wait for the first search.
    pub fn end_first_search(&self, search: FirstSearch) {
        let _ = self.first_search.set(search);
    }

    /// Returns a package at once. While the search goes on, the package is good only for a look inside.
    pub fn get(&self, path: &Path) -> Result<Package, Error> {
        self.by_path.lock().get(path.as_os_str()).cloned().ok_or_else(no_package)
    }

    /// Returns what the first search passed over.
    pub fn passed_over(&self) -> Result<&[PassedOver], Error> {
        match self.first_search.wait() {
            FirstSearch::Finished { passed_over } => Ok(passed_over),
            FirstSearch::Failed => Err(Error::Usage("the search did not finish".into())),
        }
    }

    fn wait_for_first_search(&self) -> Result<(), Error> {
        self.passed_over()?;
        Ok(())
    }

    /// Returns the packages of these rows. It fails if there are rows and none of them is a package.
    pub fn of_rows(&self, rows: &[Arc<PackageRow>]) -> Result<Collection, Error> {
        self.wait_for_first_search()?;
        // The row of a loose file that failed must not stop a job on the packages that are marked with it.
        let packages: Vec<Package> = rows.iter().filter_map(|row| self.get(&row.report.path).ok()).collect();
        if packages.is_empty() && !rows.is_empty() {
            return Err(no_package());
        }
        Ok(Collection::chosen(packages))
    }

    pub fn all(&self) -> Result<Vec<Package>, Error> {
        self.wait_for_first_search()?;
        Ok(self.by_path.lock().values().cloned().collect())
    }

    /// Turns what the user typed into a path. It fails if that path lies inside any package, chosen or not.
    pub fn destination(&self, typed: &str) -> Result<PathBuf, Error> {
        let path = expand_home(Path::new(typed));
        self.require_outside_packages(std::slice::from_ref(&path))?;
        Ok(path)
    }

    /// Fails if one of these outputs lies inside a package.
    pub fn require_outside_packages(&self, outputs: &[PathBuf]) -> Result<(), Error> {
        self.wait_for_first_search()?;
        let folders = Collection::only(self.folder_packages());
        for output in outputs {
            folders.require_output_outside(output)?;
        }
        Ok(())
    }

    fn folder_packages(&self) -> Vec<Package> {
        let by_path = self.by_path.lock();
        by_path.values().filter(|package| package.container == Some(Container::Folder)).cloned().collect()
    }
}

fn no_package() -> Error {
    Error::Usage("it is no package; V checks it again".into())
}

/// Replaces a leading `~` with the home folder, as a shell would.
fn expand_home(path: &Path) -> PathBuf {
    if let Ok(below_home) = path.strip_prefix("~")
        && let Some(home) = std::env::home_dir()
    {
        return home.join(below_home);
    }
    path.to_owned()
}
