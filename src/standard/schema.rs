//! With `--schema`, the user gives a custom Data Package profile as a file of JSON Schema. It is compiled
//! once here and applied to each descriptor. A reference in it is never fetched.

use serde_json::Value;

use super::{datapackage::profile_name::is_standard_profile, json};
use crate::model::{Code, Finding, limits, text};

/// With one of these keywords at its top, a schema can say something about an object.
const RULE_KEYWORDS: [&str; 21] = [
    "$ref",
    "$dynamicRef",
    "type",
    "const",
    "enum",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "required",
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
];

/// A compiled JSON Schema. References are never fetched.
pub struct Schema(jsonschema::Validator);

impl Schema {
    /// Compiles the schema in `json`, or says why that cannot be done.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let schema: Value = json::parse(json).map_err(|error| format!("it is not JSON: {error}"))?;
        if is_other_json(&schema) {
            return Err(
                "it has no keyword of JSON Schema that states a rule, so it would check nothing".into()
            );
        }
        match jsonschema::options().with_retriever(OfflineRetriever).build(&schema) {
            Ok(validator) => Ok(Self(validator)),
            Err(error) => Err(format!("it is no usable JSON Schema: {error}")),
        }
    }

    /// Returns the first violations in a descriptor, each at its JSON pointer.
    pub(super) fn check(&self, descriptor: &Value) -> Vec<Finding> {
        self.0.iter_errors(descriptor).take(limits::BAD_LINES).map(violation).collect()
    }
}

/// JSON Schema ignores the keys that it does not know, so a Table Schema or a descriptor would pass for a
/// schema that allows everything.
fn is_other_json(schema: &Value) -> bool {
    let Some(object) = schema.as_object() else { return false };
    !object.is_empty() && !RULE_KEYWORDS.iter().any(|keyword| object.contains_key(*keyword))
}

fn violation(error: jsonschema::ValidationError) -> Finding {
    // The library's message would quote the whole value, which can be the whole descriptor.
    let excerpt = text::excerpt(&error.instance().to_string());
    let message = error.masked_with(excerpt).to_string();
    Finding::new(Code::SchemaViolation, message).at_pointer(error.instance_path().to_string())
}

/// Answers the references in a schema without any I/O.
struct OfflineRetriever;

impl jsonschema::Retrieve for OfflineRetriever {
    fn retrieve(
        &self,
        uri: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        // Our own rules check the standard's profiles, so the schema `true`, which allows all, stands in.
        if is_standard_profile(uri.as_str()) {
            return Ok(Value::Bool(true));
        }
        Err("fonds never fetches a reference; copy what it names into the file".into())
    }
}
