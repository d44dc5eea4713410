//! What a rebuild is given, and what it gives back.

use std::path::{Path, PathBuf};

use crate::{
    audit::AuditOptions,
    migrate::staged_copy::StagedCopy,
    model::{Algorithms, Digests, Fault, Inventory},
    standard::outside::OutsideClaims,
};

/// One archive that is to be rebuilt.
pub struct RebuildJob<'a> {
    /// The damaged copies, with the package itself first. One that is absent or cannot be opened is passed over.
    pub copies: &'a [PathBuf],
    /// The name that the result is staged for. Its folder must exist.
    pub to: &'a Path,
    /// The size of the original, if the ledger has a baseline of it.
    pub size: Option<u64>,
    /// The CRC-32 of the original's own bytes.
    pub file_crc32: Option<u32>,
    pub baseline: Option<&'a Inventory>,
    pub outside_claims: &'a OutsideClaims,
    pub options: AuditOptions<'a>,
}

/// A loose file, or a file in an unpacked package, that is to be rebuilt.
pub struct PlainFileJob<'a> {
    /// The damaged copies, with the file itself first.
    pub copies: &'a [PathBuf],
    pub size: Option<u64>,
    /// The digests that `is_original` needs.
    pub algorithms: Algorithms,
    pub is_original: &'a dyn Fn(&Digests) -> bool,
}

/// The bytes that were chosen. They still need a full audit.
pub struct Rebuilt {
    /// It has the time and the mode of the first copy that could be opened.
    pub staged: StagedCopy,
    /// For each of the job's copies, how many of the stretches in which they differ were taken from it.
    pub stretches_from: Vec<u64>,
}

pub enum NotRebuilt {
    /// The copies do not show the original. The cause is a clause, such as "no copy can be read at byte 512".
    Refused(String),
    /// The job was cancelled, a copy changed meanwhile, or the result could not be written.
    Failed(Fault),
}

impl NotRebuilt {
    pub(super) fn nothing_passes() -> Self {
        let cause = "no choice among the copies was found that passes: they may all be damaged in one place";
        Self::Refused(cause.into())
    }

    pub(super) fn past_limit(allowed_trials: usize) -> Self {
        Self::Refused(format!("choosing among the copies would take more than {allowed_trials} audits"))
    }
}

impl From<Fault> for NotRebuilt {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}
