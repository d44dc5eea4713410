//! Some tools give each file a block of lines, each with a label and a value: `gsutil hash`, HashMyFiles and
//! PowerShell's `Format-List`. A block is read as a table of one row, whose headings are the labels.

use bstr::ByteSlice;

use super::{line::ListEntry, table::ListTable};

/// A block has no more lines than this, which keeps the search for a repeated label short.
const MOST_LABELS: usize = 64;
/// A label is shorter than any digest, so that an ordinary entry whose name has a colon is not taken for one.
const LONGEST_LABEL: usize = 24;

struct Block<'a> {
    first_line: u32,
    labels: Vec<&'a [u8]>,
    values: Vec<Vec<u8>>,
}

/// Returns the entry of each block after the number of its first line, or `None` unless the whole list
/// consists of such blocks. A block that lacks a name or a digest has no entry.
pub fn read<'a>(lines: impl Iterator<Item = (u32, &'a [u8])>) -> Option<Vec<(u32, Option<ListEntry>)>> {
    let mut entries = Vec::new();
    let mut block = Block { first_line: 0, labels: Vec::new(), values: Vec::new() };
    for (number, line) in lines {
        if line.iter().all(|&byte| byte == b'=') {
            continue;
        }
        let (label, value) = labelled(line.trim_ascii())?;
        if block.labels.contains(&label) || block.labels.len() == MOST_LABELS {
            entries.push(block.take_entry());
        }
        if block.labels.is_empty() {
            block.first_line = number;
        }
        block.labels.push(label);
        block.values.push(value.into());
    }
    entries.push(block.take_entry());
    entries.iter().any(|(_, entry)| entry.is_some()).then_some(entries)
}

impl Block<'_> {
    fn take_entry(&mut self) -> (u32, Option<ListEntry>) {
        let entry = ListTable::entry_of(self.labels.drain(..), &std::mem::take(&mut self.values));
        (self.first_line, entry)
    }
}

/// Splits `MD5 : hex`, and gsutil's `Hashes [hex] for name:` and `Hash (md5): hex`.
fn labelled(line: &[u8]) -> Option<(&[u8], &[u8])> {
    if let Some(rest) = line.strip_prefix(b"Hashes [") {
        let (_encoding, name) = rest.split_once_str("] for ")?;
        return Some((b"path", name.strip_suffix(b":")?));
    }
    let (label, value) = line.split_once_str(":")?;
    if label.len() > LONGEST_LABEL || value.first().is_some_and(|byte| !byte.is_ascii_whitespace()) {
        return None;
    }
    let label = label.trim_ascii();
    let algorithm = label.strip_prefix(b"Hash (").and_then(|rest| rest.strip_suffix(b")"));
    Some((algorithm.unwrap_or(label), value.trim_ascii()))
}
