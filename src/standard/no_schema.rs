//! This takes the place of `schema.rs` in a build without the feature `json-schema`. No schema can be made
//! there, so `--schema` is refused, and is never ignored.

use serde_json::Value;

use crate::model::Finding;

/// A compiled JSON Schema, of which this build can make none.
pub enum Schema {}

impl Schema {
    /// Says that this build cannot compile a schema.
    pub fn parse(_json: &[u8]) -> Result<Self, String> {
        Err("this fonds was built without the feature json-schema".into())
    }

    pub(super) fn check(&self, _descriptor: &Value) -> Vec<Finding> {
        match *self {}
    }
}
