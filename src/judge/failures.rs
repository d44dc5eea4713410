//! No failure is forgotten: a check that failed is held against every later reading, until it passes.

use super::{Content, Memory, Reading, Rechecked, RecordNow};
use crate::{
    audit::Recheck,
    ledger::{PackageState, Trust},
    model::{Code, Finding, Map, Set, text},
    standard::Check,
};

/// How a reading fares with the failures of earlier ones.
#[derive(Default)]
pub struct Failures {
    /// For the open checks that still fail, and that its records no longer make.
    pub findings: Vec<Finding>,
    /// The checks that fail now, and are not open yet.
    pub new: Vec<Check>,
    /// Its path had open checks, and all have passed.
    pub have_cleared: bool,
    /// A record that has one of those checks to this day.
    pub still_recorded_in: Option<String>,
}

impl Failures {
    pub fn of(reading: &Reading, state: Option<&PackageState>, memory: &Memory) -> Self {
        let open = state.map_or(&[][..], |state| &state.failed);
        let is_open: Set<_> = open.iter().map(Check::demand).collect();
        let new = reading.audit.failed.iter().filter(|check| !is_open.contains(&check.demand()));
        let mut failures = Self { new: new.cloned().collect(), ..Self::default() };
        if let Some(state) = state.filter(|_| !open.is_empty()) {
            failures.have_cleared = failures.repeat(
                reading,
                state,
                memory.state.as_ref().is_some_and(PackageState::was_never_seen),
            );
        }
        for other_name in &memory.other_names {
            failures.repeat(reading, other_name, false);
        }
        // What a list here confirms is no copy of damage, whatever became of another package.
        let is_unquestioned = failures.findings.is_empty() && reading.audit.failed.is_empty();
        if let Some(twin) =
            memory.failed_twin.as_ref().filter(|_| is_unquestioned && reading.audit.passed.is_empty())
        {
            failures.take_over(twin);
        }
        failures
    }

    /// Holds the reading against the open checks of a state. Returns whether they are all done with.
    fn repeat(&mut self, reading: &Reading, state: &PackageState, is_first_sight: bool) -> bool {
        let failing_anew: Set<_> = reading.audit.failed.iter().map(Check::demand).collect();
        let rechecks: Map<_, &Rechecked> =
            reading.rechecks.iter().map(|found| (found.check.demand(), found)).collect();
        let mut are_done_with = reading.fingerprint().is_some();
        for check in &state.failed {
            let rechecked = rechecks.get(&check.demand());
            let (result, record) =
                rechecked.map_or((&Recheck::NotRead, RecordNow::Gone), |found| (&found.result, found.record));
            if failing_anew.contains(&check.demand()) {
                are_done_with = false;
                continue;
            }
            // What a record got wrong while the file was absent was never the file's failure.
            let was_never_failed = is_first_sight && record == RecordNow::Corrected;
            if *result == Recheck::Passes || was_never_failed || is_void(check, record, reading, state) {
                continue;
            }
            are_done_with = false;
            if *result == Recheck::NotRead
                && matches!(reading.content, Content::Unknown | Content::Part { .. })
            {
                continue;
            }
            self.findings.push(finding(check, result, reading));
            if record == RecordNow::Unchanged {
                self.still_recorded_in =
                    check.outside.as_ref().map(|line| text::from_path(&line.file).into());
            }
        }
        are_done_with
    }

    /// The same bytes fail the same checks. No record makes them here, so `accept` can clear them.
    fn take_over(&mut self, twin: &PackageState) {
        let path = text::from_path(&twin.path);
        let finding = Finding::new(
            Code::FailedBefore,
            format!("it has the very content with which {path} failed a checksum"),
        );
        self.findings.extend(twin.failed.first().map(|check| finding.in_record(&check.record)));
        self.new.extend(twin.failed.iter().map(|check| Check { outside: None, ..check.clone() }));
    }
}

/// Whether the failure is shown to have been the record's, and not the file's.
fn is_void(check: &Check, record: RecordNow, reading: &Reading, state: &PackageState) -> bool {
    let is_baseline = state.baseline.is_some() && state.baseline == reading.fingerprint();
    match record {
        RecordNow::MeansAnother => true,
        // These bytes matched a record before this one went wrong.
        RecordNow::Corrected => is_baseline && state.trust == Trust::VouchedFor,
        // The baseline includes the package's own records, so they too are as they were.
        RecordNow::Gone => {
            is_baseline
                && check.outside.is_none()
                && check.member.is_some()
                && state.trust != Trust::Contradicted
        }
        RecordNow::Unchanged => false,
    }
}

fn finding(check: &Check, result: &Recheck, reading: &Reading) -> Finding {
    let what = check.digest.as_ref().map_or("size", |digest| digest.algorithm.name());
    let message = match result {
        Recheck::Absent => "it was recorded and failed an earlier audit, and it is absent".into(),
        _ => format!("it failed its recorded {what} in an earlier audit, and has not passed it since"),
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
