//! Every rule of a profile is held against a bag here. A broken rule never keeps the others from being
//! checked, and the message of each finding starts with the rule's key.

use unicode_normalization::UnicodeNormalization;

use super::{
    media_types::names_container,
    outline::{BAG_INFO, BagOutline, FETCH_LIST, IDENTIFIER_LABEL, is_payload, manifest_name},
    patterns::comparable,
    rules::{
        BagProfile, DATA_EMPTY, FETCH_REQUIRED, FileRule, ListKeys, ManifestRule, PAYLOAD_FILES,
        Serialization, TAR_FOLDER, TagRule, is_same_algorithm,
    },
};
use crate::{
    container::Container,
    model::{Code, Finding, Kind, Map, MemberPath, Set, limits, text},
    standard::bagit::{DECLARATION, ManifestKind, Tag},
};

/// A profile's identifier is a long URL, and those of two versions differ only at their ends.
const QUOTED_CHARACTERS: usize = 300;

impl BagProfile {
    /// Gives a finding for each breach of the profile. Its paths start at the bag's own folder.
    pub(crate) fn check(&self, bag: &BagOutline) -> Vec<Finding> {
        let keys = self.keys;
        let mut checker = Checker { profile: self, bag, tags: TagIndex::of(bag), findings: Vec::new() };
        checker.check_version();
        checker.check_serialization();
        checker.check_tar_folder();
        checker.check_identifier();
        for rule in &self.tags {
            checker.check_tag(rule);
        }
        checker.check_manifests(ManifestKind::Payload, &self.manifests, &keys.manifests);
        checker.check_manifests(ManifestKind::Tag, &self.tag_manifests, &keys.tag_manifests);
        checker.check_fetch_list();
        checker.check_empty_payload();
        checker.check_required_files(&self.tag_files, &keys.tag_files);
        checker.check_required_files(&self.payload_files, &PAYLOAD_FILES);
        let tag_files = bag.paths().filter(|path| !is_payload(path));
        checker.check_allowed_files(tag_files, &self.tag_files, &keys.tag_files);
        checker.check_allowed_files(bag.payload(), &self.payload_files, &PAYLOAD_FILES);
        checker.findings
    }
}

fn broken(key: &str, message: &str) -> Finding {
    Finding::new(Code::ProfileViolation, format!("{key}: {message}"))
}

/// A value that starts on a continued line has a space in front, and editors differ in their Unicode form.
fn comparable_value(value: &str) -> String {
    value.trim().nfc().collect()
}

fn one_of(values: &[String]) -> String {
    let quoted: Vec<String> = values.iter().take(limits::BAD_LINES).map(|value| quoted(value)).collect();
    quoted.join(" or ")
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", text::start_of(value, QUOTED_CHARACTERS))
}

/// The tags of a bag, by their file and their label. Labels are compared in any case (RFC 8493, section
/// 2.2.2).
struct TagIndex<'a> {
    bag: &'a BagOutline,
    tags: Map<(MemberPath, String), Vec<&'a Tag>>,
}

impl<'a> TagIndex<'a> {
    fn of(bag: &'a BagOutline) -> Self {
        let mut tags: Map<_, Vec<&Tag>> = Map::default();
        for (file, of_file) in &bag.tags {
            for tag in of_file.iter().flatten() {
                tags.entry((file.clone(), tag.label.trim().to_lowercase())).or_default().push(tag);
            }
        }
        Self { bag, tags }
    }

    /// Gives `None` if the file cannot be read, since nothing is then known of its tags.
    fn find(&self, file: &MemberPath, label: &str) -> Option<Vec<&'a Tag>> {
        if self.bag.tags.get(file).is_some_and(Option::is_none) {
            return None;
        }
        Some(self.tags.get(&(file.clone(), label.to_lowercase())).cloned().unwrap_or_default())
    }
}

struct Checker<'a> {
    profile: &'a BagProfile,
    bag: &'a BagOutline,
    tags: TagIndex<'a>,
    findings: Vec<Finding>,
}

