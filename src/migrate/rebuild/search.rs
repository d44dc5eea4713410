//! The search for the original goes from the cheapest evidence to the dearest: the file's CRC, the container's
//! own checks, and then trial audits. It ends when one variant of each stretch is left.

use super::{
    choices::{Choices, Combination},
    comparison::Comparison,
    elimination,
    job::{NotRebuilt, RebuildJob},
    structure,
    trial::{Content, Trial, Trials},
};
use crate::model::limits::REBUILD_COMBINATIONS;

/// Among more open stretches than this, a CRC is met too easily by chance to be believed without an audit.
const MOST_STRETCHES_FOR_CRC_ALONE: usize = 24;

/// For each stretch, the variant that the original has.
type Picks = Vec<usize>;

enum CrcAnswer {
    Original(Picks),
    NothingFits,
    Undecided,
}

pub fn find_original(job: &RebuildJob, comparison: &Comparison) -> Result<Picks, NotRebuilt> {
    let mut search = Search { job, comparison, trials: Trials::new(job, comparison) };
    // A presumption can be wrong: a copy may have been made from a damaged one, or have garbage in place of zeros.
    let mut attempts = vec![
        Choices::presumed(&comparison.stretches, job.file_crc32.is_some()),
        Choices::all(&comparison.stretches),
    ];
    attempts.dedup();
    let mut undecided = Vec::new();
    for choices in attempts {
        match search.ask_crc(&choices)? {
            CrcAnswer::Original(picks) => return Ok(picks),
            CrcAnswer::NothingFits => {}
            CrcAnswer::Undecided => undecided.push(choices),
        }
    }
    for choices in undecided {
        if let Some(picks) = search.narrow(choices)? {
            return Ok(picks);
        }
    }
    Err(NotRebuilt::nothing_passes())
}

struct Search<'a> {
    job: &'a RebuildJob<'a>,
    comparison: &'a Comparison<'a>,
    trials: Trials<'a>,
}

