//! A Data Package may split a resource into parts, and record one digest for all of them together. Each such
//! resource is hashed in two ways: with its parts simply one after another, and without the *heading* (the
//! first line) of each later part, as when the parts of a table are joined.
//!
//! The parts must be hashed in the record's order, which need not be the container's. That can take several
//! passes.

use crate::{
    audit::{matching::MatchedClaims, read::PackageReader, survey::Survey},
    container::{Content, Visitor},
    model::{Algorithms, Digests, Fault, Hasher, Map, Member, Set, limits::MIB},
    standard::JoinedClaim,
};

/// Parts that come before their turn are held up to this size in all. The rest take another pass.
const EARLY_BYTES: u64 = 32 * MIB;

/// A resource whose parts were all read.
pub struct JoinedResource {
    /// The parts one after another.
    pub concatenated: SizedDigests,
    /// The parts without the heading of each later part.
    pub without_headings: SizedDigests,
    /// The ordinals of the parts whose heading differs from the first part's. `without_headings` says nothing
    /// of those lines.
    pub with_other_heading: Set<usize>,
}

pub struct SizedDigests {
    pub digests: Digests,
    pub size: u64,
}

/// Hashes each resource whose parts can all be read. The key is its index in `ParsedRecords::joined`.
pub fn hash_resources(
    reader: &PackageReader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<Map<usize, JoinedResource>, Fault> {
    let mut joiners = Vec::new();
    for (resource_index, resource) in matched.parsed.joined.iter().enumerate() {
        if let Some(parts) = readable_parts(resource, survey, matched) {
            let algorithms = resource.digest.iter().map(|digest| digest.algorithm).collect();
            joiners.push(PartJoiner::new(resource_index, parts, algorithms));
        }
    }
    let joiners_by_part = joiners_by_part(&joiners);

    let mut parts_left = count_parts_left(&joiners);
    while parts_left > 0 {
        let ordinals = parts_for_next_pass(&joiners, reader);
        let mut pass = JoiningPass {
            joiners: &mut joiners,
            joiners_by_part: &joiners_by_part,
            early_parts: Map::default(),
            early_bytes: 0,
        };
        reader.read_again(survey, &ordinals, &mut pass)?;
        let left_after_pass = count_parts_left(&joiners);
        if left_after_pass == parts_left {
            // The pass brought no part that was due, and another pass would do no better.
            break;
        }
        parts_left = left_after_pass;
    }

    let complete = joiners.into_iter().filter(|joiner| joiner.parts_left.is_empty());
    Ok(complete.map(|joiner| (joiner.resource_index, joiner.finish())).collect())
}

/// The ordinals of the members that hold a resource's parts, if each part is a file that was read to its end.
fn readable_parts(resource: &JoinedClaim, survey: &Survey, matched: &MatchedClaims) -> Option<Vec<usize>> {
    let mut parts = Vec::new();
    for found in matched.parts_of(resource) {
        let origin = survey.origin(found?);
        if !survey.members()[origin].kind.is_file() || survey.whole_digests(origin).is_none() {
            return None;
        }
        parts.push(origin);
    }
    Some(parts)
}

/// For the ordinal of each part, the indices of the joiners that use it. An index repeats if its resource
/// has the same part twice.
fn joiners_by_part(joiners: &[PartJoiner]) -> Map<usize, Vec<usize>> {
    let mut by_part: Map<usize, Vec<usize>> = Map::default();
    for (index, joiner) in joiners.iter().enumerate() {
        for &part in &joiner.parts_left {
            by_part.entry(part).or_default().push(index);
        }
    }
    by_part
}

fn count_parts_left(joiners: &[PartJoiner]) -> usize {
    joiners.iter().map(|joiner| joiner.parts_left.len()).sum()
}

/// A pass over a stream is costly, so it takes every part that is left. A pass over an indexed container takes
/// only the next part of each resource. The ordinals are sorted.
fn parts_for_next_pass(joiners: &[PartJoiner], reader: &PackageReader) -> Vec<usize> {
    let mut ordinals = Vec::new();
    for joiner in joiners {
        if reader.is_stream() {
            ordinals.extend_from_slice(&joiner.parts_left);
        } else if let Some(next) = joiner.next_part() {
            ordinals.push(next);
        }
    }
    ordinals.sort_unstable();
    ordinals.dedup();
    ordinals
}

/// One pass, which gives each member to the joiners that wait for it.
struct JoiningPass<'a> {
    joiners: &'a mut [PartJoiner],
    joiners_by_part: &'a Map<usize, Vec<usize>>,
    /// The bytes of the parts that came before their turn, by ordinal.
    early_parts: Map<usize, Vec<u8>>,
    early_bytes: u64,
}

