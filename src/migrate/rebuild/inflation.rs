//! A deflate stream is followed through all variants at once. It branches at each stretch, and a branch ends
//! when its stream breaks or its tar loses its headers. Branches that give the same output again are joined,
//! and what they differed in becomes a term of the content's CRC, for elimination to choose at the end.

use std::ops::Range;

use super::{
    branch::Branch,
    choices::{Choices, Combination},
    comparison::Comparison,
    elimination::{self, Alternatives},
};
use crate::{
    model::{
        Fault,
        limits::{KIB, MIB, REBUILD_COMBINATIONS},
    },
    store::crc32_term,
};

/// The input of one step, for a single branch and for several.
const LONG_STEP_BYTES: u64 = 256 * KIB;
const SHORT_STEP_BYTES: u64 = 256;
/// Branches are joined when they have agreed for so much input. The first figure is enough where data is stored
/// as it is. Elsewhere later output may repeat a wrong byte, until that has left deflate's window.
const AGREEMENTS_TO_JOIN: [u64; 2] = [1, 128 * KIB];
/// All branches together may inflate the stream so many times, and so many bytes more.
const MOST_PASSES: u64 = 8;
const SPARE_BYTES: u64 = 256 * MIB;

/// Gives the CRCs that the content may have, if the stream ends at this offset with content of this size.
type RecordedCrcs<'a> = &'a dyn Fn(&Choices, u64, u64) -> Result<Vec<u32>, Fault>;

pub struct DeflateStream<'a> {
    /// The stream starts with this range, and ends within it.
    pub range: Range<u64>,
    pub holds_tar: bool,
    pub recorded_crcs: RecordedCrcs<'a>,
}

/// Keeps the variants with which the stream reaches its end, and of those the ones that give its CRC.
pub fn narrow(comparison: &Comparison, choices: &mut Choices, stream: &DeflateStream) -> Result<(), Fault> {
    for agreement_to_join in AGREEMENTS_TO_JOIN {
        if choices.open_among(comparison.stretches_in(&stream.range)).is_empty() {
            break;
        }
        let mut walk = Walk {
            comparison,
            stream,
            branches: vec![Branch::new(stream.holds_tar)],
            joins: Vec::new(),
            agreed_bytes: 0,
            agreement_to_join,
            bytes_allowed: (stream.range.end - stream.range.start).saturating_mul(MOST_PASSES) + SPARE_BYTES,
        };
        walk.follow(choices)?;
        if walk.conclude(choices)? {
            break;
        }
    }
    Ok(())
}

struct Walk<'a> {
    comparison: &'a Comparison<'a>,
    stream: &'a DeflateStream<'a>,
    /// None is left if all have broken, or a limit was met.
    branches: Vec<Branch>,
    joins: Vec<Join>,
    /// All branches have made the same output of so much input.
    agreed_bytes: u64,
    agreement_to_join: u64,
    bytes_allowed: u64,
}

/// The branches that were joined into the first of them.
struct Join {
    /// Each has the difference between its CRC and that of the first.
    alternatives: Alternatives,
    /// The size of the output up to there.
    size: u64,
}

