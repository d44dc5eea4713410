//! A profile's format is known by its keys. JSON that is in neither format is refused, since it would state
//! no rule and every bag would pass.

use encoding_rs::UTF_8;
use serde_json::Value;

use super::{
    dart,
    profile_text::{ProfileText, line_after},
    rules::BagProfile,
    specification,
};
use crate::{model::limits::MIB, standard::lines};

/// The size of a profile. Real ones have some thousand bytes.
pub const PROFILE_BYTES: u64 = MIB;

const DART_KEYS: [&str; 3] = ["bagItProfileInfo", "acceptBagItVersion", "manifestsRequired"];
const JSON_SCHEMA_KEYS: [&str; 6] = ["$schema", "$ref", "type", "properties", "required", "allOf"];

enum Format {
    Specification,
    Dart,
}

impl Format {
    fn of(document: &Value) -> Option<Self> {
        if has_any(document, &[specification::INFO]) {
            Some(Self::Specification)
        } else if has_any(document, &DART_KEYS) {
            Some(Self::Dart)
        } else {
            None
        }
    }
}

fn has_any(document: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| document.get(key).is_some())
}

/// Whether a file is meant as a BagIt profile, be it sound or not.
pub fn is_bagit_profile(json: &[u8]) -> bool {
    serde_json::from_slice(&lines::decode(json, UTF_8)).is_ok_and(|document| Format::of(&document).is_some())
}

impl BagProfile {
    /// Reads a profile in the format of the BagIt Profiles Specification or of DART, or says what is wrong
    /// with it and in which line.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let decoded = lines::decode(json, UTF_8);
        let json = str::from_utf8(&decoded).map_err(|error| {
            format!("it is not UTF-8 at line {}", line_after(&decoded[..error.valid_up_to()]))
        })?;
        let text = ProfileText::new(json);
        let document: Value = text.parse().map_err(|cause| format!("it is not JSON: {cause}"))?;
        match Format::of(&document) {
            Some(Format::Specification) => specification::read(text),
            Some(Format::Dart) => dart::read(text),
            None if has_any(&document, &JSON_SCHEMA_KEYS) => {
                Err("it looks like a JSON Schema, not a BagIt profile; give it to --schema".into())
            }
            None => Err(format!("it is no BagIt profile: the JSON at line 1 has no {}", specification::INFO)),
        }
    }
}
