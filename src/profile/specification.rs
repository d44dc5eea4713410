//! The format of the BagIt Profiles Specification is read here; its section "Implementation Details" defines
//! every key. Later versions only add keys, so a key counts whichever version the profile declares.

use serde::{Deserialize, Deserializer};

use super::{
    outline::{BAG_INFO, IDENTIFIER_LABEL},
    profile_text::{OtherKeys, ProfileText},
    rules::{BagProfile, FETCH_REQUIRED, Keys, ListKeys, PAYLOAD_FILES, Serialization, TagRule},
};
use crate::{model::MemberPath, standard::Pairs};

pub const INFO: &str = "BagIt-Profile-Info";
const REQUIRED_INFO: [&str; 3] = ["Source-Organization", "External-Description", "Version"];

const KEYS: Keys = Keys {
    bagit_versions: "Accept-BagIt-Version",
    serialization: "Serialization",
    media_types: "Accept-Serialization",
    manifests: ListKeys { required: "Manifests-Required", allowed: "Manifests-Allowed" },
    tag_manifests: ListKeys { required: "Tag-Manifests-Required", allowed: "Tag-Manifests-Allowed" },
    tag_files: ListKeys { required: "Tag-Files-Required", allowed: "Tag-Files-Allowed" },
    allows_fetch_list: "Allow-Fetch.txt",
    tags: "Bag-Info",
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    #[serde(rename = "BagIt-Profile-Info")]
    info: Info,
    #[serde(rename = "Bag-Info")]
    bag_info: Pairs<String, TagDefinition>,
    #[serde(rename = "Manifests-Required")]
    manifests_required: Vec<String>,
    #[serde(rename = "Manifests-Allowed")]
    manifests_allowed: Option<Vec<String>>,
    #[serde(rename = "Allow-Fetch.txt")]
    allow_fetch: Option<bool>,
    #[serde(rename = "Fetch.txt-Required")]
    fetch_required: bool,
    #[serde(rename = "Data-Empty")]
    data_empty: bool,
    #[serde(rename = "Serialization")]
    serialization: Serialization,
    #[serde(rename = "Accept-Serialization", deserialize_with = "media_types")]
    accept_serialization: Vec<String>,
    #[serde(rename = "Accept-BagIt-Version")]
    accept_bagit_version: Vec<String>,
    #[serde(rename = "Tag-Manifests-Required")]
    tag_manifests_required: Vec<String>,
    #[serde(rename = "Tag-Manifests-Allowed")]
    tag_manifests_allowed: Option<Vec<String>>,
    #[serde(rename = "Tag-Files-Required")]
    tag_files_required: Vec<String>,
    #[serde(rename = "Tag-Files-Allowed")]
    tag_files_allowed: Option<Vec<String>>,
    #[serde(rename = "Payload-Files-Required")]
    payload_files_required: Vec<String>,
    #[serde(rename = "Payload-Files-Allowed")]
    payload_files_allowed: Option<Vec<String>>,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

/// The specification asks for a list, but OCR-D's profile gives its one type as a string.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of media types")]
enum MediaTypes {
    One(String),
    List(Vec<String>),
}

fn media_types<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match MediaTypes::deserialize(deserializer)? {
        MediaTypes::One(media_type) => vec![media_type],
        MediaTypes::List(media_types) => media_types,
    })
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
struct Info {
    #[serde(rename = "BagIt-Profile-Identifier")]
    identifier: String,
    /// These describe the profile itself, and may have any name.
    #[serde(flatten)]
    other_keys: OtherKeys,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object such as {\"required\": true}")]
struct TagDefinition {
    required: bool,
    values: Vec<String>,
    repeatable: Option<bool>,
    /// The specification lacks this key, but the profile of Beyond the Repository has made it common.
    recommended: bool,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

pub fn read(mut text: ProfileText) -> Result<BagProfile, String> {
    let document: Document = text.parse()?;
    let identifier = document.info.identifier.trim();
    if identifier.is_empty() {
        return Err(text.at(INFO, &format!("{INFO} has no {IDENTIFIER_LABEL}")));
    }
    let allows_fetch_list = document.allow_fetch.unwrap_or(true);
    if document.fetch_required && !allows_fetch_list {
        let message = format!("{} is false, but {FETCH_REQUIRED} is true", KEYS.allows_fetch_list);
        return Err(text.at(FETCH_REQUIRED, &message));
    }
    text.warn_of_unknown(&document.other_keys, &[]);
    warn_of_omissions(&document, &mut text);

    Ok(BagProfile {
        keys: &KEYS,
        identifier: Some(identifier.into()),
        requires_identifier: true,
        bagit_versions: document.accept_bagit_version,
        serialization: document.serialization,
        media_types: document.accept_serialization,
        tar_folder_must_match_name: false,
        manifests: text.manifest_rule(
            &KEYS.manifests,
            document.manifests_required,
            document.manifests_allowed,
        )?,
        tag_manifests: text.manifest_rule(
            &KEYS.tag_manifests,
            document.tag_manifests_required,
            document.tag_manifests_allowed,
        )?,
        allows_fetch_list,
        requires_fetch_list: document.fetch_required,
        requires_empty_payload: document.data_empty,
        tag_files: text.file_rule(
            &KEYS.tag_files,
            document.tag_files_required,
            document.tag_files_allowed,
        )?,
        payload_files: text.file_rule(
            &PAYLOAD_FILES,
            document.payload_files_required,
            document.payload_files_allowed,
        )?,
        tags: document.bag_info.iter().map(|(label, tag)| tag_rule(label, tag, &mut text)).collect(),
        warnings: text.warnings,
    })
}

/// The specification requires these keys. A profile without them still has one clear meaning.
fn warn_of_omissions(document: &Document, text: &mut ProfileText) {
    for key in REQUIRED_INFO {
        if !document.info.other_keys.contains_key(key) {
            text.warn(INFO, &format!("{key} is missing from {INFO}"));
        }
    }
    if document.accept_bagit_version.is_empty() {
        let key = KEYS.bagit_versions;
        text.warn(key, &format!("any version is accepted, since none is given as {key}"));
    }
    if document.accept_serialization.is_empty() && document.serialization != Serialization::Forbidden {
        let key = KEYS.media_types;
        text.warn(key, &format!("any container is accepted, since none is given as {key}"));
    }
}

fn tag_rule(label: &str, definition: &TagDefinition, text: &mut ProfileText) -> TagRule {
    text.warn_of_unknown(&definition.other_keys, &["description"]);
    TagRule {
        file: MemberPath::new(BAG_INFO),
        label: label.trim().into(),
        is_required: definition.required,
        is_recommended: definition.recommended,
        is_repeatable: definition.repeatable.unwrap_or(true),
        may_be_empty: true,
        values: definition.values.clone(),
    }
}
