//! `bag-info.txt` holds a bag's metadata (RFC 8493, section 2.2.2), and early drafts call the file
//! `package-info.txt`. Every tag goes into the description. Only the Payload-Oxum, which counts the
//! payload's bytes and files, is held against the bag. Some repositories keep further tags in a file of their
//! own, which only adds to the description.

use super::{
    declaration::Declaration,
    tags::{self, Tag},
};
use crate::{
    model::{Code, Description, FileTotals, MemberPath},
    standard::{ParsedRecords, Place, Root, zone::ExpectedTotals},
};

/// These tag files, by their paths from the root, are those of APTrust and the Digital Preservation Network.
const OTHER_TAG_FILES: [&str; 2] = ["aptrust-info.txt", "dpn-tags/dpn-info.txt"];

// In each of these three lists, the first label that the bag has is used. Labels are compared by their
// letters alone, so `dctitle` stands for `DC-Title`, `dc.title` and `DC_Title`.
const ID_LABELS: [&str; 6] = [
    "externalidentifier",
    "internalsenderidentifier",
    "identifier",
    "dcidentifier",
    "dctermsidentifier",
    "dpnobjectid",
];
const TITLE_LABELS: [&str; 4] = ["title", "dctitle", "dctermstitle", "bagtitle"];
const TEXT_LABELS: [&str; 5] = [
    "externaldescription",
    "description",
    "dcdescription",
    "dctermsdescription",
    "internalsenderdescription",
];

const KEYWORD_LABELS: [&str; 4] = ["keywords", "subject", "dcsubject", "dctermssubject"];

/// Says whether a file of this name may hold a bag's metadata.
pub fn is_metadata_file(file_name: &[u8]) -> bool {
    matches!(file_name, b"bag-info.txt" | b"package-info.txt" | b"aptrust-info.txt" | b"dpn-info.txt")
}

/// Reads the bag's metadata into the description, and returns the totals that its Payload-Oxum states.
pub fn read(root: &Root, declaration: &Declaration, parsed: &mut ParsedRecords) -> Option<ExpectedTotals> {
    let mut all_tags = Vec::new();
    let mut descriptors = Vec::new();
    let mut totals = None;
    if let Some(path) = root.find("bag-info.txt").or_else(|| root.find("package-info.txt"))
        && let Some(bytes) = root.open(&path, parsed)
    {
        let content = declaration.decode(&path, bytes, parsed);
        all_tags = tags::read(&path, &content, parsed);
        if declaration.is_1_0_or_later {
            tags::check_spacing(&path, &all_tags, parsed);
        }
        totals = read_oxum(&path, &all_tags, declaration, parsed);
        descriptors.push(path);
    }
    for path in OTHER_TAG_FILES.iter().filter_map(|relative| root.find(relative)) {
        // What such a file holds must not bear on the bag's validity (section 2.2.4).
        let ignored = &mut ParsedRecords::default();
        let content = declaration.decode(&path, root.peek(&path), ignored);
        all_tags.extend(tags::read(&path, &content, ignored));
        descriptors.push(path);
    }
    parsed.description.absorb(describe(descriptors, &all_tags));
    totals
}

fn describe(descriptors: Vec<MemberPath>, tags: &[Tag]) -> Description {
    let text = first_value(tags, &TEXT_LABELS);
    Description {
        id: first_value(tags, &ID_LABELS),
        // The RFC reserves no label for a title, so the description stands in where a bag has none.
        title: first_value(tags, &TITLE_LABELS).or_else(|| text.clone()),
        text,
        keywords: keywords(tags),
        fields: tags.iter().map(|tag| (tag.label.trim().into(), tag.value.clone())).collect(),
        descriptors,
        ..Description::default()
    }
}

fn has_letters(tag: &Tag, letters: &str) -> bool {
    let own = tag.label.chars().filter(|character| character.is_alphanumeric());
    own.map(|character| character.to_ascii_lowercase()).eq(letters.chars())
}

fn first_value(tags: &[Tag], labels: &[&str]) -> Option<String> {
    let find = |letters: &&str| tags.iter().find(|tag| has_letters(tag, letters) && !tag.value.is_empty());
    let tag = labels.iter().find_map(find)?;
    Some(tag.value.clone())
}

fn keywords(tags: &[Tag]) -> Vec<String> {
    let mut keywords = Vec::new();
    for tag in tags {
        if KEYWORD_LABELS.iter().any(|letters| has_letters(tag, letters)) {
            keywords.extend(tag.value.split([',', ';']).map(|word| word.trim().to_string()));
        }
    }
    keywords
}

/// Version 1.0 allows one Payload-Oxum. In any version, two that differ cannot both be true.
fn read_oxum(
    path: &MemberPath,
    tags: &[Tag],
    declaration: &Declaration,
    parsed: &mut ParsedRecords,
) -> Option<ExpectedTotals> {
    let mut oxums = tags.iter().filter(|tag| tag.has_label("Payload-Oxum"));
    let oxum = oxums.next()?;
    for repeated in oxums {
        let place = Place::Line(repeated.line);
        if repeated.two_numbers() == oxum.two_numbers() {
            let message = format!("the Payload-Oxum is already given in line {}", oxum.line);
            parsed.report(path, place, declaration.must_from_1_0(), message);
        } else {
            let message = format!("the Payload-Oxum differs from that in line {}", oxum.line);
            parsed.report(path, place, Code::RuleBroken, message);
        }
    }
    let place = Place::Line(oxum.line);
    let Some((bytes, files)) = oxum.two_numbers() else {
        let code = if oxum.value.is_empty() { declaration.must_from_1_0() } else { Code::RuleBroken };
        let message = "the Payload-Oxum must be the bytes, a dot and the number of files";
        parsed.report(path, place, code, message);
        return None;
    };
    let message = "the payload does not have the bytes and files that the Payload-Oxum says";
    let mismatch = place.finding(path, Code::OxumMismatch, message);
    Some(ExpectedTotals { recorded: FileTotals { files, bytes }, mismatch: Box::new(mismatch) })
}
