//! Further readings that only some packages need: resources in parts, and the cause of a mismatch.

use super::{MatchedClaims, Survey, reader::Reader};
use crate::{
    container::Content,
    model::{Algorithms, Digests, Fault, Hasher, Map, Member, Set, limits::MIB},
    standard::Joined,
};

/// Line endings are tried on mismatches up to this size, and on this many of them.
const TEXT_BYTES: u64 = 64 * MIB;
const TEXT_MEMBERS: usize = 10_000;
/// Parts that a stream brings too early are held up to this size; the rest takes another reading.
const EARLY_BYTES: u64 = 32 * MIB;

#[derive(Default)]
pub struct Probes {
    /// For mismatched members: their digests with LF, and with CRLF, at the end of each line.
    pub line_endings: Map<usize, [Digests; 2]>,
    /// For each joined claim that could be read.
    pub joined: Map<usize, Whole>,
}

/// A resource whose parts were joined.
pub struct Whole {
    /// Its digest and size when joined plainly, and without the first line of each later part.
    pub ways: [(Digests, u64); 2],
    /// The parts that start with another line than the first does. The second way says nothing of those lines.
    pub odd_headings: Set<usize>,
}

pub fn run(reader: &Reader, survey: &Survey, matched: &MatchedClaims) -> Result<Probes, Fault> {
    Ok(Probes {
        line_endings: line_endings(reader, survey, matched)?,
        joined: joined(reader, survey, matched)?,
    })
}

fn feed(hashers: &mut [Hasher], bytes: &[u8]) {
    hashers.iter_mut().for_each(|hasher| hasher.update(bytes));
}

