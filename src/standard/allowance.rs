//! The records of a package are held in memory, so their size and their number of entries are limited.
//! The allowance counts both while the package is read, and refuses a record before it can be parsed
//! into more than fits. `budget.rs` limits what the parsers then make of the records.

use std::io::Read;

use encoding_rs::Encoding;
use parking_lot::Mutex;

use super::{
    ParsedRecords,
    budget::{BYTES_PER_FILE, MemoryBudget},
    records::Record,
};
use crate::model::{Fault, MemberPath, limits, memory, text};

/// Parses the record at a path as it streams by, and charges what it keeps to the budget.
pub type StreamParser = fn(&MemberPath, &mut dyn Read, &MemoryBudget) -> ParsedRecords;

/// How much of their limits the records of one package have used. The threads that read them share it.
#[derive(Default)]
pub struct RecordAllowance {
    used: Mutex<Used>,
    /// The records that go through a stream parser share this budget.
    stream_budget: MemoryBudget,
}

#[derive(Default)]
struct Used {
    bytes: u64,
    entries: u64,
    lines: u64,
}

impl RecordAllowance {
    /// Counts a record of this size before it is read, and fails if the records would grow too large.
    pub fn take_bytes(&self, size: u64) -> Result<(), Fault> {
        let mut used = self.used.lock();
        let total = used.bytes.saturating_add(size);
        if total > limits::RECORD_BYTES {
            return Err(Self::too_large(limits::RECORD_BYTES));
        }
        used.bytes = total;
        Ok(())
    }

    /// Parses a record as it streams by.
    pub fn parse(&self, parser: StreamParser, path: &MemberPath, input: &mut dyn Read) -> Record {
        let parsed = parser(path, input, &self.stream_budget);
        Record::Parsed(Box::new(parsed))
    }

    /// Returns the record, or [`Record::Refused`] if it has too many entries to be parsed or held.
    pub fn admit(&self, record: Record) -> Record {
        let (own_entries, own_lines) = (estimate_entries(&record), count_entry_lines(record.bytes()));
        let mut used = self.used.lock();
        let entries = used.entries + own_entries;
        if entries > limits::RECORD_ENTRIES {
            let message = format!("its records have more than {} lines and values", limits::RECORD_ENTRIES);
            return Record::Refused(Fault::limit(message));
        }
        let lines = used.lines + own_lines;
        if let Err(fault) = memory::check_room(lines * BYTES_PER_FILE, "the lines of its records") {
            return Record::Refused(fault);
        }
        used.entries = entries;
        used.lines = lines;
        record
    }

    /// Returns the fault for records that have more than `limit` bytes.
    pub fn too_large(limit: u64) -> Fault {
        Fault::limit(format!("its records are larger than {}", text::size(limit)))
    }
}

/// The entries of a parsed record are its claims. Any other record has about one for each separator.
fn estimate_entries(record: &Record) -> u64 {
    match record {
        Record::Parsed(parsed) => parsed.manifests.iter().map(|manifest| manifest.claims.len() as u64).sum(),
        _ => count_separators(record.bytes()),
    }
}

/// A record can have gigabytes. Counting into a `u8`, without branches, lets the compiler take many bytes
/// at once.
fn count_separators(bytes: &[u8]) -> u64 {
    /// The count for a piece of this length cannot overflow a `u8`.
    const PIECE_BYTES: usize = 128;
    let mut total = 0;
    for piece in bytes.chunks(PIECE_BYTES) {
        let count: u8 = piece.iter().map(|&byte| u8::from(is_separator(byte))).sum();
        total += u64::from(count);
    }
    total
}

fn is_separator(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r') | (byte == b',') | (byte == b'[') | (byte == b'{')
}

/// In a manifest or a list, each line is an entry. In JSON the lines mean nothing, so they do not count.
fn count_entry_lines(bytes: &[u8]) -> u64 {
    // In UTF-16, each character of ASCII comes with a zero byte.
    let mark_length = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
    let first = bytes[mark_length..].iter().find(|&&byte| byte != 0 && !byte.is_ascii_whitespace());
    let is_json = first == Some(&b'{');
    if is_json {
        return 0;
    }
    let line_feeds = memchr::memchr_iter(b'\n', bytes).count();
    let carriage_returns = memchr::memchr_iter(b'\r', bytes).count();
    line_feeds.max(carriage_returns) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_of_json_do_not_count_in_any_encoding() {
        for json in [&b" {\n}"[..], b"\xef\xbb\xbf{\n}", b"\xff\xfe{\0\n\0}\0", b"\xfe\xff\0{\0\n\0}"] {
            assert_eq!(count_entry_lines(json), 0, "{}", json.escape_ascii());
        }
        assert_eq!(count_entry_lines(b"\xef\xbb\xbfa\nb\n"), 2);
    }
}
