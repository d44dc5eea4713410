//! An inventory is read here, and held to the rules that need nothing but its own text (section 3.5). Whatever
//! is absent or malformed is reported once, and is then `None`, so that the other rules can pass over it.

use super::{
    digest_map::{DigestMap, FIXITY, MANIFEST},
    edition::Edition,
    json_value::{JsonObject, JsonValue},
    names::{DEFAULT_CONTENT_FOLDER, INVENTORY_ALGORITHMS},
    reporter::{Reporter, quoted},
    version::{self, Version},
    version_names,
};
use crate::model::{Description, Map, MemberPath};

const KEYS: [&str; 8] =
    ["id", "type", "digestAlgorithm", "head", "contentDirectory", "manifest", "versions", "fixity"];

/// Where in its object an inventory lies.
#[derive(Clone, Copy, PartialEq)]
pub enum Position<'a> {
    Root,
    /// The inventory lies in the version folder of this name.
    Version(&'a [u8]),
    /// The inventory lies in the mutable head that has this path from the object's root.
    MutableHead(&'a str),
}

#[derive(Default)]
pub struct Inventory<'j> {
    pub id: Option<&'j str>,
    pub edition: Option<Edition>,
    pub algorithm: Option<&'j str>,
    pub head: Option<&'j str>,
    pub content_folder: Option<&'j str>,
    /// The paths here and in the fixity blocks are content paths, which start at the object's root.
    pub manifest: Option<DigestMap<'j>>,
    /// Each block comes after the name of its algorithm.
    pub fixity: Vec<(&'j str, DigestMap<'j>)>,
    /// These are in the order of their numbers.
    pub versions: Vec<Version<'j>>,
}

impl<'j> Inventory<'j> {
    pub fn read(value: &'j JsonValue, position: Position, reporter: &mut Reporter) -> Self {
        let mut inventory = Self::default();
        let Some(keys) = value.expect_object("E033", reporter) else { return inventory };
        keys.check_keys(&KEYS, reporter);
        inventory.id = read_id(keys, reporter);
        inventory.edition = read_edition(keys, reporter);
        inventory.algorithm = read_algorithm(keys, reporter);
        inventory.head = read_required_text(keys, "head", "E040", reporter);
        inventory.content_folder = read_content_folder(keys, &mut reporter.at("contentDirectory"));
        if let Some(manifest) = keys.require("manifest", "E041", reporter) {
            inventory.manifest = DigestMap::read(manifest, &MANIFEST, &mut reporter.at("manifest"));
        }
        if let Some(versions) = keys.require("versions", "E041, E043", reporter) {
            inventory.versions = version::read_all(versions, &mut reporter.at("versions"));
        }
        inventory.read_fixity(keys, &mut reporter.at("fixity"));

        inventory.check_head(position, &mut reporter.at("head"));
        if let Some(manifest) = &inventory.manifest {
            inventory.check_content_paths(manifest, position, &mut reporter.at("manifest"));
            inventory.check_states(manifest, reporter);
            inventory.check_fixity_paths(manifest, &mut reporter.at("fixity"));
        }
        inventory
    }

