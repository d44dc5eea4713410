//! A source's counterpart is what should stand for it in the kept folder. That is the file at the same
//! relative path, or else a zip whose receipt names the source. Finding one proves nothing.

use std::{
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use serde::de::{DeserializeOwned, IgnoredAny};

use super::job::{DisposalJob, DisposalTask};
use crate::{
    collection::{AuditedAs, Package},
    engine::workers::uncounted_meter,
    migrate::dispose::{Cause, cannot_be, cause_at},
    model::{Map, Set, limits},
    standard::receipt::Receipt,
    store::{Location, Source},
    threads::Meter,
};

pub struct Counterparts<'a> {
    job: &'a DisposalJob<'a>,
    by_key: Map<&'a Path, &'a Package>,
    /// Each zip by the key that a copy of its source would have.
    zips: Map<PathBuf, &'a Package>,
}

impl<'a> Counterparts<'a> {
    /// Reads the receipts only in those folders in which a package has no copy.
    pub fn new(job: &'a DisposalJob<'a>, tasks: &[DisposalTask]) -> Self {
        let by_key = job.kept.packages.iter().map(|package| (package.key.as_path(), package)).collect();
        let mut counterparts = Self { job, by_key, zips: Map::default() };
        let mut folders = Set::default();
        for task in tasks.iter().filter(|task| task.source.is_package()) {
            let key = counterparts.key_of_copy(&task.source.package(job.sources));
            if !counterparts.by_key.contains_key(key.as_path()) {
                folders.extend(key.parent().map(PathBuf::from));
            }
        }
        let meter = uncounted_meter(job.control);
        for zip in &job.kept.packages {
            if zip.key.parent().is_some_and(|folder| folders.contains(folder))
                && let Some(receipt) = &zip.outside_claims().receipt
                && let Ok(receipt) = read_receipt::<IgnoredAny>(receipt, &meter)
            {
                let source_name = OsString::from_vec(receipt.source.file.name.to_vec());
                counterparts.zips.entry(zip.key.with_file_name(source_name)).or_insert(zip);
            }
        }
        counterparts
    }

    /// If the kept folder is itself an unpacked package, it can stand for a package that is itself a PATH.
    fn key_of_copy(&self, source: &Package) -> PathBuf {
        let kept_in = &self.job.kept.roots[0].key;
        if source.was_named() && self.by_key.contains_key(kept_in.as_path()) {
            return kept_in.clone();
        }
        kept_in.join(source.relative())
    }

    pub fn of(&self, source: &Package) -> Result<Package, Cause> {
        let kept = self.job.kept;
        let key = self.key_of_copy(source);
        if let Some(index) = kept.find_loose(&key) {
            let copy = kept.as_package(&kept.loose[index]).refreshed();
            // What had a baseline as a source needs one where it is kept.
            return Ok(if source.form == AuditedAs::Loose {
                Package { form: source.form, ..copy }
            } else {
                copy
            });
        }
        let found = self.by_key.get(key.as_path()).or_else(|| self.zips.get(&key)).copied();
        if let Some(package) = found.or_else(|| self.zip_on_record(source)) {
            return Ok(package.clone());
        }
        let path = self.job.options.kept_in.join(source.relative());
        Err(if !Location::of(&path).is_gone() {
            cause_at(&path, "is no copy: it lies behind a link, is excluded, or is something else")
        } else if source.form == AuditedAs::Package {
            cause_at(&path, "is not there, and neither is a zip whose receipt names it")
        } else {
            cause_at(&path, "is not there")
        })
    }

    /// The ledger knows a zip that lies in another folder, or that was moved.
    fn zip_on_record(&self, source: &Package) -> Option<&'a Package> {
        let migration = self.job.knowledge.ask(|ledger| match ledger.state(&source.key)? {
            Some(state) => ledger.migration_of(&state),
            None => Ok(None),
        });
        let (zip, _content) = migration.ok()??;
        self.by_key.get(zip.path.as_path()).copied()
    }
}

pub fn read_receipt<Members: DeserializeOwned>(
    path: &Path,
    meter: &Meter,
) -> Result<Receipt<Members>, Cause> {
    let bytes = Source::read_all(path, limits::RECEIPT_BYTES, meter).map_err(cannot_be("read", path))?;
    serde_json::from_slice(&bytes).map_err(cannot_be("read", path))
}
