//! A [`Summary`] adds up the reports of one job, and notes whatever got no report of its own.
//! It gives the job's exit status, and the sentences that end its output. Those sentences count everything that
//! was left out or left over, so that nobody takes it for audited.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    path::Path,
};

use serde::Serialize;

use super::{
    format::JobKind,
    left_out::{self, first_few, left_out_lines},
    package::Report,
    presentation::Presentation,
};
use crate::{
    collection::PassedOver,
    migrate::extract::WrittenFiles,
    model::{Code, Finding, Outcome, Verdict, exit_status, text},
    store::{Location, Traffic},
};

/// The loose files that got no row, because nothing is wrong with them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct LooseFiles {
    /// How many matched their baselines or their checksums.
    pub matched: u64,
    /// How many were seen for the first time, and became their own baselines.
    pub new: u64,
    /// How many were audited recently enough.
    pub not_due: u64,
}

/// The totals of one job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// How many packages were reported.
    pub packages: u64,
    /// Their size on disk.
    pub size: u64,
    /// How many packages got each verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// How many packages had each outcome.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outcomes: BTreeMap<Outcome, u64>,
    /// How many packages a listing could not read.
    pub not_read: u64,
    /// How many packages were audited recently enough.
    pub not_due: u64,
    /// How many packages were not started, or not finished.
    pub left_over: u64,
    /// How many of those wait for an object in cold storage. Each of them has a row.
    #[serde(skip_serializing_if = "is_zero")]
    pub in_cold_storage: u64,
    /// How many packages were found deleted after their migration, and were retired.
    pub retired_as_migrated: u64,
    /// Whether the job was cancelled.
    pub interrupted: bool,
    /// The size of the sources that have an output.
    pub size_before: u64,
    /// The size of those outputs. In a plan, it is the most that they can take.
    pub size_after: u64,
    /// What an extraction wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<WrittenFiles>,
    /// Whether a migration or a copy was only planned.
    #[serde(skip)]
    pub is_plan_to_write: bool,
    /// In a plan, the free space at the destination, if its store can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub free_space: Option<u64>,
    /// In the plan of a copy, the bytes that would be copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_to_copy: Option<u64>,
    /// How many loose files, hidden files and records had each outcome in a copy, and have no row.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub other_files: BTreeMap<Outcome, u64>,
    /// For each kind of thing that only receipts hold, the number of packages.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub only_in_receipts: BTreeMap<String, u64>,
    /// The records outside packages that still name a migrated container.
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
    /// The copies that a repair has turned to, and that fail their own audits.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub failing_copies: BTreeSet<String>,
    /// The copies of a collection that a repair could not use, each with the cause. Any of them fails the job.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unusable_copies: BTreeMap<String, String>,
    /// Whether an accept was only rehearsed.
    #[serde(skip)]
    pub is_dry_run: bool,
    /// Whether the job is a disposal, in which loose files and records have rows like packages.
    #[serde(skip)]
    pub is_disposal: bool,
    /// Whether a disposal was only planned.
    #[serde(skip)]
    pub is_plan_to_dispose: bool,
    /// Whether the exit status is that of an audit, whatever the outcomes, as it is for a repair.
    #[serde(skip)]
    pub exits_by_verdicts: bool,
    /// What went to and from object stores.
    #[serde(skip_serializing_if = "Traffic::is_empty")]
    pub object_storage: Traffic,
    /// The files and folders that `--exclude` and `.fondsignore` left out. A folder counts as one.
    pub excluded: u64,
    /// Everything else that was met and was not audited.
    pub passed_over: Vec<PassedOver>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Summary {
    /// The totals of a job on a single package.
    pub(crate) fn of_report(report: &Report) -> Self {
        let mut summary = Self::default();
        summary.add(report);
        summary
    }

    /// The exit status that one report asks for. Any but 0 means that its package needs attention.
    pub(super) fn exit_status_of(report: &Report, job_kind: JobKind) -> u8 {
        Self { exits_by_verdicts: job_kind == JobKind::Repair, ..Self::of_report(report) }.exit_status()
    }

    /// Counts one more report.
    pub fn add(&mut self, report: &Report) {
        let size = report.identity.size.unwrap_or(0);
        self.packages += 1;
        self.size = self.size.saturating_add(size);
        if let Some(verdict) = report.audit.verdict {
            *self.verdicts.entry(verdict).or_default() += 1;
        }
        if report.is_left_over() {
            self.left_over += 1;
            self.in_cold_storage += 1;
        }
        if let Some(outcome) = report.outcome() {
            *self.outcomes.entry(outcome).or_default() += 1;
        } else if report.audit.verdict.is_none()
            && !report.is_left_over()
            && report.findings.iter().any(shows_failed_reading)
        {
            self.not_read += 1;
        }
        if let Some(output) = report.output() {
            if let Some(output_size) = output.size {
                self.size_before = self.size_before.saturating_add(size);
                self.size_after = self.size_after.saturating_add(output_size);
            }
            self.written.clone_from(&output.written);
            for kind in &output.only_in_receipt {
                *self.only_in_receipts.entry(kind.clone()).or_default() += 1;
            }
        }
        for finding in &report.findings {
            if finding.code == Code::StaleRecord
                && let Some(record) = &finding.record
            {
                self.stale_records.insert(record.text().into());
            }
        }
    }

    /// The exit status is 1 if anything failed, else 3 if anything stays unchecked, else 0.
    pub fn exit_status(&self) -> u8 {
        if self.has_failure() {
            exit_status::FAILURE
        } else if self.is_unfinished() || self.has_unverified() {
            exit_status::UNVERIFIED
        } else {
            exit_status::SUCCESS
        }
    }

    /// A job that has outcomes succeeds or fails by them, whatever the verdicts of its packages.
    fn has_outcomes(&self) -> bool {
        !self.outcomes.is_empty()
    }

    pub(crate) fn has_failure(&self) -> bool {
        if self.not_read > 0 || !self.unusable_copies.is_empty() {
            return true;
        }
        if self.has_outcomes() && !self.exits_by_verdicts {
            self.outcomes.keys().any(|&outcome| exit_status::of_outcome(outcome) == exit_status::FAILURE)
        } else {
            self.verdicts.keys().any(|verdict| verdict.is_failure())
        }
    }

    fn has_unverified(&self) -> bool {
        if self.has_outcomes() && !self.exits_by_verdicts {
            return false;
        }
        self.verdicts.contains_key(&Verdict::Unverified) || self.has_unchecked_files()
    }

    /// Whether files outside the packages had nothing to be checked against, or a list had nothing to check.
    pub(super) fn has_unchecked_files(&self) -> bool {
        self.holds_only_new_files || !self.unchecked_lists.is_empty()
    }

    /// Whether the job stopped before it had done all that it was asked to.
    pub(super) fn is_unfinished(&self) -> bool {
        self.left_over > 0 || self.interrupted
    }

    /// The whole summary as sentences: the [headline](Self::headline), then the
    /// [further lines](Self::further_lines).
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.headline()];
        lines.extend(self.further_lines());
        lines
    }

    /// The sentence that counts the packages, such as `3 packages, 1.50 MiB: 2 intact, 1 damaged.`
    /// It gives their outcomes if there are any, and otherwise their verdicts.
    pub fn headline(&self) -> String {
        let packages = text::count(self.packages, self.row_noun());
        let size = text::size(self.size);
        let results = if self.has_outcomes() { tally(&self.outcomes) } else { self.tally_of_verdicts() };
        if results.is_empty() {
            format!("{packages}, {size}.")
        } else {
            format!("{packages}, {size}: {results}.")
        }
    }

    /// The sentences that follow the headline, if any. The names in them are not yet escaped.
    pub fn further_lines(&self) -> Vec<String> {
        self.further_lines_with(left_out_lines(&self.passed_over, self.excluded))
    }

    /// The whole summary for a table, where what was passed over takes one line.
    pub(super) fn table_lines(&self, presentation: &Presentation) -> Vec<String> {
        let left_out = left_out::in_brief(&self.passed_over, self.excluded, presentation);
        [vec![self.headline()], self.further_lines_with(left_out)].concat()
    }

    fn further_lines_with(&self, left_out: Vec<String>) -> Vec<String> {
        let mut lines = Vec::new();
        if self.has_outcomes() && !self.verdicts.is_empty() {
            lines.push(format!("Verdicts: {}.", self.tally_of_verdicts()));
        }
        lines.extend(self.migration_lines());
        lines.extend(self.written.iter().flat_map(WrittenFiles::sentences));
        lines.extend(self.run_lines());
        lines.extend(self.collection_lines());
        lines.extend(left_out);
        lines.extend(traffic_line(self.object_storage));
        lines
    }

    fn row_noun(&self) -> &'static str {
        if self.is_disposal { "item" } else { "package" }
    }

    /// The best verdict comes first.
    fn tally_of_verdicts(&self) -> String {
        tally(self.verdicts.iter().rev())
    }

    /// The sentences about what a migration wrote, or would write.
    fn migration_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let before = text::size(self.size_before);
        let after = text::size(self.size_after);
        if self.is_plan_to_write {
            let free =
                self.free_space.map(|free| format!("; {} is free", text::size(free))).unwrap_or_default();
            let zips = format!("zips of {before} of sources need at most {after}");
            let needs = match self.size_to_copy.map(text::size) {
                None => zips,
                Some(copies) if self.size_after == 0 => format!("copies need {copies}"),
                Some(copies) => format!("{zips}, and the copies {copies}"),
            };
            lines.push(format!("The {needs}{free}. Nothing was written."));
        } else if self.size_after > 0 {
            let percent = self.size_after as f64 * 100.0 / self.size_before.max(1) as f64;
            lines.push(format!("{before} became {after} ({percent:.1}%)."));
        }
        if !self.only_in_receipts.is_empty() {
            let kinds: Vec<String> =
                self.only_in_receipts.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
            lines.push(format!("Only the receipts hold: {}.", kinds.join(", ")));
        }
        if !self.stale_records.is_empty() {
            lines.push(format!("Still naming an old container: {}.", first_few(self.stale_records.iter())));
        }
        lines
    }

    /// The sentences about packages that the run did not audit, and about how the run ended.
    fn run_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.not_read > 0 {
            lines.push(format!("{} could not be read.", text::count(self.not_read, "package")));
        }
        if self.retired_as_migrated > 0 {
            let packages = text::count(self.retired_as_migrated, "package");
            lines.push(format!("{packages} gone after migration, and retired."));
        }
        if self.not_due > 0 {
            lines.push(format!("{} not due.", text::count(self.not_due, "package")));
        }
        if self.interrupted {
            lines.push("Interrupted.".into());
        }
        if self.left_over > 0 {
            let cold = match self.in_cold_storage {
                0 => String::new(),
                count => format!(", {count} because of cold storage"),
            };
            lines.push(format!("{} left over{cold}.", text::count(self.left_over, self.row_noun())));
        }
        if self.is_plan_to_dispose {
            lines
                .push("Nothing was deleted. With --yes, what is planned is proven again and deleted.".into());
        }
        if self.is_dry_run {
            lines.push("This was a dry run: the ledger is as it was.".into());
        }
        lines
    }

    /// The sentences about loose files, checksum lists and folders.
    fn collection_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let LooseFiles { matched, new, not_due } = self.loose_files;
        let loose_files = matched + new + not_due;
        if loose_files > 0 {
            let counts = [("matched", matched), ("new", new), ("not due", not_due)];
            let counts = tally(counts.into_iter().filter(|(_, count)| *count > 0));
            lines.push(format!("{}: {counts}.", text::count(loose_files, "loose file")));
        }
        if !self.other_files.is_empty() {
            let files = text::count(self.other_files.values().sum::<u64>(), "other file");
            lines.push(format!("{files}: {}.", tally(&self.other_files)));
        }
        if self.holds_only_new_files {
            lines.push(
                "There was nothing to check the new files against. The next audit holds them to this one."
                    .into(),
            );
        }
        if !self.unchecked_lists.is_empty() {
            let lists = first_few(self.unchecked_lists.iter());
            lines.push(format!("Unchecked, because no line leads to a file here: {lists}."));
            lines.push("  If such a list is about something else, `fonds accept LIST` says so.".into());
        }
        for (copy, cause) in &self.unusable_copies {
            lines.push(format!("{copy} was left out: {cause}."));
        }
        if !self.failing_copies.is_empty() {
            let copies = first_few(self.failing_copies.iter());
            lines.push(format!("These copies fail too: {copies}."));
            lines.push("  `fonds repair COPY --from PATH` mends them.".into());
        }
        let mut by_question: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for folder in &self.vanished_folders {
            by_question.entry(question_about_vanished(Path::new(folder))).or_default().push(folder);
        }
        for (question, folders) in by_question {
            lines.push(format!("Everything known is gone from {}. {question}", first_few(folders.iter())));
        }
        lines
    }
}

