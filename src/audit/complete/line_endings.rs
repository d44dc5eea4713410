//! A text file often fails its digest only because a transfer or a checkout converted its line endings. Each
//! mismatched member is therefore hashed again with LF and with CRLF, so that its finding can name that
//! cause. The member stays damaged either way.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::{
    audit::{matching::MatchedClaims, read::PackageReader, survey::Survey},
    container::Content,
    model::{Algorithms, Digest, Digests, Fault, Hasher, Map, Member, limits::MIB},
};

/// A member above this size is not tried.
const LARGEST_MEMBER_BYTES: u64 = 64 * MIB;
/// No more than this many members of one package are tried.
const MOST_MEMBERS: usize = 10_000;

/// The digests that a member would have if all its lines ended in the same way.
pub struct LineEndingDigests {
    with_lf: Digests,
    with_crlf: Digests,
}

impl LineEndingDigests {
    /// The name of the line ending with which the member would have this digest.
    pub fn ending_that_gives(&self, digest: &Digest) -> Option<&'static str> {
        if self.with_lf.confirms(digest) {
            Some("LF")
        } else if self.with_crlf.confirms(digest) {
            Some("CRLF")
        } else {
            None
        }
    }
}

/// Hashes each mismatched member with both line endings. The key is the ordinal of the member's origin.
pub fn hash_mismatched_members(
    reader: &PackageReader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<Map<usize, LineEndingDigests>, Fault> {
    let mut results = Map::default();
    // Damage to the container explains a mismatch well enough.
    if survey.contents.findings.iter().any(|finding| finding.verdict().is_failure()) {
        return Ok(results);
    }
    let failed = failed_algorithms(survey, matched);
    let ordinals: Vec<usize> = failed.keys().copied().take(MOST_MEMBERS).collect();
    reader.read_again(survey, &ordinals, &mut |member: &Member, content: &mut Content| {
        let algorithms = failed.get(&member.ordinal).copied().unwrap_or_default();
        let mut hasher = LineEndingHasher::new(algorithms);
        while let Some(bytes) = content.next_piece() {
            hasher.update(bytes);
        }
        results.insert(member.ordinal, hasher.finish());
        Ok(())
    })?;
    Ok(results)
}

/// The algorithms by which each member failed, by the ordinal of its origin. Large members are left out.
fn failed_algorithms(survey: &Survey, matched: &MatchedClaims) -> BTreeMap<usize, Algorithms> {
    let mut failed: BTreeMap<usize, Algorithms> = BTreeMap::new();
    for found in matched.claims_on_members() {
        if let Some(expected) = &found.claim.digest
            && survey.members()[found.ordinal].size <= LARGEST_MEMBER_BYTES
            && let Some(actual) = survey.digests(found.ordinal).get(expected.algorithm)
            && *actual != *expected.bytes
        {
            failed.entry(survey.origin(found.ordinal)).or_default().insert(expected.algorithm);
        }
    }
    failed
}

struct LineEndingHasher {
    with_lf: Vec<Hasher>,
    with_crlf: Vec<Hasher>,
    /// The last piece ended in a CR. That CR is held back, because the next piece may start with its LF.
    has_pending_cr: bool,
}

impl LineEndingHasher {
    fn new(algorithms: Algorithms) -> Self {
        Self { with_lf: Hasher::each(algorithms), with_crlf: Hasher::each(algorithms), has_pending_cr: false }
    }

    fn update(&mut self, bytes: &[u8]) {
        let mut text = if self.has_pending_cr { [b"\r", bytes].concat() } else { bytes.to_vec() };
        self.has_pending_cr = text.ends_with(b"\r");
        if self.has_pending_cr {
            text.pop();
        }
        let text_with_lf = text.replace("\r\n", "\n");
        Hasher::update_each(&mut self.with_lf, &text_with_lf);
        Hasher::update_each(&mut self.with_crlf, &text_with_lf.replace("\n", "\r\n"));
    }

    fn finish(mut self) -> LineEndingDigests {
        if self.has_pending_cr {
            Hasher::update_each(&mut self.with_lf, b"\r");
            Hasher::update_each(&mut self.with_crlf, b"\r");
        }
        LineEndingDigests { with_lf: Hasher::finish(self.with_lf), with_crlf: Hasher::finish(self.with_crlf) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{audit::test_package::md5, model::Algorithm};

    #[test]
    fn a_line_ending_may_be_split_between_pieces() {
        // Each row gives the member's pieces, the text that was recorded, and the ending that explains it.
        let rows: [(&[&str], &str, Option<&str>); _] = [
            (&["a\r\nb\r\n"], "a\nb\n", Some("LF")),
            (&["a\r", "\nb"], "a\nb", Some("LF")),
            (&["a\nb\r\n"], "a\r\nb\r\n", Some("CRLF")),
            (&["a\n", "b\r"], "a\r\nb\r", Some("CRLF")),
            (&["a\r", "b"], "a\nb", None),
        ];
        for (pieces, recorded, expected) in rows {
            let mut hasher = LineEndingHasher::new(Algorithm::Md5.into());
            for piece in pieces {
                hasher.update(piece.as_bytes());
            }
            assert_eq!(hasher.finish().ending_that_gives(&md5(recorded)), expected, "{pieces:?}");
        }
    }
}
