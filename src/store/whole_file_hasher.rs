//! Digests of a whole file, gathered from reads that are made anyway, so that it is read only once.

use std::{collections::BTreeMap, ops::Range};

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use parking_lot::Mutex;

use crate::model::{Algorithm, Algorithms, Digests, Hasher};

const GAP_READ: u64 = 1 << 20;
/// BLAKE3 is a tree, so aligned blocks of this size can be hashed in any order.
pub const BLOCK: u64 = 1 << 16;

pub struct WholeFileHasher {
    size: u64,
    /// Every other algorithm needs the bytes in order: its hashers, and how far they have come.
    ordered: Option<Mutex<(Vec<Hasher>, u64)>>,
    tree: Option<Mutex<Tree>>,
}

#[derive(Default)]
struct Tree {
    /// Finished subtrees by first block: their number of blocks and their value.
    subtrees: BTreeMap<u64, (u64, ChainingValue)>,
}

impl Tree {
    fn holds(&self, block: u64) -> bool {
        self.subtrees.range(..=block).next_back().is_some_and(|(first, (count, _))| block < first + count)
    }

    /// Joins siblings at once, so that memory does not grow with the file. The root is left for last.
    fn insert(&mut self, mut first: u64, mut value: ChainingValue, blocks: u64) {
        let mut count = 1;
        while count * 2 < blocks
            && let Some(&(_, other)) = self.subtrees.get(&(first ^ count)).filter(|found| found.0 == count)
        {
            self.subtrees.remove(&(first ^ count));
            let (left, right) = if first & count == 0 { (value, other) } else { (other, value) };
            value = hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash);
            first &= !count;
            count *= 2;
        }
        self.subtrees.insert(first, (count, value));
    }

    fn first_gap(&self) -> Range<u64> {
        let mut start = 0;
        for (&first, (count, _)) in &self.subtrees {
            if first > start {
                return start..first;
            }
            start = first + count;
        }
        start..u64::MAX / BLOCK
    }

    fn root(&self) -> Option<blake3::Hash> {
        let mut values: Vec<_> = self.subtrees.values().map(|subtree| subtree.1).collect();
        let mut right = values.pop()?;
        while values.len() > 1 {
            right = hazmat::merge_subtrees_non_root(&values.pop()?, &right, Mode::Hash);
        }
        Some(hazmat::merge_subtrees_root(&values.pop()?, &right, Mode::Hash))
    }
}

impl WholeFileHasher {
    pub fn new(algorithms: Algorithms, size: u64) -> Self {
        let as_tree = algorithms.contains(Algorithm::Blake3) && size > BLOCK;
        let ordered = if as_tree { algorithms.without(Algorithm::Blake3) } else { algorithms };
        Self {
            size,
            ordered: (!ordered.is_empty()).then(|| Mutex::new((Hasher::each(ordered), 0))),
            tree: as_tree.then(Mutex::default),
        }
    }

    pub fn feed(&self, bytes: &[u8], offset: u64) {
        let end = offset + bytes.len() as u64;
        if let Some(ordered) = &self.ordered {
            let (hashers, reached) = &mut *ordered.lock();
            if (offset..end).contains(reached) {
                let new = &bytes[(*reached - offset) as usize..];
                hashers.iter_mut().for_each(|hasher| hasher.update(new));
                *reached = end;
            }
        }
        let Some(tree) = &self.tree else { return };
        for block in offset.div_ceil(BLOCK)..end.div_ceil(BLOCK) {
            let range =
                (block * BLOCK - offset) as usize..(self.size.min((block + 1) * BLOCK) - offset) as usize;
            if let Some(bytes) = bytes.get(range).filter(|_| !tree.lock().holds(block)) {
                let value =
                    blake3::Hasher::new().set_input_offset(block * BLOCK).update(bytes).finalize_non_root();
                let mut tree = tree.lock();
                if !tree.holds(block) {
                    tree.insert(block, value, self.size.div_ceil(BLOCK));
                }
            }
        }
    }

    /// Bytes that some digest still lacks.
    pub fn next_gap(&self) -> Option<Range<u64>> {
        let ordered = self.ordered.as_ref().map(|ordered| ordered.lock().1..self.size);
        let blocks = self.tree.as_ref().map(|tree| tree.lock().first_gap());
        let gaps = [ordered, blocks.map(|gap| gap.start * BLOCK..self.size.min(gap.end * BLOCK))];
        let gap = gaps.into_iter().flatten().find(|gap| !gap.is_empty())?;
        Some(gap.start..gap.end.min(gap.start + GAP_READ))
    }

    pub fn finish(&self) -> Digests {
        let hashers = self.ordered.as_ref().map(|ordered| std::mem::take(&mut ordered.lock().0));
        let mut digests = Hasher::finish(hashers.unwrap_or_default());
        if let Some(root) = self.tree.as_ref().and_then(|tree| tree.lock().root()) {
            digests.insert(Algorithm::Blake3, root.as_bytes());
        }
        digests
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_in_any_order_give_the_digests_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut bytes = vec![0; 20 * BLOCK as usize];
        random.fill(&mut bytes);
        for size in (0..=19).flat_map(|blocks| [0, 1, BLOCK - 1].map(|rest| blocks * BLOCK + rest)) {
            let file = &bytes[..size as usize];
            let hasher = WholeFileHasher::new(Algorithms::from(Algorithm::Blake3) | Algorithm::Crc32, size);
            for _ in 0..6 {
                let start = random.usize(..=file.len());
                hasher.feed(&file[start..random.usize(start..=file.len())], start as u64);
            }
            while let Some(gap) = hasher.next_gap() {
                hasher.feed(&file[gap.start as usize..gap.end as usize], gap.start);
            }
            let digests = hasher.finish();
            assert_eq!(digests.blake3(), Some(blake3::hash(file).into()), "size {size}");
            assert_eq!(digests.get(Algorithm::Crc32), Some(&crc32fast::hash(file).to_be_bytes()[..]));
        }
    }
}
