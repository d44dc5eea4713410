//! JSON records are read here as people save them: with a byte order mark, or in UTF-16. serde_json keeps
//! the last of two equal keys in silence, which could hide a claim, so [`Pairs`] keeps both and
//! [`TreeParser`] tells of them.
//!
//! A standard whose record has a fixed shape derives `Deserialize` for it, and calls [`parse_lent`]. One value
//! of the wrong type then fails the whole record. To read on past a bad entry, a standard leaves its array
//! unparsed with [`TreeParser`], and takes the entries from [`split_array`].

mod pairs;
mod tree;

use encoding_rs::UTF_8;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, value::RawValue};

pub use self::{
    pairs::Pairs,
    tree::{JsonError, JsonTree, TreeParser},
};
use super::{
    ParsedRecords,
    budget::{BYTES_PER_FILE, BYTES_PER_VALUE, Loan, MemoryBudget},
    lines,
};
use crate::model::{Code, Fault, Finding, MemberPath};

/// Parses JSON that does not come from inside a package. Nothing bounds the memory that this takes.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(&lines::decode(bytes, UTF_8))
}

/// Parses a record's text if the budget has room for its values. The caller keeps the loan for as long as it
/// keeps the values. `rule` is the standard's code for JSON that cannot be read.
pub fn parse_lent<'j, 'b, T: Deserialize<'j>>(
    record: &MemberPath,
    text: &'j [u8],
    rule: &str,
    budget: &'b MemoryBudget,
) -> Result<(T, Loan<'b>), Box<Finding>> {
    budget.add_text(text.len());
    // Each value but the outermost follows one of these bytes.
    let values = memchr::memchr3_iter(b',', b'[', b'{', text).count();
    let loan =
        budget.lend(values, BYTES_PER_VALUE).map_err(|fault| Finding::from(fault).in_record(record))?;
    match serde_json::from_slice(text) {
        Ok(value) => Ok((value, loan)),
        Err(error) => Err(JsonError::Malformed(error).finding(record).citing(Some(rule)).into()),
    }
}

/// Parses a record of any shape, and lets the last of two equal keys count. A failure is reported, and
/// gives `None`.
pub fn parse_value(
    record: &MemberPath,
    bytes: &[u8],
    most_values: usize,
    parsed: &mut ParsedRecords,
) -> Option<Value> {
    let parser =
        TreeParser { most_values, unparsed_key: None, pointer: String::new(), on_repeated_key: &mut |_| () };
    match parser.parse(&lines::decode(bytes, UTF_8)) {
        Ok(tree) => Some(tree.value),
        Err(error) => {
            parsed.add_finding(error.finding(record));
            None
        }
    }
}

/// Cuts an array into the text of each entry, once the budget has room for so many files.
pub fn split_array<'j>(array: &'j str, budget: &MemoryBudget) -> Result<Vec<&'j RawValue>, Fault> {
    // An `IgnoredAny` has no size, so the entries can be counted without taking memory.
    let ignored: Vec<IgnoredAny> = serde_json::from_str(array).map_err(Fault::malformed)?;
    budget.spend(ignored.len(), BYTES_PER_FILE)?;
    serde_json::from_str(array).map_err(Fault::malformed)
}

/// Returns the finding for a key that [`TreeParser`] has found repeated.
pub fn repeated_key(pointer: &str, may_hide_claim: bool) -> Finding {
    let code = if may_hide_claim { Code::RecordMalformed } else { Code::RecordTolerated };
    Finding::new(code, "the key stands twice, with different values; the last was used").at_pointer(pointer)
}
