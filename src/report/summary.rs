//! The totals of a job, and its exit status.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Outcome, PassedOver, Report};
use crate::model::{Code, Verdict, text};

/// The loose files that got no row, because nothing is wrong with them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct LooseFiles {
    /// They matched their baselines or their checksums.
    pub matched: u64,
    /// They were seen for the first time, and are now their own baselines.
    pub new: u64,
    /// They were audited recently enough.
    pub not_due: u64,
}

/// The totals of one job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// The packages that were reported.
    pub packages: u64,
    /// Their size on disk.
    pub size: u64,
    /// How many got each verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// How many had each outcome.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outcomes: BTreeMap<Outcome, u64>,
    /// Packages that a listing could not read.
    pub not_read: u64,
    /// Packages that were audited recently enough.
    pub not_due: u64,
    /// Packages that were not started, or not finished.
    pub left_over: u64,
    /// Packages that were deleted after their migration, and are now retired.
    pub retired_as_migrated: u64,
    /// Whether the job was cancelled.
    pub interrupted: bool,
    /// The size of the sources that have an output.
    pub size_before: u64,
    /// The size of those outputs; in a plan, the most that they can take.
    pub size_after: u64,
    /// In a plan, the free space at the destination.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub free_space: Option<u64>,
    /// For each kind of thing that only receipts hold, the number of packages.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub only_in_receipts: BTreeMap<String, u64>,
    /// Outside records that still name a migrated container.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub stale_records: BTreeSet<String>,
    /// The loose files that have no row.
    pub loose_files: LooseFiles,
    /// Whether some PATH holds nothing but new loose files, so that nothing in it could be checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub holds_only_new_files: bool,
    /// The checksum lists that could not be tied to any file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked_lists: Vec<String>,
    /// The folders that are empty or gone though packages are known in them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub vanished_folders: BTreeSet<String>,
    /// Whether an accept was only rehearsed.
    #[serde(skip)]
    pub is_dry_run: bool,
    /// The files and folders that `--exclude` and `.fondsignore` left out. A folder counts as one.
    pub excluded: u64,
    /// Everything else that was met and was not audited.
    pub passed_over: Vec<PassedOver>,
}

