//! A checksum list that names no algorithm is read by the length of its digests, so 64 hex digits are taken
//! for SHA-256. If not one claim of such a list then holds, the other algorithms of that length are tried.
//! The list's algorithm is corrected only if one of those gives a recorded digest.

use crate::{
    audit::{matching::MatchedClaims, survey::Survey},
    model::{Algorithm, Algorithms, Digest},
};

/// The further algorithms to hash each member with, indexed by ordinal. Gives `None` if no guess is in doubt.
pub fn alternatives_to_try(survey: &Survey, matched: &MatchedClaims) -> Option<Vec<Algorithms>> {
    let doubtful = manifests_in_doubt(survey, matched);
    if doubtful.is_empty() {
        return None;
    }
    let mut alternatives = vec![Algorithms::NONE; survey.members().len()];
    for manifest_index in doubtful {
        for (ordinal, digest) in recorded_digests(matched, manifest_index) {
            alternatives[survey.origin(ordinal)].insert(digest.algorithm.of_same_length());
        }
    }
    Some(alternatives)
}

/// Gives each doubtful manifest the algorithm that fits, once the alternatives have been computed.
pub fn correct(survey: &Survey, matched: &mut MatchedClaims) {
    for manifest_index in manifests_in_doubt(survey, matched) {
        let Some(algorithm) = fitting_algorithm(survey, matched, manifest_index) else { continue };
        for claim in &mut matched.parsed.manifests[manifest_index].claims {
            if let Some(digest) = &mut claim.digest
                && digest.bytes.len() == algorithm.length()
            {
                digest.algorithm = algorithm;
            }
        }
    }
}

fn manifests_in_doubt(survey: &Survey, matched: &MatchedClaims) -> Vec<usize> {
    (0..matched.parsed.manifests.len()).filter(|&index| is_in_doubt(survey, matched, index)).collect()
}

/// Whether the manifest's algorithm was guessed, and it has digests for members, and none of those holds.
fn is_in_doubt(survey: &Survey, matched: &MatchedClaims, manifest_index: usize) -> bool {
    if !matched.parsed.manifests[manifest_index].algorithm_is_guessed {
        return false;
    }
    let mut has_digests = false;
    for (ordinal, digest) in recorded_digests(matched, manifest_index) {
        if survey.digests(ordinal).confirms(digest) {
            return false;
        }
        has_digests = true;
    }
    has_digests
}

/// The algorithm behind the manifest's first digest that any algorithm gives.
fn fitting_algorithm(survey: &Survey, matched: &MatchedClaims, manifest_index: usize) -> Option<Algorithm> {
    recorded_digests(matched, manifest_index)
        .find_map(|(ordinal, digest)| survey.digests(ordinal).algorithm_giving(&digest.bytes))
}

/// Each digest that a manifest records for a member, after that member's ordinal.
fn recorded_digests(
    matched: &MatchedClaims,
    manifest_index: usize,
) -> impl Iterator<Item = (usize, &Digest)> {
    let claims = matched.claims_on_members_in(manifest_index);
    claims.filter_map(|found| Some((found.ordinal, found.claim.digest.as_ref()?)))
}