impl Walk<'_> {
    fn follow(&mut self, choices: &Choices) -> Result<(), Fault> {
        let range = &self.stream.range;
        let mut position = range.start;
        for stretch in choices.open_among(self.comparison.stretches_in(range)) {
            let disputed = &self.comparison.stretches[stretch].range;
            self.pass(position..disputed.start, choices, true)?;
            if self.have_all_ended() {
                return Ok(());
            }
            self.fork(stretch, choices);
            position = disputed.end.min(range.end);
            self.pass(disputed.start.max(range.start)..position, choices, false)?;
        }
        self.pass(position..range.end, choices, true)
    }

    fn have_all_ended(&self) -> bool {
        self.branches.iter().all(|branch| branch.end.is_some())
    }

    fn fork(&mut self, stretch: usize, choices: &Choices) {
        // The first branch is the one that goes on after a join, so it gets the best variant that is known.
        let mut variants = choices.left(stretch).to_vec();
        variants.sort_by_key(|&variant| variant != choices.picks[stretch]);
        let parents = std::mem::take(&mut self.branches);
        if parents.len() * variants.len() > REBUILD_COMBINATIONS {
            return;
        }
        for parent in parents {
            for &variant in &variants {
                let mut branch = parent.clone();
                branch.combination.push((stretch, variant));
                if let Some(tar) = &mut branch.tar {
                    tar.headers = 0;
                }
                self.branches.push(branch);
            }
        }
        self.agreed_bytes = 0;
    }

    /// Takes all branches through a range. It `is_shared` if they all have the same bytes there.
    fn pass(&mut self, range: Range<u64>, choices: &Choices, is_shared: bool) -> Result<(), Fault> {
        for start in range.clone().step_by(LONG_STEP_BYTES as usize) {
            if self.have_all_ended() {
                break;
            }
            let part = start..range.end.min(start + LONG_STEP_BYTES);
            if is_shared {
                self.pass_shared(
                    &self.comparison.read(part, |stretch| choices.picks[stretch])?,
                    start,
                    choices,
                )?;
                continue;
            }
            for mut branch in std::mem::take(&mut self.branches) {
                let bytes = self.comparison.read(part.clone(), choices.with(&branch.combination))?;
                if branch.step(&bytes, start) {
                    self.branches.push(branch);
                }
            }
            self.prune(part.end - part.start, choices)?;
        }
        Ok(())
    }

    fn pass_shared(&mut self, mut bytes: &[u8], mut offset: u64, choices: &Choices) -> Result<(), Fault> {
        while !bytes.is_empty() && !self.have_all_ended() {
            let most = if self.branches.len() > 1 { SHORT_STEP_BYTES } else { LONG_STEP_BYTES };
            let (step, rest) = bytes.split_at(bytes.len().min(most as usize));
            self.branches.retain_mut(|branch| branch.step(step, offset));
            self.prune(step.len() as u64, choices)?;
            self.join_if_alike(step.len() as u64);
            offset += step.len() as u64;
            bytes = rest;
        }
        Ok(())
    }

    /// Ends the branches that have shown themselves to be wrong, and all of them if the work is past its limit.
    fn prune(&mut self, step_bytes: u64, choices: &Choices) -> Result<(), Fault> {
        for branch in std::mem::take(&mut self.branches) {
            match branch.end {
                Some(end) if (self.stream.recorded_crcs)(choices, end, branch.size)?.is_empty() => {}
                _ => self.branches.push(branch),
            }
        }
        self.prune_by_tar_headers();
        match self.bytes_allowed.checked_sub(step_bytes * self.branches.len() as u64) {
            Some(left) => self.bytes_allowed = left,
            None => self.branches.clear(),
        }
        Ok(())
    }

    /// A branch is wrong if it has missed a header where another has not. A miss that all share says nothing.
    fn prune_by_tar_headers(&mut self) {
        let first_miss = |branch: &Branch| branch.tar.as_ref().and_then(|tar| tar.first_miss);
        let sound_size = |branch: &Branch| first_miss(branch).map_or(branch.size, |miss| miss - 1);
        let Some(furthest) = self.branches.iter().map(sound_size).max() else { return };
        self.branches.retain(|branch| first_miss(branch).is_none_or(|miss| miss > furthest));
        if self.branches.iter().all(|branch| first_miss(branch).is_some()) {
            for tar in self.branches.iter_mut().filter_map(|branch| branch.tar.as_mut()) {
                tar.first_miss = None;
            }
        }
    }

    fn join_if_alike(&mut self, step_bytes: u64) {
        let Some(first) = self.branches.first() else { return };
        if first.combination.is_empty() {
            return;
        }
        let are_level = self.branches.iter().all(|branch| branch.size == first.size && branch.end.is_none());
        let agree = self.branches.iter().all(|branch| branch.step_crc32 == first.step_crc32);
        self.agreed_bytes = if are_level && agree { self.agreed_bytes + step_bytes } else { 0 };
        let have_met_header =
            self.branches.iter().all(|branch| branch.tar.as_ref().is_some_and(|tar| tar.headers > 0));
        if !are_level || (self.agreed_bytes < self.agreement_to_join && !have_met_header) {
            return;
        }
        let (size, first_crc32) = (first.size, first.crc.clone().finalize());
        let mut alternatives = Alternatives::new();
        for branch in &mut self.branches {
            let difference = first_crc32 ^ branch.crc.clone().finalize();
            alternatives.push((std::mem::take(&mut branch.combination), difference));
        }
        self.joins.push(Join { alternatives, size });
        self.branches.truncate(1);
    }

    /// Narrows the choices, and returns whether any of them gives the recorded CRC.
    fn conclude(self, choices: &mut Choices) -> Result<bool, Fault> {
        let mut survivors = Vec::new();
        let mut solutions = Vec::new();
        for branch in &self.branches {
            let Some(end) = branch.end else { continue };
            survivors.push(branch.combination.clone());
            let mut sets: Vec<Alternatives> = self.joins.iter().map(|join| join.terms(branch.size)).collect();
            sets.push(vec![(branch.combination.clone(), branch.crc.clone().finalize())]);
            for crc32 in (self.stream.recorded_crcs)(choices, end, branch.size)? {
                solutions.extend(elimination::solve(&sets, crc32).unwrap_or_default());
            }
        }
        if !solutions.is_empty() {
            choices.keep(&solutions);
            return Ok(true);
        }
        if !survivors.is_empty() {
            for join in self.joins {
                let joined: Vec<Combination> =
                    join.alternatives.into_iter().map(|(taken, _)| taken).collect();
                choices.keep(&joined);
            }
            choices.keep(&survivors);
        }
        Ok(false)
    }
}

impl Join {
    /// What each alternative adds to the CRC of a content of this size.
    fn terms(&self, content_size: u64) -> Alternatives {
        let term = |difference| crc32_term(difference, content_size - self.size);
        self.alternatives.iter().map(|(taken, difference)| (taken.clone(), term(*difference))).collect()
    }
}
