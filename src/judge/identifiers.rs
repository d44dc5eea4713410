//! Two packages of different content must not share an identifier. No single reading can show such a clash,
//! so a report passes each of its packages through [`Identifiers`].

use crate::model::{Code, Finding, Fingerprint, Map};

/// Remembers the first package to have each identifier. It takes packages in the order of their report.
#[derive(Default)]
pub struct Identifiers {
    first_holders: Map<String, FirstHolder>,
}

struct FirstHolder {
    path: String,
    content: Fingerprint,
    number_in_report: usize,
}

/// The warnings for two packages that have one identifier and different content.
pub struct IdentifierClash {
    /// The warning for the package that was just added.
    pub of_this: Finding,
    /// The warning for the package that had the identifier first.
    pub of_first: Finding,
    /// The number of that first package in the report.
    pub first: usize,
}

impl Identifiers {
    /// Adds a package, which has this `number` in the report.
    pub fn add(
        &mut self,
        id: &str,
        path: &str,
        content: Fingerprint,
        number: usize,
    ) -> Option<IdentifierClash> {
        let first = self.first_holders.entry(id.into()).or_insert_with(|| FirstHolder {
            path: path.into(),
            content,
            number_in_report: number,
        });
        if first.content == content {
            return None;
        }
        Some(IdentifierClash {
            of_this: duplicate_id(id, &first.path),
            of_first: duplicate_id(id, path),
            first: first.number_in_report,
        })
    }
}

fn duplicate_id(id: &str, other_path: &str) -> Finding {
    Finding::new(Code::DuplicateId, format!("{other_path} has the same identifier, {id}, and other content"))
}