/// A listing gives no verdicts, so only a finding can show that it could not read a package.
fn shows_failed_reading(finding: &Finding) -> bool {
    matches!(finding.verdict(), Verdict::Missing | Verdict::Unreadable | Verdict::Damaged)
}

/// What to ask oneself before believing that everything in a folder is lost.
pub fn question_about_vanished(folder: &Path) -> &'static str {
    if Location::of(folder).is_remote() { "Is the endpoint the right one?" } else { "Is the disk mounted?" }
}

/// The sentence about what an object store bills for, if one was used.
pub fn traffic_line(traffic: Traffic) -> Option<String> {
    let (fetched, sent) = (text::size(traffic.bytes_fetched), text::size(traffic.bytes_sent));
    let requests = text::count(traffic.requests, "request");
    (!traffic.is_empty())
        .then(|| format!("Object storage: {fetched} fetched and {sent} sent, in {requests}."))
}

/// Joins counts with their labels, as in `2 intact, 1 damaged`.
pub(super) fn tally(counts: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    let parts: Vec<String> = counts.into_iter().map(|(label, count)| format!("{count} {label}")).collect();
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary_of(verdicts: &[Verdict], outcomes: &[Outcome]) -> Summary {
        Summary {
            packages: verdicts.len() as u64,
            verdicts: verdicts.iter().map(|&verdict| (verdict, 1)).collect(),
            outcomes: outcomes.iter().map(|&outcome| (outcome, 1)).collect(),
            ..Summary::default()
        }
    }

    #[test]
    fn a_failure_outranks_what_is_unverified_and_outcomes_outrank_verdicts() {
        let cases = [
            (summary_of(&[Verdict::Intact, Verdict::Unchanged], &[]), 0),
            (summary_of(&[Verdict::Intact, Verdict::Unverified], &[]), 3),
            (summary_of(&[Verdict::Invalid, Verdict::Unverified], &[]), 1),
            (summary_of(&[Verdict::Damaged], &[Outcome::Accepted]), 0),
            (summary_of(&[Verdict::Unverified], &[Outcome::Repacked]), 0),
            (summary_of(&[Verdict::Intact], &[Outcome::Refused]), 1),
            (Summary { left_over: 1, ..summary_of(&[], &[Outcome::Repacked]) }, 3),
            (Summary { not_read: 1, interrupted: true, ..Summary::default() }, 1),
            (Summary { holds_only_new_files: true, ..Summary::default() }, 3),
        ];
        for (summary, status) in cases {
            assert_eq!(summary.exit_status(), status, "{summary:?}");
        }
    }

    #[test]
    fn the_lines_are_the_headline_and_the_further_lines() {
        let summary = Summary { not_due: 1, ..summary_of(&[Verdict::Damaged, Verdict::Intact], &[]) };
        assert_eq!(summary.headline(), "2 packages, 0 B: 1 intact, 1 damaged.");
        assert_eq!(summary.further_lines(), ["1 package not due."]);
        assert_eq!(summary.lines(), ["2 packages, 0 B: 1 intact, 1 damaged.", "1 package not due."]);
    }
}
