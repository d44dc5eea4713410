//! A custom Data Package profile that the user holds as a file.

use serde_json::Value;

use crate::model::{Code, Finding, limits, text};

/// A compiled JSON Schema. References are never fetched.
pub struct Schema(jsonschema::Validator);

/// The standard's own profiles are checked natively, so a reference to one adds nothing.
struct Offline;

impl jsonschema::Retrieve for Offline {
    fn retrieve(
        &self,
        uri: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        if super::rules::is_standard_profile(uri.as_str()) {
            return Ok(Value::Bool(true));
        }
        Err("fonds never fetches a reference; copy what it names into the file".into())
    }
}

impl Schema {
    /// Compiles the schema in `json`, or says why it is none.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let schema: Value =
            crate::standard::json::parse(json).map_err(|error| format!("it is not JSON: {error}"))?;
        let compiled = jsonschema::options().with_retriever(Offline).build(&schema);
        compiled.map(Self).map_err(|error| format!("it is no usable JSON Schema: {error}"))
    }

    pub(super) fn check(&self, descriptor: &Value) -> Vec<Finding> {
        let finding = |error: jsonschema::ValidationError| {
            let message = error.masked_with(text::excerpt(&error.instance().to_string())).to_string();
            Finding::new(Code::SchemaViolation, message).at_pointer(error.instance_path().to_string())
        };
        self.0.iter_errors(descriptor).take(limits::BAD_LINES).map(finding).collect()
    }
}
