//! The CRC-32 of a file is the XOR of one term for each of its pieces, so it can be gathered from reads that
//! are made anyway, in any order. Bytes that are read twice count once.

use std::{collections::BTreeMap, ops::Range};

use crc32fast::Hasher;
use parking_lot::Mutex;

/// What a piece with this CRC-32 adds to the CRC-32 of a whole in which so many bytes follow it.
pub fn crc32_term(crc32: u32, bytes_after: u64) -> u32 {
    let mut hasher = Hasher::new_with_initial(crc32);
    hasher.combine(&Hasher::new_with_initial_len(0, bytes_after));
    hasher.finalize()
}

pub struct FileCrc {
    file_size: u64,
    /// The start and the end of each part that was fed. No two of them touch.
    seen: Mutex<BTreeMap<u64, u64>>,
    sum: Mutex<u32>,
}

impl FileCrc {
    pub fn new(file_size: u64) -> Self {
        Self { file_size, seen: Mutex::default(), sum: Mutex::new(0) }
    }

    /// Takes bytes that were read at this offset of the file.
    pub fn feed(&self, bytes: &[u8], offset: u64) {
        for piece in self.claim(offset..offset + bytes.len() as u64) {
            let crc32 =
                crc32fast::hash(&bytes[(piece.start - offset) as usize..(piece.end - offset) as usize]);
            let term = crc32_term(crc32, self.file_size.saturating_sub(piece.end));
            *self.sum.lock() ^= term;
        }
    }

    /// Marks a range as seen, and returns the parts of it that were not.
    fn claim(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let mut seen = self.seen.lock();
        let mut unseen = Vec::new();
        let mut joined = range.clone();
        let mut unseen_end = range.end;
        while let Some((&start, &end)) = seen.range(..=range.end).next_back()
            && end >= range.start
        {
            seen.remove(&start);
            unseen.push(end..unseen_end);
            unseen_end = start;
            joined = joined.start.min(start)..joined.end.max(end);
        }
        unseen.push(range.start..unseen_end);
        seen.insert(joined.start, joined.end);
        unseen.retain(|piece| !piece.is_empty());
        unseen
    }

    /// The first bytes that no read has given.
    pub fn first_gap(&self) -> Option<Range<u64>> {
        let seen = self.seen.lock();
        let start = seen.get(&0).copied().unwrap_or(0);
        let end = seen.range(start + 1..).next().map_or(self.file_size, |(&next, _)| next);
        (start < end).then_some(start..end)
    }

    /// The file's CRC-32, once no gap is left.
    pub fn sum(&self) -> u32 {
        *self.sum.lock()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_in_any_order_give_the_crc_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(7);
        for size in 0..300 {
            let mut file = vec![0; size];
            random.fill(&mut file);
            let crc = FileCrc::new(size as u64);
            for _ in 0..8 {
                let start = random.usize(..=size);
                crc.feed(&file[start..random.usize(start..=size.min(start + 60))], start as u64);
            }
            while let Some(gap) = crc.first_gap() {
                crc.feed(&file[gap.start as usize..gap.end as usize], gap.start);
            }
            assert_eq!(crc.sum(), crc32fast::hash(&file), "size {size}");
        }
    }
}
