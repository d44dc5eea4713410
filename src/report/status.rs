//! `fonds status` tells how a collection stands. A [`CollectionStatus`] has a row for each package, and for each
//! loose file that needs attention. Its totals count every loose file, with or without a row.

use std::{collections::BTreeMap, path::PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    left_out::{self, left_out_lines},
    presentation::Presentation,
    summary::{question_about_vanished, tally, traffic_line},
};
use crate::{
    collection::PassedOver,
    judge::Concern,
    model::{Verdict, exit_status, text},
    store::Traffic,
};

/// How one package or loose file stands.
#[derive(Clone, Debug, Serialize)]
pub struct PackageStatus {
    /// The path under which it was found, or should be.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// Whether it is a loose file, and not a package.
    #[serde(rename = "loose")]
    pub is_loose: bool,
    /// Its size on storage, or else the size that it should have.
    pub size: Option<u64>,
    /// The verdict of its last audit, or `missing` if it is gone.
    pub verdict: Option<Verdict>,
    /// The time of its last audit.
    pub audited: Option<Timestamp>,
    /// How many of the PATHs hold a good copy of its baseline's content.
    pub copies: usize,
    /// Why it needs attention, worst first.
    pub attention: Vec<Concern>,
}

impl PackageStatus {
    /// The exit status that the row asks for.
    pub fn exit_status(&self) -> u8 {
        exit_status_of(self.attention.first())
    }

    pub(super) fn attention_joined_by(&self, separator: &str) -> String {
        let words: Vec<String> = self.attention.iter().map(Concern::to_string).collect();
        words.join(separator)
    }
}

fn exit_status_of(worst: Option<&Concern>) -> u8 {
    worst.map_or(exit_status::SUCCESS, |concern| concern.exit_status())
}

/// The totals of one PATH, or of all. Apart from the first two, they count packages and loose files alike.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StatusTotals {
    /// How many packages there are, or should be.
    pub packages: u64,
    /// How many loose files there are, or should be.
    pub loose_files: u64,
    /// Their size.
    pub size: u64,
    /// How many have each verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// How many need attention for each reason. One may have several reasons.
    pub attention: BTreeMap<Concern, u64>,
    /// The fewest good copies that any of them has.
    pub fewest_copies: Option<usize>,
    /// The oldest of their last audits.
    pub oldest_audit: Option<Timestamp>,
}

impl StatusTotals {
    fn add(&mut self, row: &PackageStatus) {
        if row.is_loose {
            self.loose_files += 1;
        } else {
            self.packages += 1;
        }
        self.size = self.size.saturating_add(row.size.unwrap_or(0));
        if let Some(verdict) = row.verdict {
            *self.verdicts.entry(verdict).or_default() += 1;
        }
        for &concern in &row.attention {
            *self.attention.entry(concern).or_default() += 1;
        }
        self.fewest_copies = self.fewest_copies.into_iter().chain([row.copies]).min();
        self.oldest_audit = self.oldest_audit.into_iter().chain(row.audited).min();
    }

    /// What is counted, as in `3 packages and 1 loose file`.
    pub(super) fn in_words(&self) -> String {
        let packages = text::count(self.packages, "package");
        if self.loose_files == 0 {
            return packages;
        }
        format!("{packages} and {}", text::count(self.loose_files, "loose file"))
    }

    /// Whether several things should be there, and none is.
    fn has_vanished(&self) -> bool {
        let expected = self.packages + self.loose_files;
        expected > 1 && self.attention.get(&Concern::Gone) == Some(&expected)
    }
}

/// The totals of one PATH.
#[derive(Clone, Debug, Serialize)]
pub struct PathStatus {
    /// The PATH as it was given.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// The totals of all that lies under it, even if that lies under another PATH too.
    #[serde(flatten)]
    pub totals: StatusTotals,
    /// Nothing is or should be under it, in any shard. It may be a bare mount point.
    #[serde(skip)]
    is_empty: bool,
}

