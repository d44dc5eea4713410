//! An RO-Crate has one record, whose `@graph` is a flat list of entities: files, folders, people and so on.
//! Versions 1.x are checked here for fixity and for the presence of what they name. The record is read as
//! plain JSON, since the standard prescribes flattened and compacted JSON-LD ("RO-Crate Structure"). The
//! standard has no numbered sections, so this file cites the headings of version 1.2.
//!
//! As one tree, a record would take many times its size in memory. So the entities are parsed one at a time.

use encoding_rs::UTF_8;
use percent_encoding::percent_decode_str;
use serde_json::{Value, value::RawValue};

use super::{
    Claim, Manifest, ParsedRecords, Place, RecordRole, Root, Standard, Zone, bagit,
    budget::{BYTES_PER_VALUE, MemoryBudget},
    json::{self, JsonError, JsonTree, TreeParser},
    leaves_package, lines,
    paths::{has_scheme, with_ordinary_tilde},
};
use crate::model::{Code, Description, Digest, Fault, Finding, Map, MemberPath, limits, text};

/// The second name is that of version 1.0. It is read only where the first is absent. The metadata
/// descriptor has one of these names as its `@id`.
const RECORD_NAMES: [&str; 2] = ["ro-crate-metadata.json", "ro-crate-metadata.jsonld"];
const PREVIEW: &str = "ro-crate-preview.html";
const PREVIEW_FOLDER: &str = "ro-crate-preview_files";

/// If one of these keys is repeated, its earlier value may have held a claim.
const KEYS_WITH_CLAIMS: [&str; 5] = ["/@graph", "/@id", "/@type", "/sha256", "/contentSize"];

pub struct RoCrate;

impl Standard for RoCrate {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        let is_record = RECORD_NAMES.iter().any(|known| known.as_bytes() == file_name);
        if is_record { Some(RecordRole::Marker) } else { None }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        if let Some(record) = find_record_in("", root) {
            read_crate(&record, root, parsed);
            // The preview is no part of the payload ("RO-Crate Website").
            parsed.records.insert(root.folder.join(PREVIEW));
            parsed.zones.insert(root.folder.join(PREVIEW_FOLDER), Zone::Exempt);
        }
        // A bag may have a crate as its payload. The bag must list the preview and count it in its totals,
        // and an exempt zone would take it out of both.
        if root.find(bagit::DECLARATION).is_some()
            && let Some(record) = find_record_in(bagit::PAYLOAD_FOLDER, root)
        {
            read_crate(&record, root, parsed);
        }
    }
}

fn find_record_in(folder: &str, root: &Root) -> Option<MemberPath> {
    RECORD_NAMES.iter().find_map(|name| root.find(format!("{folder}/{name}")))
}

fn read_crate(record: &MemberPath, root: &Root, parsed: &mut ParsedRecords) {
    parsed.follows("rocrate");
    parsed.description.descriptors.push(record.clone());
    let Some(bytes) = root.open(record, parsed) else { return };
    if let Err(fault) = read_record(record, &lines::decode(bytes, UTF_8), root.budget, parsed) {
        parsed.report_fault(record, fault);
    }
}

/// Adds a record's claims and its description. This fails if the record is past the budget of memory.
fn read_record(
    record: &MemberPath,
    json: &[u8],
    budget: &MemoryBudget,
    parsed: &mut ParsedRecords,
) -> Result<(), Fault> {
    let Some(array) = find_graph(record, json, parsed) else { return Ok(()) };
    budget.add_text(json.len());
    let mut graph = Graph { record, entities: json::split_array(array, budget)?, by_id: Map::default() };
    let mut manifest = graph.read_entities(parsed);
    let dataset = graph.root_dataset(parsed);
    if let Some((place, _)) = dataset {
        // The root dataset is the crate's own folder, whatever its `@id` says.
        manifest.claims.retain(|claim| claim.place != place || claim.digest.is_some());
    }
    parsed.add_manifest(manifest);
    if let Some((_, dataset)) = dataset {
        parsed.description.absorb(graph.describe(&dataset, budget)?);
    }
    Ok(())
}

