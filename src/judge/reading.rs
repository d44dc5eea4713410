//! A reading is what was read of one package or loose file, and what its records made of that. It holds plain
//! values, so the judge needs no access to the files.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::{
    audit::{Audit, Recheck},
    collection::{AuditedAs, Package},
    model::{Algorithms, Code, Fault, Finding, Fingerprint, Inventory, MemberPath, Severity, Stamp, Verdict},
    standard::Check,
};

#[derive(Clone, Default)]
pub struct Reading {
    pub key: PathBuf,
    pub form: AuditedAs,
    pub started: Timestamp,
    /// When the reading was judged. An event from a later time shows a wrong clock, and not a faster process.
    pub finished: Timestamp,
    pub size: u64,
    pub stamp: Option<Stamp>,
    /// The algorithms that the package's records use.
    pub algorithms: Algorithms,
    /// The folder from which findings show the paths of members.
    pub root: MemberPath,
    pub audit: Audit,
    pub content: ReadContent,
    /// The BLAKE3 of an archive's own bytes, if that was taken.
    pub file_blake3: Option<Fingerprint>,
    /// The CRC-32 of an archive's own bytes. The ledger keeps it for a rebuild, and no verdict rests on it.
    pub file_crc32: Option<u32>,
    /// The result of trying again each check that failed in an earlier reading.
    pub rechecks: Vec<Rechecked>,
}

/// What a reading has to compare with a baseline.
#[derive(Clone, Default)]
pub enum ReadContent {
    /// The package or the file could not be read to its end.
    #[default]
    Unknown,
    /// All the members of a package, and their fingerprint.
    Members(Fingerprint, Inventory),
    /// A loose file's BLAKE3, or the fingerprint of a source that is byte for byte what its receipt
    /// describes.
    Fingerprint(Fingerprint),
    /// Only the members at and below the paths that were asked for.
    Part { asked_for: Vec<MemberPath>, members: Inventory },
}

impl ReadContent {
    /// Exactly these members were asked for and read.
    pub fn of_members(members: Inventory) -> Self {
        Self::Part { asked_for: members.items().map(|member| member.path).collect(), members }
    }
}

/// A check that failed in an earlier reading, and was tried again in this one.
#[derive(Clone, Debug)]
pub struct Rechecked {
    pub check: Check,
    pub result: Recheck,
    pub record: RecordNow,
}

/// What has become of the outside record of a check that still fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordNow {
    /// The record still has the line that failed.
    Unchanged,
    /// The record gives the digest that the file has, or no longer names a member that is absent.
    Corrected,
    /// The record, or its line, is gone. A record inside the package always counts as gone.
    Gone,
    /// A file has turned up at the very path that the line gives, so the line never meant this file.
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

    /// Ends a reading before anything can be said of the members. The fault is its only finding.
    pub fn ended_by(mut self, fault: Fault) -> Self {
        self.audit.findings = vec![fault.into()];
        self
    }

    /// The fingerprint of all the content, if that was read to its end.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        match self.content {
            ReadContent::Members(fingerprint, _) | ReadContent::Fingerprint(fingerprint) => Some(fingerprint),
            ReadContent::Unknown | ReadContent::Part { .. } => None,
        }
    }

    /// The fingerprint, if the package's own bytes and records allow it to be a baseline.
    pub fn sound_content(&self) -> Option<Fingerprint> {
        let fingerprint = self.fingerprint()?;
        if self.audit.findings.iter().any(rules_out_baseline) {
            return None;
        }
        Some(fingerprint)
    }

    /// The members, if all of them were read.
    pub fn inventory(&self) -> Option<&Inventory> {
        match &self.content {
            ReadContent::Members(_, inventory) => Some(inventory),
            _ => None,
        }
    }

    pub(super) fn is_empty_package(&self) -> bool {
        self.inventory().is_some_and(|inventory| inventory.packed().is_empty())
    }

    pub(super) fn was_under_way_at(&self, time: Timestamp) -> bool {
        self.started < time && time <= self.finished
    }
}

fn rules_out_baseline(finding: &Finding) -> bool {
    let is_damage_or_worse = finding.verdict() <= Verdict::Damaged;
    let is_unparsable_record = finding.code == Code::RecordMalformed && finding.severity == Severity::Error;
    is_damage_or_worse || is_unparsable_record
}