impl Visitor for JoiningPass<'_> {
    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        let Some(users) = self.joiners_by_part.get(&member.ordinal) else { return Ok(()) };
        let mut waiting = users.clone();
        waiting.retain(|&index| self.joiners[index].next_part() == Some(member.ordinal));
        waiting.dedup();
        let has_other_uses = waiting.len() < users.len();
        let is_held = has_other_uses && self.early_bytes + member.size <= EARLY_BYTES;

        let mut held_bytes = Vec::new();
        while let Some(bytes) = content.next_piece() {
            for &index in &waiting {
                self.joiners[index].update(bytes);
            }
            if is_held {
                held_bytes.extend_from_slice(bytes);
            }
        }
        if is_held {
            self.early_bytes += held_bytes.len() as u64;
            self.early_parts.insert(member.ordinal, held_bytes);
        }
        for &index in &waiting {
            self.joiners[index].end_part();
            self.joiners[index].take_early_parts(&self.early_parts);
        }
        Ok(())
    }
}

/// Hashes the parts of one resource in both ways.
struct PartJoiner {
    resource_index: usize,
    /// The ordinals of the parts that are not yet finished. The next part is at the end.
    parts_left: Vec<usize>,
    /// Whether the current part's first line is still going on.
    is_in_heading: bool,
    /// A heading can be of any length, so headings are compared by their hashes.
    heading: blake3::Hasher,
    /// This is `None` until the first part has ended.
    first_heading: Option<blake3::Hash>,
    with_other_heading: Set<usize>,
    concatenated: CountingHasher,
    without_headings: CountingHasher,
}

impl PartJoiner {
    fn new(resource_index: usize, mut parts: Vec<usize>, algorithms: Algorithms) -> Self {
        parts.reverse();
        Self {
            resource_index,
            parts_left: parts,
            is_in_heading: true,
            heading: blake3::Hasher::new(),
            first_heading: None,
            with_other_heading: Set::default(),
            concatenated: CountingHasher::new(algorithms),
            without_headings: CountingHasher::new(algorithms),
        }
    }

    fn next_part(&self) -> Option<usize> {
        self.parts_left.last().copied()
    }

    /// Takes the next bytes of the current part.
    fn update(&mut self, bytes: &[u8]) {
        let after_heading = self.consume_heading(bytes);
        let is_first_part = self.first_heading.is_none();
        self.concatenated.update(bytes);
        self.without_headings.update(if is_first_part { bytes } else { after_heading });
    }

    /// Hashes those of the bytes that belong to the heading, and returns the rest.
    fn consume_heading<'b>(&mut self, bytes: &'b [u8]) -> &'b [u8] {
        if !self.is_in_heading {
            return bytes;
        }
        let Some(line_feed) = memchr::memchr(b'\n', bytes) else {
            self.heading.update(bytes);
            return &[];
        };
        let (heading, rest) = bytes.split_at(line_feed + 1);
        self.heading.update(heading);
        self.is_in_heading = false;
        rest
    }

    fn end_part(&mut self) {
        let Some(part) = self.parts_left.pop() else { return };
        let heading = self.heading.finalize();
        let first_heading = *self.first_heading.get_or_insert(heading);
        if heading != first_heading {
            self.with_other_heading.insert(part);
        }
        self.heading.reset();
        self.is_in_heading = true;
    }

    /// Goes on for as long as the next part is one that came early.
    fn take_early_parts(&mut self, early_parts: &Map<usize, Vec<u8>>) {
        while let Some(next) = self.next_part()
            && let Some(bytes) = early_parts.get(&next)
        {
            self.update(bytes);
            self.end_part();
        }
    }

    fn finish(self) -> JoinedResource {
        JoinedResource {
            concatenated: self.concatenated.finish(),
            without_headings: self.without_headings.finish(),
            with_other_heading: self.with_other_heading,
        }
    }
}

struct CountingHasher {
    hashers: Vec<Hasher>,
    size: u64,
}

impl CountingHasher {
    fn new(algorithms: Algorithms) -> Self {
        Self { hashers: Hasher::each(algorithms), size: 0 }
    }

    fn update(&mut self, bytes: &[u8]) {
        Hasher::update_each(&mut self.hashers, bytes);
        self.size += bytes.len() as u64;
    }

    fn finish(self) -> SizedDigests {
        SizedDigests { digests: Hasher::finish(self.hashers), size: self.size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{audit::test_package::md5, model::Algorithm};

    #[test]
    fn parts_are_joined_with_and_without_their_headings() {
        // Each row gives two parts, their text without the later heading, and whether the headings differ.
        let rows = [
            (["id\n1\n", "id\n2\n"], "id\n1\n2\n", false),
            (["id\n1\n", "no\n2\n"], "id\n1\n2\n", true),
            (["id\n1\n", "2"], "id\n1\n", true),
        ];
        for (parts, without_headings, headings_differ) in rows {
            let mut joiner = PartJoiner::new(0, vec![0, 1], Algorithm::Md5.into());
            for part in parts {
                for piece in part.as_bytes().chunks(2) {
                    joiner.update(piece);
                }
                joiner.end_part();
            }
            let joined = joiner.finish();
            assert!(joined.concatenated.digests.confirms(&md5(&parts.concat())), "{parts:?}");
            assert!(joined.without_headings.digests.confirms(&md5(without_headings)), "{parts:?}");
            assert_eq!(joined.without_headings.size, without_headings.len() as u64, "{parts:?}");
            assert_eq!(joined.with_other_heading.contains(&1), headings_differ, "{parts:?}");
        }
    }
}
