//! The digests of a whole file are gathered from reads that are made anyway, so that the file need not be
//! read twice. Those reads may come in any order, overlap, or leave gaps. The hasher uses what it can of
//! each read, and says at the end which bytes it still lacks.

use std::ops::Range;

use parking_lot::Mutex;

use super::blake3_tree::{self, BLOCK_BYTES, Blake3Tree};
use crate::model::{Algorithm, Algorithms, Digests, Hasher};

pub struct WholeFileHasher {
    file_size: u64,
    /// The BLAKE3 of a file of several blocks is taken here, from blocks in any order.
    tree: Option<Mutex<Blake3Tree>>,
    /// Every other digest needs the bytes in order.
    in_order: Option<Mutex<InOrderHashers>>,
}

struct InOrderHashers {
    hashers: Vec<Hasher>,
    /// The hashers have seen every byte before this offset.
    next_offset: u64,
}

impl InOrderHashers {
    /// A read is of use only if it holds the next byte.
    fn feed(&mut self, bytes: &[u8], offset: u64) {
        let end = offset + bytes.len() as u64;
        if !(offset..end).contains(&self.next_offset) {
            return;
        }
        let unseen = &bytes[(self.next_offset - offset) as usize..];
        for hasher in &mut self.hashers {
            hasher.update(unseen);
        }
        self.next_offset = end;
    }
}

impl WholeFileHasher {
    pub fn new(mut algorithms: Algorithms, file_size: u64) -> Self {
        let mut tree = None;
        if algorithms.contains(Algorithm::Blake3) && file_size > BLOCK_BYTES {
            tree = Some(Mutex::new(Blake3Tree::new(file_size)));
            algorithms = algorithms.without(Algorithm::Blake3);
        }
        let mut in_order = None;
        if !algorithms.is_empty() {
            in_order = Some(Mutex::new(InOrderHashers { hashers: Hasher::each(algorithms), next_offset: 0 }));
        }
        Self { file_size, tree, in_order }
    }

    /// Takes bytes that were read at this offset of the file.
    pub fn feed(&self, bytes: &[u8], offset: u64) {
        if let Some(in_order) = &self.in_order {
            in_order.lock().feed(bytes, offset);
        }
        if let Some(tree) = &self.tree {
            self.feed_tree(tree, bytes, offset);
        }
    }

    /// Hashes each block that lies wholly in the read, and that the tree lacks.
    fn feed_tree(&self, tree: &Mutex<Blake3Tree>, bytes: &[u8], offset: u64) {
        let end = offset + bytes.len() as u64;
        for index in offset.div_ceil(BLOCK_BYTES)..end.div_ceil(BLOCK_BYTES) {
            let in_file = self.bytes_of_blocks(index..index + 1);
            let in_read = (in_file.start - offset) as usize..(in_file.end - offset) as usize;
            let Some(block) = bytes.get(in_read) else { continue };
            if tree.lock().has_block(index) {
                continue;
            }
            // The tree is not locked during the hashing, so that other threads can hash their blocks.
            let value = blake3_tree::hash_block(index, block);
            tree.lock().add_block(index, value);
        }
    }

    fn bytes_of_blocks(&self, blocks: Range<u64>) -> Range<u64> {
        blocks.start * BLOCK_BYTES..self.file_size.min(blocks.end * BLOCK_BYTES)
    }

    /// Returns the next bytes to read because some digest lacks them, or `None` if all digests are complete.
    pub fn first_gap(&self) -> Option<Range<u64>> {
        if let Some(in_order) = &self.in_order {
            let gap = in_order.lock().next_offset..self.file_size;
            if !gap.is_empty() {
                return Some(gap);
            }
        }
        if let Some(tree) = &self.tree {
            let gap = self.bytes_of_blocks(tree.lock().first_gap());
            if !gap.is_empty() {
                return Some(gap);
            }
        }
        None
    }

    /// Returns the digests. This may be called once, when no gap is left.
    pub fn finish(&self) -> Digests {
        let mut digests = match &self.in_order {
            Some(in_order) => Hasher::finish(std::mem::take(&mut in_order.lock().hashers)),
            None => Digests::default(),
        };
        if let Some(tree) = &self.tree
            && let Some(root) = tree.lock().root()
        {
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
        let mut bytes = vec![0; 20 * BLOCK_BYTES as usize];
        random.fill(&mut bytes);
        for size in
            (0..=19).flat_map(|blocks| [0, 1, BLOCK_BYTES - 1].map(|rest| blocks * BLOCK_BYTES + rest))
        {
            let file = &bytes[..size as usize];
            let hasher = WholeFileHasher::new(Algorithms::from(Algorithm::Blake3) | Algorithm::Crc32, size);
            for _ in 0..6 {
                let start = random.usize(..=file.len());
                hasher.feed(&file[start..random.usize(start..=file.len())], start as u64);
            }
            while let Some(gap) = hasher.first_gap() {
                hasher.feed(&file[gap.start as usize..gap.end as usize], gap.start);
            }
            let digests = hasher.finish();
            assert_eq!(digests.blake3(), Some(blake3::hash(file).into()), "size {size}");
            assert_eq!(digests.get(Algorithm::Crc32), Some(&crc32fast::hash(file).to_be_bytes()[..]));
        }
    }
}
