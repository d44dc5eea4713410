//! A zip can hold bytes that its directory does not account for: before, between or after the members.
//! Every such stretch gets a finding, which says whether it is padding, a lost member or something else.

use std::ops::Range;

use super::format;
use crate::{
    model::{Code, Fault, Finding},
    store::Source,
};

/// No more of a stretch than this is read. A longer stretch never counts as padding.
const MOST_READ_BYTES: u64 = 2 << 20;

/// The finding for bytes that the directory does not account for, unless the range is empty.
/// `place` says where they lie, in the words of the finding.
pub fn finding_for(source: &Source, range: Range<u64>, place: &str) -> Result<Option<Finding>, Fault> {
    if range.is_empty() {
        return Ok(None);
    }
    let start = range.start;
    let length = range.end - start;
    let bytes = source.read_range(start, length.min(MOST_READ_BYTES) as usize)?;
    let is_padding = bytes.len() as u64 == length && bytes.iter().all(|&byte| byte == 0);
    let finding = if bytes.starts_with(format::LOCAL_HEADER) {
        let message =
            format!("an entry that the zip's directory does not list lies {place}, at byte {start}");
        Fault::malformed(message).into()
    } else if is_padding {
        Finding::new(Code::EndPadding, format!("{length} zero bytes lie {place}"))
    } else {
        Finding::new(Code::StrayBytes, format!("{length} bytes that belong to no member lie {place}"))
    };
    Ok(Some(finding))
}
