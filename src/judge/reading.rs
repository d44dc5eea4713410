//! What was read of a package or a loose file, and what its records made of it.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::{
    audit::{Audit, Recheck},
    collection::{Form, Package},
    model::{Algorithms, Fault, Fingerprint, Inventory, MemberPath, Stamp},
    standard::Check,
};

#[derive(Clone, Default)]
pub struct Reading {
    pub key: PathBuf,
    pub form: Form,
    pub started: Timestamp,
    /// When it was judged. An event from a later time shows a wrong clock, and not a faster process.
    pub finished: Timestamp,
    pub size: u64,
    pub stamp: Option<Stamp>,
    /// Those that its records use.
    pub algorithms: Algorithms,
    /// The folder that findings show paths from.
    pub root: MemberPath,
    pub audit: Audit,
    pub content: Content,
    /// How it fares with the checks that failed before.
    pub rechecks: Vec<Rechecked>,
}

#[derive(Clone, Default)]
pub enum Content {
    /// It could not be read to its end.
    #[default]
    Unknown,
    /// All the members of a package.
    Members(Fingerprint, Inventory),
    /// A loose file's BLAKE3, or the fingerprint of a source that is byte for byte what its receipt describes.
    Fingerprint(Fingerprint),
    /// The members at and below some paths.
    Part { asked_for: Vec<MemberPath>, members: Inventory },
}

#[derive(Clone, Debug)]
pub struct Rechecked {
    pub check: Check,
    pub result: Recheck,
    pub record: RecordNow,
}

/// What has become of the outside record of a check that still fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordNow {
    /// It still has that line.
    Unchanged,
    /// It now gives the digest that the file has, or no longer names a member that is absent.
    Corrected,
    /// It, or the line, is gone. A record inside the package is always taken to be.
    Gone,
    /// The file that the line names as it is written has turned up, so the line never meant this one.
    MeansAnother,
}

impl Reading {
    /// Begins a reading of a package, of which nothing is known yet.
    pub fn begin(package: &Package) -> Self {
        let now = Timestamp::now();
        Self {
            key: package.key.clone(),
            form: package.form,
            started: now,
            finished: now,
            size: package.size(),
            ..Self::default()
        }
    }

    /// For a package of whose members nothing can be said.
    pub fn ended_by(mut self, fault: Fault) -> Self {
        self.audit.findings = vec![fault.into()];
        self
    }

    /// Of all its content, if that was read to its end.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        match self.content {
            Content::Members(fingerprint, _) | Content::Fingerprint(fingerprint) => Some(fingerprint),
            Content::Unknown | Content::Part { .. } => None,
        }
    }

    /// The same, if its own bytes and records do not keep it from being a baseline.
    pub fn sound_content(&self) -> Option<Fingerprint> {
        self.fingerprint().filter(|_| super::is_sound(&self.audit))
    }

    pub fn inventory(&self) -> Option<&Inventory> {
        match &self.content {
            Content::Members(_, inventory) => Some(inventory),
            _ => None,
        }
    }

    pub(super) fn is_empty_package(&self) -> bool {
        self.inventory().is_some_and(|inventory| inventory.packed().is_empty())
    }
}
