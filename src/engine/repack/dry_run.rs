//! A dry run of `repack` foresees what it can without reading every package: from the listing, from a look at
//! the output folder, and from the ledger. A package that is `planned` may still be refused when its bytes
//! are read.

use std::path::Path;

use super::{options::RepackOptions, planned_migration::PlannedMigration};
use crate::{
    audit::Listing,
    collection::Package,
    engine::{error::Error, instance::Engine, knowledge::Knowledge, reading::PreparedReading},
    judge::Judgement,
    ledger::PackageState,
    migrate::{leaves_folder_on_windows, repack::reason_to_refuse},
    model::{Code, Finding, Outcome, Verdict, text},
    standard::receipt,
    store::Location,
    threads::Control,
};

/// The allowance for the end of a zip, and for the part of its receipt that is not about members.
const BYTES_PER_PACKAGE: u64 = 4096;
/// The allowance for a member's headers and its entry in the receipt, apart from its path.
const BYTES_PER_MEMBER: u64 = 512;
/// A path is in the local header, in the central directory and in the receipt.
const COPIES_OF_A_PATH: u64 = 3;
/// A member that does not compress is allowed to grow by one byte in this many.
const BYTES_PER_BYTE_OF_GROWTH: u64 = 10_000;

/// Refuses a package if its listing or its destination shows a reason. Otherwise notes the space that it
/// needs.
pub fn foresee_by_listing(planned: &mut PlannedMigration, listing: &Listing, options: &RepackOptions) {
    let output = planned.output.clone().unwrap_or_default();
    let output_exists = Location::of(&output).is_taken();
    let is_damaged = planned.report.findings.iter().any(|finding| finding.verdict() < Verdict::Changed);
    if output_exists && !Location::of(&receipt::path_for(&output)).is_taken() {
        planned.refuse(format!("{} exists, and has no receipt", text::from_path(&output)));
    } else if is_damaged && !options.keep_damaged {
        planned.refuse("the source is damaged or cannot be read");
    } else if listing.members.iter().any(|member| member.path.climbs()) {
        planned.refuse("a member's path climbs with \"..\"");
    } else if listing.members.iter().any(|member| leaves_folder_on_windows(member.path.bytes())) {
        planned.refuse("a member's path would leave its folder on Windows");
    } else if output_exists {
        let remark =
            Finding::new(Code::Skipped, "its zip exists, and would only be checked against its receipt");
        // Only the remark is added. The outcome stays open, because the ledger has yet to be asked.
        planned.report.amend(|judgement| {
            let with_remark = judgement.with_outcome(Outcome::Planned, [remark]);
            Judgement { outcome: None, ..with_remark }
        });
    } else {
        planned.most_space = Some(most_space(listing));
    }
}

/// Returns the most bytes that a zip and its receipt can take, which is when no member compresses.
fn most_space(listing: &Listing) -> u64 {
    let mut total = BYTES_PER_PACKAGE;
    for member in &listing.members {
        let paths = COPIES_OF_A_PATH * member.path.bytes().len() as u64;
        let overhead = member.size / BYTES_PER_BYTE_OF_GROWTH + BYTES_PER_MEMBER + paths;
        total = total.saturating_add(member.size).saturating_add(overhead);
    }
    total
}

impl Engine {
    /// Settles a package of a dry run, whose zip would have the key `zip`. The source is read only if the
    /// ledger gives cause to doubt it, or if its content must be known to tell whether the zip may be
    /// written.
    pub(super) fn foresee_by_ledger(
        &self,
        planned: &mut PlannedMigration,
        zip: &Path,
        knowledge: &Knowledge,
        options: &RepackOptions,
        control: &Control,
    ) -> Result<(), Error> {
        let package = planned.package;
        let known = knowledge.ask(|ledger| knowledge.expected_at(ledger, &package.key))?;
        let is_doubted = known.as_ref().is_some_and(|state| gives_cause_for_doubt(state, package));
        let mut content = known.and_then(|state| state.baseline);
        let prepared = PreparedReading::new(package, knowledge);
        if is_doubted || !knowledge.open_checks(package).is_empty() {
            let unjudged = self.read_alone(&prepared, control)?;
            let judgement = knowledge.judge(&unjudged.reading, unjudged.file)?;
            if let Some(cause) = reason_to_refuse(&judgement, options.keep_damaged) {
                planned.report = std::mem::take(&mut planned.report).with(judgement);
                planned.refuse(cause);
                return Ok(());
            }
            content = unjudged.reading.sound_content();
        }
        if content.is_none() && knowledge.ask(|ledger| knowledge.expected_at(ledger, zip))?.is_some() {
            content = self.read_alone(&prepared, control)?.reading.sound_content();
        }
        match knowledge.objection_to_writing(zip, content.as_ref(), Some(&package.key))? {
            Some(objection) => planned.refuse(objection.message),
            None => planned.report.amend(|judgement| judgement.with_outcome(Outcome::Planned, [])),
        }
        Ok(())
    }
}

/// Whether a package failed its last audit, was audited at another path, or is a file that has been modified
/// since.
fn gives_cause_for_doubt(state: &PackageState, package: &Package) -> bool {
    let is_modified =
        package.status().is_some_and(|status| status.is_file() && state.stamp != Some(status.stamp()));
    state.verdict.is_some_and(Verdict::is_failure) || state.path != package.key || is_modified
}
