//! An OCFL object keeps its content in version folders, and lists it in `inventory.json`. Objects of OCFL
//! 1.0 and 1.1 are checked here for fixity and completeness, but not for every structural rule.
//! Sections are those of the OCFL 1.1 specification.

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    Claim, Manifest, ParsedRecords, Place, RecordRole, Root, Standard, Zone,
    budget::BYTES_PER_FILE,
    json::{self, Pairs},
    lines,
};
use crate::model::{Code, Description, Finding, MemberPath, Set, memory, text};

const INVENTORY: &str = "inventory.json";
const SIDECAR_START: &[u8] = b"inventory.json.";
const DECLARATION_START: &[u8] = b"0=ocfl_object_";
/// Section 3.3.1 gives this name, for an inventory that states no other.
const DEFAULT_CONTENT_FOLDER: &str = "content";
/// Section 3.4 allows these algorithms for an inventory's manifest.
const INVENTORY_ALGORITHMS: [&str; 2] = ["sha512", "sha256"];
/// A fixity block of this name holds sizes in place of digests.
const SIZE_ALGORITHM: &str = "size";
/// These folders hold no content (sections 3.8 and 3.9).
const EXEMPT_FOLDERS: [&str; 2] = ["logs", "extensions"];

pub struct Ocfl;

impl Standard for Ocfl {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if file_name == INVENTORY.as_bytes() {
            // Other things are called inventory.json too.
            Some(RecordRole::MarkerIfHolding("\"digestAlgorithm\""))
        } else if file_name.starts_with(SIDECAR_START) {
            Some(RecordRole::Record)
        } else if file_name.starts_with(DECLARATION_START) {
            Some(RecordRole::Marker)
        } else {
            None
        }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        if !root.top_records().any(|path| is_marker(path, root)) {
            return;
        }
        parsed.follows("ocfl");
        check_declaration(root, parsed);
        for folder in EXEMPT_FOLDERS {
            parsed.zones.insert(root.folder.join(folder), Zone::Exempt);
        }
        // The root inventory comes first, so that its manifest has every claim and can seal the content.
        let mut object = OcflObject { root, claimed: Set::default() };
        object.read_root_inventory(parsed);
        for path in root.records() {
            if is_version_inventory(path, root) {
                object.read_inventory(path, parsed);
            }
        }
    }
}

fn is_marker(path: &MemberPath, root: &Root) -> bool {
    Ocfl.role(path.name()).is_some_and(|role| role.marks_root(|| root.peek(path)))
}

/// A version folder may hold the inventory as it was at that version (section 3.7).
fn is_version_inventory(path: &MemberPath, root: &Root) -> bool {
    path.name() == INVENTORY.as_bytes() && path.parent().inside(&root.folder).is_some_and(is_version_name)
}

/// A version folder is named `v` and a number (section 3.3).
fn is_version_name(name: &[u8]) -> bool {
    let Some(digits) = name.strip_prefix(b"v") else { return false };
    !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
}

/// The object must have a file such as `0=ocfl_object_1.1` that holds `ocfl_object_1.1` (section 3.2).
fn check_declaration(root: &Root, parsed: &mut ParsedRecords) {
    let Some(path) = root.top_records().find(|path| path.name().starts_with(DECLARATION_START)) else {
        parsed.report_missing(&root.folder.join("0=ocfl_object_1.1"), "the object has no declaration");
        return;
    };
    let Some(bytes) = root.open(path, parsed) else { return };
    let expected = path.name().strip_prefix(b"0=").unwrap_or_default();
    if lines::decode(bytes, UTF_8).trim_ascii() != expected {
        let message = "the declaration must hold its own name, less the \"0=\"";
        parsed.report(path, Place::Line(1), Code::RuleBroken, message);
    }
}

/// The parts of `inventory.json` that an audit needs (section 3.5). The name of this struct and that of
/// [`Version`] appear in serde's messages.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Inventory {
    id: Option<String>,
    head: Option<String>,
    digest_algorithm: String,
    content_directory: Option<String>,
    manifest: PathsByDigest,
    /// Further digests are keyed by their algorithm (section 3.5.4).
    #[serde(default)]
    fixity: Pairs<String, PathsByDigest>,
    /// Versions are keyed by the names of their folders (section 3.5.3).
    versions: Pairs<String, Version>,
}

