//! Keeps the memory for a package's descriptors, inventories and METS files in proportion to their size.
//!
//! An entry takes some hundred bytes once it is parsed, however short it is written. Real entries
//! have names and digests, so they are long enough to stay within the budget.

use std::{
    cell::Cell,
    io::{self, Read},
};

use crate::model::{Fault, limits, memory, text};

/// About what each of these takes in memory until the package is judged.
pub const BYTES_PER_FILE: u64 = 400;
pub const BYTES_PER_VALUE: u64 = 150;
pub const BYTES_PER_COLUMN: u64 = 110;

/// The records of a package share one budget, so that many small ones gain nothing.
#[derive(Default)]
pub struct MemoryBudget {
    text_bytes: Cell<u64>,
    spent_bytes: Cell<u64>,
}

impl MemoryBudget {
    /// Raises the budget for so many more bytes of a record.
    pub fn add_text(&self, bytes: usize) {
        self.text_bytes.set(self.text_bytes.get().saturating_add(bytes as u64));
    }

    /// Raises the budget as a streamed record is read.
    pub fn counting<R: Read>(&self, record: R) -> impl Read {
        Counting { record, budget: self }
    }

    /// Asked before the memory is taken.
    pub fn spend(&self, count: usize, bytes_each: u64) -> Result<(), Fault> {
        let spent = self.spent_bytes.get().saturating_add((count as u64).saturating_mul(bytes_each));
        let for_text = self.text_bytes.get().saturating_mul(limits::PARSED_BYTES_PER_BYTE);
        if spent > limits::PARSED_BYTES.saturating_add(for_text) {
            return Err(Fault::limit(format!(
                "its entries are so many and so short that they would take more than {} of memory",
                text::size(limits::PARSED_BYTES)
            )));
        }
        memory::check_room(spent, "its entries")?;
        self.spent_bytes.set(spent);
        Ok(())
    }
}

struct Counting<'b, R> {
    record: R,
    budget: &'b MemoryBudget,
}

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.record.read(buffer)?;
        self.budget.add_text(length);
        Ok(length)
    }
}
