//! Finds what lies at the PATHs of a command, under the names by which the ledger knows it.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use super::{Engine, Error};
use crate::{
    collection::{self, Collection, Exclusions, Package, Root, SearchOptions},
    ledger::{Ledger, LedgerFault, Transaction},
    model::text,
    store::Location,
    threads::{Control, Cores, Meter},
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
        let roots = self.roots(paths);
        for root in &roots {
            if let Err(error) = require_existence(root)
                && !self.consult(|ledger| ledger.any_under(&root.key, |state| Ok(state.is_expected())))?
            {
                return Err(error);
            }
        }
        self.search(roots, control, on_found)
    }

    pub(super) fn search(
        &self,
        roots: Vec<Root>,
        control: &Control,
        on_found: &mut dyn FnMut(&Package),
    ) -> Result<Collection, Error> {
        let exclusions = Exclusions::new(&self.settings.exclude)
            .map_err(|error| Error::Usage(format!("--exclude: {error}")))?;
        let ledger = self.settings.ledger.as_deref().map(|ledger| Location::of(ledger).key());
        // A known folder that has become a link is still searched, unless that would search the same files twice.
        let keys: Vec<PathBuf> = roots.iter().map(|root| root.key.clone()).collect();
        let known = std::cell::LazyCell::new(|| self.readable_ledger().ok().flatten());
        let follows_link = |link: &Path| {
            let target = Location::of(link).key();
            let is_known = |ledger: &Ledger| ledger.read(|ledger| is_known_behind(ledger, link));
            !keys.iter().any(|root| target.starts_with(root) || root.starts_with(&target))
                && known.as_deref().is_some_and(|ledger| is_known(ledger).unwrap_or(false))
        };
        let options = SearchOptions {
            exclusions,
            name_encoding: self.settings.name_encoding,
            ledger: ledger.as_deref(),
            follows_link: &follows_link,
        };
        // What a search reads is not part of the job's progress.
        let meter = Meter::new(&control.without_progress(), &Cores::new(1), 0);
        let collection = collection::search(roots, options, &meter, &mut |package| on_found(package))?;
        ledger.iter().try_for_each(|ledger| keep_out(&collection, ledger, "the ledger"))?;
        Ok(collection)
    }

    pub(super) fn roots(&self, paths: &[PathBuf]) -> Vec<Root> {
        paths.iter().map(|path| Root { path: path.clone(), key: self.known_name(path) }).collect()
    }

    /// The absolute path without links, unless the ledger knows the place by a name that now passes through one.
    pub(super) fn known_name(&self, path: &Path) -> PathBuf {
        let key = Location::of(path).key();
        if key == Location::of(path).absolute() && Location::of(path).stat().is_ok() {
            return key;
        }
        // A job that needs the ledger reports its faults, and one that does not must not fail by them.
        self.consult(|ledger| name_in_ledger(ledger, path, &key)).ok().flatten().unwrap_or(key)
    }
}

/// Whether anything was ever known below a link, be it in a folder that the link's own folder continues.
fn is_known_behind(ledger: &Transaction, link: &Path) -> Result<bool, LedgerFault> {
    let mut names = vec![link.to_path_buf()];
    for relocation in ledger.relocations()? {
        names.extend(link.strip_prefix(&relocation.new).map(|rest| relocation.old.join(rest)));
    }
    for name in names {
        if ledger.any_under(&name, |state| Ok(state.path != name))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Resolves the links in a path one by one, from the top, and stops at a name under which something is known.
fn name_in_ledger(ledger: &Transaction, path: &Path, key: &Path) -> Result<Option<PathBuf>, LedgerFault> {
    let absolute = Location::of(path).absolute();
    let is_known = |name: &Path| ledger.any_under(name, |state| Ok(state.is_expected()));
    let mut tried = Vec::new();
    for folder in absolute.ancestors().collect::<Vec<_>>().into_iter().rev() {
        let rest = absolute.strip_prefix(folder).unwrap_or(Path::new(""));
        if rest.components().any(|part| part == Component::ParentDir) {
            continue;
        }
        let mut resolved = Location::of(folder).key();
        // A link to a disk that is not mounted still stands for what was there.
        if Location::of(folder).stat().is_err()
            && let Some(target) =
                ledger.link_target(&resolved)?.filter(|target| Location::of(target).is_gone())
        {
            resolved = target;
        }
        let name: PathBuf = resolved.components().chain(rest.components()).collect();
        if name != key && !tried.contains(&name) && is_known(&name)? {
            return Ok(Some(name));
        }
        tried.push(name);
    }
    // What is new in a folder goes by the name under which that folder is known.
    match (absolute.parent(), absolute.file_name(), key.parent()) {
        (Some(folder), Some(name), Some(folder_key))
            if Location::of(folder).key() == folder_key && folder != folder_key && !is_known(key)? =>
        {
            Ok(name_in_ledger(ledger, folder, folder_key)?.map(|folder| folder.join(name)))
        }
        _ => Ok(None),
    }
}

fn require_existence(root: &Root) -> Result<(), Error> {
    match Location::of(&root.path).stat_name() {
        Err(error) if error.kind() != io::ErrorKind::PermissionDenied => Err(Error::about(&root.path, error)),
        _ => Ok(()),
    }
}

/// For the jobs that work only on what is there.
pub(super) fn require_paths(collection: &Collection) -> Result<(), Error> {
    let found: crate::model::Set<&Path> = collection.packages.iter().map(|package| &*package.key).collect();
    collection.roots.iter().filter(|root| !found.contains(&*root.key)).try_for_each(require_existence)
}

/// For the jobs that work only on packages that are there.
pub(super) fn require_packages(collection: &Collection) -> Result<(), Error> {
    require_paths(collection)?;
    if collection.packages.is_empty() { Err(nothing_found(collection)) } else { Ok(()) }
}

pub(super) fn nothing_found(collection: &Collection) -> Error {
    let roots: Vec<_> = collection.roots.iter().map(|root| text::from_path(&root.path)).collect();
    let mut message = format!("no package found in {}", roots.join(", "));
    let others = collection.all_but_packages();
    if let Some(first) = others.first() {
        message += &format!(
            "; {} passed over, such as {} ({})",
            others.len(),
            text::from_path(&first.path),
            first.reason
        );
    }
    if collection.excluded > 0 {
        message += &format!("; {} excluded", collection.excluded);
    }
    Error::Usage(message)
}

/// No command writes to a package that it reads.
pub(super) fn keep_out(collection: &Collection, path: &Path, what: &str) -> Result<(), Error> {
    match collection.package_around(path) {
        Some(package) => Err(Error::about(
            &package.path,
            format!("{what} would lie inside this package; choose a place outside it"),
        )),
        None => Ok(()),
    }
}
