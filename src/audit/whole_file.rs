//! Claims on a file's own bytes: an archive's, or those of a loose file that a list names.

use std::path::Path;

use super::claims::{Answer, answer, mismatch};
use crate::{
    model::{Digests, Fault, Finding},
    standard::beside::{Beside, FileClaims},
    store::Source,
    threads::Meter,
};

impl FileClaims {
    /// Where a guessed algorithm fails, takes the others of its length too, and goes by the one that fits.
    pub fn correct_guesses(
        &mut self,
        path: &Path,
        digests: &mut Digests,
        meter: &Meter,
    ) -> Result<(), Fault> {
        let guessed = self.claims.iter_mut().filter(|(record, _)| self.guessed.contains(record));
        for digest in guessed.filter_map(|(_, claim)| claim.digest.as_mut()) {
            let untried = digest.algorithm.and_lookalikes().without(digests.algorithms());
            if digests.algorithm_giving(&digest.bytes).is_none() && !untried.is_empty() {
                digests.merge(Source::digests(path, untried, meter)?.0);
            }
            digest.algorithm = digests.algorithm_giving(&digest.bytes).unwrap_or(digest.algorithm);
        }
        Ok(())
    }

    /// Whether a digest confirms the file, and the claims that it fails.
    pub fn hear(&self, digests: &Digests, size: u64, what: &str) -> (bool, Vec<Finding>) {
        let giving = |wanted: Answer| {
            self.claims
                .iter()
                .filter(move |(_, claim)| answer(claim.digest.as_ref(), claim.size, digests, size) == wanted)
        };
        let failures: Vec<Finding> = giving(Answer::Contradicted)
            .map(|(record, claim)| mismatch(record, claim, digests, size, what))
            .collect();
        (failures.is_empty() && giving(Answer::Confirmed).next().is_some(), failures)
    }
}

/// Holds a file that is no package against the records that name it. Returns whether they confirm it, and the findings.
pub fn check_loose_file(path: &Path, beside: &Beside, meter: &Meter) -> Result<(bool, Vec<Finding>), Fault> {
    let mut claims = beside.whole.clone();
    let (mut digests, size) = Source::digests(path, beside.algorithms(), meter)?;
    claims.correct_guesses(path, &mut digests, meter)?;
    let (is_confirmed, mut findings) = claims.hear(&digests, size, "this loose file");
    findings.extend(beside.findings.iter().cloned());
    Ok((is_confirmed, findings))
}