impl Search<'_> {
    /// The combinations that give the file its known CRC, if they can be listed.
    fn solutions(&self, choices: &Choices) -> Result<Option<Vec<Combination>>, NotRebuilt> {
        let Some(crc32) = self.job.file_crc32 else { return Ok(None) };
        let Comparison { size, first_crc32, .. } = *self.comparison;
        Ok(elimination::for_range(self.comparison, choices, &(0..size), first_crc32, crc32)?)
    }

    fn ask_crc(&self, choices: &Choices) -> Result<CrcAnswer, NotRebuilt> {
        Ok(match self.solutions(choices)?.as_deref() {
            Some([]) => CrcAnswer::NothingFits,
            Some([only]) if only.len() <= MOST_STRETCHES_FOR_CRC_ALONE => {
                CrcAnswer::Original(choices.picks_with(only))
            }
            _ => CrcAnswer::Undecided,
        })
    }

    /// Returns `None` if no combination of these choices is found to pass.
    fn narrow(&mut self, mut choices: Choices) -> Result<Option<Picks>, NotRebuilt> {
        let passed = loop {
            structure::narrow(self.comparison, &mut choices)?;
            if let CrcAnswer::Original(picks) = self.ask_crc(&choices)? {
                return Ok(Some(picks));
            }
            if let Some(solutions) = self.solutions(&choices)? {
                return self.only_passing(&choices, &solutions);
            }
            let mut trial = self.trials.audit(&choices.picks)?;
            self.narrow_tar_members(&mut choices, &mut trial)?;
            let has_improved = self.improve(&mut choices, &mut trial)?;
            if trial.passes {
                break trial;
            }
            if !has_improved {
                let Some(trial) = self.try_all(&mut choices)? else { return Ok(None) };
                break trial;
            }
        };
        if passed.is_proven_whole {
            return Ok(Some(choices.picks));
        }
        // With all else right, the container's own checks rule out most other variants without an audit for each.
        let mut narrowed = choices.clone();
        structure::narrow(self.comparison, &mut narrowed)?;
        if narrowed.picks == choices.picks {
            choices = narrowed;
        }
        if self.job.file_crc32.is_none() {
            self.settle_unchecked_bytes(&mut choices, &passed)?;
        }
        self.rule_out_others(choices)
    }

    fn only_passing(
        &mut self,
        choices: &Choices,
        solutions: &[Combination],
    ) -> Result<Option<Picks>, NotRebuilt> {
        let mut passing: Option<Picks> = None;
        for solution in solutions {
            let picks = choices.picks_with(solution);
            if !self.trials.audit(&picks)?.passes {
                continue;
            }
            if let Some(other) = &passing {
                return Err(self.unknown_at(picks.iter().zip(other).take_while(|(a, b)| a == b).count()));
            }
            passing = Some(picks);
        }
        Ok(passing)
    }

    /// The members of a plain tar do not depend on each other, so one audit tries a combination in each of them.
    fn narrow_tar_members(&mut self, choices: &mut Choices, trial: &mut Trial) -> Result<(), NotRebuilt> {
        // The ordinal of each member that is not proven, with the combinations that it has yet to try.
        let mut untried: Vec<(usize, Vec<Combination>)> = Vec::new();
        for (ordinal, member) in trial.tar_members.iter().enumerate() {
            let open = choices.open_among(self.comparison.stretches_in(&member.data));
            if member.content == Content::Wrong && !open.is_empty() {
                let all = choices.combinations(&open, self.trials.left());
                let mut others = all.ok_or_else(|| self.trials.past_limit())?;
                others.retain(|combination| !choices.is_picked(combination));
                untried.push((ordinal, others));
            }
        }
        loop {
            for member in trial.tar_members.iter().filter(|member| member.content == Content::Proven) {
                let open = choices.open_among(self.comparison.stretches_in(&member.data));
                choices.keep(&[open.into_iter().map(|stretch| (stretch, choices.picks[stretch])).collect()]);
            }
            untried.retain(|(ordinal, others)| {
                let is_wrong =
                    trial.tar_members.get(*ordinal).is_some_and(|member| member.content == Content::Wrong);
                is_wrong && !others.is_empty()
            });
            if untried.is_empty() {
                return Ok(());
            }
            let mut next: Combination =
                untried.iter_mut().filter_map(|(_, others)| others.pop()).flatten().collect();
            next.retain(|(stretch, variant)| choices.left(*stretch).contains(variant));
            choices.picks = choices.picks_with(&next);
            *trial = self.trials.audit(&choices.picks)?;
        }
    }

    /// Changes one unit of stretches at a time, and keeps each change that makes the audit better.
    fn improve(&mut self, choices: &mut Choices, best: &mut Trial) -> Result<bool, NotRebuilt> {
        let was_listed = best.is_listed;
        let mut has_improved = false;
        for unit in choices.units() {
            for combination in choices.combinations(&unit, REBUILD_COMBINATIONS).unwrap_or_default() {
                // Once the members can be listed, the container's own checks are the cheaper way on.
                if best.passes || best.is_listed != was_listed {
                    return Ok(has_improved);
                }
                if choices.is_picked(&combination) {
                    continue;
                }
                let picks = choices.picks_with(&combination);
                let trial = self.trials.audit(&picks)?;
                if trial.is_better_than(best) {
                    (choices.picks, *best, has_improved) = (picks, trial, true);
                }
            }
        }
        Ok(has_improved)
    }

    /// The last resort, for faults that hide each other.
    fn try_all(&mut self, choices: &mut Choices) -> Result<Option<Trial>, NotRebuilt> {
        let all = choices.combinations(&choices.open(), self.trials.left());
        for combination in all.ok_or_else(|| self.trials.past_limit())? {
            let picks = choices.picks_with(&combination);
            let trial = self.trials.audit(&picks)?;
            if trial.passes {
                choices.picks = picks;
                return Ok(Some(trial));
            }
        }
        Ok(None)
    }

    /// An audit passes whatever lies in padding, in stray bytes or in a member without a checksum. A tar's padding
    /// is zeros. Elsewhere a zeroed run cannot be told from garbage, nor a cut from bytes that were appended.
    fn settle_unchecked_bytes(&self, choices: &mut Choices, passed: &Trial) -> Result<(), NotRebuilt> {
        let Comparison { stretches, copies, size, .. } = self.comparison;
        let is_zeroed_run = |stretch: &usize| stretches[*stretch].has_zeroed_run;
        if passed.has_stray_bytes {
            if let Some(stretch) = (0..stretches.len()).find(is_zeroed_run) {
                return Err(self.unknown_at(stretch));
            }
            if self.job.size.is_none() && copies.iter().any(|copy| copy.status.size != *size) {
                let cause = "the copies differ in size, and the longest has bytes that belong to no member";
                return Err(NotRebuilt::Refused(cause.into()));
            }
        }
        for member in &passed.tar_members {
            if member.content == Content::Unchecked
                && let Some(stretch) = self.comparison.stretches_in(&member.data).find(is_zeroed_run)
            {
                return Err(self.unknown_at(stretch));
            }
            for stretch in self.comparison.stretches_in(&member.padding) {
                let range = &stretches[stretch].range;
                let part = range.start.max(member.padding.start)..range.end.min(member.padding.end);
                let mut blank = Vec::new();
                for &variant in choices.left(stretch) {
                    if self.comparison.is_zeros(part.clone(), variant)? {
                        blank.push(vec![(stretch, variant)]);
                    }
                }
                // A stretch that reaches beyond the padding must stay as the audit has passed it.
                if part != *range {
                    blank.retain(|combination| choices.is_picked(combination));
                }
                if blank.is_empty() {
                    return Err(self.unknown_at(stretch));
                }
                choices.keep(&blank);
            }
        }
        Ok(())
    }

    /// The picks pass. They are the original only if no other variant passes too, or the file's CRC tells them apart.
    fn rule_out_others(&mut self, mut choices: Choices) -> Result<Option<Picks>, NotRebuilt> {
        let mut in_doubt = Vec::new();
        for unit in choices.units() {
            let all = choices.combinations(&unit, self.trials.left());
            for combination in all.ok_or_else(|| self.trials.past_limit())? {
                if choices.is_picked(&combination)
                    || !self.trials.audit(&choices.picks_with(&combination))?.passes
                {
                    continue;
                }
                let changed =
                    combination.iter().filter(|&&(stretch, variant)| choices.picks[stretch] != variant);
                in_doubt.extend(changed.map(|&(stretch, _)| stretch));
                if self.job.file_crc32.is_none() {
                    return Err(self.unknown_at(in_doubt[0]));
                }
            }
        }
        if self.job.file_crc32.is_none() {
            return Ok(Some(choices.picks));
        }
        let settled = choices.open().into_iter().filter(|stretch| !in_doubt.contains(stretch));
        choices.keep(&[settled.map(|stretch| (stretch, choices.picks[stretch])).collect()]);
        let solutions = self.solutions(&choices)?.ok_or_else(|| self.trials.past_limit())?;
        self.only_passing(&choices, &solutions)
    }

    fn unknown_at(&self, stretch: usize) -> NotRebuilt {
        let offset = self.comparison.stretches.get(stretch).map_or(0, |stretch| stretch.range.start);
        NotRebuilt::Refused(format!(
            "the copies differ at byte {offset}, and no check shows which has the original"
        ))
    }
}
