//! An inventory has a block for each version, which says when it was made and which files it has
//! (section 3.5.3).

use super::{
    digest_map::{DigestMap, STATE},
    json_value::JsonValue,
    reporter::{Reporter, quoted},
    version_names,
};
use crate::standard::datapackage::is_rfc_3339;

#[derive(Default)]
pub struct Version<'j> {
    /// This is also the name of the version's folder.
    pub name: &'j str,
    /// This is `None` if the name is malformed.
    pub number: Option<u64>,
    pub created: Option<&'j str>,
    pub message: Option<&'j str>,
    /// The paths here are logical paths, which name no stored file.
    pub state: Option<DigestMap<'j>>,
}

/// Reads the value of `versions`, and returns the versions in the order of their numbers.
pub fn read_all<'j>(value: &'j JsonValue, reporter: &mut Reporter) -> Vec<Version<'j>> {
    let Some(blocks) = value.expect_object("E045", reporter) else { return Vec::new() };
    let mut versions = Vec::new();
    for (name, block) in blocks.iter() {
        versions.push(Version::read(name, block, &mut reporter.at(name)));
    }
    if versions.is_empty() {
        reporter.broken("E008", "the object has no version");
    }
    versions.sort_by_key(|version| (version.number, version.name));
    version_names::check(versions.iter().map(|version| version.name), reporter);
    versions
}

impl<'j> Version<'j> {
    fn read(name: &'j str, value: &'j JsonValue, reporter: &mut Reporter) -> Self {
        let mut version = Self { name, number: version_names::number_of(name.as_bytes()), ..Self::default() };
        let Some(block) = value.expect_object("E047", reporter) else { return version };
        block.check_keys(&["created", "state", "message", "user"], reporter);
        if let Some(created) = block.require("created", "E048", reporter) {
            version.created = read_time(created, &mut reporter.at("created"));
        }
        if let Some(state) = block.require("state", "E048", reporter) {
            version.state = DigestMap::read(state, &STATE, &mut reporter.at("state"));
        }
        if let Some(message) = block.get("message") {
            version.message = message.expect_text("E094", &mut reporter.at("message"));
        }
        if let Some(user) = block.get("user") {
            check_user(user, &mut reporter.at("user"));
        }
        version
    }
}

fn read_time<'j>(value: &'j JsonValue, reporter: &mut Reporter) -> Option<&'j str> {
    let time = value.expect_text("E049", reporter)?;
    if !is_rfc_3339(time) {
        let message = format!("{} is not an RFC 3339 time such as 1985-04-12T23:20:50Z", quoted(time));
        reporter.broken("E049", message);
    }
    Some(time)
}

fn check_user(value: &JsonValue, reporter: &mut Reporter) {
    let Some(user) = value.expect_object("E054", reporter) else { return };
    user.check_keys(&["name", "address"], reporter);
    if let Some(name) = user.require("name", "E054", reporter) {
        name.expect_text("E054", &mut reporter.at("name"));
    }
    if let Some(address) = user.get("address") {
        address.expect_text("E054", &mut reporter.at("address"));
    }
}
