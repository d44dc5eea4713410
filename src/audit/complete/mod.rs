//! Once the claims are matched, it is known which digests they need. The functions here work that out, and
//! have the reader compute whatever the first pass did not. Afterwards nothing more has to be read to
//! reconcile the claims. Every member with content also gets a BLAKE3, whatever its records use.

mod guessed_algorithms;
mod joined_parts;
mod line_endings;

pub use joined_parts::{JoinedResource, SizedDigests};
pub use line_endings::LineEndingDigests;

use super::{matching::MatchedClaims, read::PackageReader, request::Consumer, survey::Survey};
use crate::model::{Algorithm, Algorithms, Fault, Map};

/// The digests of something other than one member as it stands. Most packages need none.
#[derive(Default)]
pub struct ExtraDigests {
    /// The members that failed a digest, by the ordinal of their origin.
    pub line_endings: Map<usize, LineEndingDigests>,
    /// The resources whose parts could all be read, by their index in `ParsedRecords::joined`.
    pub joined: Map<usize, JoinedResource>,
}

/// Computes the digests that the members lack, and gives the members to the consumer on the way.
/// The digests in `always` are taken of every member, whatever the claims need.
pub fn member_digests(
    reader: &PackageReader,
    survey: &mut Survey,
    matched: &mut MatchedClaims,
    always: Algorithms,
    consumer: Option<&mut dyn Consumer>,
) -> Result<(), Fault> {
    let scope = members_in_scope(survey, matched);
    let needed = needed_algorithms(survey, matched, always);
    reader.read_lacking(survey, &scope, &needed, consumer)?;

    if let Some(alternatives) = guessed_algorithms::alternatives_to_try(survey, matched) {
        reader.read_lacking(survey, &scope, &alternatives, None)?;
        guessed_algorithms::correct(survey, matched);
    }
    Ok(())
}

/// Makes the further passes that only some packages need: to explain a mismatch, and to join a resource's parts.
pub fn extra_digests(
    reader: &PackageReader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<ExtraDigests, Fault> {
    Ok(ExtraDigests {
        line_endings: line_endings::hash_mismatched_members(reader, survey, matched)?,
        joined: joined_parts::hash_resources(reader, survey, matched)?,
    })
}

/// The sorted ordinals of the members that were asked for, and of the members that hold their content.
fn members_in_scope(survey: &Survey, matched: &MatchedClaims) -> Vec<usize> {
    let Some(chosen) = &matched.chosen else {
        return (0..survey.members().len()).collect();
    };
    let mut scope: Vec<usize> =
        chosen.iter().flat_map(|&ordinal| [survey.origin(ordinal), ordinal]).collect();
    scope.sort_unstable();
    scope.dedup();
    scope
}

/// The algorithms that each member must be hashed with, indexed by ordinal.
fn needed_algorithms(survey: &Survey, matched: &MatchedClaims, always: Algorithms) -> Vec<Algorithms> {
    let mut needed_by_ordinal = vec![Algorithms::NONE; survey.members().len()];
    for found in matched.claims_on_members() {
        if let Some(digest) = &found.claim.digest {
            needed_by_ordinal[survey.origin(found.ordinal)].insert(digest.algorithm);
        }
    }

    let of_missing_files = algorithms_of_missing_files(survey, matched);
    for (member, needed) in survey.members().iter().zip(&mut needed_by_ordinal) {
        let has_own_bytes = member.kind.has_content() && member.link().is_none();
        if !has_own_bytes {
            *needed = Algorithms::NONE;
            continue;
        }
        // An unlisted member may be a missing file under another name. A BLAKE3 may stem from a receipt,
        // which names every member, so it does not show that a member is listed.
        if needed.without(Algorithm::Blake3).is_empty() {
            needed.insert(of_missing_files);
        }
        needed.insert(always | Algorithm::Blake3);
    }
    needed_by_ordinal
}

/// The algorithms of the claims on files that should be in the package and are not.
fn algorithms_of_missing_files(survey: &Survey, matched: &MatchedClaims) -> Algorithms {
    let mut algorithms = Algorithms::NONE;
    if survey.contents.broken_off {
        // The files may lie behind the break, so none of them counts as missing.
        return algorithms;
    }
    for unmatched in matched.unmatched_claims() {
        if let Some(digest) = &unmatched.claim.digest
            && !unmatched.claim.fetchable
        {
            algorithms.insert(digest.algorithm);
        }
    }
    algorithms
}
