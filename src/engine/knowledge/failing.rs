//! The checks that have failed and not passed since, and what has become of their records.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use super::Knowledge;
use crate::{
    audit::Recheck,
    collection::read_record,
    container::Container,
    judge::{Reading, Rechecked, RecordNow},
    ledger::{LedgerFault, PackageState, Transaction, Trust},
    model::{Digest, Fingerprint, Map, MemberPath, Set, file_name, limits},
    standard::{Check, OutsideLine, beside::OutsideClaims, leaves_package, receipt},
    store::{FileId, Location, Source},
    threads::Meter,
};

/// The paths with open checks, as they were when the job began.
pub struct Failing {
    by_path: Map<PathBuf, PackageState>,
    by_file: Map<FileId, Vec<PathBuf>>,
    by_content: Map<Fingerprint, Vec<PathBuf>>,
    /// The records of which the search has placed every line.
    resolved_records: Set<PathBuf>,
    /// Each record that had to be read again. None if it is gone.
    records: Mutex<Map<PathBuf, Option<Arc<RecordLines>>>>,
}

#[derive(Default)]
struct RecordLines {
    /// The digests for each name, as it is written.
    digests: Map<Vec<u8>, Vec<Digest>>,
    has_faults: bool,
}

impl Failing {
    pub fn new(states: Vec<PackageState>, resolved_records: Set<PathBuf>) -> Self {
        let (mut by_file, mut by_content) = (Map::<_, Vec<_>>::default(), Map::<_, Vec<_>>::default());
        for state in states.iter().filter(|state| state.is_known()) {
            if let Ok(status) = Location::of(&state.path).stat() {
                by_file.entry(status.id).or_default().push(state.path.clone());
            }
            by_content.entry(state.failed_content.unwrap_or_default()).or_default().push(state.path.clone());
        }
        let by_path = states.into_iter().map(|state| (state.path.clone(), state)).collect();
        Self { by_path, by_file, by_content, resolved_records, records: Mutex::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    fn names_of(&self, file: Option<FileId>) -> &[PathBuf] {
        file.and_then(|file| self.by_file.get(&file)).map_or(&[], Vec::as_slice)
    }

    /// Those of a path, of the paths that it continues, and of the file's other names.
    pub fn checks_of(&self, key: &Path, old_paths: &[PathBuf], file: Option<FileId>) -> Vec<Check> {
        let open_at = |path: &Path| self.by_path.get(path).map_or(&[][..], |state| &state.failed);
        let mut checks = open_at(key).to_vec();
        // Once it has taken them over, they are among its own.
        for old in old_paths.iter().filter(|_| open_at(key).is_empty()) {
            checks.extend(open_at(old).iter().map(|check| check.carried(old, key)));
        }
        checks.extend(self.names_of(file).iter().flat_map(|name| open_at(name)).cloned());
        checks.sort();
        checks.dedup();
        checks
    }

    pub fn other_names(
        &self,
        ledger: &Transaction,
        key: &Path,
        file: Option<FileId>,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        let mut states = Vec::new();
        for path in self.names_of(file).iter().filter(|path| *path != key) {
            states.extend(ledger.state(path)?.filter(|state| !state.failed.is_empty()));
        }
        Ok(states)
    }

    /// The failing package of which this reading is a zip, a renamed file or a copy.
    pub fn twin_of(
        &self,
        ledger: &Transaction,
        reading: &Reading,
        state: Option<&PackageState>,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let Some(content) = reading.fingerprint().filter(|_| reading.size > 0) else { return Ok(None) };
        if let Some(state) = state.filter(|state| state.baseline.is_some()) {
            let source = state
                .predecessor
                .as_ref()
                .filter(|_| state.is_heir())
                .and_then(|path| self.by_path.get(path));
            let is_its_zip = |source: &&PackageState| {
                source.trust == Trust::Contradicted && source.zip_content == Some(content)
            };
            return Ok(source.filter(is_its_zip).cloned());
        }
        let Some(paths) = self.by_content.get(&content) else { return Ok(None) };
        // These may be another package's own good bytes, which were put in the wrong place.
        let twins = ledger.twins(&content)?;
        if twins.iter().any(|twin| twin.trust == Trust::VouchedFor) {
            return Ok(None);
        }
        let is_nobodys = !reading.audit.is_complete && twins.iter().all(|twin| paths.contains(&twin.path));
        let has_its_stem =
            |path: &Path| Container::stem(file_name(path)) == Container::stem(file_name(&reading.key));
        let is_origin = |path: &&PathBuf| {
            **path != reading.key && (has_its_stem(path) || (is_nobodys && Location::of(path).is_gone()))
        };
        Ok(paths.iter().find(is_origin).and_then(|path| self.by_path.get(path)).cloned())
    }

    fn lines_of(&self, record: &Path, meter: &Meter) -> Option<Arc<RecordLines>> {
        let mut records = self.records.lock();
        records.entry(record.into()).or_insert_with(|| RecordLines::read(record, meter).map(Arc::new)).clone()
    }

    fn record_now(&self, check: &Check, result: &Recheck, meter: &Meter) -> RecordNow {
        let Some(line) = &check.outside else { return RecordNow::Gone };
        if line.vacant.as_deref().is_some_and(|path| Location::of(path).is_taken()) {
            return RecordNow::MeansAnother;
        }
        let Some(record) = self.lines_of(&line.file, meter) else { return RecordNow::Gone };
        let has = |digest: &Digest| {
            record.digests.get(&line.name).is_some_and(|all| all.iter().any(|own| own.bytes == digest.bytes))
        };
        match result {
            Recheck::Fails { digest: Some(actual), .. } if has(actual) => RecordNow::Corrected,
            // The search has just given that line to some other file.
            _ if check.digest.as_ref().is_some_and(has) && self.resolved_records.contains(&line.file) => {
                RecordNow::Gone
            }
            _ if check.digest.as_ref().is_some_and(has) => RecordNow::Unchanged,
            Recheck::Absent if !record.has_faults => RecordNow::Corrected,
            _ => RecordNow::Gone,
        }
    }
}

impl RecordLines {
    fn read(key: &Path, meter: &Meter) -> Option<Self> {
        if Location::of(key).is_gone() {
            return None;
        }
        let mut lines = Self::default();
        let mut add = |claims: &[crate::standard::Claim]| {
            for claim in claims {
                lines.digests.entry(claim.name.to_vec()).or_default().extend(claim.digest.clone());
            }
        };
        let has_faults = if file_name(key).ends_with(receipt::SUFFIX.as_bytes()) {
            let mut beside = OutsideClaims::default();
            beside.add_receipt(key, &Source::read_all(key, limits::RECEIPT_BYTES, meter).unwrap_or_default());
            beside.manifests.iter().for_each(|manifest| add(&manifest.claims));
            beside.whole.iter().for_each(|claim| add(claim.record.claims()));
            beside.whole.is_empty()
        } else {
            let record = read_record(key, meter)?;
            add(record.claims());
            record.faults().next().is_some()
        };
        Some(Self { has_faults, ..lines })
    }
}

/// The path that a line names as it is written, if that is not this file and nothing is there.
fn vacant_path(check: &Check, line: &OutsideLine, key: &Path) -> Option<PathBuf> {
    let is_receipt = file_name(&line.file).ends_with(receipt::SUFFIX.as_bytes());
    let is_named_after_it = line.file.with_extension("") == key;
    if is_receipt || is_named_after_it || leaves_package(&line.name) {
        return None;
    }
    let written = line.file.parent()?.join(MemberPath::new(&line.name).as_path());
    let own = check.member.as_ref().map_or_else(|| key.to_path_buf(), |member| key.join(member.as_path()));
    (written != own && Location::of(&written).is_gone()).then_some(written)
}

impl Knowledge {
    /// Tells a reading how it fares with these open checks, and completes those that it has just failed.
    pub fn add_rechecks(
        &self,
        reading: &mut Reading,
        checks: &[Check],
        results: Vec<Recheck>,
        meter: &Meter,
    ) {
        let failing_anew: Set<_> = reading.audit.failed.iter().map(Check::demand).collect();
        for (check, result) in checks.iter().zip(results) {
            let record = match result == Recheck::Passes || failing_anew.contains(&check.demand()) {
                true => RecordNow::Unchanged,
                false => self.failing.record_now(check, &result, meter),
            };
            reading.rechecks.push(Rechecked { check: check.clone(), result, record });
        }
        for check in &mut reading.audit.failed {
            let vacant = check.outside.as_ref().and_then(|line| vacant_path(check, line, &reading.key));
            check.outside.iter_mut().for_each(|line| line.vacant = vacant.clone());
        }
    }

    /// Whether the record of a check on something that was never seen has been corrected, so that it names
    /// that no more. One that is gone or garbled has not been.
    pub fn is_withdrawn(&self, check: &Check, meter: &Meter) -> bool {
        let Some(line) = &check.outside else { return true };
        if self.failing.resolved_records.contains(&line.file) {
            return true;
        }
        let record = self.failing.lines_of(&line.file, meter).filter(|record| !record.has_faults);
        check.digest.is_some() && record.is_some_and(|record| !record.digests.contains_key(&line.name))
    }
}