/// What a status comes to.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StatusSummary {
    /// The totals of all the PATHs.
    #[serde(flatten)]
    pub totals: StatusTotals,
    /// How many good copies were asked for.
    pub min_copies: usize,
    /// The totals of each PATH.
    pub paths: Vec<PathStatus>,
    /// How many files and folders were left out.
    pub excluded: u64,
    /// Everything else that was met, and has no status.
    pub passed_over: Vec<PassedOver>,
    /// What went to and from object stores.
    #[serde(skip_serializing_if = "Traffic::is_empty")]
    pub object_storage: Traffic,
}

impl StatusSummary {
    /// The exit status is 1 if anything is wrong, else 3 if anything waits for an audit, else 0.
    pub fn exit_status(&self) -> u8 {
        exit_status_of(self.totals.attention.keys().next())
    }

    /// The summary as sentences. The names in them are not yet escaped.
    pub fn lines(&self) -> Vec<String> {
        let concerns = self.totals.attention.iter();
        let concerns = concerns.map(|(concern, count)| format!("{count} {concern}: {}", concern.advice()));
        self.lines_with(concerns.collect(), left_out_lines(&self.passed_over, self.excluded))
    }

    /// The summary for a table, which has given the next steps already.
    pub(super) fn table_lines(&self, presentation: &Presentation) -> Vec<String> {
        let mut concerns = Vec::new();
        if !self.totals.attention.is_empty() {
            concerns.push(format!("Attention: {}.", tally(&self.totals.attention)));
        }
        self.lines_with(concerns, left_out::in_brief(&self.passed_over, self.excluded, presentation))
    }

    fn lines_with(&self, concerns: Vec<String>, left_out: Vec<String>) -> Vec<String> {
        let totals = &self.totals;
        let mut headline = format!("{}, {}", totals.in_words(), text::size(totals.size));
        if !totals.verdicts.is_empty() {
            headline += &format!(": {}", tally(totals.verdicts.iter().rev()));
        }
        let mut lines = vec![format!("{headline}.")];
        if let Some(fewest) = totals.fewest_copies
            && (self.paths.len() > 1 || self.min_copies > 0)
        {
            lines.push(format!("The fewest good copies of anything: {fewest}."));
        }
        lines.extend(concerns);
        for PathStatus { path, totals, is_empty } in &self.paths {
            if totals.has_vanished() {
                let question = question_about_vanished(path);
                lines.push(format!("Everything known is gone from {}. {question}", text::from_path(path)));
            } else if *is_empty {
                let path = text::from_path(path);
                lines.push(format!("Nothing is in {path}, and nothing is expected there."));
            }
        }
        lines.extend(left_out);
        lines.extend(traffic_line(self.object_storage));
        lines.push("No content was read.".into());
        lines
    }
}

/// All that `fonds status` has to say.
#[derive(Clone, Debug, Default)]
pub struct CollectionStatus {
    /// The packages, and the loose files that need attention, in path order.
    pub packages: Vec<PackageStatus>,
    /// The totals.
    pub summary: StatusSummary,
    /// The last audit of each package and each loose file, for the HTML page.
    pub(super) last_audits: Vec<Option<Timestamp>>,
}

impl CollectionStatus {
    pub(crate) fn new(paths: Vec<PathBuf>, min_copies: usize) -> Self {
        let paths = paths
            .into_iter()
            .map(|path| PathStatus { path, totals: StatusTotals::default(), is_empty: true })
            .collect();
        Self { summary: StatusSummary { min_copies, paths, ..StatusSummary::default() }, ..Self::default() }
    }

    /// Notes that something lies under the PATHs at these positions, even if it is another shard's to count.
    pub(crate) fn note_content(&mut self, named_paths: &[usize]) {
        for &position in named_paths {
            self.summary.paths[position].is_empty = false;
        }
    }

    /// Counts a package or a loose file that lies under the PATHs at these positions.
    pub(crate) fn add(&mut self, row: PackageStatus, named_paths: &[usize]) {
        self.summary.totals.add(&row);
        for &position in named_paths {
            self.summary.paths[position].totals.add(&row);
        }
        self.last_audits.push(row.audited);
        if !row.is_loose || !row.attention.is_empty() {
            self.packages.push(row);
        }
    }
}
