//! The search for packages, and the packages that it found, for the jobs to work on.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{BATCH, Context, Niceness};
use crate::{
    container::Container,
    engine::{Collection, Error, Package},
    model::{Map, Set},
    report::{PassedOver, Summary},
    threads::Control,
    tui::{message::Message, state::Row},
};

/// How long a found package may wait for others to share its message.
const LINGER: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Holdings {
    packages: Mutex<Map<OsString, Package>>,
    /// Set when the first search is over, to what it passed over if it succeeded. Until then a package
    /// lacks the checksum lists beside it, and must not be audited.
    searched: OnceLock<Option<Vec<PassedOver>>>,
}

fn no_package() -> Error {
    Error::Usage("it is no package; V checks it again".into())
}

impl Holdings {
    fn keep<'p>(&self, packages: impl IntoIterator<Item = &'p Package>) {
        packages.into_iter().for_each(|package| {
            _ = self.packages.lock().insert(package.path.clone().into(), package.clone())
        });
    }

    /// Good for a look inside, even while the search goes on.
    pub fn get(&self, path: &Path) -> Result<Package, Error> {
        self.packages.lock().get(path.as_os_str()).cloned().ok_or_else(no_package)
    }

    /// Waits for the search.
    pub fn passed_over(&self) -> Result<&[PassedOver], Error> {
        self.searched.wait().as_deref().ok_or_else(|| Error::Usage("the search did not finish".into()))
    }

    pub fn chosen(&self, rows: &[Arc<Row>]) -> Result<Collection, Error> {
        self.passed_over()?;
        // The row of a loose file that failed must not stop a job on the packages that are marked with it.
        let packages: Vec<Package> = rows.iter().filter_map(|row| self.get(&row.report.path).ok()).collect();
        if packages.is_empty() && !rows.is_empty() {
            Err(no_package())
        } else {
            Ok(Collection::chosen(packages))
        }
    }

    pub fn all(&self) -> Result<Vec<Package>, Error> {
        self.passed_over()?;
        Ok(self.packages.lock().values().cloned().collect())
    }

    /// The path that the user typed, unless it lies inside any package, chosen or not.
    pub fn destination(&self, typed: &str) -> Result<PathBuf, Error> {
        let at_home = Path::new(typed).strip_prefix("~").ok().zip(std::env::home_dir());
        let path = at_home.map_or_else(|| typed.into(), |(rest, home)| home.join(rest));
        self.admit(std::slice::from_ref(&path))?;
        Ok(path)
    }

    /// Fails if one of these outputs lies inside a package.
    pub fn admit(&self, outputs: &[PathBuf]) -> Result<(), Error> {
        self.passed_over()?;
        let is_folder = |package: &&Package| package.container == Some(Container::Folder);
        let folders = Collection::only(self.packages.lock().values().filter(is_folder).cloned().collect());
        outputs.iter().try_for_each(|output| folders.admit_output(output))
    }
}

impl Context {
    /// Finds the packages, recalls their verdicts and describes them.
    pub(super) fn scan(&self, control: &Control) -> Result<(), Error> {
        let found = super::guarded(|| self.search(control));
        let _ =
            self.holdings.searched.set(found.as_ref().ok().map(|collection| collection.all_but_packages()));
        let collection = match found {
            Ok(collection) if collection.packages.is_empty() => return Ok(()),
            Ok(collection) => collection,
            Err(cause) => {
                self.send(Message::Failed(Error::Usage(cause)));
                return Ok(());
            }
        };
        crate::platform::lower_thread_priority(Niceness::Scan as i32);
        self.engine
            .list(&collection, None, control, &mut |reports| self.send_all(reports, Message::Described))
            .map(drop)
    }

    fn search(&self, control: &Control) -> Result<Collection, Error> {
        let (mut seen, mut batch, mut due) = (Set::<PathBuf>::default(), Vec::new(), Instant::now());
        let mut collection = self.engine.discover(&self.paths, control, &mut |package| {
            if self.paths.len() == 1 || seen.insert(package.identity().into()) {
                self.holdings.keep([package]);
                batch.push(package.blank_report());
            }
            if batch.len() >= BATCH || Instant::now() >= due {
                self.send(Message::Found(std::mem::take(&mut batch)));
                due = Instant::now() + LINGER;
            }
        })?;
        self.send(Message::Found(batch));
        let remembered = self.engine.recall(&mut collection, control).unwrap_or_else(|error| {
            self.send(Message::LedgerFailed(error.to_string()));
            Vec::new()
        });
        if remembered.is_empty() {
            collection.require_packages()?;
        }
        self.holdings.keep(remembered.iter().filter(|past| past.is_gone).map(|past| &past.package));
        self.adopt(&collection);
        self.send_all(remembered, Message::Remembered);
        Ok(collection)
    }

    /// Takes the outcome of a search as what there is.
    pub(super) fn adopt(&self, collection: &Collection) {
        self.holdings.keep(&collection.packages);
        let summary = Summary {
            passed_over: collection.all_but_packages(),
            excluded: collection.excluded,
            ..Summary::default()
        };
        // The first sentence counts the packages.
        let sentences = summary.lines().split_off(1);
        self.send(Message::Searched { passed_over: summary.passed_over.len(), sentences });
    }
}
