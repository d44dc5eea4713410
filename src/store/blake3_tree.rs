//! BLAKE3 hashes its input as a binary tree, so aligned blocks of a file can be hashed in any order and
//! on any thread. A [`Blake3Tree`] collects the values of those blocks. Once it has them all, its root is
//! the ordinary BLAKE3 of the file. Neighbours are joined at once, so memory does not grow with the file.

use std::{collections::BTreeMap, ops::Range};

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};

/// A block has this many bytes, unless it is the last of its file.
pub const BLOCK_BYTES: u64 = 1 << 16;

/// Returns the value of the block of this index. `bytes` must be the whole block.
pub fn hash_block(index: u64, bytes: &[u8]) -> ChainingValue {
    blake3::Hasher::new().set_input_offset(index * BLOCK_BYTES).update(bytes).finalize_non_root()
}

/// A run of hashed blocks. Its length is a power of two, and it starts at a multiple of that length.
#[derive(Clone, Copy)]
struct Subtree {
    block_count: u64,
    value: ChainingValue,
}

pub struct Blake3Tree {
    blocks_in_file: u64,
    /// Each finished subtree is kept under the index of its first block.
    subtrees: BTreeMap<u64, Subtree>,
}

impl Blake3Tree {
    /// The file must be larger than one block, because a root needs two children.
    pub fn new(file_size: u64) -> Self {
        Self { blocks_in_file: file_size.div_ceil(BLOCK_BYTES), subtrees: BTreeMap::new() }
    }

    pub fn has_block(&self, index: u64) -> bool {
        match self.subtrees.range(..=index).next_back() {
            Some((first_block, subtree)) => index < first_block + subtree.block_count,
            None => false,
        }
    }

    /// Adds a block unless the tree has it, and joins it with its siblings as far as they are finished.
    pub fn add_block(&mut self, index: u64, value: ChainingValue) {
        if self.has_block(index) {
            return;
        }
        let mut first_block = index;
        let mut subtree = Subtree { block_count: 1, value };
        // The join that would cover the whole file is left to `root`, because the root is hashed differently.
        while subtree.block_count * 2 < self.blocks_in_file {
            let count = subtree.block_count;
            let is_left_child = first_block.is_multiple_of(count * 2);
            let sibling_first_block = if is_left_child { first_block + count } else { first_block - count };
            let Some(sibling) = self.take_subtree(sibling_first_block, count) else { break };
            let (left, right) = if is_left_child { (subtree, sibling) } else { (sibling, subtree) };
            let value = hazmat::merge_subtrees_non_root(&left.value, &right.value, Mode::Hash);
            subtree = Subtree { block_count: count * 2, value };
            first_block = first_block.min(sibling_first_block);
        }
        self.subtrees.insert(first_block, subtree);
    }

    /// Removes and returns the subtree that starts at this block, if it has exactly this length.
    fn take_subtree(&mut self, first_block: u64, block_count: u64) -> Option<Subtree> {
        if self.subtrees.get(&first_block)?.block_count != block_count {
            return None;
        }
        self.subtrees.remove(&first_block)
    }

    /// Returns the indices of the first run of blocks that the tree lacks. It is empty if none is lacking.
    pub fn first_gap(&self) -> Range<u64> {
        let mut next_block = 0;
        for (&first_block, subtree) in &self.subtrees {
            if first_block > next_block {
                return next_block..first_block;
            }
            next_block = first_block + subtree.block_count;
        }
        next_block..self.blocks_in_file
    }

    /// Joins the subtrees from the right, as BLAKE3 does. The tree must have no gap.
    pub fn root(&self) -> Option<blake3::Hash> {
        let mut values = self.subtrees.values().map(|subtree| subtree.value);
        let leftmost = values.next()?;
        let mut right = values.next_back()?;
        for left in values.rev() {
            right = hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash);
        }
        Some(hazmat::merge_subtrees_root(&leftmost, &right, Mode::Hash))
    }
}