/// Returns the text of the `@graph` array. A failure is reported, and gives `None`.
fn find_graph<'j>(record: &MemberPath, json: &'j [u8], parsed: &mut ParsedRecords) -> Option<&'j str> {
    let finding = match parse_piece(record, json, String::new(), "@graph", parsed) {
        Ok(JsonTree { unparsed_array: Some(array), .. }) => return Some(array),
        Ok(_) => graph_finding(record, Code::RecordMalformed, "the record has no @graph that is an array"),
        Err(error) => error.finding(record),
    };
    parsed.add_finding(finding);
    None
}

fn graph_finding(record: &MemberPath, code: Code, message: &str) -> Finding {
    Finding::new(code, message).in_record(record).at_pointer("/@graph")
}

/// Parses the piece of the record that lies at `pointer`, and reports its repeated keys.
fn parse_piece<'j>(
    record: &MemberPath,
    json: &'j [u8],
    pointer: String,
    unparsed_key: &str,
    parsed: &mut ParsedRecords,
) -> Result<JsonTree<'j>, JsonError> {
    let on_repeated_key = &mut |pointer: &str| {
        let may_hide_claim =
            pointer.starts_with("/@graph") && KEYS_WITH_CLAIMS.iter().any(|key| pointer.ends_with(key));
        parsed.add_finding(json::repeated_key(pointer, may_hide_claim).in_record(record));
    };
    TreeParser {
        most_values: limits::JSON_VALUES,
        unparsed_key: Some(unparsed_key),
        pointer,
        on_repeated_key,
    }
    .parse(json)
}

/// The entities of one record, each still as text.
struct Graph<'a> {
    record: &'a MemberPath,
    entities: Vec<&'a RawValue>,
    /// The index of the first entity with each `@id`. Files are left out, since none is ever looked up.
    by_id: Map<Box<str>, usize>,
}

