//! Data Package 1.0 and 2.0, and WACZ, which is one.

mod describe;
mod resources;
mod rules;
mod schema;

use encoding_rs::{Encoding, UTF_8};
use serde_json::Value;

pub use schema::Schema;

use super::{Claim, Place, Role, Root, Standard, Testimony, Witness, json, lines};
use crate::model::{Code, Finding, MemberPath};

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

    fn testify(&self, root: &mut Root, testimony: &mut Testimony) {
        let folders = if root.find("bagit.txt").is_some() { &["", "data"][..] } else { &[""] };
        for folder in folders {
            let Some(path) = DESCRIPTORS.iter().find_map(|name| root.find(format!("{folder}/{name}"))) else {
                continue;
            };
            testimony.follows("datapackage");
            if let Some(descriptor) =
                root.open(&path, testimony).and_then(|bytes| parse(&path, bytes, testimony))
            {
                read(&path, &descriptor, root.schema, testimony);
            }
            testimony.description.descriptors.push(path);
        }
        if let Some(path) = root.find(WACZ_DIGEST) {
            read_wacz_digest(&path, root, testimony);
        }
    }
}

pub fn parse(path: &MemberPath, bytes: &[u8], testimony: &mut Testimony) -> Option<Value> {
    if Encoding::for_bom(bytes).is_some() {
        testimony.report(path, Place::Line(1), Code::RecordTolerated, "it starts with a byte order mark");
    }
    if path.name() != DESCRIPTOR.as_bytes() {
        testimony.report(
            path,
            Place::Unknown,
            Code::RecordTolerated,
            "the descriptor is YAML, where the standard asks for JSON",
        );
        let report = |error: serde_saphyr::Error| {
            let place =
                error.location().map_or(Place::Unknown, |location| Place::Line(location.line() as u32));
            let code =
                if error.budget_breach().is_some() { Code::LimitExceeded } else { Code::RecordMalformed };
            testimony.report(
                path,
                place,
                code,
                format!("the YAML cannot be read: {}", error.without_snippet()),
            );
        };
        return serde_saphyr::from_slice(&lines::decode(bytes, UTF_8)).map_err(report).ok();
    }
    let descriptor = json::parse_record(path, bytes, testimony)?;
    json::repeated_keys(bytes, 4, &mut |pointer| {
        let hides_claim = pointer.starts_with("/resources")
            && ["/resources", "/path", "/hash", "/bytes", "/stats"].iter().any(|key| pointer.ends_with(key));
        let code = if hides_claim { Code::RecordMalformed } else { Code::RecordTolerated };
        let finding = Finding::new(code, "the key stands twice, with different values; the last was used");
        testimony.add_finding(finding.in_record(path).at_pointer(pointer));
    });
    Some(descriptor)
}

fn read(path: &MemberPath, descriptor: &Value, schema: Option<&Schema>, testimony: &mut Testimony) {
    if descriptor.get("wacz_version").is_some() {
        testimony.follows("wacz");
    }
    let mut report = |finding: Finding| testimony.add_finding(finding.in_record(path));
    rules::check(descriptor, schema.is_some(), &mut report);
    schema.iter().flat_map(|schema| schema.check(descriptor)).for_each(report);
    testimony.description.absorb(describe::describe(descriptor));
    resources::read(path, descriptor, testimony);
}

fn read_wacz_digest(path: &MemberPath, root: &Root, testimony: &mut Testimony) {
    let Some(record) =
        root.open(path, testimony).and_then(|bytes| json::parse_record::<Value>(path, bytes, testimony))
    else {
        return;
    };
    let (algorithm, hex) =
        text_of(&record, "hash").unwrap_or_default().split_once(':').unwrap_or(("sha256", ""));
    let digest = testimony.digest(path, Place::Unknown, algorithm, hex.as_bytes());
    testimony
        .add(Witness { claims: vec![Claim::new(DESCRIPTOR, digest, Place::Unknown)], ..Witness::new(path) });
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
