//! A CRC is linear over GF(2): taking another variant of a stretch changes it by a value that does not depend
//! on the other stretches. So a known CRC gives 32 equations, and Gaussian elimination finds the variants that
//! meet it without trying their combinations.

use std::ops::Range;

use super::{
    choices::{Choices, Combination},
    comparison::Comparison,
};
use crate::{model::Fault, store::crc32_term};

const CRC_BITS: usize = 32;
/// If the equations leave more unknowns free than this, the solutions are too many to list.
const MOST_FREE_UNKNOWNS: usize = 8;
const MOST_UNKNOWNS: usize = CRC_BITS + MOST_FREE_UNKNOWNS;

/// Combinations of the same stretches, of which exactly one is right. Each has the term that it adds to a CRC.
pub type Alternatives = Vec<(Combination, u32)>;

/// The combinations that give a range of the file the CRC-32 `wanted`, or `None` if they are too many.
/// `first_crc32` is the range's CRC with the first variant of each stretch.
pub fn for_range(
    comparison: &Comparison,
    choices: &Choices,
    range: &Range<u64>,
    first_crc32: u32,
    wanted: u32,
) -> Result<Option<Vec<Combination>>, Fault> {
    if choices.open_among(comparison.stretches_in(range)).len() > MOST_UNKNOWNS {
        return Ok(None);
    }
    let mut change = first_crc32 ^ wanted;
    let mut open = Vec::new();
    for index in comparison.stretches_in(range).filter(|&index| choices.left(index) != [0]) {
        let mut alternatives = Alternatives::new();
        for &variant in choices.left(index) {
            alternatives.push((vec![(index, variant)], term_of(comparison, range, index, variant)?));
        }
        match alternatives[..] {
            [(_, term)] => change ^= term,
            _ => open.push(alternatives),
        }
    }
    Ok(solve(&open, change))
}

/// The CRC-32 of the file that has these variants, from what the comparison has read.
pub fn crc32_with(comparison: &Comparison, picks: &[usize]) -> Result<u32, Fault> {
    let mut crc32 = comparison.first_crc32;
    for (stretch, &variant) in picks.iter().enumerate() {
        crc32 ^= term_of(comparison, &(0..comparison.size), stretch, variant)?;
    }
    Ok(crc32)
}

/// How the CRC-32 of a range changes when a variant takes the place of the first.
fn term_of(
    comparison: &Comparison,
    range: &Range<u64>,
    stretch: usize,
    variant: usize,
) -> Result<u32, Fault> {
    if variant == 0 {
        return Ok(0);
    }
    let whole = &comparison.stretches[stretch].range;
    let part = whole.start.max(range.start)..whole.end.min(range.end);
    let difference = comparison.crc32(part.clone(), |_| 0)? ^ comparison.crc32(part.clone(), |_| variant)?;
    Ok(crc32_term(difference, range.end - part.end))
}

/// Every way to take one of each set of alternatives so that their terms sum to `wanted`, or `None` if there are
/// too many.
pub fn solve(sets: &[Alternatives], mut wanted: u32) -> Option<Vec<Combination>> {
    // Each unknown says whether one alternative takes the place of the first in its set.
    let mut unknowns = Vec::new();
    for alternatives in sets {
        let first = alternatives[0].1;
        wanted ^= first;
        unknowns.extend(alternatives[1..].iter().map(|(_, term)| first ^ term));
    }
    if unknowns.len() > MOST_UNKNOWNS {
        return None;
    }
    let subsets = subsets_with_sum(&unknowns, wanted)?;
    Some(subsets.into_iter().filter_map(|subset| combination_of(sets, subset)).collect())
}

/// Returns `None` if the subset takes two alternatives of one set.
fn combination_of(sets: &[Alternatives], mut subset: u64) -> Option<Combination> {
    let mut combination = Combination::new();
    for alternatives in sets {
        let unknowns = alternatives.len() - 1;
        let taken = subset & ((1 << unknowns) - 1);
        subset >>= unknowns;
        let index = match taken.count_ones() {
            0 => 0,
            1 => taken.ilog2() as usize + 1,
            _ => return None,
        };
        combination.extend(&alternatives[index].0);
    }
    Some(combination)
}

/// The subsets of `terms` whose XOR is `wanted`, each as a mask of bits.
fn subsets_with_sum(terms: &[u32], wanted: u32) -> Option<Vec<u64>> {
    // For each bit, a sum whose highest bit it is, with the subset that gives that sum.
    let mut pivots = [None; CRC_BITS];
    let reduce = |pivots: &[Option<(u32, u64)>], mut sum: u32, mut subset: u64| {
        while let Some((pivot, its_subset)) = sum.checked_ilog2().and_then(|bit| pivots[bit as usize]) {
            sum ^= pivot;
            subset ^= its_subset;
        }
        (sum, subset)
    };
    let mut summing_to_zero = Vec::new();
    for (index, &term) in terms.iter().enumerate() {
        match reduce(&pivots, term, 1 << index) {
            (0, subset) => summing_to_zero.push(subset),
            (sum, subset) => pivots[sum.ilog2() as usize] = Some((sum, subset)),
        }
    }
    let (0, first) = reduce(&pivots, wanted, 0) else { return Some(Vec::new()) };
    if summing_to_zero.len() > MOST_FREE_UNKNOWNS {
        return None;
    }
    let mut subsets = vec![first];
    for free in summing_to_zero {
        subsets = subsets.into_iter().flat_map(|subset| [subset, subset ^ free]).collect();
    }
    Some(subsets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elimination_finds_just_the_subsets_that_trying_all_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let terms: Vec<u32> = (0..8).map(|_| random.u32(..64) << 26).collect();
            let wanted = random.u32(..64) << 26;
            let sum = |subset: u64| {
                (0..8).filter(|bit| subset >> bit & 1 == 1).fold(0, |sum, bit| sum ^ terms[bit])
            };
            let mut found = subsets_with_sum(&terms, wanted).unwrap();
            found.sort_unstable();
            assert_eq!(found, (0..256).filter(|&subset| sum(subset) == wanted).collect::<Vec<u64>>());
        }
    }
}
