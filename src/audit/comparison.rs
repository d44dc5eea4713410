//! Every claim, on a member or on a whole file, comes down to one comparison of a digest and a size.
//! [`compare`] makes that comparison, and [`mismatch_finding`] puts a failed one into words.
//!
//! Only a matching digest confirms a claim. A matching size never does.

use crate::{
    model::{Code, Digest, Digests, Finding, MemberPath, text},
    standard::Claim,
};

/// How one claim compares with the bytes that were read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClaimResult {
    /// The claimed digest matches, and so does the size if one is claimed.
    Confirmed,
    /// The claimed digest or the claimed size differs.
    Contradicted,
    /// No digest is claimed, and nothing is wrong.
    Consistent,
    /// The digest that the claim needs was not computed.
    Unknown,
}

/// Compares a claimed digest and size with the actual ones.
pub fn compare(
    digest: Option<&Digest>,
    size: Option<u64>,
    actual: &Digests,
    actual_size: u64,
) -> ClaimResult {
    if size.is_some_and(|size| size != actual_size) {
        return ClaimResult::Contradicted;
    }
    let Some(digest) = digest else { return ClaimResult::Consistent };
    match actual.get(digest.algorithm) {
        Some(bytes) if *bytes == *digest.bytes => ClaimResult::Confirmed,
        Some(_) => ClaimResult::Contradicted,
        None => ClaimResult::Unknown,
    }
}

/// The finding for a contradicted claim. `subject` opens the message, as in "the archive file has 3 bytes".
pub fn mismatch_finding(
    record: &MemberPath,
    claim: &Claim,
    actual: &Digests,
    actual_size: u64,
    subject: &str,
) -> Finding {
    let wrong_size = match claim.size {
        Some(size) if size != actual_size => {
            Some(format!("{} where {size} are recorded", text::count(actual_size, "byte")))
        }
        _ => None,
    };
    if let Some(expected) = &claim.digest
        && let Some(computed) = actual.digest(expected.algorithm)
        && computed != *expected
    {
        let mut message = format!("{subject} does not match its recorded {}", expected.algorithm.name());
        if let Some(wrong_size) = wrong_size {
            message += &format!(", and has {wrong_size}");
        }
        return claim.place.finding(record, Code::ChecksumMismatch, message).values(expected, computed);
    }
    let message = format!("{subject} has {}", wrong_size.unwrap_or_default());
    claim.place.finding(record, Code::SizeMismatch, message).values(claim.size.unwrap_or(0), actual_size)
}

#[cfg(test)]
mod tests {
    use super::{ClaimResult::*, *};
    use crate::model::Algorithm;

    #[test]
    fn only_a_matching_digest_confirms() {
        let right = Digest::new(Algorithm::Md5, &[1; 16]);
        let wrong = Digest::new(Algorithm::Md5, &[2; 16]);
        let not_computed = Digest::new(Algorithm::Sha1, &[1; 20]);
        let mut actual = Digests::default();
        actual.insert(right.algorithm, &right.bytes);
        let cases = [
            (Some(&right), None, Confirmed),
            (Some(&right), Some(5), Confirmed),
            (Some(&right), Some(6), Contradicted),
            (Some(&wrong), Some(5), Contradicted),
            (Some(&not_computed), Some(5), Unknown),
            (Some(&not_computed), Some(6), Contradicted),
            (None, Some(5), Consistent),
            (None, None, Consistent),
        ];
        for (digest, size, expected) in cases {
            assert_eq!(compare(digest, size, &actual, 5), expected, "{digest:?} and {size:?}");
        }
    }
}
