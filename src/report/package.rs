//! One package's row in any report.

use std::{path::PathBuf, sync::Arc};

use jiff::Timestamp;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::Command;
use crate::{
    audit::Listing,
    container::Container,
    judge::Judgement,
    model::{Finding, Fingerprint, MemberPath, Outcome, Severity, Verdict, text},
};

/// What is known of one package. Its texts come from the package: escape them to show them.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// As it was found.
    pub path: PathBuf,
    /// Its place in path order among the job's reports, which arrive in any order.
    pub rank: usize,
    /// Unknown if it could not be opened.
    pub container: Option<Container>,
    /// The standards whose records it holds.
    pub standards: Vec<String>,
    /// Its identifier.
    pub id: Option<String>,
    /// Its short name.
    pub name: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// Its keywords.
    pub keywords: Vec<String>,
    /// Its size on disk.
    pub size: Option<u64>,
    /// None if it was not audited.
    pub verdict: Option<Verdict>,
    /// When the verdict was reached.
    pub audited: Option<Timestamp>,
    /// Its regular files.
    pub members: Option<u64>,
    /// Their size, unpacked.
    pub bytes: Option<u64>,
    /// The members that need a checksum.
    pub content: Option<u64>,
    /// Those of them that matched one.
    pub verified: Option<u64>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// What was done with it.
    pub outcome: Option<Outcome>,
    /// What was, or would be, written for it.
    pub output: Option<PathBuf>,
    /// The output's size; in a plan, the most that it can take.
    pub output_size: Option<u64>,
    /// The kinds of thing that its zip cannot hold.
    pub only_in_receipt: Vec<String>,
    /// The members that a search found.
    pub matches: Option<Vec<MemberPath>>,
    /// Its members, if the engine was asked to keep them.
    pub listing: Option<Arc<Listing>>,
    pub(crate) fingerprint: Option<Fingerprint>,
}

impl Report {
    /// The path as text.
    pub fn path_text(&self) -> std::borrow::Cow<'_, str> {
        text::from_path(&self.path)
    }

    /// The last part of the path, as text.
    pub(crate) fn file_name(&self) -> std::borrow::Cow<'_, str> {
        text::from_path(self.path.file_name().map_or(&self.path, std::path::Path::new))
    }

    /// The findings that make it fail.
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }

    /// Such as `12 of 13`.
    pub fn coverage(&self) -> Option<String> {
        Some(format!("{} of {}", self.verified?, self.content?))
    }

    /// With the verdict, the findings and the outcome that the judge gave. No report gets them otherwise.
    pub(crate) fn with(self, Judgement { verdict, findings, outcome, .. }: Judgement) -> Self {
        Self { verdict, findings, outcome, ..self }
    }

    /// The same for a verdict that was reached just now.
    pub(crate) fn audited(self, judgement: Judgement) -> Self {
        Self { audited: judgement.verdict.map(|_| Timestamp::now()), ..self }.with(judgement)
    }

    /// Takes its judgement back to the judge, to be added to.
    pub(crate) fn amend(&mut self, change: impl FnOnce(Judgement) -> Judgement) {
        let judgement = Judgement {
            outcome: self.outcome,
            ..Judgement::remembered(self.verdict, std::mem::take(&mut self.findings))
        };
        *self = std::mem::take(self).with(change(judgement));
    }
}

/// A report with the keys that its command gives.
pub(super) struct Keyed<'a>(pub &'a Report, pub Command);

impl Serialize for Keyed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report, command) = *self;
        let mut map = serializer.serialize_map(None)?;
        macro_rules! fields {
            ($($field:ident),*) => { $(map.serialize_entry(stringify!($field), &report.$field)?;)* };
        }
        map.serialize_entry("path", &report.path_text())?;
        fields!(container, standards, id, name, title, size);
        if command != Command::List {
            fields!(verdict, members, bytes, verified, content);
        }
        if command != Command::List || !report.findings.is_empty() {
            fields!(findings);
        }
        if report.matches.is_some() {
            fields!(matches);
        }
        if command == Command::Change {
            fields!(outcome);
            map.serialize_entry("output", &report.output.as_deref().map(text::from_path))?;
            fields!(output_size, only_in_receipt);
        }
        map.end()
    }
}
