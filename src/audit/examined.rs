//! An [`Examined`] is the result of auditing one package. It keeps what was read together with what was
//! concluded, and answers the questions that the commands have afterwards.

use super::{
    listing::Listing,
    matching::MatchedClaims,
    reconcile::Audit,
    survey::{ReadStatus, Survey},
};
use crate::model::{Algorithms, Code, Description, Inventory, Member, MemberPath, Verdict};

/// One package after its audit.
pub struct Examined {
    pub survey: Survey,
    pub audit: Audit,
    pub(super) matched: MatchedClaims,
}

impl Examined {
    /// The folder that paths are shown from.
    pub fn root(&self) -> &MemberPath {
        &self.matched.root
    }

    /// Whether the audit was to cover every member.
    pub fn covers_all_members(&self) -> bool {
        self.matched.covers_all_members()
    }

    pub fn was_asked_for(&self, member: &Member) -> bool {
        self.matched.was_asked_for(member)
    }

    pub fn members_asked_for(&self) -> Inventory {
        let asked_for = self.survey.members().iter().filter(|member| self.was_asked_for(member));
        self.survey.inventory_of(asked_for)
    }

    /// The files that were read to their end without a fault.
    pub fn sound_files(&self) -> Inventory {
        let is_sound = |member: &&Member| {
            member.kind.is_file() && self.survey.reading(member.ordinal).status == ReadStatus::Sound
        };
        self.survey.inventory_of(self.survey.members().iter().filter(is_sound))
    }

    /// The inventory of the package, if every member was read to its end.
    pub fn whole_inventory(&self) -> Option<Inventory> {
        let is_whole = self.covers_all_members()
            && !self.survey.contents.broken_off
            && self.audit.findings.iter().all(|finding| finding.verdict() > Verdict::Unreadable)
            && !self.audit.has(Code::NotReached);
        is_whole.then(|| self.survey.inventory())
    }

    /// The files that served as records, and the members that a record names.
    pub fn recorded_paths(&self) -> impl Iterator<Item = &MemberPath> {
        let members = self.survey.members();
        let named = self.matched.claims_on_members().map(|found| &members[found.ordinal].path);
        self.matched.parsed.records.iter().chain(named)
    }

    /// Each member that has a recorded digest, by its ordinal, with the record. An outside record has no path here.
    pub fn confirmed_digests(&self) -> impl Iterator<Item = (Option<&MemberPath>, usize)> {
        self.matched.claims_on_members().filter_map(|found| {
            self.survey.digests(found.ordinal).algorithm_giving(&found.claim.digest.as_ref()?.bytes)?;
            let record = if found.manifest.outside.is_some() { None } else { Some(&found.manifest.record) };
            Some((record, found.ordinal))
        })
    }

    pub fn description(&self) -> &Description {
        &self.matched.parsed.description
    }

    /// The algorithms that the records use for the package's members.
    pub fn algorithms(&self) -> Algorithms {
        let digests = self.matched.claims_on_members().filter_map(|found| found.claim.digest.as_ref());
        digests.map(|digest| digest.algorithm).collect()
    }

    pub fn into_parts(self) -> (Audit, Listing) {
        let listing = Listing::new(self.survey, self.matched, &self.audit.states);
        (self.audit, listing)
    }
}
