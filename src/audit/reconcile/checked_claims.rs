//! The claims are checked in several steps: those on present members, on resources in parts, on absent
//! members and on the archive file. [`CheckedClaims`] gathers the results of all the steps, and the coverage
//! is then worked out from it.

use crate::{
    model::{Digest, Finding, MemberPath, Set},
    standard::{Check, Claim, Manifest},
};

/// What all the claims on one member come to. Several records can name a member, so any of these can be true
/// together.
#[derive(Clone, Copy, Default)]
pub struct ClaimSummary {
    /// A record other than a receipt names the member.
    pub is_listed: bool,
    /// A recorded digest matched.
    pub is_confirmed: bool,
    /// A recorded digest or size differs.
    pub is_contradicted: bool,
    /// A claim on the member could not be checked.
    pub is_in_doubt: bool,
}

#[derive(Default)]
pub struct CheckedClaims {
    /// The summary for each member, indexed by ordinal.
    pub members: Vec<ClaimSummary>,
    pub findings: Vec<Finding>,
    /// A digest of the whole archive file matched, which covers every member.
    pub is_archive_confirmed: bool,
    /// The checksums and sizes that failed.
    pub failed: Vec<Check>,
    /// The digests in outside lists that the archive file matched.
    pub passed: Vec<Digest>,
    /// A record outside the package confirmed the package or one of its members.
    pub is_vouched_for: bool,
}

impl CheckedClaims {
    pub fn new(member_count: usize) -> Self {
        Self { members: vec![ClaimSummary::default(); member_count], ..Self::default() }
    }

    pub fn is_any_member_confirmed(&self) -> bool {
        self.members.iter().any(|summary| summary.is_confirmed)
    }

    /// Keeps a failed claim as a check that later audits repeat. A claim without a digest or a size gives no
    /// check.
    pub fn add_failure(&mut self, manifest: &Manifest, claim: &Claim, member: &MemberPath) {
        if claim.digest.is_none() && claim.size.is_none() {
            return;
        }
        self.failed.push(Check {
            member: Some(member.clone()),
            digest: claim.digest.clone(),
            size: claim.size,
            record: manifest.record.clone(),
            outside: manifest.outside.as_ref().map(|record| record.line_of(claim)),
        });
    }

    /// A record that itself fails a checksum cannot be believed, so the failures of its claims are not kept.
    /// The record's own failure is kept. If no failure would be left, all of them stay.
    pub fn drop_failures_by_damaged_records(&mut self) {
        let damaged: Set<MemberPath> = self.failed.iter().filter_map(|check| check.member.clone()).collect();
        let is_believable = |check: &Check| check.outside.is_some() || !damaged.contains(&check.record);
        if self.failed.iter().any(is_believable) {
            self.failed.retain(is_believable);
        }
    }
}

/// Lists the records of these manifests for a message, as they are seen from the package's root.
pub fn record_names<'a>(manifests: impl Iterator<Item = &'a Manifest>, root: &MemberPath) -> String {
    let mut names: Vec<String> =
        manifests.map(|manifest| manifest.record.seen_from(root).text().into()).collect();
    names.dedup();
    names.join(", ")
}
