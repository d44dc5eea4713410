//! Reads a file that belongs to no package.

use std::path::Path;

use super::{Audit, whole_file};
use crate::{
    model::{Algorithm, Algorithms, Digests, Fault},
    standard::beside::OutsideClaims,
    store::{Source, Status},
    threads::Meter,
};

/// One reading of a loose file.
pub struct ExaminedFile {
    pub status: Status,
    /// With its BLAKE3.
    pub digests: Digests,
    pub audit: Audit,
}

/// Hashes the file, with `also` besides what its records need, and holds it against them.
pub fn examine_loose(
    path: &Path,
    beside: &OutsideClaims,
    also: Algorithms,
    meter: &Meter,
) -> Result<ExaminedFile, Fault> {
    let (mut digests, status) = Source::digests(path, beside.algorithms() | also | Algorithm::Blake3, meter)?;
    whole_file::complete_digests(&beside.whole, path, &mut digests, meter)?;
    let checked = whole_file::check(beside, &digests, status.size, "this loose file");
    let mut audit = Audit {
        is_complete: checked.is_confirmed,
        is_vouched_for: !checked.passed.is_empty(),
        passed: checked.passed,
        failed: checked.failed,
        findings: [checked.findings, beside.findings.clone()].concat(),
        ..Audit::default()
    };
    audit.findings.sort();
    Ok(ExaminedFile { status, digests, audit })
}
