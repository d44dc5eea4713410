//! The ledger keeps each check that failed until it passes, even if its record has gone since. The functions
//! here repeat such checks on the digests of the present audit. They read nothing.

use super::{
    comparison::{ClaimResult, compare},
    examined::Examined,
    loose::ExaminedFile,
};
use crate::{
    model::{Digest, Digests, Map, Member, MemberPath},
    standard::Check,
};

/// The result of repeating a check that failed in an earlier audit.
#[derive(Clone, Debug, PartialEq)]
pub enum Recheck {
    Passes,
    /// The file has this digest and size instead.
    Fails {
        digest: Option<Digest>,
        size: u64,
    },
    /// The package has no such member.
    Absent,
    /// The file was not read to its end.
    NotRead,
}

impl ExaminedFile {
    pub fn recheck(&self, check: &Check) -> Recheck {
        match check.member {
            Some(_) => Recheck::Absent,
            None => repeat(check, &self.digests, self.status.size),
        }
    }
}

impl Examined {
    /// Gives one result for each check, in the order of the checks.
    pub fn recheck(&self, checks: &[Check]) -> Vec<Recheck> {
        if checks.is_empty() {
            return Vec::new();
        }
        let with_content = self.survey.members().iter().filter(|member| member.kind.has_content());
        let mut members: Map<&MemberPath, &Member> =
            with_content.map(|member| (&member.path, member)).collect();
        let respelled = self.respelled_members();
        for (written_path, member) in &respelled {
            members.entry(written_path).or_insert(member);
        }
        checks.iter().map(|check| self.recheck_one(check, &members)).collect()
    }

    /// The members that a record spells in another way, each with its path as the record writes it. The check
    /// of an absent file has that path, since no member could show how the name was meant.
    fn respelled_members(&self) -> Vec<(MemberPath, &Member)> {
        let mut respelled = Vec::new();
        for found in self.matched.claims_on_members() {
            let member = &self.survey.members()[found.ordinal];
            if let Some(written_path) = found.manifest.base.join(&found.claim.name).resolved()
                && written_path != member.path
            {
                respelled.push((written_path, member));
            }
        }
        respelled
    }

    fn recheck_one(&self, check: &Check, members: &Map<&MemberPath, &Member>) -> Recheck {
        let survey = &self.survey;
        let Some(path) = &check.member else {
            return repeat(check, &survey.whole_file, survey.size());
        };
        // A good copy may have a wrapper folder that the damaged copy lacked.
        let found = members.get(path).or_else(|| members.get(&self.root().join(path.bytes())));
        let Some(member) = found else {
            let saw_everything = !survey.contents.broken_off && self.covers_all_members();
            return if saw_everything { Recheck::Absent } else { Recheck::NotRead };
        };
        match survey.whole_digests(member.ordinal) {
            Some(digests) if self.was_asked_for(member) => repeat(check, digests, member.size),
            _ => Recheck::NotRead,
        }
    }
}

fn repeat(check: &Check, digests: &Digests, size: u64) -> Recheck {
    let expected = check.digest.as_ref();
    // The record may not have named its algorithm, so a match by any algorithm settles the digest.
    let unsettled = expected.filter(|digest| digests.algorithm_giving(&digest.bytes).is_none());
    match compare(unsettled, check.size, digests, size) {
        ClaimResult::Confirmed | ClaimResult::Consistent => Recheck::Passes,
        ClaimResult::Contradicted => {
            let digest = expected.and_then(|expected| digests.digest(expected.algorithm));
            Recheck::Fails { digest, size }
        }
        ClaimResult::Unknown => Recheck::NotRead,
    }
}
