//! A command checks these conditions before it reads or writes a package. Each check gives a usage error that
//! says what is wrong with the request.

use std::{io, path::Path};

use super::error::Error;
use crate::{
    collection::{Collection, SearchRoot},
    model::{Set, text},
    store::{Location, Status},
};

/// Fails if nothing is at a root. A root that may not be looked at passes, and is reported as unreadable
/// later.
pub fn require_existence(root: &SearchRoot) -> Result<(), Error> {
    match Location::of(&root.path).stat_name() {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        Err(error) => Err(Error::about(&root.path, error)),
    }
}

/// Fails if one of the PATHs does not exist. Jobs that work only on what is there check this.
pub fn require_paths(collection: &Collection) -> Result<(), Error> {
    let found: Set<&Path> = collection.packages.iter().map(|package| package.key.as_path()).collect();
    for root in &collection.roots {
        if !found.contains(root.key.as_path()) {
            require_existence(root)?;
        }
    }
    Ok(())
}

/// Fails if one of the PATHs does not exist, or if the collection has no package.
pub fn require_packages(collection: &Collection) -> Result<(), Error> {
    require_paths(collection)?;
    if collection.packages.is_empty() {
        return Err(nothing_found(collection));
    }
    Ok(())
}

/// Makes the error for a search that found no package. The message says what the search met instead.
pub fn nothing_found(collection: &Collection) -> Error {
    let roots: Vec<_> = collection.roots.iter().map(|root| text::from_path(&root.path)).collect();
    let mut message = format!("no package found in {}", roots.join(", "));
    let others = collection.all_but_packages();
    if let Some(first) = others.first() {
        let example = text::from_path(&first.path);
        message += &format!("; {} passed over, such as {example} ({})", others.len(), first.reason);
    }
    if collection.excluded > 0 {
        message += &format!("; {} excluded", collection.excluded);
    }
    Error::Usage(message)
}

/// Whether `inner` is `outer` or lies in it. Folders are also compared by their identity, which sees through
/// a second mount.
pub fn lies_in(inner: &Path, outer: &Path) -> bool {
    let inner = Location::of(inner).key();
    let id_of =
        |path: &Path| Location::of(path).stat().ok().filter(Status::is_folder).map(|status| status.id);
    inner.starts_with(Location::of(outer).key())
        || id_of(outer).is_some_and(|outer| inner.ancestors().any(|folder| id_of(folder) == Some(outer)))
}

/// Whether either path lies in the other.
pub fn overlap(one: &Path, other: &Path) -> bool {
    lies_in(one, other) || lies_in(other, one)
}

/// Fails if `path` lies inside a package, because no command writes to a package that it reads. The message
/// calls the path `what`.
pub fn require_outside_packages(collection: &Collection, path: &Path, what: &str) -> Result<(), Error> {
    let Some(package) = collection.package_around(path) else { return Ok(()) };
    let cause = format!("{what} would lie inside this package; choose a place outside it");
    Err(Error::about(&package.path, cause))
}
