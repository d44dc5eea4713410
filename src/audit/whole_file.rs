//! A record outside a package can make claims on a file's own bytes, whether that file is an archive or a
//! loose file. The functions here compute the digests that such claims need, and check the claims.

use std::path::Path;

use super::comparison::{ClaimResult, compare, mismatch_finding};
use crate::{
    model::{Algorithms, Digest, Digests, Fault, Finding},
    standard::{
        Check, Claim,
        outside::{FileClaim, OutsideClaims},
    },
    store::Source,
    threads::Meter,
};

/// The result of checking every claim on one whole file.
#[derive(Default)]
pub struct CheckedFile {
    /// A digest matched, and no claim failed.
    pub is_confirmed: bool,
    /// The digests of lists and pointer files that matched. A receipt's digest is left out, because a
    /// receipt vouches for no more than its source did.
    pub passed: Vec<Digest>,
    pub failed: Vec<Check>,
    pub findings: Vec<Finding>,
}

/// Reads the file again if its claims need digests that `digests` lacks. If an algorithm was only guessed
/// from a digest's length and has not matched, the other algorithms of that length are needed too.
pub fn complete_digests(
    claims: &[FileClaim],
    path: &Path,
    digests: &mut Digests,
    meter: &Meter,
) -> Result<(), Fault> {
    let mut needed = Algorithms::NONE;
    for claim in claims {
        let Some(digest) = claim.digest() else { continue };
        needed.insert(digest.algorithm);
        if claim.record.manifest.algorithm_is_guessed && digests.algorithm_giving(&digest.bytes).is_none() {
            needed.insert(digest.algorithm.of_same_length());
        }
    }
    let lacking = needed.without(digests.algorithms());
    if !lacking.is_empty() {
        let (computed, _status) = Source::digests(path, lacking, meter)?;
        digests.merge(computed);
    }
    Ok(())
}

/// Holds a file's digests and size against the claims on it. `subject` names the file in messages.
pub fn check(outside: &OutsideClaims, digests: &Digests, size: u64, subject: &str) -> CheckedFile {
    let mut checked = CheckedFile::default();
    let mut any_digest_matched = false;
    for file_claim in &outside.whole {
        let claim = with_fitting_algorithm(file_claim, digests);
        match compare(claim.digest.as_ref(), claim.size, digests, size) {
            ClaimResult::Confirmed => {
                any_digest_matched = true;
                if let Some(digest) = file_claim.digest()
                    && !file_claim.record.manifest.is_receipt
                {
                    checked.passed.push(digest.clone());
                }
            }
            ClaimResult::Contradicted => {
                checked.findings.push(mismatch_finding(
                    file_claim.record.name(),
                    &claim,
                    digests,
                    size,
                    subject,
                ));
                checked.failed.push(file_claim.to_check());
            }
            ClaimResult::Consistent | ClaimResult::Unknown => {}
        }
    }

    // A claim on a file of the same name in another folder counts only if it matches.
    let on_namesakes = outside.sought.iter().flat_map(|claims| claims.iter());
    for digest in on_namesakes.filter_map(FileClaim::digest) {
        if digests.confirms(digest) {
            any_digest_matched = true;
            checked.passed.push(digest.clone());
        }
    }

    checked.is_confirmed = any_digest_matched && checked.failed.is_empty();
    checked.passed.sort();
    checked.passed.dedup();
    checked
}

/// A copy of the claim. If its record names no algorithm, the copy has the algorithm that gives its digest.
fn with_fitting_algorithm(file_claim: &FileClaim, digests: &Digests) -> Claim {
    let mut claim = file_claim.claim().clone();
    if file_claim.record.manifest.algorithm_is_guessed
        && let Some(digest) = &mut claim.digest
        && let Some(algorithm) = digests.algorithm_giving(&digest.bytes)
    {
        digest.algorithm = algorithm;
    }
    claim
}
