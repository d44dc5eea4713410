//! A checksum list or a receipt outside packages has no baseline. A copy of one is proven the other way round:
//! by the files here, if all that it names are there and agree with it. Nothing in this file writes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::run::{RepairRun, ledger_failed};
use crate::{
    collection::{AuditedAs, Collection, Package},
    engine::reading::PreparedReading,
    judge::Reading,
    ledger::Trust,
    model::{Fault, Map, text},
    standard::outside::{OutsideClaims, OutsideRecord},
    store::Location,
    threads::Meter,
};

/// The files that one record names, by their keys. Each has the claims of that record, and of no other.
#[derive(Default)]
pub struct NamedFiles {
    pub files: BTreeMap<PathBuf, NamedFile>,
    /// A part of the record cannot be read.
    pub has_faults: bool,
}

pub struct NamedFile {
    package: Package,
    claims: OutsideClaims,
}

/// Returns what the search has tied each record to, by the record's key.
pub fn files_by_record(collection: &Collection) -> Map<PathBuf, NamedFiles> {
    let mut by_record: Map<PathBuf, NamedFiles> = Map::default();
    let listed =
        collection.loose.iter().filter(|file| file.is_listed()).map(|file| collection.as_package(file));
    let absent = collection.absent_paths.iter().map(|absent| absent.package.clone());
    for package in collection.packages.iter().cloned().chain(listed).chain(absent) {
        let all = package.outside_claims();
        for claim in &all.whole {
            claims_on(&package, named_by(&mut by_record, &claim.record)).add_claim(claim.clone());
        }
        for manifest in &all.manifests {
            if let Some(record) = &manifest.outside {
                claims_on(&package, named_by(&mut by_record, record)).manifests.push(manifest.clone());
            }
        }
        if let Some(receipt) = &all.receipt {
            claims_on(&package, by_record.entry(receipt.clone()).or_default()).receipt =
                Some(receipt.clone());
        }
    }
    by_record
}

fn named_by<'m>(by_record: &'m mut Map<PathBuf, NamedFiles>, record: &OutsideRecord) -> &'m mut NamedFiles {
    let begin = || NamedFiles { has_faults: record.faults().next().is_some(), ..NamedFiles::default() };
    by_record.entry(record.key.clone()).or_insert_with(begin)
}

fn claims_on<'n>(package: &Package, named: &'n mut NamedFiles) -> &'n mut OutsideClaims {
    let begin = || NamedFile { package: package.clone(), claims: OutsideClaims::default() };
    &mut named.files.entry(package.key.clone()).or_insert_with(begin).claims
}

impl NamedFiles {
    /// Takes the files at the same places below another folder. Returns `None` if one lies outside `from`.
    pub fn moved(self, from: &Path, to: &Path) -> Option<Self> {
        let mut files = BTreeMap::new();
        for (key, NamedFile { package, claims }) in self.files {
            let key = to.join(key.strip_prefix(from).ok()?);
            let package = Package { path: key.clone(), key: key.clone(), ..package };
            files.insert(key, NamedFile { package, claims });
        }
        Some(Self { files, ..self })
    }

    pub fn is_any_there(&self) -> bool {
        self.files.keys().any(|key| !Location::of(key).is_gone())
    }

    /// Says why the files do not prove their record. To overrule another record, each must also match a
    /// baseline that a record has confirmed before.
    pub fn objection(
        &self,
        run: &RepairRun,
        must_overrule: bool,
        meter: &Meter,
    ) -> Result<Option<String>, Fault> {
        if self.has_faults {
            return Ok(Some("a part of it cannot be read".into()));
        }
        if let Some(key) = self.files.keys().find(|key| Location::of(key).is_gone()) {
            return Ok(Some(format!("it names {}, which is not there", text::from_path(key))));
        }
        for (key, NamedFile { package, claims }) in &self.files {
            let package =
                Package { outside_claims: Some(Arc::new(claims.clone())), ..package.clone() }.refreshed();
            let reading = run.engine.read(&PreparedReading::new(&package, run.knowledge), meter)?.reading;
            if !confirms_its_record(&reading) {
                return Ok(Some(format!("{} does not agree with it", text::from_path(key))));
            }
            if must_overrule && !matches_confirmed_baseline(run, &reading)? {
                return Ok(Some(format!("no earlier audit shows that {} is right", text::from_path(key))));
            }
        }
        Ok(None)
    }
}

fn confirms_its_record(reading: &Reading) -> bool {
    let audit = &reading.audit;
    audit.is_vouched_for && audit.failed.is_empty() && reading.fingerprint().is_some()
}

/// A file that never gets a baseline, such as a sidecar that a list names, cannot be held to one.
fn matches_confirmed_baseline(run: &RepairRun, reading: &Reading) -> Result<bool, Fault> {
    let state = run.knowledge.state_of(&reading.key).map_err(ledger_failed)?;
    Ok(match state.filter(|state| state.baseline.is_some()) {
        Some(state) => state.trust == Trust::VouchedFor && state.baseline == reading.fingerprint(),
        None => reading.form == AuditedAs::Incidental,
    })
}
