//! A file that is no package has no checks inside it, and its digest says only whether all of it is right. So
//! the combinations of its stretches are hashed one by one, as long as they are few enough.

use super::{
    choices::Choices,
    comparison::Comparison,
    job::{NotRebuilt, PlainFileJob},
    trial::allowed_trials,
};
use crate::model::{Fault, Set};

/// Returns the variant of each stretch that gives the file its digest.
pub fn find_original(job: &PlainFileJob, comparison: &Comparison) -> Result<Vec<usize>, NotRebuilt> {
    let stretches = &comparison.stretches;
    let allowed = allowed_trials(comparison.size);
    let mut tried = Set::default();
    // Each attempt presumes less than the one before, and so includes its combinations.
    for choices in
        [Choices::presumed(stretches, true), Choices::presumed(stretches, false), Choices::all(stretches)]
    {
        let combinations = choices.combinations(&choices.open(), allowed);
        for combination in combinations.ok_or_else(|| NotRebuilt::past_limit(allowed))? {
            let picks = choices.picks_with(&combination);
            if tried.insert(picks.clone()) && is_original(job, comparison, &picks)? {
                return Ok(picks);
            }
        }
    }
    Err(NotRebuilt::nothing_passes())
}

fn is_original(job: &PlainFileJob, comparison: &Comparison, picks: &[usize]) -> Result<bool, Fault> {
    comparison.meter.expect_bytes(comparison.size);
    let mut source = comparison.assemble(picks)?;
    source.hash_whole_file(job.algorithms);
    Ok((job.is_original)(&source.whole_file_digests()?))
}