/// The manifest and each fixity block list the content paths that have each digest (section 3.5.2).
type PathsByDigest = Pairs<String, Vec<String>>;

/// One version of the object (section 3.5.3.1).
#[derive(Deserialize)]
struct Version {
    created: Option<String>,
    message: Option<String>,
    /// The keys are digests. The values are logical paths, which name no stored file.
    #[serde(default)]
    state: Pairs<String, IgnoredAny>,
}

impl Inventory {
    /// Counts the content paths in the manifest and in all fixity blocks.
    fn count_paths(&self) -> u64 {
        let in_fixity: u64 = self.fixity.iter().map(|(_, block)| count_paths_in(block)).sum();
        count_paths_in(&self.manifest) + in_fixity
    }

    /// Each digest in a version's state must be in the manifest (section 3.5.3.1). Case is ignored here.
    fn check_states(&self, record: &MemberPath, parsed: &mut ParsedRecords) {
        let mut stored_digests = Set::default();
        for (digest, paths) in self.manifest.iter() {
            if !paths.is_empty() {
                stored_digests.insert(digest.to_lowercase());
            }
        }
        for (name, version) in self.versions.iter() {
            for (digest, _) in version.state.iter() {
                if stored_digests.contains(&digest.to_lowercase()) {
                    continue;
                }
                let message = "a version names content that the manifest does not hold";
                let pointer = format!("/versions/{name}/state/{digest}");
                parsed.add_finding(
                    Finding::new(Code::RuleBroken, message).in_record(record).at_pointer(pointer),
                );
            }
        }
    }

    fn describe(&self, record: &MemberPath) -> Description {
        let mut fields = Vec::new();
        if let Some(head) = &self.head {
            fields.push(("Head".into(), head.clone()));
        }
        for (name, version) in self.versions.iter() {
            let parts = [version.created.as_deref(), version.message.as_deref()];
            let stated: Vec<&str> = parts.into_iter().flatten().collect();
            fields.push((format!("Version {name}"), stated.join(" ")));
        }
        Description {
            id: self.id.clone(),
            fields,
            descriptors: vec![record.clone()],
            ..Description::default()
        }
    }
}

fn count_paths_in(block: &PathsByDigest) -> u64 {
    block.iter().map(|(_, paths)| paths.len() as u64).sum()
}

/// An inventory whose claims have been added to the parsed records.
struct ClaimedInventory {
    inventory: Inventory,
    /// The index of the claims that its `manifest` block gave.
    manifest_index: usize,
}

/// Reads the inventories of one object.
struct OcflObject<'a> {
    root: &'a Root<'a>,
    /// Each version's inventory repeats most claims of the version before. This set holds a hash of each
    /// claim made so far, so that none is made twice.
    claimed: Set<[u8; 32]>,
}

