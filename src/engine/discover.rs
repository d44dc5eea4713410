//! Most commands begin with a search of their PATHs. The search itself reads no ledger, so the engine tells
//! it the key of each PATH, and which links lead to known packages.

use std::{
    cell::LazyCell,
    path::{Path, PathBuf},
};

use super::{
    error::Error,
    instance::Engine,
    preconditions::{nothing_found, require_existence, require_outside_packages, require_paths},
    workers::uncounted_meter,
};
use crate::{
    collection::{self, AuditedAs, Collection, Exclusions, Package, SearchOptions, SearchRoot},
    ledger::{Fate, LedgerFault, PackageState, Transaction},
    store::Location,
    threads::Control,
};

impl Engine {
    /// Finds the packages at or below these paths. `on_found` hears of each at once.
    /// A path need not exist if the ledger expects something there, which an audit then reports as missing.
    pub fn discover(
        &self,
        paths: &[PathBuf],
        control: &Control,
        on_found: &mut dyn FnMut(&Package),
    ) -> Result<Collection, Error> {
        // The listings that the search needs also show whether the paths exist.
        let _listings: Vec<_> = paths.iter().map(|path| Location::of(path).list_ahead(control)).collect();
        self.search(self.roots_to_search(paths)?, control, on_found)
    }

    /// Fails if a path does not exist, and the ledger expects nothing there.
    pub(super) fn roots_to_search(&self, paths: &[PathBuf]) -> Result<Vec<SearchRoot>, Error> {
        let roots = self.roots(paths);
        for root in &roots {
            if let Err(error) = require_existence(root)
                && !self.expects_anything_under(root)?
                && !self.has_ended_by_disposal(root)?
            {
                return Err(error);
            }
        }
        Ok(roots)
    }

    /// In a remote store a folder ends with its last file, so one that `dispose` has emptied is rightly gone.
    fn has_ended_by_disposal(&self, root: &SearchRoot) -> Result<bool, Error> {
        let location = Location::of(&root.path);
        Ok(location.is_remote()
            && location.is_gone()
            && self.has_disposed_under(std::slice::from_ref(root))?)
    }

    /// Finds the one package at `path`, with the records beside it.
    pub fn package(&self, path: &Path, control: &Control) -> Result<Package, Error> {
        let mut collection = self.discover(&[path.into()], control, &mut |_| ())?;
        require_paths(&collection)?;
        let Some(package) = collection.packages.pop() else { return Err(nothing_found(&collection)) };
        if !package.was_named() {
            return Err(Error::about(path, "it is a folder of packages; name one of them"));
        }
        Ok(package)
    }

    /// Searches these roots, whether or not they exist.
    pub(super) fn search(
        &self,
        roots: Vec<SearchRoot>,
        control: &Control,
        on_found: &mut dyn FnMut(&Package),
    ) -> Result<Collection, Error> {
        self.search_knowing(roots, &|_| None, control, on_found)
    }

    /// Like [`Self::search`], with [`SearchOptions::known_form`].
    pub(super) fn search_knowing(
        &self,
        roots: Vec<SearchRoot>,
        known_form: &dyn Fn(&Path) -> Option<AuditedAs>,
        control: &Control,
        on_found: &mut dyn FnMut(&Package),
    ) -> Result<Collection, Error> {
        let exclusions = Exclusions::new(&self.settings.exclude)
            .map_err(|error| Error::Usage(format!("--exclude: {error}")))?;
        let ledger_key = self.settings.ledger.as_deref().map(|path| Location::of(path).key());
        let root_keys: Vec<PathBuf> = roots.iter().map(|root| root.key.clone()).collect();
        // The ledger is opened only if the search asks about a link, or about a folder with a list.
        let ledger = LazyCell::new(|| self.readable_ledger().ok().flatten());
        // A known folder that has become a link is still searched, unless that would search the same files
        // twice.
        let follows_link = |link: &Path| {
            if overlaps_a_root(&Location::of(link).key(), &root_keys) {
                return false;
            }
            let Some(ledger) = ledger.as_deref() else { return false };
            ledger.read(|ledger| is_known_behind(ledger, link)).unwrap_or(false)
        };
        let has_disposed_since = |folder: &Path, time| {
            let Some(ledger) = ledger.as_deref() else { return false };
            let is_disposal = |state: &PackageState| {
                Ok(state.fate == Fate::Disposed && state.path != folder && state.last_event() > time)
            };
            ledger.read(|ledger| ledger.any_under(folder, is_disposal)).unwrap_or(false)
        };
        let options = SearchOptions {
            exclusions,
            name_encoding: self.settings.name_encoding,
            ledger: ledger_key.as_deref(),
            follows_link: &follows_link,
            known_form,
            has_disposed_since: &has_disposed_since,
        };
        let meter = uncounted_meter(control);
        let collection = collection::search(roots, options, &meter, &mut |package| on_found(package))?;
        if let Some(ledger_key) = &ledger_key {
            require_outside_packages(&collection, ledger_key, "the ledger")?;
        }
        Ok(collection)
    }
}

fn overlaps_a_root(folder: &Path, root_keys: &[PathBuf]) -> bool {
    root_keys.iter().any(|root| folder.starts_with(root) || root.starts_with(folder))
}

/// Whether anything was ever known below a link, or below the same place in a folder that the link's own
/// folder continues.
fn is_known_behind(ledger: &Transaction, link: &Path) -> Result<bool, LedgerFault> {
    let mut names = vec![link.to_path_buf()];
    for relocation in ledger.relocations()? {
        if let Ok(rest) = link.strip_prefix(&relocation.new) {
            names.push(relocation.old.join(rest));
        }
    }
    for name in names {
        if ledger.any_under(&name, |state| Ok(state.path != name))? {
            return Ok(true);
        }
    }
    Ok(false)
}
