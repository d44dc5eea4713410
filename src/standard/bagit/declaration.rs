//! `bagit.txt` declares the bag's version and the encoding of its other tag files (RFC 8493, section
//! 2.1.1). Whatever is absent or wrong there is reported, and the bag is then still read, as one from
//! before 1.0 or as UTF-8.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::tags::{self, Tag};
use crate::{
    model::{Code, MemberPath, text},
    standard::{ParsedRecords, Place, Root, lines},
};

pub const DECLARATION: &str = "bagit.txt";
const VERSION_LABEL: &str = "BagIt-Version";
const ENCODING_LABEL: &str = "Tag-File-Character-Encoding";

pub struct Declaration {
    /// The rules of version 1.0 are stricter than those of the drafts before it.
    pub is_1_0_or_later: bool,
    pub encoding: &'static Encoding,
}

impl Declaration {
    /// A bag is read in this way where its declaration does not say otherwise.
    fn assumed() -> Self {
        Self { is_1_0_or_later: false, encoding: UTF_8 }
    }

    pub fn read(root: &Root, parsed: &mut ParsedRecords) -> Self {
        let mut declaration = Self::assumed();
        let Some(path) = root.find(DECLARATION) else {
            parsed.report_missing(&root.folder.join(DECLARATION), "the bag has manifests but no declaration");
            return declaration;
        };
        let Some(bytes) = root.open(&path, parsed) else { return declaration };
        let tags = tags::read(&path, &lines::decode(bytes, UTF_8), parsed);
        if Encoding::for_bom(bytes).is_some() {
            let message = "the declaration must not start with a byte order mark";
            parsed.report(&path, Place::Line(1), Code::RuleBroken, message);
        }
        if let Some(major) = read_major_version(&path, &tags, parsed) {
            declaration.is_1_0_or_later = major >= 1;
        }
        if let Some(encoding) = read_encoding(&path, &tags, parsed) {
            declaration.encoding = encoding;
        }
        if declaration.is_1_0_or_later {
            check_labels(&path, &tags, parsed);
        }
        declaration
    }

    /// Converts another tag file of the bag to UTF-8 (section 2.3).
    pub fn decode<'a>(
        &self,
        path: &MemberPath,
        bytes: &'a [u8],
        parsed: &mut ParsedRecords,
    ) -> Cow<'a, [u8]> {
        if let Some((marked, _)) = Encoding::for_bom(bytes) {
            let is_expected = is_utf_16(marked) && is_utf_16(self.encoding);
            if !is_expected {
                parsed.report(
                    path,
                    Place::Line(1),
                    Code::RecordTolerated,
                    "it starts with a byte order mark",
                );
            }
        }
        // Plain "UTF-16" without a mark is big-endian by RFC 2781, but little-endian to encoding_rs. A
        // big-endian file shows itself by the zero byte before its first character.
        let is_big_endian = self.encoding == UTF_16LE && bytes.starts_with(&[0]);
        let encoding = if is_big_endian { UTF_16BE } else { self.encoding };
        lines::decode(bytes, encoding)
    }
}

fn is_utf_16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// Also adds the version, as it is written, to the description.
fn read_major_version(path: &MemberPath, tags: &[Tag], parsed: &mut ParsedRecords) -> Option<u64> {
    let message = "the declaration needs a BagIt-Version of the form 1.0";
    let Some(tag) = tags::find(tags, VERSION_LABEL) else {
        parsed.report(path, Place::Line(1), Code::RuleBroken, message);
        return None;
    };
    parsed.description.fields.push((VERSION_LABEL.into(), tag.value.clone()));
    let Some((major, _minor)) = tag.two_numbers() else {
        parsed.report(path, Place::Line(tag.line), Code::RuleBroken, message);
        return None;
    };
    Some(major)
}

fn read_encoding(path: &MemberPath, tags: &[Tag], parsed: &mut ParsedRecords) -> Option<&'static Encoding> {
    let Some(tag) = tags::find(tags, ENCODING_LABEL) else {
        let message = "the declaration needs a Tag-File-Character-Encoding";
        parsed.report(path, Place::Line(1), Code::RuleBroken, message);
        return None;
    };
    let encoding = Encoding::for_label_no_replacement(tag.value.as_bytes());
    if encoding.is_none() {
        let message = format!("\"{}\" is no known encoding", text::excerpt(&tag.value));
        parsed.report(path, Place::Line(tag.line), Code::RuleBroken, message);
    }
    encoding
}

fn check_labels(path: &MemberPath, tags: &[Tag], parsed: &mut ParsedRecords) {
    for tag in tags {
        if tag.label.ends_with([' ', '\t']) {
            let message = "BagIt 1.0 allows no space before the colon";
            parsed.report(path, Place::Line(tag.line), Code::RuleBroken, message);
        }
    }
}
