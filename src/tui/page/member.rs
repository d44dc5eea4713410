//! A member can have several digests. The explorer shows and copies only one, which is chosen here.

use crate::{audit::Listed, model::Algorithm};

/// Returns a member's recorded digest, if it has one. The BLAKE3 that every audit computes is the last
/// choice.
pub fn digest_of(member: &Listed) -> Option<String> {
    // A member's recorded digests come after any that an audit computed, so the last is the best.
    let mut last_blake3 = None;
    let mut last_other = None;
    for digest in member.typed_digests() {
        if digest.algorithm == Algorithm::Blake3 {
            last_blake3 = Some(digest);
        } else {
            last_other = Some(digest);
        }
    }
    last_other.or(last_blake3).map(|digest| digest.to_string())
}
