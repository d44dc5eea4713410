//! Parses a descriptor. As one tree it would take ten to sixty times its size, so an audit takes
//! its resources one at a time, and leaves their inline data unparsed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde::de::IgnoredAny;
use serde_json::{Value, value::RawValue};

use super::DESCRIPTOR;
use crate::{
    model::{Code, Fault, Finding, MemberPath, limits},
    standard::{
        ParsedRecords, Place,
        budget::{BYTES_PER_FILE, MemoryBudget},
        json::{self, JsonError, Tree, TreeParser},
        lines,
    },
};

/// What goes wrong in reading it is reported, and gives `None`.
pub struct Descriptor<'a> {
    pub path: &'a MemberPath,
    /// In UTF-8, also where the file is UTF-16 or YAML.
    pub json: Cow<'a, [u8]>,
}

impl<'a> Descriptor<'a> {
    pub fn decode(path: &'a MemberPath, bytes: &'a [u8], parsed: &mut ParsedRecords) -> Option<Self> {
        if Encoding::for_bom(bytes).is_some() {
            parsed.report(path, Place::Line(1), Code::RecordTolerated, "it starts with a byte order mark");
        }
        let text = lines::decode(bytes, UTF_8);
        if path.name() == DESCRIPTOR.as_bytes() {
            return Some(Self { path, json: text });
        }
        let message = "the descriptor is YAML, where the standard asks for JSON";
        parsed.report(path, Place::Unknown, Code::RecordTolerated, message);
        let json = parse_yaml(path, &text, parsed)?.to_string();
        Some(Self { path, json: json.into_bytes().into() })
    }

    /// All of it, for a custom profile or to write it anew.
    pub fn whole(&self, parsed: &mut ParsedRecords) -> Option<Value> {
        let most_values = limits::JSON_VALUES + self.json.len() / limits::JSON_BYTES_PER_VALUE;
        json::parse_value(self.path, &self.json, most_values, parsed)
    }

    /// The package's own properties. The tree's bulk is its resources.
    pub fn package(&self, parsed: &mut ParsedRecords) -> Option<Tree<'_>> {
        let result = self.piece(&self.json, String::new(), "resources", parsed);
        result.map_err(|error| error.report(self.path, parsed)).ok()
    }

    /// A resource that cannot be read is reported at its pointer, since its lines are not the file's.
    pub fn resource(&self, index: usize, raw: &RawValue, parsed: &mut ParsedRecords) -> Option<Value> {
        match self.piece(raw.get().as_bytes(), format!("/resources/{index}"), "data", parsed) {
            Ok(tree) => Some(tree.value),
            Err(error) => {
                let finding = error.finding(self.path).at_pointer(format!("/resources/{index}"));
                parsed.add_finding(Finding { line: None, ..finding });
                None
            }
        }
    }

    fn piece<'j>(
        &self,
        json: &'j [u8],
        pointer: String,
        bulk_key: &str,
        parsed: &mut ParsedRecords,
    ) -> Result<Tree<'j>, JsonError> {
        let on_repeated_key =
            &mut |pointer: &str| parsed.add_finding(repeated_key(pointer).in_record(self.path));
        TreeParser { most_values: limits::JSON_VALUES, bulk_key: Some(bulk_key), pointer, on_repeated_key }
            .parse(json)
    }
}

/// Cuts the array of resources into the text of each, once the budget has room for so many.
pub fn split_resources<'j>(array: &'j str, budget: &MemoryBudget) -> Result<Vec<&'j RawValue>, Fault> {
    // These items take no memory.
    let count = serde_json::from_str::<Vec<IgnoredAny>>(array).map_err(Fault::malformed)?.len();
    budget.spend(count, BYTES_PER_FILE)?;
    serde_json::from_str(array).map_err(Fault::malformed)
}

fn repeated_key(pointer: &str) -> Finding {
    let hides_claim = pointer.starts_with("/resources")
        && ["/resources", "/path", "/hash", "/bytes", "/stats"].iter().any(|key| pointer.ends_with(key));
    let code = if hides_claim { Code::RecordMalformed } else { Code::RecordTolerated };
    Finding::new(code, "the key stands twice, with different values; the last was used").at_pointer(pointer)
}

fn parse_yaml(path: &MemberPath, text: &[u8], parsed: &mut ParsedRecords) -> Option<Value> {
    let report = |error: serde_saphyr::Error| {
        let place = error.location().map_or(Place::Unknown, |location| Place::Line(location.line() as u32));
        let code = if error.budget_breach().is_some() { Code::LimitExceeded } else { Code::RecordMalformed };
        parsed.report(path, place, code, format!("the YAML cannot be read: {}", error.without_snippet()));
    };
    serde_saphyr::from_slice(text).map_err(report).ok()
}
