//! An automaton takes a step for every byte, and nearly all bytes are far from any match. The filter passes over
//! those bytes, and looks at only a few of them. It never passes over the start of a match.
//!
//! It knows which two bytes can be neighbours in some spelling of the phrase. No match includes any other pair. So
//! it looks at a window from its end, and moves past the first such pair that it meets, as Boyer and Moore do.

use std::collections::BTreeSet;

use super::spellings::{START, Spellings, is_past_phrase};

const WORD_BITS: usize = u64::BITS as usize;
const PAIR_COUNT: usize = 1 << 16;
/// A longer window would gain little, and would cost more where the bytes resemble the phrase.
const LONGEST_WINDOW: usize = 16;

pub struct PairFilter {
    /// There is a bit for each pair, so that the table stays in the processor's nearest cache.
    possible_pairs: Box<[u64; PAIR_COUNT / WORD_BITS]>,
    /// No spelling has fewer bytes than this.
    window: usize,
}

impl PairFilter {
    pub fn new(spellings: &Spellings) -> Self {
        let mut filter = Self { possible_pairs: Box::new([0; _]), window: LONGEST_WINDOW };
        let mut arriving = vec![BTreeSet::new(); spellings.node_count];
        let mut leaving = vec![BTreeSet::new(); spellings.node_count];
        let mut fewest_bytes_to = vec![LONGEST_WINDOW; spellings.node_count];
        fewest_bytes_to[START] = 0;
        for edge in spellings.edges.iter().filter(|edge| !is_past_phrase(edge.from)) {
            for pair in edge.bytes.windows(2) {
                filter.allow(pair[0], pair[1]);
            }
            leaving[edge.from].extend(edge.bytes.first().copied());
            arriving[edge.to].extend(edge.bytes.last().copied());
            let length = fewest_bytes_to[edge.from] + edge.bytes.len();
            fewest_bytes_to[edge.to] = fewest_bytes_to[edge.to].min(length);
            if is_past_phrase(edge.to) {
                filter.window = filter.window.min(length);
            }
        }
        for (last_bytes, first_bytes) in arriving.iter().zip(&leaving) {
            for &last in last_bytes {
                for &first in first_bytes {
                    filter.allow(last, first);
                }
            }
        }
        filter
    }

    /// Returns the bytes from the first place on at which a match may start, even one that ends after them.
    pub fn skip<'b>(&self, mut bytes: &'b [u8]) -> &'b [u8] {
        while let Some(window) = bytes.get(..self.window)
            && let Some(offset) = window.windows(2).rposition(|pair| !self.allows(pair[0], pair[1]))
        {
            bytes = &bytes[offset + 1..];
        }
        bytes
    }

    fn allow(&mut self, first: u8, second: u8) {
        let (word, bit) = place_of(first, second);
        self.possible_pairs[word] |= bit;
    }

    fn allows(&self, first: u8, second: u8) -> bool {
        let (word, bit) = place_of(first, second);
        self.possible_pairs[word] & bit != 0
    }
}

fn place_of(first: u8, second: u8) -> (usize, u64) {
    let pair = usize::from(u16::from_le_bytes([first, second]));
    (pair / WORD_BITS, 1 << (pair % WORD_BITS))
}