impl Graph<'_> {
    /// Returns the claims of all entities, and notes where each can be looked up.
    fn read_entities(&mut self, parsed: &mut ParsedRecords) -> Manifest {
        let mut manifest = Manifest::new(self.record);
        for index in 0..self.entities.len() {
            let place = Place::Entity(index as u32);
            let Some(entity) = self.parse_entity(index, parsed) else { continue };
            let Some(id) = id_of(&entity) else {
                parsed.report(
                    self.record,
                    place,
                    Code::RecordMalformed,
                    "the entity is no object with an @id",
                );
                continue;
            };
            let kind = EntityKind::of(&entity);
            if kind != EntityKind::File || is_record_name(id) || has_type(&entity, "Dataset") {
                self.by_id.entry(id.into()).or_insert(index);
            }
            manifest.claims.extend(claim_of(&entity, id, kind, self.record, place, parsed));
        }
        manifest
    }

    /// Parses an entity without its `hasPart`, which may name every file of the crate. An error is reported
    /// at the entity's pointer, since the line numbers of its text are not those of the file.
    fn parse_entity(&self, index: usize, parsed: &mut ParsedRecords) -> Option<Value> {
        let pointer = format!("/@graph/{index}");
        match parse_piece(
            self.record,
            self.entities[index].get().as_bytes(),
            pointer.clone(),
            "hasPart",
            parsed,
        ) {
            Ok(tree) => Some(tree.value),
            Err(error) => {
                parsed.add_finding(Finding { line: None, ..error.finding(self.record).at_pointer(pointer) });
                None
            }
        }
    }

    fn look_up(&self, id: &str) -> Option<(Place, Value)> {
        let index = *self.by_id.get(id)?;
        // Whatever is wrong with the entity was reported when it was first read.
        let entity = self.parse_entity(index, &mut ParsedRecords::default())?;
        Some((Place::Entity(index as u32), entity))
    }

    /// Follows the metadata descriptor's `about` ("Finding the Root Data Entity"). A failure is reported,
    /// and gives `None`.
    fn root_dataset(&self, parsed: &mut ParsedRecords) -> Option<(Place, Value)> {
        let Some((place, descriptor)) = RECORD_NAMES.iter().find_map(|name| self.look_up(name)) else {
            let message = "no entity is the metadata descriptor, whose @id is the record's name";
            parsed.add_finding(graph_finding(self.record, Code::RuleBroken, message));
            return None;
        };
        let about = values_of(&descriptor, "about").next();
        let dataset = about.and_then(|about| self.look_up(id_of(about).or(about.as_str())?));
        match &dataset {
            None => {
                let message = "the metadata descriptor's \"about\" names no dataset of the graph";
                parsed.report(self.record, place, Code::RuleBroken, message);
            }
            Some((place, entity)) if !has_type(entity, "Dataset") => {
                parsed.report(self.record, *place, Code::RuleBroken, "the root entity is no Dataset");
            }
            Some(_) => {}
        }
        dataset
    }

    fn describe(&self, dataset: &Value, budget: &MemoryBudget) -> Result<Description, Fault> {
        // The standard has one text with commas, and many tools write an array.
        let keywords = || texts_of(dataset, "keywords").flat_map(|list| list.split(',')).map(str::trim);
        budget.spend(keywords().count(), BYTES_PER_VALUE)?;
        Ok(Description {
            id: self.identifier_of(dataset),
            title: texts_of(dataset, "name").next().map(String::from),
            text: texts_of(dataset, "description").next().map(String::from),
            keywords: keywords().filter(|keyword| !keyword.is_empty()).map(String::from).collect(),
            ..Description::default()
        })
    }

    /// An identifier is a text, or refers to a `PropertyValue`. Without one, an `@id` that is an absolute URI
    /// serves ("Root Data Entity identifier").
    fn identifier_of(&self, dataset: &Value) -> Option<String> {
        let absolute_id = |entity| id_of(entity).filter(|id| has_scheme(id)).map(String::from);
        let Some(identifier) = values_of(dataset, "identifier").next() else { return absolute_id(dataset) };
        if let Some(text) = identifier.as_str() {
            return Some(text.into());
        }
        let referred = id_of(identifier).and_then(|id| self.look_up(id)).map(|(_, entity)| entity);
        let value = texts_of(referred.as_ref().unwrap_or(identifier), "value").next().map(String::from);
        value.or_else(|| absolute_id(identifier)).or_else(|| absolute_id(dataset))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum EntityKind {
    File,
    Folder,
    /// A person, a licence or anything else that has no bytes.
    Contextual,
}

impl EntityKind {
    /// `File` is an alias of `MediaObject`. An entity of any other type counts as a file if it has a digest,
    /// so that no digest goes unchecked.
    fn of(entity: &Value) -> Self {
        let has_digest = values_of(entity, "sha256").next().is_some();
        if has_digest || has_type(entity, "File") || has_type(entity, "MediaObject") {
            Self::File
        } else if has_type(entity, "Dataset") {
            Self::Folder
        } else {
            Self::Contextual
        }
    }
}

/// A file or a folder with a relative `@id` must be present ("Core Metadata for Data Entities"), so it gets
/// a claim even without a digest or a size.
fn claim_of(
    entity: &Value,
    id: &str,
    kind: EntityKind,
    record: &MemberPath,
    place: Place,
    parsed: &mut ParsedRecords,
) -> Option<Claim> {
    // A local identifier or a blank node stands for something that is deliberately absent ("Data Entities").
    if kind == EntityKind::Contextual || id.starts_with('#') || id.starts_with("_:") {
        return None;
    }
    if has_scheme(id) {
        // A dataset on the web is a reference to other work, such as a source or a profile.
        if kind == EntityKind::File {
            let message = format!("a file lives at {}", text::excerpt(id));
            parsed.report(record, place, Code::ContentElsewhere, message);
        }
        return None;
    }

    let digest = read_digest(entity, record, place, parsed);
    let size = if kind == EntityKind::File { size_of(entity) } else { None };
    let path = path_of(id, digest.is_some() || size.is_some());
    if leaves_package(&path) {
        let message = format!("{} leaves the crate", lines::quoted(id.as_bytes()));
        parsed.report(record, place, Code::UnsafePath, message);
        return None;
    }
    let is_own_folder = kind == EntityKind::Folder && MemberPath::new(&path).is_top();
    if is_own_folder { None } else { Some(Claim::new(path, digest, place).with_size(size)) }
}

/// Decodes a relative `@id` ("Encoding file paths in `@id`s"). That is done here and not by a `Spelling`,
/// because the decoded name is the only right one, and must be the one that is reported as missing.
///
/// A `#` starts the name of a part of the file, as in `packed.cwl#main`. But a digest or a size is about a
/// whole file, so with one of those the `#` is taken to be in the file's name.
fn path_of(id: &str, has_fixity: bool) -> Vec<u8> {
    let encoded = match id.split_once('#') {
        Some((file, _)) if !has_fixity => file,
        _ => id,
    };
    let path: Vec<u8> = percent_decode_str(encoded).collect();
    with_ordinary_tilde(&path)
}

/// A digest that cannot be read is reported, and gives `None`.
fn read_digest(
    entity: &Value,
    record: &MemberPath,
    place: Place,
    parsed: &mut ParsedRecords,
) -> Option<Digest> {
    let mut values = values_of(entity, "sha256");
    let first = values.next()?;
    match first.as_str() {
        Some(hex) if values.all(|other| other == first) => {
            parsed.read_digest(record, place, "sha256", hex.as_bytes())
        }
        _ => {
            parsed.report(record, place, Code::RecordMalformed, "its sha256 is not one string");
            None
        }
    }
}

/// Only a whole number is a size in bytes. schema.org allows any text here, such as "1.2 MB".
fn size_of(entity: &Value) -> Option<u64> {
    let size = values_of(entity, "contentSize").next()?;
    size.as_u64().or_else(|| size.as_str()?.trim().parse().ok())
}

fn is_record_name(id: &str) -> bool {
    RECORD_NAMES.contains(&id)
}

fn id_of(entity: &Value) -> Option<&str> {
    entity.get("@id")?.as_str().filter(|id| !id.is_empty())
}

fn has_type(entity: &Value, name: &str) -> bool {
    texts_of(entity, "@type").any(|found| found == name)
}

fn texts_of<'v>(entity: &'v Value, key: &str) -> impl Iterator<Item = &'v str> {
    values_of(entity, key).filter_map(Value::as_str)
}

