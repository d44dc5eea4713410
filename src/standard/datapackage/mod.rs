//! A Data Package has one descriptor, `datapackage.json`, which describes the package and lists its
//! resources. Versions 1.0 and 2.0 are read here, and so is WACZ, which is a Data Package with a digest
//! of its descriptor. The standard has no numbered sections, so this folder cites its headings.

mod checker;
mod describe;
mod descriptor;
mod package_rules;
pub mod profile_name;
mod properties;
mod resource_rules;
mod resources;

use serde_json::Value;

pub use self::descriptor::DESCRIPTOR;
use self::{
    checker::{Checker, Edition},
    descriptor::Descriptor,
    properties::{columns_of, paths_of, text_of},
    resource_rules::ResourceNames,
};
use super::{
    Claim, Manifest, ParsedRecords, Place, RecordRole, Root, Schema, Spelling, Standard, bagit,
    budget::{BYTES_PER_COLUMN, BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
    json,
};
use crate::model::{Fault, MemberPath, limits};

/// If a folder has several of these files, only the first is read.
const DESCRIPTOR_NAMES: [&str; 3] = [DESCRIPTOR, "datapackage.yaml", "datapackage.yml"];
const WACZ_DIGEST: &str = "datapackage-digest.json";

pub struct DataPackage;

impl Standard for DataPackage {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if DESCRIPTOR_NAMES.iter().any(|known| known.as_bytes() == file_name) {
            Some(RecordRole::Marker)
        } else if file_name == WACZ_DIGEST.as_bytes() {
            Some(RecordRole::Record)
        } else {
            None
        }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        read_descriptor_in("", root, parsed);
        // A bag may have a Data Package as its payload.
        if root.find(bagit::DECLARATION).is_some() {
            read_descriptor_in(bagit::PAYLOAD_FOLDER, root, parsed);
        }
        if let Some(path) = root.find(WACZ_DIGEST) {
            read_wacz_digest(&path, root, parsed);
        }
    }
}

/// Parses a whole descriptor into one tree, and checks no rule. A failure is reported, and gives `None`.
pub fn parse(path: &MemberPath, bytes: &[u8], parsed: &mut ParsedRecords) -> Option<Value> {
    Descriptor::decode(path, bytes, parsed)?.parse_whole(parsed)
}

/// Reads the descriptor in a folder of the root, if there is one.
fn read_descriptor_in(folder: &str, root: &Root, parsed: &mut ParsedRecords) {
    let Some(path) = DESCRIPTOR_NAMES.iter().find_map(|name| root.find(format!("{folder}/{name}"))) else {
        return;
    };
    parsed.follows("datapackage");
    if let Some(bytes) = root.open(&path, parsed)
        && let Some(descriptor) = Descriptor::decode(&path, bytes, parsed)
        && let Err(fault) = read_descriptor(&descriptor, root, parsed)
    {
        parsed.report_fault(&path, fault);
    }
    parsed.description.descriptors.push(path);
}

/// Checks a descriptor's rules, and adds its claims and its description. This fails if the descriptor is
/// past the package's budget of memory before its first resource is read.
fn read_descriptor(descriptor: &Descriptor, root: &Root, parsed: &mut ParsedRecords) -> Result<(), Fault> {
    let record = descriptor.path;
    let Some(package) = descriptor.parse_package(parsed) else { return Ok(()) };
    root.budget.add_text(descriptor.json.len());
    root.budget.spend(package.value_count, BYTES_PER_VALUE)?;
    let raw_resources = json::split_array(package.unparsed_array.unwrap_or("[]"), root.budget)?;

    let edition = Edition::of(&package.value);
    if edition.is_wacz {
        parsed.follows("wacz");
    }
    let mut checker = Checker::new(edition, record, parsed);
    package_rules::check(&mut checker, &package.value, raw_resources.len(), root.schema);
    let mut description = describe::package(&package.value);
    // Each tree may be large, so only one is held at a time.
    drop(package);

    let mut manifest = Manifest { spellings: vec![Spelling::UrlPercent], ..Manifest::new(record) };
    let mut names = ResourceNames::default();
    for (index, raw) in raw_resources.into_iter().enumerate() {
        let Some(resource) = descriptor.parse_resource(index, raw, parsed) else { continue };
        if let Err(fault) = charge_for_parts_and_columns(&resource, root.budget) {
            parsed.report_fault(record, fault);
            break;
        }
        resource_rules::check(&mut Checker::new(edition, record, parsed), index, &resource, &mut names);
        resources::add_claims(index, &resource, &mut manifest, parsed);
        description.resources.push(describe::resource(&resource));
    }
    parsed.description.absorb(description);
    parsed.add_manifest(manifest);
    if let Some(schema) = root.schema {
        apply_custom_profile(schema, descriptor, parsed);
    }
    Ok(())
}

/// Each resource has been charged for one file. It also keeps its further parts and its columns in memory.
fn charge_for_parts_and_columns(resource: &Value, budget: &MemoryBudget) -> Result<(), Fault> {
    let further_parts = paths_of(resource).len().saturating_sub(1);
    budget.spend(further_parts, BYTES_PER_FILE)?;
    budget.spend(columns_of(resource).len(), BYTES_PER_COLUMN)
}

fn apply_custom_profile(schema: &Schema, descriptor: &Descriptor, parsed: &mut ParsedRecords) {
    let Some(whole) = descriptor.parse_whole(parsed) else { return };
    for finding in schema.check(&whole) {
        parsed.add_finding(finding.in_record(descriptor.path));
    }
}

/// A WACZ records the digest of its descriptor as `{"hash": "sha256:…"}`.
fn read_wacz_digest(path: &MemberPath, root: &Root, parsed: &mut ParsedRecords) {
    let Some(bytes) = root.open(path, parsed) else { return };
    let Some(record) = json::parse_value(path, bytes, limits::JSON_VALUES, parsed) else { return };
    let hash = text_of(&record, "hash").unwrap_or_default();
    // A hash of any other form is reported as a SHA-256 digest without digits.
    let (algorithm, hex) = hash.split_once(':').unwrap_or(("sha256", ""));
    let digest = parsed.read_digest(path, Place::Unknown, algorithm, hex.as_bytes());
    let claim = Claim::new(DESCRIPTOR, digest, Place::Unknown);
    parsed.add_manifest(Manifest { claims: vec![claim], ..Manifest::new(path) });
}
