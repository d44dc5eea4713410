//! A coded problem, as a value.

use serde::{Deserialize, Serialize};

use super::{Code, Fault, FaultKind, MemberPath, Verdict};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The package fails.
    Error,
    /// Worth a look.
    Warning,
    /// For the record.
    Note,
}

/// One thing that an audit found. Its texts come from the package: escape them to show them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind.
    pub code: Code,
    /// The member that it concerns, from the package's root.
    pub member: Option<MemberPath>,
    /// The record that it stems from.
    pub record: Option<MemberPath>,
    /// The line in that record.
    pub line: Option<u32>,
    /// The JSON pointer in that record.
    pub pointer: Option<String>,
    /// What is the matter.
    pub message: String,
    /// What the record says.
    pub expected: Option<String>,
    /// What was found.
    pub actual: Option<String>,
}

impl Finding {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: code.severity(),
            code,
            member: None,
            record: None,
            line: None,
            pointer: None,
            message: message.into(),
            expected: None,
            actual: None,
        }
    }

    pub(crate) fn about(self, member: &MemberPath) -> Self {
        Self { member: Some(member.clone()), ..self }
    }

    pub(crate) fn in_record(self, record: &MemberPath) -> Self {
        Self { record: Some(record.clone()), ..self }
    }

    pub(crate) fn at_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn at_pointer(self, pointer: impl Into<String>) -> Self {
        Self { pointer: Some(pointer.into()), ..self }
    }

    pub(crate) fn values(self, expected: impl ToString, actual: impl ToString) -> Self {
        Self { expected: Some(expected.to_string()), actual: Some(actual.to_string()), ..self }
    }

    /// With its paths as they are seen from a package's root.
    pub(crate) fn seen_from(mut self, root: &MemberPath) -> Self {
        for path in [&mut self.member, &mut self.record].into_iter().flatten() {
            *path = path.seen_from(root);
        }
        self
    }

    pub(crate) fn as_warning(&self) -> Self {
        Self { severity: self.severity.max(Severity::Warning), ..self.clone() }
    }

    /// The best verdict that a package with this finding can have.
    pub fn verdict(&self) -> Verdict {
        if self.severity == self.code.severity() { self.code.verdict() } else { Verdict::Intact }
    }

    /// Where in which record it stems from, such as `manifest-md5.txt line 3`.
    pub fn place(&self) -> Option<String> {
        let record = self.record.as_ref()?.text();
        Some(match (self.line, self.pointer.as_deref()) {
            (Some(line), _) => format!("{record} line {line}"),
            (_, Some(pointer)) if !pointer.is_empty() => format!("{record} at {pointer}"),
            _ => record.into_owned(),
        })
    }

    /// The member, the message and the place, in one line.
    pub fn sentence(&self) -> String {
        let member = self.member.as_ref().map(|member| format!("{}: ", member.text()));
        let place = self.place().map(|place| format!(" ({place})"));
        format!("{}{}{}", member.unwrap_or_default(), self.message, place.unwrap_or_default())
    }
}

impl From<Fault> for Finding {
    fn from(fault: Fault) -> Self {
        let code = match fault.kind {
            FaultKind::Malformed => Code::ContainerCorrupt,
            FaultKind::Truncated => Code::Truncated,
            FaultKind::Crc => Code::CrcMismatch,
            FaultKind::Encrypted => Code::Encrypted,
            FaultKind::Unsupported => Code::Unsupported,
            FaultKind::Limit => Code::LimitExceeded,
            FaultKind::Io | FaultKind::Cancelled => Code::IoError,
            FaultKind::Unstable => Code::ChangedWhileRead,
            FaultKind::Output => Code::WriteFailed,
            FaultKind::Internal => Code::InternalError,
        };
        Self::new(code, fault.message)
    }
}
