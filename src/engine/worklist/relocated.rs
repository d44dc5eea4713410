//! When a folder continues another, the rest of the old folder is expected in it too. The step here adds the
//! packages that have not come along. An audit asks again after reading, which may have shown further
//! relocations.

use std::{cell::LazyCell, path::Path};

use super::{
    builder::{WorklistBuilder, expected_package},
    contents::GoneTarget,
    named::are_corrected,
};
use crate::{
    collection::Collection,
    engine::{error::Error, knowledge::Knowledge, roots::outermost, workers::uncounted_meter},
    judge::Expectation,
    ledger::PackageState,
    model::Set,
    threads::{Control, Meter},
};

impl WorklistBuilder<'_, '_> {
    pub fn add_relocated(&mut self) -> Result<(), Error> {
        for gone in expected_by_relocation(self.collection, self.knowledge)? {
            let last_audit = self.take_never_seen(&gone.package.key);
            let is_member = self.found_package_around(&gone.package.key).is_some();
            if !is_member && !is_reported_at_old_path(&gone, self.knowledge) {
                self.add_expected(GoneTarget { last_audit, ..gone });
            }
        }
        Ok(())
    }
}

/// Returns what should have come along with its folder to one of the PATHs, and was not found by the search.
pub fn expected_by_relocation(
    collection: &Collection,
    knowledge: &Knowledge,
) -> Result<Vec<GoneTarget>, Error> {
    let mut expected = Vec::new();
    if knowledge.number_of_relocations() == 0 {
        return Ok(expected);
    }
    let meter = uncounted_meter(&Control::default());
    let package_keys = LazyCell::new(|| -> Set<&Path> {
        collection.packages.iter().map(|package| package.key.as_path()).collect()
    });
    let is_found = |key: &Path| collection.find_loose(key).is_some() || package_keys.contains(key);
    for root in outermost(&collection.roots) {
        for (key, old) in knowledge.expected_by_relocation(&root.key, &is_found)? {
            if is_named_no_longer(&old, &key, knowledge, &meter)? {
                continue;
            }
            if let Some(package) = expected_package(collection, root, &key, &old) {
                expected.push(GoneTarget::new(package, Expectation::Relocated(Box::new(old)), None));
            }
        }
    }
    Ok(expected)
}

/// Whether a package was known only from records, and those records, in the folder around `key`, are
/// corrected.
fn is_named_no_longer(
    old: &PackageState,
    key: &Path,
    knowledge: &Knowledge,
    meter: &Meter,
) -> Result<bool, Error> {
    if !old.was_never_seen() || old.baseline.is_some() {
        return Ok(false);
    }
    let lines: Vec<_> = old.open_checks.iter().map(|check| check.carried(&old.path, key)).collect();
    are_corrected(&lines, key, knowledge, meter)
}

/// One loss gets one row. If the old folder lies under the same PATH as the new one, the old path gets that
/// row.
pub fn is_reported_at_old_path(gone: &GoneTarget, knowledge: &Knowledge) -> bool {
    let Some(old) = gone.state_in_old_folder() else { return false };
    knowledge.roots.one_covers_both(&old.path, &gone.package.key) && gone.package.is_gone()
}
