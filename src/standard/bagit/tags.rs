//! A bag's `bagit.txt` and `bag-info.txt`.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::DECLARATION;
use crate::{
    model::{Code, Description, Finding, MemberPath, text},
    standard::{ParsedRecords, Place, Root, lines},
};

pub struct Declaration {
    /// Version 1.0 or later, whose rules are stricter than the drafts'.
    pub is_final: bool,
    pub encoding: &'static Encoding,
}

struct Tag {
    line: u32,
    label: String,
    value: String,
}

/// Reads `Label: value` lines, where an indented line continues a value.
fn read_tags(path: &MemberPath, content: &[u8], parsed: &mut ParsedRecords) -> Vec<Tag> {
    let mut tags: Vec<Tag> = Vec::new();
    for (line, bytes) in lines::numbered(content) {
        let words = bytes.to_str_lossy();
        if words.contains(char::REPLACEMENT_CHARACTER) {
            parsed.report(
                path,
                Place::Line(line),
                Code::RecordTolerated,
                "the line holds a byte that the bag's encoding forbids",
            );
        }
        match (tags.last_mut(), words.split_once(':')) {
            (Some(tag), _) if words.starts_with([' ', '\t']) => tag.value.extend([" ", words.trim()]),
            (_, Some((label, value))) => {
                tags.push(Tag { line, label: label.into(), value: value.trim().into() })
            }
            _ => {
                let message = format!(
                    "\"{}\" is neither a label with a value nor an indented continuation",
                    text::excerpt(&words)
                );
                parsed.report(path, Place::Line(line), Code::RuleBroken, message);
            }
        }
    }
    tags
}

fn find<'t>(tags: &'t [Tag], label: &str) -> Option<&'t Tag> {
    tags.iter().find(|tag| tag.label.trim().eq_ignore_ascii_case(label) && !tag.value.is_empty())
}

fn two_numbers(value: &str) -> Option<(u64, u64)> {
    let (first, second) = value.split_once('.')?;
    Some((first.parse().ok()?, second.parse().ok()?))
}

impl Declaration {
    pub fn read(root: &Root, parsed: &mut ParsedRecords) -> Self {
        let mut declaration = Self { is_final: false, encoding: UTF_8 };
        let Some(path) = root.find(DECLARATION) else {
            parsed.lacks(&root.folder.join(DECLARATION), "the bag has manifests but no declaration");
            return declaration;
        };
        let Some(bytes) = root.open(&path, parsed) else { return declaration };
        let tags = read_tags(&path, &lines::decode(bytes, UTF_8), parsed);
        let mut broken = |tag: Option<&Tag>, message: String| {
            parsed.report(&path, Place::Line(tag.map_or(1, |tag| tag.line)), Code::RuleBroken, message);
        };
        if Encoding::for_bom(bytes).is_some() {
            broken(None, "the declaration must not start with a byte order mark".into());
        }
        let version = find(&tags, "BagIt-Version");
        match version.and_then(|tag| two_numbers(&tag.value)) {
            Some((major, _)) => declaration.is_final = major >= 1,
            None => broken(version, "the declaration needs a BagIt-Version of the form 1.0".into()),
        }
        let named = find(&tags, "Tag-File-Character-Encoding");
        match named.map(|tag| (tag, Encoding::for_label_no_replacement(tag.value.as_bytes()))) {
            Some((_, Some(encoding))) => declaration.encoding = encoding,
            Some((tag, None)) => {
                broken(named, format!("\"{}\" is no known encoding", text::excerpt(&tag.value)))
            }
            None => broken(None, "the declaration needs a Tag-File-Character-Encoding".into()),
        }
        for tag in tags.iter().filter(|tag| declaration.is_final && tag.label.ends_with([' ', '\t'])) {
            broken(Some(tag), "BagIt 1.0 allows no space before the colon".into());
        }
        parsed.description.fields.extend(version.map(|tag| ("BagIt-Version".into(), tag.value.clone())));
        declaration
    }

    /// A tag file as UTF-8.
    pub fn decode<'a>(
        &self,
        path: &MemberPath,
        bytes: &'a [u8],
        parsed: &mut ParsedRecords,
    ) -> Cow<'a, [u8]> {
        let is_wide = |encoding| encoding == UTF_16LE || encoding == UTF_16BE;
        if Encoding::for_bom(bytes).is_some_and(|(marked, _)| !(is_wide(marked) && is_wide(self.encoding))) {
            parsed.report(path, Place::Line(1), Code::RecordTolerated, "it starts with a byte order mark");
        }
        // Plain "UTF-16" without a mark is big-endian by its RFC, and little-endian to encoding_rs.
        lines::decode(
            bytes,
            if self.encoding == UTF_16LE && bytes.starts_with(&[0]) { UTF_16BE } else { self.encoding },
        )
    }
}

/// Reads the bag's metadata into the description, and returns its Payload-Oxum.
pub fn read_info(
    root: &Root,
    declaration: &Declaration,
    parsed: &mut ParsedRecords,
) -> Option<((u64, u64), Box<Finding>)> {
    let path = root.find("bag-info.txt").or_else(|| root.find("package-info.txt"))?;
    let content = declaration.decode(&path, root.open(&path, parsed)?, parsed);
    let tags = read_tags(&path, &content, parsed);
    let first =
        |labels: &[&str]| labels.iter().find_map(|label| find(&tags, label)).map(|tag| tag.value.clone());
    let text = first(&["External-Description", "Description", "Internal-Sender-Description"]);
    let subjects = tags.iter().filter(|tag| {
        ["keywords", "subject", "dc-subject"].contains(&tag.label.trim().to_lowercase().as_str())
    });
    parsed.description.absorb(Description {
        id: first(&["External-Identifier", "Internal-Sender-Identifier", "Identifier"]),
        title: first(&["Title", "DC-Title"]).or(text.clone()),
        text,
        keywords: subjects
            .flat_map(|tag| tag.value.split([',', ';']))
            .map(|word| word.trim().into())
            .collect(),
        fields: tags.iter().map(|tag| (tag.label.trim().into(), tag.value.clone())).collect(),
        descriptors: vec![path.clone()],
        ..Description::default()
    });
    let oxum = find(&tags, "Payload-Oxum")?;
    let place = Place::Line(oxum.line);
    let totals = two_numbers(&oxum.value);
    if totals.is_none() {
        parsed.report(
            &path,
            place,
            Code::RuleBroken,
            "the Payload-Oxum must be the bytes, a dot and the number of files",
        );
    }
    Some((
        totals?,
        Box::new(place.finding(
            &path,
            Code::OxumMismatch,
            "the payload does not have the bytes and files that the Payload-Oxum says",
        )),
    ))
}
