//! Data Package 1.0 and 2.0, and WACZ, which is one.

mod describe;
mod descriptor;
mod resources;
mod rules;
mod schema;

use serde_json::Value;

pub use schema::Schema;

use self::{descriptor::Descriptor, rules::Rules};
use super::{
    Claim, Manifest, ParsedRecords, Place, Role, Root, Spelling, Standard,
    budget::{BYTES_PER_COLUMN, BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
    json,
};
use crate::model::{Fault, Finding, MemberPath, limits};

pub const DESCRIPTOR: &str = "datapackage.json";
const DESCRIPTORS: [&str; 3] = [DESCRIPTOR, "datapackage.yaml", "datapackage.yml"];
const WACZ_DIGEST: &str = "datapackage-digest.json";

pub struct DataPackage;

impl Standard for DataPackage {
    fn role(&self, name: &[u8]) -> Option<Role> {
        if DESCRIPTORS.iter().any(|known| known.as_bytes() == name) {
            Some(Role::Marker)
        } else {
            (name == WACZ_DIGEST.as_bytes()).then_some(Role::Record)
        }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let folders = if root.find("bagit.txt").is_some() { &["", "data"][..] } else { &[""] };
        for folder in folders {
            let Some(path) = DESCRIPTORS.iter().find_map(|name| root.find(format!("{folder}/{name}"))) else {
                continue;
            };
            parsed.follows("datapackage");
            if let Some(bytes) = root.open(&path, parsed)
                && let Some(descriptor) = Descriptor::decode(&path, bytes, parsed)
                && let Err(fault) = read(&descriptor, root, parsed)
            {
                parsed.add_finding(Finding::from(fault).in_record(&path));
            }
            parsed.description.descriptors.push(path);
        }
        if let Some(path) = root.find(WACZ_DIGEST) {
            read_wacz_digest(&path, root, parsed);
        }
    }
}

/// A whole descriptor as one tree.
pub fn parse(path: &MemberPath, bytes: &[u8], parsed: &mut ParsedRecords) -> Option<Value> {
    Descriptor::decode(path, bytes, parsed)?.whole(parsed)
}

/// Fails if the descriptor is past the package's budget of memory.
fn read(descriptor: &Descriptor, root: &Root, parsed: &mut ParsedRecords) -> Result<(), Fault> {
    let (path, budget) = (descriptor.path, root.budget);
    let Some(package) = descriptor.package(parsed) else { return Ok(()) };
    budget.add_text(descriptor.json.len());
    budget.spend(package.size, BYTES_PER_VALUE)?;
    let resources = descriptor::split_resources(package.bulk.unwrap_or("[]"), budget)?;
    if package.value.get("wacz_version").is_some() {
        parsed.follows("wacz");
    }
    let mut rules = Rules::for_package(&package.value);
    let mut report = |finding: Finding| parsed.add_finding(finding.in_record(path));
    rules.check_package(&package.value, !resources.is_empty(), root.schema.is_some(), &mut report);
    let mut description = describe::package(&package.value);
    // Each tree may be large, so only one is held at a time.
    drop(package);

    let mut manifest = Manifest { spellings: vec![Spelling::UrlPercent], ..Manifest::new(path) };
    for (index, raw) in resources.into_iter().enumerate() {
        let Some(resource) = descriptor.resource(index, raw, parsed) else { continue };
        if let Err(fault) = pay_for_lists(&resource, budget) {
            parsed.add_finding(Finding::from(fault).in_record(path));
            break;
        }
        rules.check_resource(index, &resource, &mut |finding| parsed.add_finding(finding.in_record(path)));
        resources::add_claims(index, &resource, &mut manifest, parsed);
        description.resources.push(describe::resource(&resource));
    }
    parsed.description.absorb(description);
    parsed.add(manifest);
    if let Some(schema) = root.schema {
        apply_profile(schema, descriptor, parsed);
    }
    Ok(())
}

/// What a resource keeps in memory beyond its one file: further parts, and the columns of its table.
fn pay_for_lists(resource: &Value, budget: &MemoryBudget) -> Result<(), Fault> {
    budget.spend(paths_of(resource).len().saturating_sub(1), BYTES_PER_FILE)?;
    budget.spend(columns_of(resource).len(), BYTES_PER_COLUMN)
}

fn apply_profile(schema: &Schema, descriptor: &Descriptor, parsed: &mut ParsedRecords) {
    let Some(whole) = descriptor.whole(parsed) else { return };
    for finding in schema.check(&whole) {
        parsed.add_finding(finding.in_record(descriptor.path));
    }
}

fn read_wacz_digest(path: &MemberPath, root: &Root, parsed: &mut ParsedRecords) {
    let Some(record) =
        root.open(path, parsed).and_then(|bytes| json::parse_value(path, bytes, limits::JSON_VALUES, parsed))
    else {
        return;
    };
    let (algorithm, hex) =
        text_of(&record, "hash").unwrap_or_default().split_once(':').unwrap_or(("sha256", ""));
    let digest = parsed.digest(path, Place::Unknown, algorithm, hex.as_bytes());
    parsed.add(Manifest {
        claims: vec![Claim::new(DESCRIPTOR, digest, Place::Unknown)],
        ..Manifest::new(path)
    });
}

/// A property, where an empty string counts as absent.
fn property<'v>(object: &'v Value, key: &str) -> Option<&'v Value> {
    object.get(key).filter(|value| value.as_str() != Some(""))
}

fn text_of<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    property(object, key)?.as_str()
}

fn items_of<'v>(object: &'v Value, key: &str) -> &'v [Value] {
    object.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn columns_of(resource: &Value) -> &[Value] {
    resource.get("schema").map_or(&[], |schema| items_of(schema, "fields"))
}

/// A resource's one or several locations. Before 1.0, `url` stood for `path`.
fn paths_of(resource: &Value) -> Vec<&str> {
    match property(resource, "path").or(property(resource, "url")) {
        Some(Value::Array(parts)) => parts.iter().filter_map(Value::as_str).collect(),
        single => single.and_then(Value::as_str).into_iter().collect(),
    }
}

/// `hash` or `bytes`, also from the older `stats`.
fn statistic<'v>(resource: &'v Value, key: &str) -> Option<&'v Value> {
    property(resource, key).or_else(|| property(resource.get("stats")?, key))
}

/// A size, also where it is wrongly written as text or as `12.0`.
fn size_of(resource: &Value) -> Option<u64> {
    let bytes = statistic(resource, "bytes")?;
    let whole =
        bytes.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64);
    bytes.as_u64().or(whole).or_else(|| bytes.as_str()?.trim().parse().ok())
}
