//! A finding is one thing that an audit has to report. Its code says what kind of thing, and its other fields
//! say where. Findings sort by their fields in order, which puts the errors first and makes reports repeatable.

use serde::{Deserialize, Serialize};

use super::{
    code::Code,
    fault::{Fault, FaultKind},
    path::MemberPath,
    severity::Severity,
    verdict::Verdict,
};

/// A message about a member that was renamed ends with these words and the new name.
pub const UNDER_ANOTHER_NAME: &str = "its content is there under another name: ";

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

    /// Starts the message with the code of the rule that is broken, if the standard gives its rules codes.
    pub(crate) fn citing(self, rule: Option<&str>) -> Self {
        match rule {
            Some(rule) => Self { message: format!("[{rule}] {}", self.message), ..self },
            None => self,
        }
    }

    /// Adds what the record says, and what was found instead.
    pub(crate) fn values(self, expected: impl ToString, actual: impl ToString) -> Self {
        Self { expected: Some(expected.to_string()), actual: Some(actual.to_string()), ..self }
    }

    /// The same finding, with its paths as they are seen from a package's root.
    pub(crate) fn seen_from(self, root: &MemberPath) -> Self {
        Self {
            member: self.member.map(|member| member.seen_from(root)),
            record: self.record.map(|record| record.seen_from(root)),
            ..self
        }
    }

    /// A copy in which an error is lowered to a warning. A note stays a note.
    pub(crate) fn as_warning(&self) -> Self {
        let severity = match self.severity {
            Severity::Error | Severity::Warning => Severity::Warning,
            Severity::Note => Severity::Note,
        };
        Self { severity, ..self.clone() }
    }

    /// The best verdict that a package with this finding can have. A finding whose severity is not the usual
    /// one for its code has no effect on the verdict.
    pub fn verdict(&self) -> Verdict {
        if self.severity == self.code.severity() { self.code.verdict() } else { Verdict::Intact }
    }

    /// Turns a finding on a member that could not be read into a fault that ends the whole reading.
    pub(crate) fn to_read_fault(&self) -> Fault {
        match self.code {
            Code::ChangedWhileRead => Fault::unstable(),
            Code::ColdStorage => Fault::new(FaultKind::ColdStorage, self.sentence()),
            _ => Fault::io(self.sentence()),
        }
    }

    /// The name under which the content of an absent member was found.
    pub(crate) fn other_name(&self) -> Option<&str> {
        self.message.split_once(UNDER_ANOTHER_NAME).map(|(_, name)| name)
    }

    /// The record that it stems from and the place in that record, such as `manifest-md5.txt line 3`.
    pub fn place(&self) -> Option<String> {
        let record = self.record.as_ref()?.text();
        if let Some(line) = self.line {
            return Some(format!("{record} line {line}"));
        }
        match &self.pointer {
            Some(pointer) if !pointer.is_empty() => Some(format!("{record} at {pointer}")),
            _ => Some(record.into_owned()),
        }
    }

    /// The member, the message and the place, in one line.
    pub fn sentence(&self) -> String {
        let mut sentence = match &self.member {
            Some(member) => format!("{}: {}", member.text(), self.message),
            None => self.message.clone(),
        };
        if let Some(place) = self.place() {
            sentence += &format!(" ({place})");
        }
        sentence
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
            FaultKind::ColdStorage => Code::ColdStorage,
            FaultKind::Unstable => Code::ChangedWhileRead,
            FaultKind::Output => Code::WriteFailed,
            FaultKind::Internal => Code::InternalError,
        };
        Self::new(code, fault.message)
    }
}
