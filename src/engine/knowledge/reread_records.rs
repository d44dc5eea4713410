//! An open check came from a record, and that record may have been corrected, rewritten or deleted since. The
//! judge treats those cases differently, so such a record is read again here, at most once in a job.
//!
//! Deleting or garbling a record never counts as correcting it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use crate::{
    audit::Recheck,
    collection::read_record,
    judge::{Reading, Rechecked, RecordNow},
    model::{Digest, Map, MemberPath, Set, file_name, limits},
    standard::{Check, Claim, OutsideLine, leaves_package, outside::OutsideClaims, receipt},
    store::{Location, Source},
    threads::Meter,
};

/// The outside records of open checks, as they are during this job.
pub struct RereadRecords {
    /// The records of which the search has tied every line to a file or to its absence.
    resolved: Set<PathBuf>,
    /// Each record that had to be read again. A record that is gone has `None`.
    cache: Mutex<Map<PathBuf, Option<Arc<RecordLines>>>>,
}

impl RereadRecords {
    pub fn new(resolved: Set<PathBuf>) -> Self {
        Self { resolved, cache: Mutex::default() }
    }

    /// Adds to a reading the `results` of its open `checks`, each with what has become of its record. Also
    /// notes the vacant path of each check that the reading has just failed.
    pub fn add_rechecks(
        &self,
        reading: &mut Reading,
        checks: &[Check],
        results: Vec<Recheck>,
        meter: &Meter,
    ) {
        let just_failed: Set<_> = reading.audit.failed.iter().map(Check::demand).collect();
        for (check, result) in checks.iter().zip(results) {
            let record = if result == Recheck::Passes || just_failed.contains(&check.demand()) {
                RecordNow::Unchanged
            } else {
                self.record_now(check, &result, meter)
            };
            reading.rechecks.push(Rechecked { check: check.clone(), result, record });
        }
        for check in &mut reading.audit.failed {
            if let Some(line) = &mut check.outside {
                line.vacant = vacant_path(line, &reading.key, check.member.as_ref());
            }
        }
    }

    /// Whether a record has been corrected so that it no longer names a file that we never saw. `check` is
    /// the claim that the record made about that file.
    pub fn is_withdrawn(&self, check: &Check, meter: &Meter) -> bool {
        let Some(line) = &check.outside else { return true };
        // If a resolved record still named the file, the search would have reported that.
        if self.resolved.contains(&line.file) {
            return true;
        }
        let Some(record) = self.lines_of(&line.file, meter) else { return false };
        !record.has_faults && check.digest.is_some() && !record.digests.contains_key(&line.name)
    }

    /// Whether the line of a check has lost the check's digest, and now has one of these.
    pub fn is_corrected_to(&self, check: &Check, digests: &[Digest], meter: &Meter) -> bool {
        let Some(line) = &check.outside else { return false };
        let Some(record) = self.lines_of(&line.file, meter) else { return false };
        let has = |digest: &Digest| record.has_line(&line.name, digest);
        !record.has_faults && !check.digest.iter().any(has) && digests.iter().any(has)
    }

    /// Says what has become of the record of a check that still fails.
    fn record_now(&self, check: &Check, result: &Recheck, meter: &Meter) -> RecordNow {
        let Some(line) = &check.outside else { return RecordNow::Gone };
        if line.vacant.as_deref().is_some_and(|path| Location::of(path).is_taken()) {
            return RecordNow::MeansAnother;
        }
        let Some(record) = self.lines_of(&line.file, meter) else { return RecordNow::Gone };
        if let Recheck::Fails { digest: Some(actual), .. } = result
            && record.has_line(&line.name, actual)
        {
            return RecordNow::Corrected;
        }
        if let Some(claimed) = &check.digest
            && record.has_line(&line.name, claimed)
        {
            // A resolved record did not fail this reading, so the search has given its line to some other
            // file.
            return if self.resolved.contains(&line.file) { RecordNow::Gone } else { RecordNow::Unchanged };
        }
        if *result == Recheck::Absent && !record.has_faults {
            return RecordNow::Corrected;
        }
        RecordNow::Gone
    }

    fn lines_of(&self, record: &Path, meter: &Meter) -> Option<Arc<RecordLines>> {
        let mut cache = self.cache.lock();
        cache.entry(record.into()).or_insert_with(|| RecordLines::read(record, meter).map(Arc::new)).clone()
    }
}

/// The claims of one list or receipt.
#[derive(Default)]
struct RecordLines {
    /// The digests for each name, as the record writes that name.
    digests: Map<Vec<u8>, Vec<Digest>>,
    /// A part of the record could not be read, so a name that is not in `digests` may still be in the record.
    has_faults: bool,
}

impl RecordLines {
    fn read(key: &Path, meter: &Meter) -> Option<Self> {
        if Location::of(key).is_gone() {
            return None;
        }
        if is_receipt(key) {
            return Some(Self::read_receipt(key, meter));
        }
        let record = read_record(key, meter)?;
        let mut lines = Self { has_faults: record.faults().next().is_some(), ..Self::default() };
        lines.add(record.claims());
        lines.add(record.opex_members.as_deref().unwrap_or_default());
        Some(lines)
    }

    fn read_receipt(key: &Path, meter: &Meter) -> Self {
        let bytes = Source::read_all(key, limits::RECEIPT_BYTES, meter).unwrap_or_default();
        let mut claims = OutsideClaims::default();
        claims.add_receipt(key, &bytes);
        // A sound receipt always has a claim on the whole zip.
        let mut lines = Self { has_faults: claims.whole.is_empty(), ..Self::default() };
        for manifest in &claims.manifests {
            lines.add(&manifest.claims);
        }
        for claim in &claims.whole {
            lines.add(claim.record.claims());
        }
        lines
    }

    fn add(&mut self, claims: &[Claim]) {
        for claim in claims {
            let digests = self.digests.entry(claim.name.to_vec()).or_default();
            if let Some(digest) = &claim.digest {
                digests.push(digest.clone());
            }
        }
    }

    fn has_line(&self, name: &[u8], digest: &Digest) -> bool {
        let Some(digests) = self.digests.get(name) else { return false };
        digests.iter().any(|listed| listed.bytes == digest.bytes)
    }
}

fn is_receipt(record: &Path) -> bool {
    file_name(record).ends_with(receipt::SUFFIX.as_bytes())
}

/// Returns the path that a line names as it is written, if nothing is there and the line was held against
/// another file: the package at `key`, or its `member`.
fn vacant_path(line: &OutsideLine, key: &Path, member: Option<&MemberPath>) -> Option<PathBuf> {
    let is_named_after_package = line.file.with_extension("") == key;
    if is_receipt(&line.file) || is_named_after_package || leaves_package(&line.name) {
        return None;
    }
    let written = line.file.parent()?.join(MemberPath::new(&line.name).as_path());
    let checked = match member {
        Some(member) => key.join(member.as_path()),
        None => key.to_path_buf(),
    };
    if written != checked && Location::of(&written).is_gone() { Some(written) } else { None }
}
