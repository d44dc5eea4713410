//! Both formats of profile are read into the rules here. A rule keeps the key that states it, so that a
//! finding names the rule as the user's own file does.

use serde::Deserialize;

use super::{
    outline::{BAG_INFO, is_defined_by_bagit},
    patterns::Patterns,
};
use crate::{
    model::{Algorithm, MemberPath, Set},
    standard::bagit::DECLARATION,
};

/// The rules of a BagIt profile.
pub struct BagProfile {
    pub(super) keys: &'static Keys,
    pub(super) identifier: Option<String>,
    /// The specification has every bag name its profile. DART does not.
    pub(super) requires_identifier: bool,
    /// If this is empty, any version is accepted.
    pub(super) bagit_versions: Vec<String>,
    pub(super) serialization: Serialization,
    /// If this is empty, any container is accepted.
    pub(super) media_types: Vec<String>,
    pub(super) tar_folder_must_match_name: bool,
    pub(crate) manifests: ManifestRule,
    pub(crate) tag_manifests: ManifestRule,
    pub(super) allows_fetch_list: bool,
    pub(super) requires_fetch_list: bool,
    pub(super) requires_empty_payload: bool,
    pub(super) tag_files: FileRule,
    pub(super) payload_files: FileRule,
    pub(super) tags: Vec<TagRule>,
    pub(super) warnings: Vec<String>,
}

/// How a format spells the keys that both formats have.
pub struct Keys {
    pub bagit_versions: &'static str,
    pub serialization: &'static str,
    pub media_types: &'static str,
    pub manifests: ListKeys,
    pub tag_manifests: ListKeys,
    pub tag_files: ListKeys,
    pub allows_fetch_list: &'static str,
    pub tags: &'static str,
}

pub struct ListKeys {
    pub required: &'static str,
    pub allowed: &'static str,
}

// Only one of the formats has each of these keys.
pub const PAYLOAD_FILES: ListKeys =
    ListKeys { required: "Payload-Files-Required", allowed: "Payload-Files-Allowed" };
pub const FETCH_REQUIRED: &str = "Fetch.txt-Required";
pub const DATA_EMPTY: &str = "Data-Empty";
pub const TAR_FOLDER: &str = "tarDirMustMatchName";

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Serialization {
    Forbidden,
    Required,
    #[default]
    Optional,
}

/// Which algorithms the manifests of one kind must use, and which they may use.
#[derive(Default)]
pub struct ManifestRule {
    pub required: Vec<String>,
    /// `None` allows all.
    pub(super) allowed: Option<Vec<String>>,
}

impl ManifestRule {
    pub fn allows(&self, algorithm: &str) -> bool {
        let Some(allowed) = &self.allowed else { return true };
        allowed.iter().any(|name| is_same_algorithm(name, algorithm))
    }
}

pub fn is_same_algorithm(one: &str, other: &str) -> bool {
    match Algorithm::named(one) {
        Some(algorithm) => Algorithm::named(other) == Some(algorithm),
        None => one.eq_ignore_ascii_case(other),
    }
}

#[derive(Default)]
pub struct FileRule {
    /// An entry that ends in a slash names a folder.
    pub required: Vec<String>,
    /// `None` allows all.
    pub allowed: Option<Patterns>,
}

impl FileRule {
    pub fn allows(&self, path: &MemberPath) -> bool {
        let Some(allowed) = &self.allowed else { return true };
        is_defined_by_bagit(path) || allowed.matches(path)
    }
}

pub struct TagRule {
    pub file: MemberPath,
    pub label: String,
    pub is_required: bool,
    pub is_recommended: bool,
    pub is_repeatable: bool,
    /// A required tag that is there with an empty value meets the rule.
    pub may_be_empty: bool,
    /// If this is empty, any value is accepted.
    pub values: Vec<String>,
}

impl BagProfile {
    /// What the profile holds that is not checked, or lacks without harm. Each warning names its line.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn identifier(&self) -> Option<&str> {
        self.identifier.as_deref()
    }

    /// The files whose tags a [`BagOutline`](super::BagOutline) must hold.
    pub(crate) fn files_with_tags(&self) -> Set<MemberPath> {
        let mut files: Set<MemberPath> = self.tags.iter().map(|rule| rule.file.clone()).collect();
        files.extend([DECLARATION, BAG_INFO].map(MemberPath::new));
        files
    }

    /// The files in which the profile expects a tag.
    pub(crate) fn files_for_tag(&self, label: &str) -> Set<&MemberPath> {
        self.rules_for_tag(label).map(|rule| &rule.file).collect()
    }

    pub(crate) fn requires_tag(&self, label: &str) -> bool {
        self.rules_for_tag(label).any(|rule| rule.is_required)
    }

    fn rules_for_tag(&self, label: &str) -> impl Iterator<Item = &TagRule> {
        self.tags.iter().filter(move |rule| rule.label.eq_ignore_ascii_case(label))
    }
}