fn tally<K: std::fmt::Display>(counts: impl IntoIterator<Item = (K, u64)>) -> String {
    counts.into_iter().map(|(what, count)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}

impl Summary {
    /// Counts one more report.
    pub fn add(&mut self, report: &Report) {
        self.packages += 1;
        self.size = self.size.saturating_add(report.identity.size.unwrap_or(0));
        if let Some(verdict) = report.audit.verdict {
            *self.verdicts.entry(verdict).or_default() += 1;
        }
        match report.outcome() {
            Some(outcome) => *self.outcomes.entry(outcome).or_default() += 1,
            None => {
                self.not_read += u64::from(
                    report.audit.verdict.is_none()
                        && report.findings.iter().any(|finding| finding.verdict() <= Verdict::Damaged),
                )
            }
        }
        if let Some(size) = report.output().and_then(|output| output.size) {
            self.size_before = self.size_before.saturating_add(report.identity.size.unwrap_or(0));
            self.size_after = self.size_after.saturating_add(size);
        }
        for kind in report.output().iter().flat_map(|output| &output.only_in_receipt) {
            *self.only_in_receipts.entry(kind.clone()).or_default() += 1;
        }
        let stale = report.findings.iter().filter(|finding| finding.code == Code::StaleRecord);
        self.stale_records.extend(stale.filter_map(|finding| Some(finding.record.as_ref()?.text().into())));
    }

    /// 1 if anything failed, else 3 if anything stays unchecked, else 0.
    pub fn exit_status(&self) -> u8 {
        let of_verdicts =
            self.verdicts.keys().map(|verdict| verdict.exit_status()).filter(|_| self.outcomes.is_empty());
        let failed = self.not_read > 0
            || self.outcomes.keys().any(|outcome| matches!(outcome, Outcome::Refused | Outcome::Failed));
        let is_unchecked =
            self.outcomes.is_empty() && (self.holds_only_new_files || !self.unchecked_lists.is_empty());
        let unfinished = self.left_over > 0 || self.interrupted || is_unchecked;
        of_verdicts
            .chain(failed.then_some(1))
            .chain(unfinished.then_some(3))
            .filter(|&status| status > 0)
            .min()
            .unwrap_or(0)
    }

    /// The summary as sentences. Names in them are not yet escaped.
    pub fn lines(&self) -> Vec<String> {
        let verdicts = tally(self.verdicts.iter().rev().map(|(verdict, count)| (verdict, *count)));
        let results = if self.outcomes.is_empty() {
            verdicts.clone()
        } else {
            tally(self.outcomes.iter().map(|(outcome, count)| (outcome, *count)))
        };
        let results = if results.is_empty() { results } else { format!(": {results}") };
        let mut lines =
            vec![format!("{}, {}{results}.", text::count(self.packages, "package"), text::size(self.size))];
        let mut say = |applies: bool, line: String| lines.extend(applies.then_some(line));
        say(!self.outcomes.is_empty() && !verdicts.is_empty(), format!("Verdicts: {verdicts}."));
        let (before, after) = (text::size(self.size_before), text::size(self.size_after));
        match self.free_space {
            Some(free) => say(
                true,
                format!(
                    "The zips of {before} of sources need at most {after}; {} is free. Nothing was written.",
                    text::size(free)
                ),
            ),
            None => say(
                self.size_after > 0,
                format!(
                    "{before} became {after} ({:.1}%).",
                    self.size_after as f64 * 100.0 / self.size_before.max(1) as f64
                ),
            ),
        }
        let kinds: Vec<_> =
            self.only_in_receipts.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
        say(!kinds.is_empty(), format!("Only the receipts hold: {}.", kinds.join(", ")));
        say(
            !self.stale_records.is_empty(),
            format!("Still naming an old container: {}.", some_of(self.stale_records.iter().cloned())),
        );
        say(self.not_read > 0, format!("{} could not be read.", text::count(self.not_read, "package")));
        say(
            self.retired_as_migrated > 0,
            format!(
                "{} gone after migration, and retired.",
                text::count(self.retired_as_migrated, "package")
            ),
        );
        say(self.not_due > 0, format!("{} not due.", text::count(self.not_due, "package")));
        say(self.interrupted, "Interrupted.".into());
        say(self.left_over > 0, format!("{} left over.", text::count(self.left_over, "package")));
        say(self.is_dry_run, "This was a dry run: the ledger is as it was.".into());
        lines.extend(self.collection_lines());
        lines.extend(left_out_lines(&self.passed_over, self.excluded));
        lines
    }

    /// What is to be said of loose files, lists and folders.
    fn collection_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let LooseFiles { matched, new, not_due } = self.loose_files;
        let counts = [("matched", matched), ("new", new), ("not due", not_due)];
        if matched + new + not_due > 0 {
            let counts = tally(counts.into_iter().filter(|(_, count)| *count > 0));
            lines.push(format!("{}: {counts}.", text::count(matched + new + not_due, "loose file")));
        }
        if self.holds_only_new_files {
            lines.push(
                "There was nothing to check the new files against. The next audit holds them to this one."
                    .into(),
            );
        }
        if !self.unchecked_lists.is_empty() {
            let lists = some_of(self.unchecked_lists.iter().cloned());
            lines.push(format!("Unchecked, because no line leads to a file here: {lists}."));
            lines.push("  If such a list is about something else, `fonds accept LIST` says so.".into());
        }
        if !self.vanished_folders.is_empty() {
            let folders = some_of(self.vanished_folders.iter().cloned());
            lines.push(format!("Everything known is gone from {folders}. Is the disk mounted?"));
        }
        lines
    }
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 3;
    let more =
        names.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    names.take(SHOWN).collect::<Vec<_>>().join(", ") + &more.unwrap_or_default()
}

pub(super) fn left_out_lines(passed_over: &[PassedOver], excluded: u64) -> Vec<String> {
    let mut by_reason: BTreeMap<&str, Vec<&PassedOver>> = BTreeMap::new();
    passed_over.iter().for_each(|item| by_reason.entry(item.reason).or_default().push(item));
    let detail = |(reason, items): (&str, Vec<&PassedOver>)| {
        format!("  {reason}: {}", some_of(items.iter().map(|item| text::from_path(&item.path).into())))
    };
    let heading = (!passed_over.is_empty())
        .then(|| format!("{} passed over, and not audited:", text::count(passed_over.len(), "item")));
    let excluded =
        (excluded > 0).then(|| format!("{} excluded, and not audited.", text::count(excluded, "item")));
    excluded.into_iter().chain(heading).chain(by_reason.into_iter().map(detail)).collect()
}