impl Checker<'_> {
    fn check_version(&mut self) {
        let accepted = &self.profile.bagit_versions;
        if !accepted.is_empty() {
            self.require_value(self.profile.keys.bagit_versions, DECLARATION, "BagIt-Version", accepted);
        }
    }

    /// A bag may follow several profiles, and then has the tag once for each.
    fn check_identifier(&mut self) {
        if self.profile.requires_identifier {
            let accepted = self.profile.identifier.as_slice();
            self.require_value(IDENTIFIER_LABEL, BAG_INFO, IDENTIFIER_LABEL, accepted);
        }
    }

    /// Some tag of this label must have one of the accepted values.
    fn require_value(&mut self, key: &str, file: &str, label: &str, accepted: &[String]) {
        let file = MemberPath::new(file);
        let Some(tags) = self.tags.find(&file, label) else { return };
        if tags.iter().any(|tag| accepted.iter().any(|value| value == tag.value.trim())) {
            return;
        }
        self.findings.push(match tags.first() {
            Some(tag) => wrong_value(key, &file, tag, accepted),
            None => broken(key, &format!("the tag {label} is absent")).in_record(&file),
        });
    }

    fn check_serialization(&mut self) {
        let BagProfile { keys, serialization, media_types, .. } = self.profile;
        let container = self.bag.container;
        if container == Container::Folder {
            if *serialization == Serialization::Required {
                self.findings.push(broken(keys.serialization, "the bag must be an archive, but is a folder"));
            }
        } else if *serialization == Serialization::Forbidden {
            let message = format!("the bag must be a folder, but is a {}", container.name());
            self.findings.push(broken(keys.serialization, &message));
        } else if !media_types.is_empty() && !media_types.iter().any(|name| names_container(name, container))
        {
            let message = format!("the bag is a {}, not {}", container.name(), one_of(media_types));
            self.findings.push(broken(keys.media_types, &message));
        }
    }

    fn check_tar_folder(&mut self) {
        let BagOutline { container, stem, root, .. } = self.bag;
        if self.profile.tar_folder_must_match_name
            && container.is_tar()
            && comparable(root) != comparable(stem)
        {
            let place = if root.is_top() { "at its top".into() } else { format!("in {}", root.text()) };
            let message = format!("the tar must hold the bag in {}, but holds it {place}", stem.text());
            self.findings.push(broken(TAR_FOLDER, &message));
        }
    }

    fn check_tag(&mut self, rule: &TagRule) {
        let TagRule { file, label, .. } = rule;
        let key = self.profile.keys.tags;
        let Some(tags) = self.tags.find(file, label) else { return };
        let Some(first) = tags.first() else {
            if rule.is_required {
                self.findings
                    .push(broken(key, &format!("the required tag {label} is absent")).in_record(file));
            } else if rule.is_recommended {
                let message = format!("{key}: the recommended tag {label} is absent");
                self.findings.push(Finding::new(Code::AdviceIgnored, message).in_record(file));
            }
            return;
        };
        if rule.is_required && !rule.may_be_empty && tags.iter().all(|tag| tag.value.is_empty()) {
            let message = format!("the required tag {label} is empty, and emptyOk is false");
            self.findings.push(broken(key, &message).in_record(file).at_line(first.line));
            return;
        }
        if !rule.is_repeatable
            && let Some(second) = tags.get(1)
        {
            let message = format!("the tag {label} is not repeatable, but stands {} times", tags.len());
            self.findings.push(broken(key, &message).in_record(file).at_line(second.line));
        }
        if !rule.values.is_empty() {
            let values: Set<String> = rule.values.iter().map(|value| comparable_value(value)).collect();
            let wrong = tags.iter().filter(|tag| !values.contains(&comparable_value(&tag.value)));
            self.findings
                .extend(wrong.take(limits::BAD_LINES).map(|tag| wrong_value(key, file, tag, &rule.values)));
        }
    }

    fn check_manifests(&mut self, kind: ManifestKind, rule: &ManifestRule, keys: &ListKeys) {
        let mut present = Vec::new();
        for path in self.bag.paths() {
            let Some(name) = manifest_name(path).filter(|name| name.kind == kind) else { continue };
            present.push(name.algorithm);
            if !rule.allows(name.algorithm) {
                self.findings.push(broken(keys.allowed, "its algorithm is not allowed").about(path));
            }
        }
        for algorithm in &rule.required {
            if !present.iter().any(|name| is_same_algorithm(name, algorithm)) {
                let prefix = if kind == ManifestKind::Tag { "tag" } else { "" };
                let path = MemberPath::new(format!("{prefix}manifest-{algorithm}.txt"));
                self.findings.push(broken(keys.required, "it is absent").about(&path));
            }
        }
    }

    fn check_fetch_list(&mut self) {
        let path = MemberPath::new(FETCH_LIST);
        let is_there = self.bag.has_file(FETCH_LIST);
        if is_there && !self.profile.allows_fetch_list {
            self.findings.push(broken(self.profile.keys.allows_fetch_list, "it is not allowed").about(&path));
        }
        if !is_there && self.profile.requires_fetch_list {
            self.findings.push(broken(FETCH_REQUIRED, "it is absent").about(&path));
        }
    }

    /// One empty file is allowed, since some containers keep a folder only for the sake of a file in it.
    fn check_empty_payload(&mut self) {
        if !self.profile.requires_empty_payload {
            return;
        }
        let payload = self.bag.files.iter().filter(|file| is_payload(&file.path));
        // Of several members with one name, the last counts.
        let sizes: Map<&MemberPath, u64> = payload.map(|file| (&file.path, file.size)).collect();
        if sizes.len() > 1 || sizes.values().any(|size| *size > 0) {
            let message = format!("the payload must be empty, but has {}", text::count(sizes.len(), "file"));
            self.findings.push(broken(DATA_EMPTY, &message));
        }
    }

    /// An entry names a file, or a folder that must hold something. A link is no file: it may lead nowhere.
    fn check_required_files(&mut self, rule: &FileRule, keys: &ListKeys) {
        if rule.required.is_empty() {
            return;
        }
        let mut files: Map<String, Kind> = Map::default();
        files.extend(self.bag.to_fetch.iter().map(|path| (comparable(path), Kind::File)));
        files.extend(self.bag.files.iter().map(|file| (comparable(&file.path), file.kind)));
        let folders: Vec<String> = self.bag.folders.iter().map(comparable).collect();
        let mut filled_folders = Set::default();
        for path in files.keys().chain(&folders) {
            filled_folders.extend(path.match_indices('/').map(|(slash, _)| &path[..slash]));
        }
        for entry in &rule.required {
            let path = MemberPath::new(entry);
            let name = comparable(&path);
            if filled_folders.contains(name.as_str()) {
                continue;
            }
            let message = match files.get(&name) {
                _ if entry.ends_with('/') => "the folder is absent or empty".into(),
                None => "it is absent".into(),
                Some(kind) if kind.is_file() => continue,
                Some(kind) => format!("it is a {kind}, not a file"),
            };
            self.findings.push(broken(keys.required, &message).about(&path));
        }
    }

    fn check_allowed_files<'p>(
        &mut self,
        files: impl Iterator<Item = &'p MemberPath>,
        rule: &FileRule,
        keys: &ListKeys,
    ) {
        for path in files.filter(|path| !rule.allows(path)) {
            self.findings.push(broken(keys.allowed, "it is not allowed").about(path));
        }
    }
}

fn wrong_value(key: &str, file: &MemberPath, tag: &Tag, accepted: &[String]) -> Finding {
    let message = format!("the tag {} is {}, not {}", tag.label.trim(), quoted(&tag.value), one_of(accepted));
    broken(key, &message).in_record(file).at_line(tag.line)
}
