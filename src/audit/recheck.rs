//! Tries checks that failed in an earlier reading on what was read now.

use super::{
    Examined, ExaminedFile,
    claims::{Answer, answer},
};
use crate::{
    model::{Digest, Digests, Map, Member, MemberPath},
    standard::Check,
};

/// How an earlier failure fares now.
#[derive(Clone, Debug, PartialEq)]
pub enum Recheck {
    Passes,
    /// With what the file has instead.
    Fails {
        digest: Option<Digest>,
        size: u64,
    },
    /// The package has no such member.
    Absent,
    /// The file was not read to its end.
    NotRead,
}

fn recheck(check: &Check, digests: Option<&Digests>, size: u64) -> Recheck {
    let Some(digests) = digests else { return Recheck::NotRead };
    let wanted = check.digest.as_ref();
    // Its record may not have named the algorithm.
    let fits_another = wanted.is_some_and(|wanted| digests.algorithm_giving(&wanted.bytes).is_some());
    match answer(wanted.filter(|_| !fits_another), check.size, digests, size) {
        Answer::Confirmed | Answer::Consistent => Recheck::Passes,
        Answer::Contradicted => {
            Recheck::Fails { digest: wanted.and_then(|wanted| digests.digest(wanted.algorithm)), size }
        }
        Answer::Unknown => Recheck::NotRead,
    }
}

impl ExaminedFile {
    pub fn recheck(&self, check: &Check) -> Recheck {
        match check.member {
            Some(_) => Recheck::Absent,
            None => recheck(check, Some(&self.digests), self.status.size),
        }
    }
}

impl Examined {
    /// One answer for each check, in their order.
    pub fn recheck(&self, checks: &[Check]) -> Vec<Recheck> {
        if checks.is_empty() {
            return Vec::new();
        }
        let survey = &self.survey;
        let files = survey.members().iter().filter(|member| member.kind.has_content());
        let members: Map<&MemberPath, &Member> = files.map(|member| (&member.path, member)).collect();
        let answer = |check: &Check| {
            let Some(path) = &check.member else {
                return recheck(check, Some(&survey.whole_file), survey.size());
            };
            // A good copy may have a wrapper folder that the damaged one lacked.
            let found = members.get(path).or_else(|| members.get(&self.root().join(path.bytes())));
            match found {
                Some(member) if self.was_asked_for(member) => {
                    recheck(check, survey.whole_digests(member.ordinal), member.size)
                }
                None if !survey.contents.broken_off && self.matched.chosen.is_none() => Recheck::Absent,
                _ => Recheck::NotRead,
            }
        };
        checks.iter().map(answer).collect()
    }
}
