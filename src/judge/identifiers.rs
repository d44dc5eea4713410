//! Two packages of different content must not share an identifier. Only a report of both can tell.

use crate::model::{Code, Finding, Fingerprint, Map};

/// The first package to have each identifier. It takes packages in the order of their report.
#[derive(Default)]
pub struct Identifiers {
    /// Its path, its content, and its number in the report.
    first: Map<String, (String, Fingerprint, usize)>,
}

/// Two packages with one identifier.
pub struct Clash {
    pub of_this: Finding,
    pub of_first: Finding,
    /// The first one's number in the report.
    pub first: usize,
}

impl Identifiers {
    pub fn add(&mut self, id: &str, path: &str, content: Fingerprint, number: usize) -> Option<Clash> {
        let (first_path, first_content, first) =
            self.first.entry(id.into()).or_insert_with(|| (path.into(), content, number));
        let finding = |other: &str| {
            Finding::new(
                Code::DuplicateId,
                format!("{other} has the same identifier, {id}, and other content"),
            )
        };
        (*first_content != content).then(|| Clash {
            of_this: finding(first_path),
            of_first: finding(path),
            first: *first,
        })
    }
}