    pub fn version(&self, name: &[u8]) -> Option<&Version<'j>> {
        let wanted = (version_names::number_of(name), name);
        let found = self.versions.binary_search_by_key(&wanted, |one| (one.number, one.name.as_bytes()));
        Some(&self.versions[found.ok()?])
    }

    pub fn latest_number(&self) -> Option<u64> {
        self.versions.last()?.number
    }

    pub fn describe(&self, record: &MemberPath) -> Description {
        let mut fields = Vec::new();
        if let Some(head) = self.head {
            fields.push(("Head".into(), head.into()));
        }
        for version in &self.versions {
            let stated: Vec<&str> = [version.created, version.message].into_iter().flatten().collect();
            fields.push((format!("Version {}", version.name), stated.join(" ")));
        }
        Description {
            id: self.id.map(String::from),
            fields,
            descriptors: vec![record.clone()],
            ..Description::default()
        }
    }

    fn read_fixity(&mut self, keys: &'j JsonObject, reporter: &mut Reporter) {
        // Unlike `get`, this finds a `null`, which is an error here.
        let Some((_, value)) = keys.iter().find(|(key, _)| *key == "fixity") else { return };
        let Some(blocks) = value.expect_object("E111", reporter) else { return };
        for (algorithm, block) in blocks.iter() {
            if let Some(block) = DigestMap::read(block, &FIXITY, &mut reporter.at(algorithm)) {
                self.fixity.push((algorithm, block));
            }
        }
    }

    fn check_head(&self, position: Position, reporter: &mut Reporter) {
        let Some(head) = self.head else { return };
        if let Some(latest) = self.versions.last()
            && latest.name != head
        {
            let message =
                format!("the head is {}, but the latest version is {}", quoted(head), quoted(latest.name));
            reporter.broken("E040", message);
        }
        if let Position::Version(folder) = position
            && folder != head.as_bytes()
        {
            reporter
                .broken("E040", format!("the head is {}, and not the version that holds it", quoted(head)));
        }
    }

    /// Content lies in the content folder of one of the inventory's versions (section 3.3.1).
    fn check_content_paths(&self, manifest: &DigestMap, position: Position, reporter: &mut Reporter) {
        let Some(content_folder) = self.content_folder else { return };
        for file in &manifest.files {
            let in_version = match position {
                Position::MutableHead(head) if file.path.starts_with(head) => {
                    file.path[head.len()..].strip_prefix('/')
                }
                _ => self.path_in_version(file.path),
            };
            let (rule, problem) = match in_version {
                Some(path) if path.split_once('/').is_some_and(|(top, _)| top == content_folder) => continue,
                _ if file.path.contains('\\') => ("E035", "has backslashes for slashes"),
                Some(_) => ("E016, E021", "lies outside its version's content folder"),
                None => ("E014, E042", "does not start with one of the inventory's versions"),
            };
            reporter.broken(rule, format!("{} {problem}", quoted(file.path)));
        }
    }

    /// Returns the rest of a content path that starts with the folder of one of the versions.
    fn path_in_version<'p>(&self, path: &'p str) -> Option<&'p str> {
        let (folder, rest) = path.split_once('/')?;
        self.version(folder.as_bytes()).map(|_| rest)
    }

    /// The states and the manifest must have the same digests, written in the same case, and each of those
    /// must lead to stored content (sections 3.5.2 and 3.5.3.1).
    fn check_states(&self, manifest: &DigestMap, reporter: &mut Reporter) {
        let index_by_digest = index_by_digest(manifest);
        let mut is_used = vec![false; manifest.digests.len()];
        for version in &self.versions {
            let Some(state) = &version.state else { continue };
            for digest in &state.digests {
                match index_by_digest.get(digest) {
                    Some(&index) => is_used[index] = true,
                    None => {
                        let message =
                            "a version names a digest that the manifest does not have in this spelling";
                        reporter
                            .at("versions")
                            .at(version.name)
                            .at("state")
                            .at(digest)
                            .broken("E050", message);
                    }
                }
            }
        }

        let are_all_states_known = self.versions.iter().all(|version| version.state.is_some());
        for (index, path) in manifest.one_path_each().into_iter().enumerate() {
            let digest = manifest.digests[index];
            match path {
                None => reporter.at("manifest").at(digest).broken("E092", "no content path has this digest"),
                Some(path) if !is_used[index] && are_all_states_known => {
                    let message = format!("{} is in no version's state", quoted(path));
                    reporter.at("manifest").at(digest).broken("E107", message);
                }
                Some(_) => {}
            }
        }
    }

    /// A fixity block has further digests for some of the manifest's content paths (section 3.5.4).
    fn check_fixity_paths(&self, manifest: &DigestMap, reporter: &mut Reporter) {
        for (algorithm, block) in &self.fixity {
            for file in block.files.iter().filter(|file| manifest.file(file.path).is_none()) {
                reporter
                    .at(algorithm)
                    .broken("E057", format!("{} is not in the manifest", quoted(file.path)));
            }
        }
    }
}

/// Returns the index of each digest of a manifest, by its exact spelling.
pub fn index_by_digest<'j>(manifest: &DigestMap<'j>) -> Map<&'j str, usize> {
    manifest.digests.iter().copied().zip(0..).collect()
}

/// Reads one of the keys that section 3.5.1 requires. `rule` is the one that says what its value must be.
fn read_required_text<'j>(
    keys: &'j JsonObject,
    key: &str,
    rule: &str,
    reporter: &mut Reporter,
) -> Option<&'j str> {
    keys.require(key, "E036", reporter)?.expect_text(rule, &mut reporter.at(key))
}

fn read_id<'j>(keys: &'j JsonObject, reporter: &mut Reporter) -> Option<&'j str> {
    let id = read_required_text(keys, "id", "E037", reporter)?;
    if id.is_empty() {
        reporter.at("id").broken("E037", "the identifier is empty");
        return None;
    }
    Some(id)
}

fn read_edition(keys: &JsonObject, reporter: &mut Reporter) -> Option<Edition> {
    let uri = read_required_text(keys, "type", "E038", reporter)?;
    let edition = Edition::of_inventory_type(uri);
    if edition.is_none() {
        reporter.at("type").broken("E038", format!("{} is not the type of OCFL 1.0 or 1.1", quoted(uri)));
    }
    edition
}

/// An algorithm that is not allowed is returned too, since its digests can still be checked.
fn read_algorithm<'j>(keys: &'j JsonObject, reporter: &mut Reporter) -> Option<&'j str> {
    let algorithm = read_required_text(keys, "digestAlgorithm", "E025", reporter)?;
    if !INVENTORY_ALGORITHMS.contains(&algorithm) {
        let message = format!("the algorithm must be sha512 or sha256, and not {}", quoted(algorithm));
        reporter.at("digestAlgorithm").broken("E025", message);
    }
    Some(algorithm)
}

fn read_content_folder<'j>(keys: &'j JsonObject, reporter: &mut Reporter) -> Option<&'j str> {
    let Some(value) = keys.get("contentDirectory") else { return Some(DEFAULT_CONTENT_FOLDER) };
    let name = value.expect_text("E108", reporter)?;
    let rule = match name {
        "" => "E108",
        "." | ".." => "E018",
        _ if name.contains('/') => "E017",
        _ => return Some(name),
    };
    reporter.broken(rule, format!("{} is not the name of one folder", quoted(name)));
    None
}