impl OcflObject<'_> {
    /// The inventory in the root is required (section 3.7). It alone gives the zones and the description.
    fn read_root_inventory(&mut self, parsed: &mut ParsedRecords) {
        let Some(path) = self.root.find(INVENTORY) else {
            parsed.report_missing(&self.root.folder.join(INVENTORY), "the object has no inventory");
            return;
        };
        let Some(ClaimedInventory { inventory, manifest_index }) = self.read_inventory(&path, parsed) else {
            return;
        };
        // Every file in a version's content folder must be in the manifest (section 3.3.1).
        let content_folder = inventory.content_directory.as_deref().unwrap_or(DEFAULT_CONTENT_FOLDER);
        for (version_name, _) in inventory.versions.iter() {
            let folder = self.root.folder.join(version_name).join(content_folder);
            parsed.zones.insert(folder, Zone::sealed_by(manifest_index));
        }
        inventory.check_states(&path, parsed);
        parsed.description.absorb(inventory.describe(&path));
    }

    /// Adds the claims of an inventory and of its sidecars.
    fn read_inventory(&mut self, path: &MemberPath, parsed: &mut ParsedRecords) -> Option<ClaimedInventory> {
        let bytes = self.root.open(path, parsed)?;
        let inventory: Option<Inventory> = json::parse_record(path, bytes, self.root.budget, parsed);
        // A sidecar can still show that an inventory which cannot be parsed was damaged.
        let own_algorithm = inventory.as_ref().map(|inventory| inventory.digest_algorithm.as_str());
        self.read_sidecars(path, own_algorithm, parsed);
        let inventory = inventory?;

        if let Err(fault) = memory::check_room(inventory.count_paths() * BYTES_PER_FILE, "its entries") {
            parsed.report_fault(path, fault);
            return None;
        }
        let manifest_index = self.add_block(path, &inventory.digest_algorithm, &inventory.manifest, parsed);
        for (algorithm, block) in inventory.fixity.iter() {
            self.add_block(path, algorithm, block, parsed);
        }
        Some(ClaimedInventory { inventory, manifest_index })
    }

    /// An inventory must have a sidecar with its digest in its own algorithm (section 3.6). A sidecar in
    /// another of the allowed algorithms is checked too.
    fn read_sidecars(&self, inventory: &MemberPath, own_algorithm: Option<&str>, parsed: &mut ParsedRecords) {
        if let Some(algorithm) = own_algorithm {
            let path = sidecar_path(inventory, algorithm);
            self.read_sidecar(&path, algorithm, parsed);
            // A sidecar that is there has become a record, even if it could not be read.
            if !parsed.records.contains(&path) {
                parsed.report_missing(&path, "the inventory's own digest is absent");
            }
        }
        for algorithm in INVENTORY_ALGORITHMS {
            if Some(algorithm) != own_algorithm {
                self.read_sidecar(&sidecar_path(inventory, algorithm), algorithm, parsed);
            }
        }
    }

    fn read_sidecar(&self, path: &MemberPath, algorithm: &str, parsed: &mut ParsedRecords) {
        let Some(bytes) = self.root.open(path, parsed) else { return };
        let content = lines::decode(bytes, UTF_8);
        let hex = content.fields().next().unwrap_or_default();
        let digest = parsed.read_digest(path, Place::Line(1), algorithm, hex);
        let claim = Claim::new(INVENTORY, digest, Place::Line(1));
        parsed.add_manifest(Manifest { claims: vec![claim], ..Manifest::new(path) });
    }

    /// Adds the claims of the manifest or of one fixity block, and returns their index.
    fn add_block(
        &mut self,
        record: &MemberPath,
        algorithm: &str,
        block: &PathsByDigest,
        parsed: &mut ParsedRecords,
    ) -> usize {
        // Content paths start at the object's root, also in a version's inventory (section 3.5.2).
        let mut manifest = Manifest { base: self.root.folder.clone(), ..Manifest::new(record) };
        for (value, paths) in block.iter() {
            let size = if algorithm == SIZE_ALGORITHM { value.parse().ok() } else { None };
            let digest = match size {
                Some(_) => None,
                None => parsed.read_digest(record, Place::Unknown, algorithm, value.as_bytes()),
            };
            let value_hash = blake3::hash(format!("{algorithm} {value}").as_bytes());
            for path in paths {
                if !is_plain_content_path(path) {
                    let message = format!("\"{}\" is no plain content path", text::excerpt(path));
                    parsed.report(record, Place::Unknown, Code::UnsafePath, message);
                    continue;
                }
                let claim_hash = blake3::keyed_hash(value_hash.as_bytes(), path.as_bytes());
                let is_new = self.claimed.insert(claim_hash.into());
                if is_new {
                    manifest.claims.push(Claim::new(path, digest.clone(), Place::Unknown).with_size(size));
                }
            }
        }
        parsed.add_manifest(manifest)
    }
}

fn sidecar_path(inventory: &MemberPath, algorithm: &str) -> MemberPath {
    inventory.parent().join(format!("{INVENTORY}.{algorithm}"))
}

/// No part of a content path may be empty, `.` or `..` (section 3.5.2).
fn is_plain_content_path(path: &str) -> bool {
    !path.split('/').any(|part| matches!(part, "" | "." | ".."))
}
