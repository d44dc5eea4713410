//! A *trial* audits the file that some variants would give, without writing it. That brings the records and the
//! baseline to bear, in any container. Each costs a reading, so their number is limited.

use std::{cmp::Reverse, ops::Range};

use super::{
    comparison::Comparison,
    job::{NotRebuilt, RebuildJob},
};
use crate::{
    audit::{self, AuditOptions, Examined, MemberState, Subject},
    container::{Container, TAR_BLOCK},
    model::{Code, FaultKind, Finding, MemberPath, Set, Severity, Verdict, limits},
};

/// What one audit has shown. The default stands for a file that could not even be listed.
#[derive(Default)]
pub struct Trial {
    pub passes: bool,
    /// A checksum of the whole file has matched, so no byte is in doubt.
    pub is_proven_whole: bool,
    pub is_listed: bool,
    pub has_stray_bytes: bool,
    /// The members, if the file is a tar that is not compressed.
    pub tar_members: Vec<TarMember>,
    sound_members: usize,
    faults: usize,
}

pub struct TarMember {
    pub data: Range<u64>,
    /// The padding of the last member reaches to the end of the file.
    pub padding: Range<u64>,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// It matches the baseline or a record.
    Proven,
    Wrong,
    /// It is a record or the like, whose faults show elsewhere.
    Record,
    /// Nothing would show a fault in it.
    Unchecked,
}

impl Trial {
    pub fn is_better_than(&self, other: &Self) -> bool {
        let rank = |trial: &Self| (trial.passes, trial.is_listed, trial.sound_members, Reverse(trial.faults));
        rank(self) > rank(other)
    }
}

pub struct Trials<'a> {
    job: &'a RebuildJob<'a>,
    comparison: &'a Comparison<'a>,
    /// The path and the BLAKE3 of each member of the baseline.
    baseline: Option<Set<(MemberPath, [u8; 32])>>,
    allowed: usize,
    made: usize,
}

impl<'a> Trials<'a> {
    pub fn new(job: &'a RebuildJob, comparison: &'a Comparison) -> Self {
        let allowed = allowed_trials(comparison.size);
        let baseline =
            job.baseline.map(|baseline| baseline.items().map(|item| (item.path, item.blake3)).collect());
        Self { job, comparison, baseline, allowed, made: 0 }
    }

    pub fn left(&self) -> usize {
        self.allowed - self.made
    }

    pub fn past_limit(&self) -> NotRebuilt {
        NotRebuilt::past_limit(self.allowed)
    }

    pub fn audit(&mut self, picks: &[usize]) -> Result<Trial, NotRebuilt> {
        if self.left() == 0 {
            return Err(self.past_limit());
        }
        self.made += 1;
        let RebuildJob { to, outside_claims, options, .. } = *self.job;
        // The audit would open the path for a digest that it lacks, and other bytes lie there.
        let mut of_whole_file = options.of_whole_file;
        for claim in outside_claims.whole.iter().filter(|claim| claim.record.manifest.algorithm_is_guessed) {
            if let Some(digest) = claim.digest() {
                of_whole_file = of_whole_file | digest.algorithm.of_same_length();
            }
        }
        self.comparison.meter.expect_bytes(self.comparison.size);
        let subject = Subject { path: to, is_folder: false, outside_claims };
        let source = self.comparison.assemble(picks)?;
        let examined = audit::examine_source(&subject, source, AuditOptions { of_whole_file, ..options });
        self.comparison.meter.control.check()?;
        match examined {
            Ok(examined) => Ok(self.trial_of(&examined)),
            Err(fault) if matches!(fault.kind, FaultKind::Io | FaultKind::Unstable) => Err(fault.into()),
            Err(_) => Ok(Trial::default()),
        }
    }

    fn trial_of(&self, examined: &Examined) -> Trial {
        let Examined { survey, audit, .. } = examined;
        let contents: Vec<Content> =
            (0..survey.members().len()).map(|ordinal| self.content_of(examined, ordinal)).collect();
        let faults = audit.findings.iter().filter(|finding| is_fault(finding)).count();
        let inventory = examined.whole_inventory();
        let is_baseline =
            inventory.is_some_and(|found| self.job.baseline.is_none_or(|baseline| found == *baseline));
        let mut tar_members = Vec::new();
        if survey.container == Container::Tar {
            for (member, &content) in survey.members().iter().zip(&contents) {
                let end = member.offset.saturating_add(member.packed.unwrap_or(0)).min(self.comparison.size);
                let is_last = member.ordinal + 1 == contents.len() && !survey.contents.broken_off;
                let padded_end =
                    if is_last { self.comparison.size } else { end.next_multiple_of(TAR_BLOCK as u64) };
                tar_members.push(TarMember { data: member.offset..end, padding: end..padded_end, content });
            }
        }
        Trial {
            passes: faults == 0 && is_baseline,
            is_proven_whole: !audit.passed.is_empty(),
            is_listed: !survey.contents.broken_off,
            has_stray_bytes: audit.has(Code::TrailingBytes) || audit.has(Code::StrayBytes),
            tar_members,
            sound_members: contents.iter().filter(|&&content| content != Content::Wrong).count(),
            faults,
        }
    }

    fn content_of(&self, examined: &Examined, ordinal: usize) -> Content {
        let member = &examined.survey.members()[ordinal];
        if let Some(baseline) = &self.baseline
            && member.kind.has_content()
        {
            let blake3 = examined.survey.digests(ordinal).blake3();
            let is_known = blake3.is_some_and(|blake3| baseline.contains(&(member.path.clone(), blake3)));
            return if is_known { Content::Proven } else { Content::Wrong };
        }
        match examined.audit.states.get(ordinal) {
            Some(MemberState::Verified) => Content::Proven,
            Some(MemberState::NotContent) => Content::Record,
            Some(MemberState::Unchecked) => Content::Unchecked,
            Some(MemberState::Damaged | MemberState::Unknown) | None => Content::Wrong,
        }
    }
}

/// How often a file of this size may be read on trial.
pub fn allowed_trials(size: u64) -> usize {
    let (fewest, most) = limits::REBUILD_TRIALS;
    (limits::REBUILD_TRIAL_BYTES / size.max(1)).clamp(fewest, most) as usize
}

fn is_fault(finding: &Finding) -> bool {
    finding.verdict() <= Verdict::Damaged
        || (finding.code == Code::RecordMalformed && finding.severity == Severity::Error)
}
