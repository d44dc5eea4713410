//! The members of an indexed container are read on several threads, which each take one unit of work at a
//! time. A unit is either one large member, or a run of small members that lie next to each other in the file.
//! Every member is in exactly one unit.

use std::cmp::Reverse;

use parking_lot::Mutex;

use super::{
    collector::{Collected, Collector},
    hash_workers::HashWorkers,
};
use crate::{
    container::{Archive, Indexed},
    model::{Fault, Finding, Member, limits::MIB},
    threads::Cores,
};

/// A member of this size is a unit by itself, and may get help with its hashing.
const LARGE_BYTES: u64 = 4 * MIB;
/// Opening a member costs about as much as reading this many bytes.
const OPENING_WEIGHT: u64 = 2048;
/// Each thread should get several units, so that the threads finish at about the same time.
const UNITS_PER_THREAD: u64 = 8;
const LEAST_TARGET_WEIGHT: u64 = MIB;
const MOST_TARGET_WEIGHT: u64 = 2 * LARGE_BYTES;
/// A store that fetches ahead is told of so many units before a thread takes them.
const UNITS_AHEAD: usize = 4;

/// The result of one pass over some members.
pub struct Pass {
    /// What the container found wrong with the members.
    pub findings: Vec<Finding>,
    pub collected: Collected,
}

/// Shares members between this thread and the spare cores. Where the file must be read in order, they are one
/// unit, and the spare cores only hash.
pub fn read_in_parallel<'a, 'c: 'a>(
    archive: &Archive,
    indexed: &dyn Indexed,
    mut members: Vec<&Member>,
    new_collector: impl Fn(HashWorkers) -> Collector<'a, 'c> + Sync,
) -> Result<Vec<Pass>, Fault> {
    let cores = &archive.meter.cores;
    members.sort_by_key(|member| member.offset);
    if archive.is_best_read_in_order() {
        return Ok(vec![read_unit(indexed, &members, new_collector(HashWorkers::with_spare_cores(cores)))?]);
    }
    read(indexed, &divide(&members, cores.total()), cores, new_collector)
}

/// Reads each unit into a collector of its own.
pub fn read<'a, 'c: 'a>(
    indexed: &dyn Indexed,
    units: &[&[&Member]],
    cores: &Cores,
    new_collector: impl Fn(HashWorkers) -> Collector<'a, 'c> + Sync,
) -> Result<Vec<Pass>, Fault> {
    let unannounced = Mutex::new(units.iter());
    let announce = |count| unannounced.lock().by_ref().take(count).for_each(|unit| indexed.read_ahead(unit));
    announce(UNITS_AHEAD);
    let passes_by_thread = cores.share(units, Vec::new, |passes, unit| {
        announce(1);
        let workers = match large_member(unit) {
            Some(_) => HashWorkers::with_spare_cores(cores),
            None => HashWorkers::on_this_thread(),
        };
        passes.push(read_unit(indexed, unit, new_collector(workers))?);
        Ok::<(), Fault>(())
    })?;
    Ok(passes_by_thread.into_iter().flatten().collect())
}

fn read_unit(indexed: &dyn Indexed, unit: &[&Member], mut collector: Collector) -> Result<Pass, Fault> {
    let findings = indexed.read(unit, &mut collector)?;
    Ok(Pass { findings, collected: collector.finish() })
}

/// Divides members that are in file order. The large members come first, the largest at the front, and the
/// runs of small members follow in file order.
pub fn divide<'m>(members: &'m [&'m Member], threads: usize) -> Vec<&'m [&'m Member]> {
    let total_weight = members.iter().map(|member| weight(member)).fold(0, u64::saturating_add);
    let target_weight =
        (total_weight / (UNITS_PER_THREAD * threads as u64)).clamp(LEAST_TARGET_WEIGHT, MOST_TARGET_WEIGHT);

    let mut units = Vec::new();
    let mut unit_start = 0;
    let mut unit_weight: u64 = 0;
    for (index, member) in members.iter().enumerate() {
        unit_weight = unit_weight.saturating_add(weight(member));
        let is_next_small = members.get(index + 1).is_some_and(|next| !is_large(next));
        if is_large(member) || unit_weight >= target_weight || !is_next_small {
            units.push(&members[unit_start..=index]);
            unit_start = index + 1;
            unit_weight = 0;
        }
    }
    // The sort is stable, so the runs of small members keep their order.
    units.sort_by_key(|unit| Reverse(large_member(unit).map_or(0, |member| member.size)));
    units
}

/// The large member that a unit consists of, unless the unit is a run of small members.
fn large_member<'m>(unit: &[&'m Member]) -> Option<&'m Member> {
    unit.first().copied().filter(|member| is_large(member))
}

fn is_large(member: &Member) -> bool {
    member.size >= LARGE_BYTES
}

fn weight(member: &Member) -> u64 {
    member.size.saturating_add(OPENING_WEIGHT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_members_come_first_and_small_neighbours_stay_together() {
        let cases: [(&[u64], &[&[u64]]); 4] = [
            (&[], &[]),
            (&[1, 2, 3], &[&[1, 2, 3]]),
            (&[MIB / 2, MIB / 2, 3], &[&[MIB / 2, MIB / 2], &[3]]),
            (&[1, 2, 4 * MIB, 3, 5 * MIB], &[&[5 * MIB], &[4 * MIB], &[1, 2], &[3]]),
        ];
        for (sizes, expected) in cases {
            let members: Vec<Member> =
                sizes.iter().map(|&size| Member { size, ..Member::default() }).collect();
            let members: Vec<&Member> = members.iter().collect();
            let sizes_in = |unit: &[&Member]| unit.iter().map(|member| member.size).collect::<Vec<_>>();
            let units: Vec<_> = divide(&members, 2).into_iter().map(sizes_in).collect();
            assert_eq!(units, expected);
        }
    }
}
