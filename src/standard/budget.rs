//! The budget keeps the memory for a package's descriptors, inventories and METS files in proportion to
//! their size. An entry takes some hundred bytes once it is parsed, however short it is written. Real
//! entries have names and digests, so they are long enough to stay within the budget.

use std::{
    io::{self, Read},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::model::{Fault, limits, memory, text};

/// A file that a record names takes about this much memory until the package is judged.
pub const BYTES_PER_FILE: u64 = 400;
/// A JSON value, or the fixity of a PREMIS object, takes about this much.
pub const BYTES_PER_VALUE: u64 = 150;
/// A column of a table's schema takes about this much.
pub const BYTES_PER_COLUMN: u64 = 110;

/// A description that is read from XML gets at most so many fields, and so many keywords.
pub const MOST_FIELDS: usize = 200;

/// The memory that parsers may fill. It grows with each byte of text that they read.
///
/// The records of a package share a budget, so that many small records gain nothing over a large one.
/// They may be parsed on several threads.
#[derive(Default)]
pub struct MemoryBudget {
    text_bytes: AtomicU64,
    spent_bytes: AtomicU64,
}

impl MemoryBudget {
    /// Raises the budget for so many more bytes of a record.
    pub fn add_text(&self, bytes: usize) {
        self.text_bytes.fetch_add(bytes as u64, Relaxed);
    }

    /// Wraps a streamed record, so that the budget rises as the record is read.
    pub fn counting<R: Read>(&self, record: R) -> impl Read {
        CountedRecord { record, budget: self }
    }

    /// Charges the budget for `count` things, or fails. A parser calls this before it takes the memory.
    pub fn spend(&self, count: usize, bytes_each: u64) -> Result<(), Fault> {
        let cost = (count as u64).saturating_mul(bytes_each);
        let spent = self.spent_bytes.load(Relaxed).saturating_add(cost);
        if spent > self.limit() {
            return Err(Fault::limit(format!(
                "its entries are so many and so short that they would take more than {} of memory",
                text::size(limits::PARSED_BYTES)
            )));
        }
        memory::check_room(spent, "its entries")?;
        self.spent_bytes.fetch_add(cost, Relaxed);
        Ok(())
    }

    /// Does what [`Self::spend`] does, for memory that is freed again. The charge ends with the loan.
    pub fn lend(&self, count: usize, bytes_each: u64) -> Result<Loan<'_>, Fault> {
        self.spend(count, bytes_each)?;
        Ok(Loan { budget: self, bytes: count as u64 * bytes_each })
    }

    fn limit(&self) -> u64 {
        let for_text = self.text_bytes.load(Relaxed).saturating_mul(limits::PARSED_BYTES_PER_BYTE);
        limits::PARSED_BYTES.saturating_add(for_text)
    }
}

/// A charge that is taken back when this is dropped.
pub struct Loan<'b> {
    budget: &'b MemoryBudget,
    bytes: u64,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.budget.spent_bytes.fetch_sub(self.bytes, Relaxed);
    }
}

struct CountedRecord<'b, R> {
    record: R,
    budget: &'b MemoryBudget,
}

impl<R: Read> Read for CountedRecord<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.record.read(buffer)?;
        self.budget.add_text(length);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loan_counts_only_while_it_is_held() {
        let budget = MemoryBudget::default();
        let loan = budget.lend(1, limits::PARSED_BYTES).unwrap();
        assert!(budget.spend(1, 1).is_err());
        drop(loan);
        assert!(budget.spend(1, limits::PARSED_BYTES).is_ok());
    }
}
