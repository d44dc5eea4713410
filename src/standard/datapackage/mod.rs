//! A Data Package has one descriptor, `datapackage.json`, which describes the package and lists its
//! resources. Versions 1.0 and 2.0 are read here, and so is WACZ, which is a Data Package with further
//! rules. The standard has no numbered sections, so this folder cites its headings.

mod checker;
mod describe;
mod descriptor;
mod edition;
mod package_rules;
pub mod profile_name;
mod properties;
mod resource_rules;
mod resources;
mod table_rules;
mod time;
pub mod wacz;

use serde_json::Value;

use self::{
    checker::Checker,
    descriptor::Descriptor,
    edition::{Edition, WaczKind},
    properties::{columns_of, paths_of},
    resource_rules::ResourceNames,
};
pub use self::{descriptor::DESCRIPTOR, time::is_rfc_3339};
use super::{
    Manifest, ParsedRecords, RecordRole, Root, Schema, Spelling, Standard, Zone, bagit,
    budget::{BYTES_PER_COLUMN, BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
    json,
};
use crate::model::{Fault, MemberPath, Set};

/// If a folder has several of these files, only the first is read.
const DESCRIPTOR_NAMES: [&str; 3] = [DESCRIPTOR, "datapackage.yaml", "datapackage.yml"];

pub struct DataPackage;

impl Standard for DataPackage {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        // The digest is a marker too, so that a WACZ which has lost its descriptor fails.
        let is_digest = file_name == wacz::DIGEST.as_bytes();
        let is_descriptor = DESCRIPTOR_NAMES.iter().any(|known| known.as_bytes() == file_name);
        if is_descriptor || is_digest { Some(RecordRole::Marker) } else { None }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        read_descriptor_in("", root, parsed);
        // A bag may have a Data Package as its payload.
        if root.find(bagit::DECLARATION).is_some() {
            read_descriptor_in(bagit::PAYLOAD_FOLDER, root, parsed);
        }
        wacz::read_digest(root, parsed);
    }
}

/// Parses a whole descriptor into one tree, and checks no rule. A failure is reported, and gives `None`.
pub fn parse(path: &MemberPath, bytes: &[u8], parsed: &mut ParsedRecords) -> Option<Value> {
    Descriptor::decode(path, bytes, parsed)?.parse_whole(parsed)
}

/// Reads the descriptor in a folder of the root, if there is one.
fn read_descriptor_in(folder: &str, root: &mut Root, parsed: &mut ParsedRecords) {
    let Some(path) = DESCRIPTOR_NAMES.iter().find_map(|name| root.find(format!("{folder}/{name}"))) else {
        return;
    };
    parsed.follows("datapackage");
    if let Some(bytes) = root.open(&path, parsed)
        && let Some(descriptor) = Descriptor::decode(&path, bytes, parsed)
    {
        match read_descriptor(&descriptor, root, parsed) {
            Ok(Some(WaczKind::Single)) => wacz::check_members(&path.parent(), root, parsed),
            Ok(Some(WaczKind::Multi) | None) => {}
            Err(fault) => parsed.report_fault(&path, fault),
        }
    }
    parsed.description.descriptors.push(path);
}

/// Checks a descriptor's rules, and adds its claims and its description. Says what kind of WACZ it
/// describes, if any. This fails if the descriptor is past the package's budget of memory before its first
/// resource is read.
fn read_descriptor(
    descriptor: &Descriptor,
    root: &Root,
    parsed: &mut ParsedRecords,
) -> Result<Option<WaczKind>, Fault> {
    let record = descriptor.path;
    let Some(package) = descriptor.parse_package(parsed) else { return Ok(None) };
    root.budget.add_text(descriptor.json.len());
    root.budget.spend(package.value_count, BYTES_PER_VALUE)?;
    let raw_resources = json::split_array(package.unparsed_array.unwrap_or("[]"), root.budget)?;

    let edition = Edition::of(&package.value);
    let is_web_archive = edition.wacz == Some(WaczKind::Single);
    if edition.is_wacz() {
        parsed.follows("wacz");
    }
    let mut checker = Checker::new(edition, record, parsed);
    package_rules::check(&mut checker, &package.value, raw_resources.len(), root.schema);
    if is_web_archive {
        wacz::check_package(&mut checker, &package.value);
    }
    let mut description = describe::package(&package.value);
    // Each tree may be large, so only one is held at a time.
    drop(package);

    let mut manifest = Manifest { spellings: vec![Spelling::UrlPercent], ..Manifest::new(record) };
    let mut names = ResourceNames::default();
    let mut table_descriptors = Set::default();
    for (index, raw) in raw_resources.into_iter().enumerate() {
        let Some(tree) = descriptor.parse_resource(index, raw, parsed) else { continue };
        let resource = &tree.value;
        if let Err(fault) = charge_for_parts_and_columns(resource, root.budget) {
            parsed.report_fault(record, fault);
            break;
        }
        let mut checker = Checker::new(edition, record, parsed);
        resource_rules::check(&mut checker, index, &tree, &mut names);
        if is_web_archive {
            wacz::check_resource(&mut checker, index, resource);
        }
        resources::add_claims(index, resource, &mut manifest, parsed);
        if !edition.has_shared_schemas {
            resources::add_table_descriptors(
                index,
                resource,
                &mut table_descriptors,
                &mut manifest,
                root.kind_at,
                parsed,
            );
        }
        description.resources.push(describe::resource(resource));
    }
    parsed.description.absorb(description);
    let manifest_index = parsed.add_manifest(manifest);
    if is_web_archive {
        // A WACZ must list all its files (WACZ, "Other files and directories").
        parsed.zones.insert(record.parent(), Zone::sealed_by(manifest_index));
    }
    if let Some(schema) = root.schema {
        apply_custom_profile(schema, descriptor, parsed);
    }
    Ok(edition.wacz)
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
