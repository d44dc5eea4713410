//! Claims on a file's own bytes: an archive's, or those of a loose file.

use std::path::Path;

use super::claims::{Answer, answer, mismatch};
use crate::{
    model::{Algorithms, Digest, Digests, Fault, Finding},
    standard::{
        Check, Claim,
        beside::{FileClaim, OutsideClaims},
    },
    store::Source,
    threads::Meter,
};

/// What the claims on a whole file come to.
#[derive(Default)]
pub struct WholeFile {
    /// A digest matched, and none failed.
    pub is_confirmed: bool,
    /// The digests of lists and pointer files that matched. A receipt vouches for no more than its source.
    pub passed: Vec<Digest>,
    pub failed: Vec<Check>,
    pub findings: Vec<Finding>,
}

/// Reads the file again for whatever digests its claims still lack. Where a guessed algorithm fails, that
/// includes the others of its length.
pub fn complete_digests(
    claims: &[FileClaim],
    path: &Path,
    digests: &mut Digests,
    meter: &Meter,
) -> Result<(), Fault> {
    let mut needed = Algorithms::NONE;
    for claim in claims {
        let Some(digest) = claim.digest() else { continue };
        needed = needed | digest.algorithm;
        if claim.record.manifest.guessed && digests.algorithm_giving(&digest.bytes).is_none() {
            needed = needed | digest.algorithm.and_lookalikes();
        }
    }
    let lacking = needed.without(digests.algorithms());
    if !lacking.is_empty() {
        digests.merge(Source::digests(path, lacking, meter)?.0);
    }
    Ok(())
}

/// The claim with the algorithm that fits, if its record names none.
fn with_fitting_algorithm(claim: &FileClaim, digests: &Digests) -> Claim {
    let mut fitted = claim.claim().clone();
    if let Some(digest) = fitted.digest.as_mut().filter(|_| claim.record.manifest.guessed) {
        digest.algorithm = digests.algorithm_giving(&digest.bytes).unwrap_or(digest.algorithm);
    }
    fitted
}

/// Holds a file's digests and size against what is claimed of it. `what` names the file in messages.
pub fn check(beside: &OutsideClaims, digests: &Digests, size: u64, what: &str) -> WholeFile {
    let mut result = WholeFile::default();
    for line in &beside.whole {
        let claim = with_fitting_algorithm(line, digests);
        match answer(claim.digest.as_ref(), claim.size, digests, size) {
            Answer::Confirmed => {
                result.is_confirmed = true;
                if !line.record.manifest.is_receipt {
                    result.passed.extend(line.digest().cloned());
                }
            }
            Answer::Contradicted => {
                result.findings.push(mismatch(line.record.name(), &claim, digests, size, what));
                result.failed.push(line.to_check());
            }
            Answer::Consistent | Answer::Unknown => {}
        }
    }
    for digest in beside.sought.iter().flat_map(|claims| claims.iter()).filter_map(FileClaim::digest) {
        if digests.get(digest.algorithm) == Some(&digest.bytes) {
            result.is_confirmed = true;
            result.passed.push(digest.clone());
        }
    }
    result.is_confirmed &= result.failed.is_empty();
    result.passed.sort();
    result.passed.dedup();
    result
}
