//! A *stretch* is a range in which the copies differ, and that one copy is likely to have right as a whole.
//! So a stretch ends where other copies begin to agree, and where the zeros pass from one copy to another.

use std::ops::Range;

use super::copies::SECTOR_BYTES;
use crate::model::limits::REBUILD_COPIES;

/// Zeros in place of at least so many other bytes are a zeroed run, and no flipped bits.
const SHORTEST_ZEROED_RUN: u64 = 8;
/// Garbage matches the original here and there by chance, but not for longer than this.
const LONGEST_CHANCE_MATCH: u64 = 4;

/// For each copy, the first copy that has the same bytes, or `None` if it lacks them.
type Agreement = [Option<u8>; REBUILD_COPIES];

pub struct Stretch {
    pub range: Range<u64>,
    /// The first variant is that of the first copy which has these bytes.
    pub variants: Vec<Variant>,
    /// One variant is a long run of zeros.
    pub has_zeroed_run: bool,
    /// It is a single byte, which may be the end of such a run or a flipped bit beside it.
    pub borders_zeroed_run: bool,
}

/// What one or more of the copies have in a stretch.
pub struct Variant {
    /// The first copy that has it.
    pub copy: usize,
    /// The number of copies that have it.
    pub votes: usize,
    pub is_zeros: bool,
}

/// A stretch that may still grow.
struct Run {
    range: Range<u64>,
    agreement: Agreement,
    /// The first copy that has only zeros here.
    zeroed_copy: Option<u8>,
    differing_bytes: u64,
    first: DifferingByte,
    last: DifferingByte,
}

#[derive(Clone, Copy)]
struct DifferingByte {
    zeroed_copy: Option<u8>,
    /// The copies differ in only one of its bits.
    is_one_bit: bool,
}

impl Run {
    fn of_byte(offset: u64, bytes: &[Option<u8>]) -> Self {
        let first_with = |byte| bytes.iter().position(|&other| other == Some(byte)).map(|copy| copy as u8);
        let mut agreement = Agreement::default();
        let (mut set_in_any, mut set_in_all) = (0, u8::MAX);
        for (copy, &byte) in bytes.iter().enumerate() {
            let Some(byte) = byte else { continue };
            agreement[copy] = first_with(byte);
            set_in_any |= byte;
            set_in_all &= byte;
        }
        let byte = DifferingByte {
            zeroed_copy: first_with(0),
            is_one_bit: (set_in_any ^ set_in_all).is_power_of_two(),
        };
        Self {
            range: offset..offset + 1,
            agreement,
            zeroed_copy: byte.zeroed_copy,
            differing_bytes: 1,
            first: byte,
            last: byte,
        }
    }

    fn is_flipped_bit(&self) -> bool {
        self.differing_bytes == 1 && self.first.is_one_bit
    }

    fn is_zeroed_run(&self) -> bool {
        self.zeroed_copy.is_some() && self.differing_bytes >= SHORTEST_ZEROED_RUN
    }

    /// Whether `next` has zeros in the same copy. Zeros that all copies have do not end a run within a sector.
    fn has_zeros_up_to(&self, next: &Self) -> bool {
        let is_near = self.range.end == next.range.start
            || (self.range.end - 1) / SECTOR_BYTES == next.range.start / SECTOR_BYTES;
        self.zeroed_copy == next.zeroed_copy && self.agreement == next.agreement && is_near
    }

    /// Whether both look like parts of one piece of garbage.
    fn has_garbage_up_to(&self, next: &Self) -> bool {
        let are_separate_faults =
            self.is_zeroed_run() || next.is_zeroed_run() || (self.is_flipped_bit() && next.is_flipped_bit());
        let is_near = next.range.start - self.range.end <= LONGEST_CHANCE_MATCH;
        self.agreement == next.agreement && is_near && !are_separate_faults
    }

    fn extend(&mut self, next: &Self) {
        self.range.end = next.range.end;
        self.differing_bytes += next.differing_bytes;
        self.last = next.last;
    }

    /// A byte at either end that differs in one bit may be a fault of its own, in another copy. If it stayed in the
    /// run, a check of the rest would vouch for it, so it becomes a stretch by itself.
    fn into_stretches(self) -> Vec<Stretch> {
        let Range { mut start, mut end } = self.range;
        let mut bytes_left = self.differing_bytes;
        let mut stretches = Vec::new();
        let edge = |offset: u64, byte: DifferingByte| Stretch {
            range: offset..offset + 1,
            variants: self.variants(byte.zeroed_copy),
            has_zeroed_run: false,
            borders_zeroed_run: self.is_zeroed_run(),
        };
        if self.first.is_one_bit {
            stretches.push(edge(start, self.first));
            start += 1;
            bytes_left -= 1;
        }
        let mut at_end = None;
        if self.last.is_one_bit && bytes_left > 0 {
            end -= 1;
            bytes_left -= 1;
            at_end = Some(edge(end, self.last));
        }
        if bytes_left > 0 {
            stretches.push(Stretch {
                range: start..end,
                variants: self.variants(self.zeroed_copy),
                has_zeroed_run: self.is_zeroed_run(),
                borders_zeroed_run: false,
            });
        }
        stretches.extend(at_end);
        stretches
    }

    fn variants(&self, zeroed_copy: Option<u8>) -> Vec<Variant> {
        let variants = (0..REBUILD_COPIES as u8).map(|copy| Variant {
            copy: copy.into(),
            votes: self.agreement.iter().filter(|&&first| first == Some(copy)).count(),
            is_zeros: zeroed_copy == Some(copy),
        });
        variants.filter(|variant| variant.votes > 0).collect()
    }
}

/// Is told of the bytes of the file in order, and gathers the stretches. Whole sectors that agree may be left out.
#[derive(Default)]
pub struct StretchFinder {
    runs: Vec<Run>,
    /// The run of zeros that the last bytes belong to.
    zeros: Option<Run>,
}

impl StretchFinder {
    pub fn count(&self) -> usize {
        self.runs.len()
    }

    /// Takes bytes that are the same in all copies that have them.
    pub fn agree(&mut self, bytes: &[u8]) {
        if self.zeros.is_some() && bytes.iter().any(|&byte| byte != 0) {
            self.end_zeros();
        }
    }

    /// Takes what each copy has at an offset where they differ.
    pub fn differ(&mut self, offset: u64, bytes: &[Option<u8>]) {
        let next = Run::of_byte(offset, bytes);
        if let Some(zeros) = &mut self.zeros
            && zeros.has_zeros_up_to(&next)
        {
            zeros.extend(&next);
            return;
        }
        self.end_zeros();
        if next.zeroed_copy.is_some() {
            self.zeros = Some(next);
        } else {
            self.add(next);
        }
    }

    fn end_zeros(&mut self) {
        if let Some(zeros) = self.zeros.take() {
            self.add(zeros);
        }
    }

    fn add(&mut self, next: Run) {
        match self.runs.last_mut() {
            Some(last) if last.has_garbage_up_to(&next) => {
                last.extend(&next);
                last.zeroed_copy = None;
            }
            _ => self.runs.push(next),
        }
    }

    pub fn finish(mut self) -> Vec<Stretch> {
        self.end_zeros();
        self.runs.into_iter().flat_map(Run::into_stretches).collect()
    }
}
