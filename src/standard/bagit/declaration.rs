//! `bagit.txt` declares the bag's version and the encoding of its other tag files (RFC 8493, section
//! 2.1.1). Whatever is absent or wrong there is reported, and the bag is then still read, as one from
//! before 1.0 or as UTF-8.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use super::{
    encoding::TagEncoding,
    tags::{self, Tag},
};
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
    pub encoding: TagEncoding,
}

impl Declaration {
    /// A bag is read in this way where its declaration does not say otherwise.
    fn assumed() -> Self {
        Self { is_1_0_or_later: false, encoding: TagEncoding::Utf8 }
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
        check_two_lines(&path, &tags, &declaration, parsed);
        if declaration.is_1_0_or_later {
            tags::check_spacing(&path, &tags, parsed);
        }
        declaration
    }

    /// Returns the code for something that version 1.0 forbids, and that is only a warning in an older bag.
    pub fn must_from_1_0(&self) -> Code {
        if self.is_1_0_or_later { Code::RuleBroken } else { Code::RecordTolerated }
    }

    /// Converts another tag file of the bag to UTF-8 (section 2.3).
    pub fn decode<'a>(
        &self,
        path: &MemberPath,
        bytes: &'a [u8],
        parsed: &mut ParsedRecords,
    ) -> Cow<'a, [u8]> {
        if self.encoding.has_needless_mark(bytes) {
            parsed.report(path, Place::Line(1), Code::RecordTolerated, "it starts with a byte order mark");
        }
        self.encoding.decode(bytes)
    }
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

fn read_encoding(path: &MemberPath, tags: &[Tag], parsed: &mut ParsedRecords) -> Option<TagEncoding> {
    let Some(tag) = tags::find(tags, ENCODING_LABEL) else {
        let message = "the declaration needs a Tag-File-Character-Encoding";
        parsed.report(path, Place::Line(1), Code::RuleBroken, message);
        return None;
    };
    let encoding = TagEncoding::named(&tag.value);
    let (code, problem) = match encoding {
        None => (Code::RuleBroken, "is no known encoding"),
        Some(TagEncoding::Ebcdic) => (Code::Unsupported, "is a kind of EBCDIC, which fonds cannot read"),
        Some(TagEncoding::LikeAscii) => {
            (Code::RecordTolerated, "is read only as far as it agrees with ASCII")
        }
        Some(_) => return encoding,
    };
    parsed.report(path, Place::Line(tag.line), code, format!("\"{}\" {problem}", text::excerpt(&tag.value)));
    encoding
}

/// The declaration has exactly two lines. From 1.0 on, the version comes first (section 2.1.1).
fn check_two_lines(path: &MemberPath, tags: &[Tag], declaration: &Declaration, parsed: &mut ParsedRecords) {
    if let [_, _, third, ..] = tags {
        let message = "the declaration must have only two lines";
        parsed.report(path, Place::Line(third.line), Code::RuleBroken, message);
    } else if let [_, second] = tags
        && second.has_label(VERSION_LABEL)
    {
        let message = "the BagIt-Version must be the declaration's first line";
        parsed.report(path, Place::Line(second.line), declaration.must_from_1_0(), message);
    }
}
