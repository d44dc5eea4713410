//! Whatever is wrong with a profile is told with its line. The functions here word those messages for both
//! formats, and refuse the lists that no bag could satisfy.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::{
    patterns::Patterns,
    rules::{FileRule, ListKeys, ManifestRule},
};
use crate::model::{MemberPath, limits, text};

/// The keys of an object that its struct has no field for.
pub type OtherKeys = BTreeMap<String, IgnoredAny>;

/// The JSON of a profile, and the warnings that reading it has given so far.
pub struct ProfileText<'a> {
    json: &'a str,
    pub warnings: Vec<String>,
}

impl<'a> ProfileText<'a> {
    pub fn new(json: &'a str) -> Self {
        Self { json, warnings: Vec::new() }
    }

    /// The library's message ends with the line and the column.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_str(self.json).map_err(|error| error.to_string())
    }

    /// Adds to a message the line in which a key first stands. For a key that is absent, that is line 1.
    pub fn at(&self, key: &str, message: &str) -> String {
        let start = self.json.find(&format!("\"{key}\"")).unwrap_or(0);
        format!("{message} at line {}", line_after(&self.json.as_bytes()[..start]))
    }

    pub fn warn(&mut self, key: &str, message: &str) {
        if self.warnings.len() < limits::BAD_LINES {
            self.warnings.push(self.at(key, message));
        }
    }

    /// Warns of each key that is not among those which are known to state no rule.
    pub fn warn_of_unknown(&mut self, keys: &OtherKeys, without_rule: &[&str]) {
        for key in keys.keys().filter(|key| !without_rule.contains(&key.as_str())) {
            self.warn(key, &format!("nothing is checked for the unknown key \"{}\"", text::excerpt(key)));
        }
    }

    pub fn manifest_rule(
        &self,
        keys: &ListKeys,
        required: Vec<String>,
        allowed: Option<Vec<String>>,
    ) -> Result<ManifestRule, String> {
        self.check_length(keys.required, &required)?;
        self.check_length(keys.allowed, allowed.as_deref().unwrap_or_default())?;
        let rule = ManifestRule { required, allowed };
        match rule.required.iter().find(|algorithm| !rule.allows(algorithm)) {
            Some(algorithm) => Err(self.contradiction(keys, algorithm)),
            None => Ok(rule),
        }
    }

    pub fn file_rule(
        &self,
        keys: &ListKeys,
        required: Vec<String>,
        allowed: Option<Vec<String>>,
    ) -> Result<FileRule, String> {
        let patterns = allowed.as_deref().map(Patterns::new).transpose();
        let allowed = patterns.map_err(|error| self.at(keys.allowed, &error.to_string()))?;
        let rule = FileRule { required, allowed };
        // Whether a folder is allowed depends on the files that a bag has in it.
        let mut files = rule.required.iter().filter(|entry| !entry.ends_with('/'));
        match files.find(|file| !rule.allows(&MemberPath::new(file))) {
            Some(file) => Err(self.contradiction(keys, file)),
            None => Ok(rule),
        }
    }

    /// Each required algorithm is held against each allowed one, so the lists must be short.
    fn check_length(&self, key: &str, algorithms: &[String]) -> Result<(), String> {
        if algorithms.len() > limits::MANIFESTS {
            return Err(self.at(key, &format!("{key} has more than {} entries", limits::MANIFESTS)));
        }
        Ok(())
    }

    fn contradiction(&self, keys: &ListKeys, entry: &str) -> String {
        let ListKeys { required, allowed } = keys;
        self.at(allowed, &format!("\"{}\" is in {required}, but not in {allowed}", text::excerpt(entry)))
    }
}

/// The number of the line in which this start of a text ends.
pub fn line_after(start: &[u8]) -> usize {
    1 + memchr::memchr_iter(b'\n', start).count()
}
