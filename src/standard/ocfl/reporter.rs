//! Archivists and other OCFL tools know each rule by its validation code. Every finding on a rule is made
//! here, so that each starts with that code.

use crate::{
    model::{Code, Finding, MemberPath, text},
    standard::ParsedRecords,
};

/// A key is cut to this length in a pointer. No real key is longer than a SHA-512 in hex.
const LONGEST_KEY: usize = 128;

/// Starts a finding on the rule that has this validation code.
pub fn finding(code: Code, rule: &str, message: impl Into<String>) -> Finding {
    Finding::new(code, message).citing(Some(rule))
}

/// Reports a member that breaks a rule by what or where it is.
pub fn report_member(parsed: &mut ParsedRecords, rule: &str, member: &MemberPath, message: &str) {
    parsed.add_finding(finding(Code::RuleBroken, rule, message).about(member));
}

/// Reports that a file or a folder which a rule requires is not at `path`.
pub fn report_missing(parsed: &mut ParsedRecords, rule: &str, path: &MemberPath, message: &str) {
    parsed.add_finding(finding(Code::RecordMissing, rule, message).about(path));
}

/// Reports on one part of one inventory.
pub struct Reporter<'a> {
    record: &'a MemberPath,
    /// The JSON pointer of the part.
    pointer: String,
    parsed: &'a mut ParsedRecords,
}

impl<'a> Reporter<'a> {
    pub fn new(record: &'a MemberPath, parsed: &'a mut ParsedRecords) -> Self {
        Self { record, pointer: String::new(), parsed }
    }

    /// Returns the reporter for the value of a key in this part.
    pub fn at(&mut self, key: &str) -> Reporter<'_> {
        let key = &key[..key.floor_char_boundary(LONGEST_KEY)];
        let step = key.replace('~', "~0").replace('/', "~1");
        Reporter { record: self.record, pointer: format!("{}/{step}", self.pointer), parsed: self.parsed }
    }

    pub fn broken(&mut self, rule: &str, message: impl Into<String>) {
        self.report(Code::RuleBroken, rule, message);
    }

    pub fn report(&mut self, code: Code, rule: &str, message: impl Into<String>) {
        let finding = finding(code, rule, message).in_record(self.record).at_pointer(&self.pointer);
        self.parsed.add_finding(finding);
    }
}

/// Returns the start of a text from an inventory in double quotes, for a message.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", text::excerpt(value))
}
