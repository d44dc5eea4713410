//! `bag-info.txt` holds a bag's metadata (RFC 8493, section 2.2.2), and early drafts call the file
//! `package-info.txt`. Every tag goes into the description. Only the Payload-Oxum, which counts the
//! payload's bytes and files, is checked.

use super::{
    declaration::Declaration,
    tags::{self, Tag},
};
use crate::{
    model::{Code, Description, FileTotals, MemberPath},
    standard::{ParsedRecords, Place, Root, zone::ExpectedTotals},
};

// In each of these three lists, the first label that the bag has is used.
const ID_LABELS: [&str; 3] = ["External-Identifier", "Internal-Sender-Identifier", "Identifier"];
const TITLE_LABELS: [&str; 2] = ["Title", "DC-Title"];
const TEXT_LABELS: [&str; 3] = ["External-Description", "Description", "Internal-Sender-Description"];

const KEYWORD_LABELS: [&str; 3] = ["keywords", "subject", "dc-subject"];

/// Reads the bag's metadata into the description, and returns the totals that its Payload-Oxum states.
pub fn read(root: &Root, declaration: &Declaration, parsed: &mut ParsedRecords) -> Option<ExpectedTotals> {
    let path = root.find("bag-info.txt").or_else(|| root.find("package-info.txt"))?;
    let bytes = root.open(&path, parsed)?;
    let content = declaration.decode(&path, bytes, parsed);
    let tags = tags::read(&path, &content, parsed);
    parsed.description.absorb(describe(&path, &tags));
    read_oxum(&path, &tags, parsed)
}

fn describe(path: &MemberPath, tags: &[Tag]) -> Description {
    let text = first_value(tags, &TEXT_LABELS);
    Description {
        id: first_value(tags, &ID_LABELS),
        // The RFC reserves no label for a title, so the description stands in where a bag has none.
        title: first_value(tags, &TITLE_LABELS).or_else(|| text.clone()),
        text,
        keywords: keywords(tags),
        fields: tags.iter().map(|tag| (tag.label.trim().into(), tag.value.clone())).collect(),
        descriptors: vec![path.clone()],
        ..Description::default()
    }
}

fn first_value(tags: &[Tag], labels: &[&str]) -> Option<String> {
    let tag = labels.iter().find_map(|label| tags::find(tags, label))?;
    Some(tag.value.clone())
}

fn keywords(tags: &[Tag]) -> Vec<String> {
    let mut keywords = Vec::new();
    for tag in tags {
        let label = tag.label.trim().to_lowercase();
        if KEYWORD_LABELS.contains(&label.as_str()) {
            keywords.extend(tag.value.split([',', ';']).map(|word| word.trim().to_string()));
        }
    }
    keywords
}

fn read_oxum(path: &MemberPath, tags: &[Tag], parsed: &mut ParsedRecords) -> Option<ExpectedTotals> {
    let oxum = tags::find(tags, "Payload-Oxum")?;
    let place = Place::Line(oxum.line);
    let Some((bytes, files)) = oxum.two_numbers() else {
        let message = "the Payload-Oxum must be the bytes, a dot and the number of files";
        parsed.report(path, place, Code::RuleBroken, message);
        return None;
    };
    let message = "the payload does not have the bytes and files that the Payload-Oxum says";
    let mismatch = place.finding(path, Code::OxumMismatch, message);
    Some(ExpectedTotals { recorded: FileTotals { files, bytes }, mismatch: Box::new(mismatch) })
}
