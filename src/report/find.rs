//! `fonds find` gives a [`FoundFile`] for each file that matches, and a [`FindSummary`]. The summary tells "there
//! is none" from "none was found in what could be searched".

use std::path::PathBuf;

use serde::Serialize;

use super::{left_out::left_out_lines, summary::traffic_line};
use crate::{
    collection::PassedOver,
    model::{Finding, MemberPath, exit_status, text},
    store::Traffic,
};

/// A member or a loose file that a search has found. Its names come from the package, so escape them to show them.
#[derive(Clone, Debug, Serialize)]
pub struct FoundFile {
    /// The package, or the loose file itself.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// The member, from the package's root. A loose file has none.
    pub member: Option<MemberPath>,
    /// Its size in bytes when it is unpacked.
    pub size: u64,
    /// Its BLAKE3 as `blake3:hex`, once that is known.
    pub digest: Option<String>,
    /// The number of its group of duplicates, from 1, if duplicates were sought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<u64>,
}

/// A package or a loose file that could not be searched in full, or whose bytes are wrong.
#[derive(Clone, Debug, Serialize)]
pub struct FindProblem {
    /// The path under which it was found.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// What is wrong with it, worst first.
    pub findings: Vec<Finding>,
}

/// What the duplicates come to.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct DuplicateTotals {
    /// How many contents have more than one file.
    pub groups: u64,
    /// The unpacked bytes of all files but one in each group.
    pub could_save: u64,
}

/// What a search has come to.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FindSummary {
    /// How many packages were to be searched.
    pub packages: u64,
    /// How many loose files were to be searched.
    pub loose_files: u64,
    /// How many files were found.
    pub found: u64,
    /// The size of those files when they are unpacked.
    pub bytes: u64,
    /// The totals of the duplicates, if those were sought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicates: Option<DuplicateTotals>,
    /// What could not be searched in full, or has wrong bytes, in path order.
    pub problems: Vec<FindProblem>,
    /// How many packages and loose files the search did not come to.
    pub left_over: u64,
    /// Whether the search was cancelled.
    pub interrupted: bool,
    /// How many files and folders were excluded.
    pub excluded: u64,
    /// What the search met and did not look into.
    pub passed_over: Vec<PassedOver>,
    /// What went to and from object stores.
    #[serde(skip_serializing_if = "Traffic::is_empty")]
    pub object_storage: Traffic,
}

impl FindSummary {
    /// Whether everything was searched, and no wrong bytes were met.
    pub fn is_complete(&self) -> bool {
        self.problems.is_empty() && self.left_over == 0 && !self.interrupted
    }

    /// As with grep, this is 0 if something was found, 1 if there is nothing, and 2 if the search is not complete.
    pub fn exit_status(&self) -> u8 {
        if !self.is_complete() {
            exit_status::COULD_NOT_RUN
        } else if self.found == 0 {
            exit_status::FAILURE
        } else {
            exit_status::SUCCESS
        }
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.result_line()];
        if let Some(DuplicateTotals { groups: 1.., could_save }) = self.duplicates {
            lines.push(format!("Keeping one of each would save {}, unpacked.", text::size(could_save)));
        }
        lines.extend(left_out_lines(&self.passed_over, self.excluded));
        lines.extend(traffic_line(self.object_storage));
        if !self.problems.is_empty() {
            let count = self.problems.len();
            lines.push(format!("The search is not complete: {count} could not be read, or had wrong bytes."));
        }
        if self.left_over > 0 || self.interrupted {
            lines.push("The search is not complete: it was interrupted.".into());
        }
        lines
    }

    fn result_line(&self) -> String {
        let mut searched = text::count(self.packages, "package");
        if self.loose_files > 0 {
            searched += &format!(" and {}", text::count(self.loose_files, "loose file"));
        }
        if !self.is_complete() {
            searched = format!("what could be read of {searched}");
        }
        let files = format!("{} ({})", text::count(self.found, "file"), text::size(self.bytes));
        match (self.found, self.duplicates) {
            (0, None) => format!("Found nothing in {searched}."),
            (0, Some(_)) => format!("Found no duplicates in {searched}."),
            (_, None) => format!("Found {files} in {searched}."),
            (_, Some(totals)) => {
                format!("Found {} of {files} in {searched}.", text::count(totals.groups, "group"))
            }
        }
    }
}
