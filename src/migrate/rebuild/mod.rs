//! When every copy of an archive is damaged, in different places, the original is put together from them.
//! The result is the original or a refusal: where two choices pass every check, neither is taken.
//!
//! The `comparison` reads the copies once and finds the `stretches` in which they differ. The `search` then
//! narrows the `choices` of each stretch: by `elimination` on a known CRC, by the container's `structure`, and
//! by `trial` audits. Only the chosen bytes are written. `docs/rebuilding.md` has the method and its limits.

mod branch;
mod choices;
mod comparison;
mod copies;
mod elimination;
mod inflation;
mod job;
mod search;
mod stretches;
mod structure;
#[cfg(test)]
mod tests;
mod trial;

pub use job::{NotRebuilt, RebuildJob, Rebuilt};

use self::{comparison::Comparison, copies::DamagedCopy};
use super::staged_copy::StagedCopy;
use crate::{model::Fault, threads::Meter};

/// Stages the original of the job's copies. No copy is written to.
pub fn rebuild(job: &RebuildJob, meter: &Meter) -> Result<Rebuilt, NotRebuilt> {
    rebuild_from(&copies::open_all(job.copies, &meter.control), job, meter)
}

fn rebuild_from(copies: &[DamagedCopy], job: &RebuildJob, meter: &Meter) -> Result<Rebuilt, NotRebuilt> {
    if copies.len() < 2 {
        return Err(NotRebuilt::Refused("fewer than two copies can be opened".into()));
    }
    let longest = copies.iter().map(|copy| copy.status.size).max().unwrap_or(0);
    let size = job.size.unwrap_or(longest);
    if size > longest {
        return Err(NotRebuilt::Refused(format!("every copy ends before its {size} bytes")));
    }
    meter.expect_bytes(size.saturating_mul(copies.len() as u64 + 1));
    let comparison = Comparison::of(copies, size, meter)?;
    let picks = search::find_original(job, &comparison)?;

    meter.expect_bytes(size);
    let mut original = comparison.assemble(&picks)?;
    original.gather_crc32();
    let staged = StagedCopy::of_source(&original, job.to)?;
    for copy in copies {
        copy.check_unwritten()?;
    }
    // Failing storage may give other bytes at the second reading, also where no audit would see it.
    if original.crc32() != Some(elimination::crc32_with(&comparison, &picks)?) {
        return Err(Fault::unstable().into());
    }
    Ok(Rebuilt { staged, stretches_from: count_stretches(&comparison, &picks, job.copies.len()) })
}

/// What a copy supplies because the copies before it lack those bytes counts as a stretch too.
fn count_stretches(comparison: &Comparison, picks: &[usize], job_copies: usize) -> Vec<u64> {
    let picked = comparison.stretches.iter().zip(picks).map(|(stretch, &pick)| stretch.variants[pick].copy);
    let standing_in = comparison.suppliers.iter().map(|&(_, copy)| copy).filter(|&copy| copy != 0);
    let mut counts = vec![0; job_copies];
    for copy in picked.chain(standing_in) {
        counts[comparison.copies[copy].position] += 1;
    }
    counts
}