/// In JSON-LD a property has one value or an array of them, and each may be wrapped as `{"@value": …}`.
/// A null or an empty string stands for no value.
fn values_of<'v>(entity: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> {
    let values = match entity.get(key) {
        Some(Value::Array(values)) => &values[..],
        Some(value) => std::slice::from_ref(value),
        None => &[],
    };
    let unwrapped = values.iter().map(|value| value.get("@value").unwrap_or(value));
    unwrapped.filter(|value| !value.is_null() && value.as_str() != Some(""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_id_is_decoded_once() {
        let cases = [
            ("Results%20and%20Diagrams/almost-50%25.png", false, "Results and Diagrams/almost-50%.png"),
            ("%E9%9D%A2试.mp4", false, "面试.mp4"),
            ("a%2520b", false, "a%20b"),
            ("a+b 50%.txt", false, "a+b 50%.txt"),
            ("packed.cwl#main", false, "packed.cwl"),
            ("no%231.txt", false, "no#1.txt"),
            ("no#1.txt", true, "no#1.txt"),
            ("~$draft.docx", false, "./~$draft.docx"),
        ];
        for (id, has_fixity, expected) in cases {
            assert_eq!(path_of(id, has_fixity), expected.as_bytes(), "{id}");
        }
    }

    #[test]
    fn only_a_whole_number_is_a_size() {
        for size in [json!(12), json!("12"), json!(" 12 "), json!(["12"]), json!({ "@value": 12 })] {
            assert_eq!(size_of(&json!({ "contentSize": size })), Some(12), "{size}");
        }
        for size in [json!("1.2 MB"), json!("12 kB"), json!(1.2), json!(-1), json!(""), json!(null)] {
            assert_eq!(size_of(&json!({ "contentSize": size })), None, "{size}");
        }
    }
}
