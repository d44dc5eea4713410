//! A [`Report`] is all that a job has to say of one package: what the package is, what its audit found, and
//! what was done with it. Every format writes its rows from reports. A report gets its verdict and its findings
//! only from a judgement, so no other code can make a package look better than the judge found it.

use std::{
    borrow::Cow,
    fmt, mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use crate::{
    audit::Listing,
    container::Container,
    judge::{self, Judgement},
    ledger::Details,
    migrate::extract::WrittenFiles,
    model::{
        Finding, Fingerprint, Inventory, MemberPath, Outcome, Severity, Verdict, search::PackageText, text,
    },
};

/// The ledger keeps at most this many findings with one event.
const MOST_FINDINGS_KEPT: usize = 1000;

/// What a job has to say of one package. Its texts come from the package, so escape them to show them.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The path under which the package was found.
    pub path: PathBuf,
    /// The report's place in path order. A job hands its reports over in any order.
    pub rank: usize,
    /// What the package is.
    pub identity: Identity,
    /// What an audit made of the package. This is empty for a package that was only listed.
    pub audit: AuditResult,
    /// What is wrong or worth knowing, worst first.
    pub findings: Vec<Finding>,
    /// What the job did with the package, other than reading it.
    pub action: Action,
    /// The package's members, if the engine was asked to keep them.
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
    /// The rest of its description, folded for searches.
    pub(crate) prose: Arc<str>,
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
    /// The path by which the ledger knows the package, if a search has found it.
    pub(crate) key: Option<PathBuf>,
    /// The fingerprint of the content, by which two packages with one identifier are told apart.
    pub(crate) fingerprint: Option<Fingerprint>,
    /// The members of an unpacked package that has failed, so that a repair need not read them again.
    pub(crate) members_of_folder: Option<Inventory>,
    /// Those of the report's warnings that were errors until a repair mended them.
    pub(crate) mended: Vec<Finding>,
}

/// How many members need a checksum, and how many of them matched one. It is shown as `12 of 13`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// The number of members that need a checksum.
    pub content: u64,
    /// The number of those members that matched a checksum.
    pub verified: u64,
}

/// What a job did with a package, other than reading it.
#[derive(Clone, Debug, Default)]
pub enum Action {
    /// The package was listed or audited, and no more.
    #[default]
    None,
    /// A search found the package, by these members or by its description.
    Matched(Vec<MemberPath>),
    /// The package was to be migrated, packed, unpacked or accepted.
    Attempted {
        /// What came of the attempt.
        outcome: Outcome,
        /// Where the package went, or would go.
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
    /// The files that an extraction wrote.
    pub written: Option<WrittenFiles>,
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} of {}", self.verified, self.content)
    }
}

impl Identity {
    /// What a search looks through, for a package that goes by this path.
    pub(crate) fn searched_text(&self, path: &Path) -> PackageText<'_> {
        let title = self.title.as_deref().or(self.name.as_deref());
        PackageText::new(path, title, self.id.as_deref(), &self.keywords, &self.prose)
    }
}

impl Output {
    pub(crate) fn new(path: impl Into<PathBuf>, size: Option<u64>) -> Self {
        Self { path: path.into(), size, only_in_receipt: Vec::new(), written: None }
    }
}

impl Report {
    /// The path as text.
    pub fn path_text(&self) -> Cow<'_, str> {
        text::from_path(&self.path)
    }

    /// The last part of the path as text, or the whole path if it ends in no name.
    pub(crate) fn file_name(&self) -> Cow<'_, str> {
        match self.path.file_name() {
            Some(name) => text::from_path(Path::new(name)),
            None => self.path_text(),
        }
    }

    /// The findings that make the package fail.
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }

    /// Whether the job could not be done for the package, only because something lies in cold storage.
    pub fn is_left_over(&self) -> bool {
        judge::is_left_over(&self.findings)
    }

    /// What came of migrating, packing, unpacking or accepting the package.
    pub fn outcome(&self) -> Option<Outcome> {
        match self.action {
            Action::Attempted { outcome, .. } => Some(outcome),
            Action::None | Action::Matched(_) => None,
        }
    }

    /// What was written for the package, or would be.
    pub fn output(&self) -> Option<&Output> {
        match &self.action {
            Action::Attempted { output, .. } => output.as_ref(),
            Action::None | Action::Matched(_) => None,
        }
    }

    /// The members by which a search found the package.
    pub fn matches(&self) -> Option<&[MemberPath]> {
        match &self.action {
            Action::Matched(members) => Some(members),
            Action::None | Action::Attempted { .. } => None,
        }
    }

    /// Takes over the verdict, the findings and the outcome that the judge gave. No report gets them otherwise.
    pub(crate) fn with(mut self, judgement: Judgement) -> Self {
        self.audit.verdict = judgement.shown_verdict();
        self.findings = judgement.findings;
        if let Some(outcome) = judgement.outcome {
            self.set_outcome(outcome);
        }
        self
    }

    /// Takes over a judgement that was reached just now, and notes the time if there is a verdict.
    pub(crate) fn audited(mut self, judgement: Judgement) -> Self {
        self.audit.time = if judgement.shown_verdict().is_some() { Some(Timestamp::now()) } else { None };
        self.with(judgement)
    }

    /// Hands the report's verdict and findings to `change` as a judgement, and takes over the result.
    pub(crate) fn amend(&mut self, change: impl FnOnce(Judgement) -> Judgement) {
        let judgement = Judgement::remembered(self.audit.verdict, mem::take(&mut self.findings));
        *self = mem::take(self).with(change(judgement));
    }

    /// Sets the outcome, and keeps the output if there is one.
    pub(crate) fn set_outcome(&mut self, outcome: Outcome) {
        self.action = Action::Attempted { outcome, output: self.output().cloned() };
    }

    /// Adds the output. A report that has no outcome yet stays as it is.
    pub(crate) fn with_output(mut self, written: Output) -> Self {
        if let Action::Attempted { output, .. } = &mut self.action {
            *output = Some(written);
        }
        self
    }

    /// What the ledger keeps of the report. Of the findings, it keeps the errors that fail the package.
    pub(crate) fn details(&self) -> Details {
        let failures = self.errors().filter(|error| error.verdict().is_failure());
        Details {
            id: self.identity.id.clone(),
            members: self.identity.members,
            content: self.audit.coverage.map(|coverage| coverage.content),
            verified: self.audit.coverage.map(|coverage| coverage.verified),
            findings: failures.take(MOST_FINDINGS_KEPT).cloned().collect(),
            reason: None,
        }
    }
}
