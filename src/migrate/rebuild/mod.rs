//! When every copy of a file is damaged, in different places, the original is put together from them.
//! The result is the original or a refusal: where two choices pass every check, neither is taken.
//!
//! The `comparison` reads the copies once and finds the `stretches` in which they differ. The `search` then
//! narrows the `choices` of each stretch: by `elimination` on a known CRC, by the container's `structure`, and
//! by `trial` audits. For a `plain_file`, only its digest chooses. Only the chosen bytes are written.
//! `docs/rebuilding.md` has the method and its limits.

mod branch;
mod choices;
mod comparison;
mod copies;
mod elimination;
mod inflation;
mod job;
mod plain_file;
mod search;
mod stretches;
mod structure;
#[cfg(test)]
mod tests;
mod trial;

use std::path::Path;

pub use job::{NotRebuilt, PlainFileJob, RebuildJob, Rebuilt};

use self::{comparison::Comparison, copies::DamagedCopy};
use super::staged_copy::StagedCopy;
use crate::{model::Fault, threads::Meter};

/// Stages the original of the job's copies. No copy is written to.
pub fn rebuild(job: &RebuildJob, meter: &Meter) -> Result<Rebuilt, NotRebuilt> {
    rebuild_from(&copies::open_all(job.copies, &meter.control), job, meter)
}

fn rebuild_from(copies: &[DamagedCopy], job: &RebuildJob, meter: &Meter) -> Result<Rebuilt, NotRebuilt> {
    let comparison = compare(copies, job.size, meter)?;
    let picks = search::find_original(job, &comparison)?;
    stage(&comparison, &picks, job.copies.len(), job.to)
}

/// Stages the original of a file that is no package, for the name `to`. No copy is written to.
pub fn rebuild_plain_file(job: &PlainFileJob, to: &Path, meter: &Meter) -> Result<Rebuilt, NotRebuilt> {
    let copies = copies::open_all(job.copies, &meter.control);
    let comparison = compare(&copies, job.size, meter)?;
    let picks = plain_file::find_original(job, &comparison)?;
    stage(&comparison, &picks, job.copies.len(), to)
}

/// Fails if [`rebuild_plain_file`] would find no original. Nothing is written.
pub fn check_plain_file(job: &PlainFileJob, meter: &Meter) -> Result<(), NotRebuilt> {
    let copies = copies::open_all(job.copies, &meter.control);
    plain_file::find_original(job, &compare(&copies, job.size, meter)?).map(drop)
}

fn compare<'a>(
    copies: &'a [DamagedCopy],
    size: Option<u64>,
    meter: &'a Meter,
) -> Result<Comparison<'a>, NotRebuilt> {
    if copies.len() < 2 {
        return Err(NotRebuilt::Refused("fewer than two copies can be opened".into()));
    }
    let longest = copies.iter().map(|copy| copy.status.size).max().unwrap_or(0);
    let size = size.unwrap_or(longest);
    if size > longest {
        return Err(NotRebuilt::Refused(format!("every copy ends before its {size} bytes")));
    }
    meter.expect_bytes(size.saturating_mul(copies.len() as u64 + 1));
    Comparison::of(copies, size, meter)
}

fn stage(
    comparison: &Comparison,
    picks: &[usize],
    job_copies: usize,
    to: &Path,
) -> Result<Rebuilt, NotRebuilt> {
    comparison.meter.expect_bytes(comparison.size);
    let mut original = comparison.assemble(picks)?;
    original.gather_crc32();
    let staged = StagedCopy::of_source(&original, to)?;
    for copy in comparison.copies {
        copy.check_unwritten()?;
    }
    // Failing storage may give other bytes at the second reading, also where no audit would see it.
    if original.crc32() != Some(elimination::crc32_with(comparison, picks)?) {
        return Err(Fault::unstable().into());
    }
    Ok(Rebuilt { staged, stretches_from: count_stretches(comparison, picks, job_copies) })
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
