//! As one tree, a descriptor would take ten to sixty times its size in memory. So an audit parses the
//! package's own properties first, then takes the resources one at a time, and leaves their inline data
//! unparsed. Whatever cannot be parsed is reported here.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde_json::{Value, value::RawValue};

use crate::{
    model::{Code, Finding, MemberPath, limits},
    standard::{
        ParsedRecords, Place,
        json::{self, JsonError, JsonTree, TreeParser},
        lines,
    },
};

/// The standard requires this name (Data Package, "Descriptor").
pub const DESCRIPTOR: &str = "datapackage.json";

/// If one of these keys is repeated, its earlier value may have held a claim.
const KEYS_WITH_CLAIMS: [&str; 5] = ["/resources", "/path", "/hash", "/bytes", "/stats"];

/// The text of a descriptor. Each method that gives `None` has reported why.
pub struct Descriptor<'a> {
    pub path: &'a MemberPath,
    /// This is JSON in UTF-8, even if the file is UTF-16 or YAML.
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
        Some(Self { path, json: Cow::Owned(json.into_bytes()) })
    }

    /// Parses the descriptor as one tree, for a custom profile or to write it anew.
    pub fn parse_whole(&self, parsed: &mut ParsedRecords) -> Option<Value> {
        let most_values = limits::JSON_VALUES + self.json.len() / limits::JSON_BYTES_PER_VALUE;
        json::parse_value(self.path, &self.json, most_values, parsed)
    }

    /// Parses the package's own properties. The tree's unparsed array holds the resources.
    pub fn parse_package(&self, parsed: &mut ParsedRecords) -> Option<JsonTree<'_>> {
        match self.parse_piece(&self.json, String::new(), "resources", parsed) {
            Ok(tree) => Some(tree),
            Err(error) => {
                parsed.add_finding(error.finding(self.path));
                None
            }
        }
    }

    /// Parses one resource. The tree's unparsed array holds its inline data. An error is reported at the
    /// resource's pointer, since the line numbers of its text are not those of the file.
    pub fn parse_resource<'j>(
        &self,
        index: usize,
        raw: &'j RawValue,
        parsed: &mut ParsedRecords,
    ) -> Option<JsonTree<'j>> {
        match self.parse_piece(raw.get().as_bytes(), resource_pointer(index), "data", parsed) {
            Ok(tree) => Some(tree),
            Err(error) => {
                let finding = error.finding(self.path).at_pointer(resource_pointer(index));
                parsed.add_finding(Finding { line: None, ..finding });
                None
            }
        }
    }

    /// Parses the piece of the descriptor that lies at `pointer`, and reports its repeated keys.
    fn parse_piece<'j>(
        &self,
        json: &'j [u8],
        pointer: String,
        unparsed_key: &str,
        parsed: &mut ParsedRecords,
    ) -> Result<JsonTree<'j>, JsonError> {
        let parser = TreeParser {
            most_values: limits::JSON_VALUES,
            unparsed_key: Some(unparsed_key),
            pointer,
            on_repeated_key: &mut |pointer| parsed.add_finding(repeated_key(pointer).in_record(self.path)),
        };
        parser.parse(json)
    }
}

pub fn resource_pointer(index: usize) -> String {
    format!("/resources/{index}")
}

fn repeated_key(pointer: &str) -> Finding {
    let may_hide_claim =
        pointer.starts_with("/resources") && KEYS_WITH_CLAIMS.iter().any(|key| pointer.ends_with(key));
    json::repeated_key(pointer, may_hide_claim)
}

fn parse_yaml(path: &MemberPath, text: &[u8], parsed: &mut ParsedRecords) -> Option<Value> {
    let error = match serde_saphyr::from_slice(text) {
        Ok(value) => return Some(value),
        Err(error) => error,
    };
    let place = match error.location() {
        Some(location) => Place::Line(location.line() as u32),
        None => Place::Unknown,
    };
    let code = if error.budget_breach().is_some() { Code::LimitExceeded } else { Code::RecordMalformed };
    parsed.report(path, place, code, format!("the YAML cannot be read: {}", error.without_snippet()));
    None
}