fn line_endings(
    reader: &Reader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<Map<usize, [Digests; 2]>, Fault> {
    let mut suspects: std::collections::BTreeMap<usize, Algorithms> = Default::default();
    // Damage to the container explains a mismatch well enough.
    let claims = matched
        .matched_claims()
        .filter(|_| !survey.contents.findings.iter().any(|finding| finding.verdict().is_failure()));
    for (_, claim, ordinal) in claims {
        let Some(expected) = claim.digest.as_ref().filter(|_| survey.members()[ordinal].size <= TEXT_BYTES)
        else {
            continue;
        };
        if survey.digests(ordinal).get(expected.algorithm).is_some_and(|actual| *actual != *expected.bytes) {
            let algorithms = suspects.entry(survey.origin(ordinal)).or_default();
            *algorithms = *algorithms | expected.algorithm;
        }
    }
    let mut variants = Map::default();
    let ordinals: Vec<usize> = suspects.keys().copied().take(TEXT_MEMBERS).collect();
    reader.revisit(survey, &ordinals, &mut |member: &Member, content: &mut Content| {
        let algorithms = suspects.get(&member.ordinal).copied().unwrap_or_default();
        let (mut unix, mut windows, mut held_return) =
            (Hasher::each(algorithms), Hasher::each(algorithms), false);
        while let Some(bytes) = content.next_piece() {
            let mut text = [if held_return { &b"\r"[..] } else { b"" }, bytes].concat();
            held_return = text.pop_if(|last| *last == b'\r').is_some();
            let with_line_feeds = bstr::ByteSlice::replace(&text[..], "\r\n", "\n");
            feed(&mut unix, &with_line_feeds);
            feed(&mut windows, &bstr::ByteSlice::replace(&with_line_feeds[..], "\n", "\r\n"));
        }
        variants.insert(
            member.ordinal,
            [unix, windows].map(|mut hashers| {
                feed(&mut hashers, if held_return { b"\r" } else { b"" });
                Hasher::finish(hashers)
            }),
        );
        Ok(())
    })?;
    Ok(variants)
}

/// One resource, as far as it has been joined.
struct Joining {
    /// The parts still to come, last first.
    rest: Vec<usize>,
    in_heading: bool,
    /// The current part's first line, and the first part's.
    heading: blake3::Hasher,
    first_heading: Option<blake3::Hash>,
    odd_headings: Set<usize>,
    ways: [(Vec<Hasher>, u64); 2],
}

impl Joining {
    fn new(claim: &Joined, survey: &Survey, matched: &MatchedClaims) -> Option<Self> {
        let readable = |found: &Option<u32>| {
            found.map(|ordinal| survey.origin(ordinal as usize)).filter(|&ordinal| {
                survey.members()[ordinal].kind.is_file() && survey.whole_digests(ordinal).is_some()
            })
        };
        let rest = matched.matches[claim.manifest][claim.parts.clone()]
            .iter()
            .rev()
            .map(readable)
            .collect::<Option<_>>()?;
        let algorithms = claim.digest.iter().map(|digest| digest.algorithm).collect();
        Some(Self {
            rest,
            in_heading: true,
            heading: blake3::Hasher::new(),
            first_heading: None,
            odd_headings: Set::default(),
            ways: [(); 2].map(|()| (Hasher::each(algorithms), 0)),
        })
    }

    fn take(&mut self, bytes: &[u8]) {
        let heading_end =
            if self.in_heading { memchr::memchr(b'\n', bytes).map(|at| at + 1) } else { Some(0) };
        self.in_heading = heading_end.is_none();
        let (heading, body) = bytes.split_at(heading_end.unwrap_or(bytes.len()));
        self.heading.update(heading);
        let headless = if self.first_heading.is_some() { body } else { bytes };
        for ((hashers, size), bytes) in self.ways.iter_mut().zip([bytes, headless]) {
            feed(hashers, bytes);
            *size += bytes.len() as u64;
        }
    }

    /// Ends the current part, and takes those after it that are already here.
    fn advance(&mut self, early: &Map<usize, Vec<u8>>) {
        loop {
            let (part, heading) = (self.rest.pop(), std::mem::take(&mut self.heading).finalize());
            if *self.first_heading.get_or_insert(heading) != heading {
                self.odd_headings.extend(part);
            }
            self.in_heading = true;
            let Some(bytes) = self.rest.last().and_then(|next| early.get(next)) else { return };
            self.take(bytes);
        }
    }
}

fn joined(reader: &Reader, survey: &Survey, matched: &MatchedClaims) -> Result<Map<usize, Whole>, Fault> {
    let claims = matched.parsed.joined.iter().enumerate();
    let mut joinings: Vec<(usize, Joining)> =
        claims.filter_map(|(index, claim)| Some((index, Joining::new(claim, survey, matched)?))).collect();
    let mut users: Map<usize, Vec<usize>> = Map::default();
    for (at, (_, joining)) in joinings.iter().enumerate() {
        joining.rest.iter().for_each(|&part| users.entry(part).or_default().push(at));
    }

    let parts_left =
        |joinings: &[(usize, Joining)]| joinings.iter().map(|(_, joining)| joining.rest.len()).sum::<usize>();
    let mut left = usize::MAX;
    while (1..left).contains(&parts_left(&joinings)) {
        left = parts_left(&joinings);
        let wanted = if reader.is_stream() { usize::MAX } else { 1 };
        let mut ordinals: Vec<usize> = joinings
            .iter()
            .flat_map(|(_, joining)| joining.rest.iter().rev().take(wanted))
            .copied()
            .collect();
        ordinals.sort_unstable();
        ordinals.dedup();
        let (mut early, mut early_bytes) = (Map::default(), 0);
        reader.revisit(survey, &ordinals, &mut |member: &Member, content: &mut Content| {
            let all = users.get(&member.ordinal).map_or(&[][..], Vec::as_slice);
            let mut due: Vec<usize> = all
                .iter()
                .copied()
                .filter(|&at| joinings[at].1.rest.last() == Some(&member.ordinal))
                .collect();
            due.dedup();
            let mut kept = (due.len() < all.len() && early_bytes + member.size <= EARLY_BYTES).then(Vec::new);
            while let Some(bytes) = content.next_piece() {
                due.iter().for_each(|&at| joinings[at].1.take(bytes));
                kept.iter_mut().for_each(|kept| kept.extend_from_slice(bytes));
            }
            early_bytes += kept.as_ref().map_or(0, |kept| kept.len() as u64);
            early.extend(kept.map(|kept| (member.ordinal, kept)));
            due.iter().for_each(|&at| joinings[at].1.advance(&early));
            Ok(())
        })?;
    }
    let finished = joinings.into_iter().filter(|(_, joining)| joining.rest.is_empty());
    Ok(finished
        .map(|(index, joining)| {
            let ways = joining.ways.map(|(hashers, size)| (Hasher::finish(hashers), size));
            (index, Whole { ways, odd_headings: joining.odd_headings })
        })
        .collect())
}
