//! APTrust's DART keeps profiles in a format of its own, which can require tags in any tag file. It has no
//! specification, so the rules mean here what they mean to DART's validator.
//!
//! DART writes `null` for a list that it has not filled, and an empty text for a blank row of a form.

use serde::Deserialize;

use super::{
    outline::{FETCH_LIST, is_payload, manifest_name},
    profile_text::{OtherKeys, ProfileText},
    rules::{BagProfile, FileRule, Keys, ListKeys, Serialization, TagRule},
};
use crate::model::{MemberPath, text};

const KEYS: Keys = Keys {
    bagit_versions: "acceptBagItVersion",
    serialization: "serialization",
    media_types: "acceptSerialization",
    manifests: ListKeys { required: "manifestsRequired", allowed: "manifestsAllowed" },
    tag_manifests: ListKeys { required: "tagManifestsRequired", allowed: "tagManifestsAllowed" },
    tag_files: ListKeys { required: "tagFilesRequired", allowed: "tagFilesAllowed" },
    allows_fetch_list: "allowFetchTxt",
    tags: "tags",
};

// These keys serve DART's own forms, and say nothing of a bag.
const PROFILE_KEYS_WITHOUT_RULE: [&str; 8] =
    ["id", "name", "description", "errors", "required", "userCanDelete", "baseProfileId", "isBuiltIn"];
const TAG_KEYS_WITHOUT_RULE: [&str; 10] = [
    "id",
    "help",
    "errors",
    "defaultValue",
    "userValue",
    "isBuiltIn",
    "isUserAddedFile",
    "isUserAddedTag",
    "wasAddedForJob",
    "systemMustSet",
];

type List = Option<Vec<String>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    bag_it_profile_info: Option<Info>,
    accept_bag_it_version: List,
    accept_serialization: List,
    serialization: Serialization,
    allow_fetch_txt: bool,
    manifests_required: List,
    manifests_allowed: List,
    tag_manifests_required: List,
    tag_manifests_allowed: List,
    tag_files_required: List,
    tag_files_allowed: List,
    tar_dir_must_match_name: bool,
    tags: Option<Vec<TagDefinition>>,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Info {
    bag_it_profile_identifier: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct TagDefinition {
    tag_file: String,
    tag_name: String,
    #[serde(default)]
    required: bool,
    /// DART Runner has the second spelling.
    #[serde(default, alias = "emptyOK")]
    empty_ok: bool,
    values: List,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

pub fn read(mut text: ProfileText) -> Result<BagProfile, String> {
    let document: Document = text.parse()?;
    text.warn_of_unknown(&document.other_keys, &PROFILE_KEYS_WITHOUT_RULE);
    let mut tags = Vec::new();
    for definition in document.tags.unwrap_or_default() {
        tags.push(tag_rule(definition, &mut text)?);
    }
    let identifier = document.bag_it_profile_info.and_then(|info| info.bag_it_profile_identifier);
    let tag_files_allowed = Some(entries(document.tag_files_allowed)).filter(|list| !list.is_empty());

    Ok(BagProfile {
        keys: &KEYS,
        identifier: identifier.filter(|identifier| !identifier.trim().is_empty()),
        requires_identifier: false,
        bagit_versions: entries(document.accept_bag_it_version),
        serialization: document.serialization,
        media_types: entries(document.accept_serialization),
        tar_folder_must_match_name: document.tar_dir_must_match_name,
        manifests: text.manifest_rule(
            &KEYS.manifests,
            entries(document.manifests_required),
            document.manifests_allowed,
        )?,
        tag_manifests: text.manifest_rule(
            &KEYS.tag_manifests,
            entries(document.tag_manifests_required),
            document.tag_manifests_allowed,
        )?,
        allows_fetch_list: document.allow_fetch_txt,
        requires_fetch_list: false,
        requires_empty_payload: false,
        tag_files: text.file_rule(
            &KEYS.tag_files,
            entries(document.tag_files_required),
            tag_files_allowed,
        )?,
        payload_files: FileRule::default(),
        tags,
        warnings: text.warnings,
    })
}

fn entries(list: List) -> Vec<String> {
    list.into_iter().flatten().filter(|entry| !entry.trim().is_empty()).collect()
}

fn tag_rule(definition: TagDefinition, text: &mut ProfileText) -> Result<TagRule, String> {
    text.warn_of_unknown(&definition.other_keys, &TAG_KEYS_WITHOUT_RULE);
    let file = MemberPath::new(&definition.tag_file);
    if !can_hold_tags(&file) {
        let message = format!("a bag can have no tags in \"{}\"", text::excerpt(&definition.tag_file));
        return Err(text.at(&definition.tag_file, &message));
    }
    Ok(TagRule {
        file,
        label: definition.tag_name.trim().into(),
        is_required: definition.required,
        is_recommended: false,
        is_repeatable: true,
        may_be_empty: definition.empty_ok,
        values: definition.values.unwrap_or_default(),
    })
}

/// `pack` writes the files that a profile names, so none may lie outside the bag or in the place of another.
fn can_hold_tags(file: &MemberPath) -> bool {
    let is_list = file.bytes() == FETCH_LIST.as_bytes() || manifest_name(file).is_some();
    let leaves_bag = file.is_top() || file.climbs() || file.bytes().contains(&b'\\');
    !is_list && !leaves_bag && !is_payload(&file.join("file"))
}
