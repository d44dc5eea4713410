//! One package's row in any report.

use std::{fmt, path::PathBuf, sync::Arc};

use jiff::Timestamp;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::Command;
use crate::{
    audit::Listing,
    container::Container,
    judge::Judgement,
    model::{Finding, Fingerprint, MemberPath, Outcome, Severity, Verdict, text},
};

/// What a job has to say of one package. Its texts come from the package, so escape them to show them.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The path under which the package was found.
    pub path: PathBuf,
    /// The report's place in path order. A job hands its reports over in any order.
    pub rank: usize,
    /// What the package is.
    pub identity: Identity,
    /// What an audit has made of it. This is empty for a package that was only listed.
    pub audit: AuditResult,
    /// What is wrong or worth knowing, worst first.
    pub findings: Vec<Finding>,
    /// What the job did with it, other than reading it.
    pub action: Action,
    /// Its members, if the engine was asked to keep them.
    pub listing: Option<Arc<Listing>>,
}

/// What a package is, and what it says of itself. Whatever could not be read is `None` or empty.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// The kind of archive, or a folder.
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
    /// The number of its regular files.
    pub members: Option<u64>,
    /// The size of those files when they are unpacked.
    pub bytes: Option<u64>,
}

/// The result of a package's audit, in this job or in an earlier one.
#[derive(Clone, Debug, Default)]
pub struct AuditResult {
    /// The verdict, if the package as a whole was audited.
    pub verdict: Option<Verdict>,
    /// When the verdict was reached.
    pub time: Option<Timestamp>,
    /// How much of the content was verified, if the package could be opened.
    pub coverage: Option<Coverage>,
    /// The fingerprint of the content, by which two packages with one identifier are told apart.
    pub(crate) fingerprint: Option<Fingerprint>,
}

/// How many members need a checksum, and how many of them matched one. It is shown as `12 of 13`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// The members that need a checksum.
    pub content: u64,
    /// Those of them that matched one.
    pub verified: u64,
}

/// What a job did with a package, other than reading it.
#[derive(Clone, Debug, Default)]
pub enum Action {
    /// It was listed or audited, and no more.
    #[default]
    None,
    /// A search found it, by these members or by its description.
    Matched(Vec<MemberPath>),
    /// It was to be migrated, packed, unpacked or accepted.
    Attempted {
        /// What came of that.
        outcome: Outcome,
        /// Where it went, or would go.
        output: Option<Output>,
    },
}

/// What was written for a package, or would be. For a move that was accepted, it is the new path.
#[derive(Clone, Debug)]
pub struct Output {
    /// The zip, or the folder into which members were unpacked.
    pub path: PathBuf,
    /// The size of a zip. In a plan, it is the most that the zip and its receipt can take.
    pub size: Option<u64>,
    /// The kinds of thing that the source had and that a zip cannot hold.
    pub only_in_receipt: Vec<String>,
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} of {}", self.verified, self.content)
    }
}

impl Output {
    pub(crate) fn new(path: impl Into<PathBuf>, size: Option<u64>) -> Self {
        Self { path: path.into(), size, only_in_receipt: Vec::new() }
    }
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

    /// What came of migrating, packing, unpacking or accepting it.
    pub fn outcome(&self) -> Option<Outcome> {
        match self.action {
            Action::Attempted { outcome, .. } => Some(outcome),
            Action::None | Action::Matched(_) => None,
        }
    }

    /// What was written for it, or would be.
    pub fn output(&self) -> Option<&Output> {
        match &self.action {
            Action::Attempted { output, .. } => output.as_ref(),
            Action::None | Action::Matched(_) => None,
        }
    }

    /// The members by which a search found it.
    pub fn matches(&self) -> Option<&[MemberPath]> {
        match &self.action {
            Action::Matched(members) => Some(members),
            Action::None | Action::Attempted { .. } => None,
        }
    }

    /// Takes over the verdict, the findings and the outcome that the judge gave. No report gets them otherwise.
    pub(crate) fn with(mut self, judgement: Judgement) -> Self {
        self.audit.verdict = judgement.verdict;
        self.findings = judgement.findings;
        if let Some(outcome) = judgement.outcome {
            self.set_outcome(outcome);
        }
        self
    }

    /// Takes over a judgement that was reached just now.
    pub(crate) fn audited(mut self, judgement: Judgement) -> Self {
        self.audit.time = judgement.verdict.map(|_| Timestamp::now());
        self.with(judgement)
    }

    /// Takes its judgement back to the judge, to be added to.
    pub(crate) fn amend(&mut self, change: impl FnOnce(Judgement) -> Judgement) {
        let judgement = Judgement::remembered(self.audit.verdict, std::mem::take(&mut self.findings));
        *self = std::mem::take(self).with(change(judgement));
    }

    /// Sets the outcome, and keeps the output if there is one.
    pub(crate) fn set_outcome(&mut self, outcome: Outcome) {
        self.action = Action::Attempted { outcome, output: self.output().cloned() };
    }

    /// Adds the output to a report that has its outcome.
    pub(crate) fn with_output(mut self, written: Output) -> Self {
        if let Action::Attempted { output, .. } = &mut self.action {
            *output = Some(written);
        }
        self
    }
}

/// A report with the keys that its command gives.
pub(super) struct Keyed<'a>(pub &'a Report, pub Command);

impl Serialize for Keyed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report, command) = *self;
        let mut map = serializer.serialize_map(None)?;
        let (identity, coverage) = (&report.identity, report.audit.coverage);
        map.serialize_entry("path", &report.path_text())?;
        map.serialize_entry("container", &identity.container)?;
        map.serialize_entry("standards", &identity.standards)?;
        map.serialize_entry("id", &identity.id)?;
        map.serialize_entry("name", &identity.name)?;
        map.serialize_entry("title", &identity.title)?;
        map.serialize_entry("size", &identity.size)?;
        if command != Command::List {
            map.serialize_entry("verdict", &report.audit.verdict)?;
            map.serialize_entry("members", &identity.members)?;
            map.serialize_entry("bytes", &identity.bytes)?;
            map.serialize_entry("verified", &coverage.map(|coverage| coverage.verified))?;
            map.serialize_entry("content", &coverage.map(|coverage| coverage.content))?;
        }
        if command != Command::List || !report.findings.is_empty() {
            map.serialize_entry("findings", &report.findings)?;
        }
        if let Some(matches) = report.matches() {
            map.serialize_entry("matches", matches)?;
        }
        if command == Command::Change {
            let output = report.output();
            map.serialize_entry("outcome", &report.outcome())?;
            map.serialize_entry("output", &output.map(|output| text::from_path(&output.path)))?;
            map.serialize_entry("output_size", &output.and_then(|output| output.size))?;
            map.serialize_entry("only_in_receipt", output.map_or(&[][..], |output| &output.only_in_receipt))?;
        }
        map.end()
    }
}
