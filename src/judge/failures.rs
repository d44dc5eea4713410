//! No failure is forgotten. A check is one recorded checksum or size of one file. A check that has failed is
//! *open*, and is held against every later reading, even if its record has gone. It is closed when it passes,
//! when the record is shown to have been at fault, or by `fonds accept`.

use super::{
    knowledge::LedgerKnowledge,
    reading::{ReadContent, Reading, Rechecked, RecordNow},
};
use crate::{
    audit::Recheck,
    ledger::{PackageState, Trust},
    model::{Code, Finding, Map, Set, text},
    standard::Check,
};

/// How a reading fares with the failures of earlier readings.
#[derive(Default)]
pub struct Failures {
    /// A finding for each open check that still fails, and that the reading's own records no longer make.
    pub findings: Vec<Finding>,
    /// The checks that fail in this reading, and are not open yet.
    pub new: Vec<Check>,
    /// The path had open checks, and this reading closes them all.
    pub have_cleared: bool,
    /// The path of a record that still has one of the checks in `findings`.
    pub still_recorded_in: Option<String>,
}

/// Whether the file was there when its checks were opened.
#[derive(Clone, Copy, PartialEq)]
enum OpenedWhile {
    Present,
    /// A record named the file before it was ever seen.
    Absent,
}

impl Failures {
    /// `state` is the state that the reading is held to.
    pub fn of(reading: &Reading, state: Option<&PackageState>, known: &LedgerKnowledge) -> Self {
        let mut failures = Self { new: newly_failed(reading, state), ..Self::default() };

        if let Some(state) = state
            && !state.open_checks.is_empty()
        {
            let is_first_sight = known.state.as_ref().is_some_and(PackageState::was_never_seen);
            let opened = if is_first_sight { OpenedWhile::Absent } else { OpenedWhile::Present };
            let still_open = failures.hold_to_open_checks(reading, state, opened);
            failures.have_cleared = still_open == 0 && reading.fingerprint().is_some();
        }

        for other_name in &known.other_names {
            failures.hold_to_open_checks(reading, other_name, OpenedWhile::Present);
        }

        // A file that has checks of its own is judged by those. What a list here confirms is no copy of
        // damage, whatever became of another package.
        let has_own_checks =
            failures.are_any_left() || !reading.audit.failed.is_empty() || !reading.audit.passed.is_empty();
        if let Some(twin) = &known.failed_twin
            && !has_own_checks
        {
            failures.take_over_from(twin);
        }
        failures
    }

    /// Whether an earlier failure still counts against the reading, apart from those that its records repeat.
    pub fn are_any_left(&self) -> bool {
        !self.findings.is_empty()
    }

    /// Adds a finding for each open check of `state` that still fails. Returns how many checks stay open.
    fn hold_to_open_checks(&mut self, reading: &Reading, state: &PackageState, opened: OpenedWhile) -> usize {
        let failed_again: Set<_> = reading.audit.failed.iter().map(Check::demand).collect();
        let rechecks: Map<_, &Rechecked> =
            reading.rechecks.iter().map(|rechecked| (rechecked.check.demand(), rechecked)).collect();
        let is_partial = matches!(reading.content, ReadContent::Unknown | ReadContent::Part { .. });

        let mut still_open = 0;
        for check in &state.open_checks {
            // The reading's own records have a finding for this check already.
            if failed_again.contains(&check.demand()) {
                still_open += 1;
                continue;
            }
            let (result, record) = match rechecks.get(&check.demand()) {
                Some(rechecked) => (&rechecked.result, rechecked.record),
                None => (&Recheck::NotRead, RecordNow::Gone),
            };
            if *result == Recheck::Passes || was_record_at_fault(check, record, opened, reading, state) {
                continue;
            }
            still_open += 1;
            // A reading that never came to the file says nothing about it.
            if *result == Recheck::NotRead && is_partial {
                continue;
            }
            self.findings.push(failed_before(check, result, reading));
            if record == RecordNow::Unchanged {
                self.still_recorded_in =
                    check.outside.as_ref().map(|line| text::from_path(&line.file).into());
            }
        }
        still_open
    }

    /// The same bytes fail the same checks. No record makes the checks here, so `accept` can clear them.
    fn take_over_from(&mut self, twin: &PackageState) {
        if let Some(first) = twin.open_checks.first() {
            let path = text::from_path(&twin.path);
            let message = format!("it has the very content with which {path} failed a checksum");
            self.findings.push(Finding::new(Code::FailedBefore, message).in_record(&first.record));
        }
        for check in &twin.open_checks {
            self.new.push(Check { outside: None, ..check.clone() });
        }
    }
}

/// The checks that the reading fails, without those that are open already.
fn newly_failed(reading: &Reading, state: Option<&PackageState>) -> Vec<Check> {
    let open: Set<_> = match state {
        Some(state) => state.open_checks.iter().map(Check::demand).collect(),
        None => Set::default(),
    };
    reading.audit.failed.iter().filter(|check| !open.contains(&check.demand())).cloned().collect()
}

/// Whether the failure of a check is shown to have been the record's, and not the file's.
fn was_record_at_fault(
    check: &Check,
    record: RecordNow,
    opened: OpenedWhile,
    reading: &Reading,
    state: &PackageState,
) -> bool {
    let matches_baseline = state.baseline.is_some() && state.baseline == reading.fingerprint();
    match record {
        RecordNow::Unchanged => false,
        RecordNow::MeansAnother => true,
        RecordNow::Corrected => {
            let matched_a_record_before = matches_baseline && state.trust == Trust::VouchedFor;
            // What a record got wrong while the file was absent was never the file's failure.
            matched_a_record_before || opened == OpenedWhile::Absent
        }
        RecordNow::Gone => {
            // The baseline includes the package's own records, so they too are as they were.
            let record_is_in_package = check.outside.is_none() && check.member.is_some();
            record_is_in_package && matches_baseline && state.trust != Trust::Contradicted
        }
    }
}

/// The finding for an open check that still fails.
fn failed_before(check: &Check, result: &Recheck, reading: &Reading) -> Finding {
    let message = if *result == Recheck::Absent {
        "it was recorded and failed an earlier audit, and it is absent".into()
    } else {
        let what = check.digest.as_ref().map_or("size", |digest| digest.algorithm.name());
        format!("it failed its recorded {what} in an earlier audit, and has not passed it since")
    };
    let mut finding =
        Finding::new(Code::FailedBefore, message).in_record(&check.record.seen_from(&reading.root));
    finding.member = check.member.as_ref().map(|member| member.seen_from(&reading.root));
    match (result, &check.digest) {
        (Recheck::Fails { digest: Some(actual), .. }, Some(expected)) => finding.values(expected, actual),
        (Recheck::Fails { size, .. }, None) => finding.values(check.size.unwrap_or_default(), size),
        _ => finding,
    }
}
