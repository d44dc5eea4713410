//! `bagit.txt` and `bag-info.txt` consist of lines of the form `Label: value`, where an indented line
//! continues a value (RFC 8493, section 2.2.2). The reader here keeps every tag in its order, and reports
//! each line that has another form.

use bstr::ByteSlice;

use crate::{
    model::{Code, MemberPath, text},
    standard::{ParsedRecords, Place, lines},
};

pub struct Tag {
    pub line: u32,
    /// The label keeps any space around it, since BagIt 1.0 has a rule on that.
    pub label: String,
    pub value: String,
    /// The value follows the colon without a space or a tab.
    pub value_touches_colon: bool,
}

/// Reads the tags from `content`, which must already be UTF-8.
pub fn read(path: &MemberPath, content: &[u8], parsed: &mut ParsedRecords) -> Vec<Tag> {
    let mut tags: Vec<Tag> = Vec::new();
    for (number, bytes) in lines::numbered(content) {
        let place = Place::Line(number);
        let line = bytes.to_str_lossy();
        if line.contains(char::REPLACEMENT_CHARACTER) {
            let message = "the line holds a byte that the bag's encoding forbids";
            parsed.report(path, place, Code::RecordTolerated, message);
        }
        if line.starts_with([' ', '\t'])
            && let Some(continued) = tags.last_mut()
        {
            continued.value.push(' ');
            continued.value.push_str(line.trim());
        } else if let Some((label, value)) = line.split_once(':') {
            let value_touches_colon = !value.is_empty() && !value.starts_with([' ', '\t']);
            tags.push(Tag {
                line: number,
                label: label.into(),
                value: value.trim().into(),
                value_touches_colon,
            });
        } else {
            let message = format!(
                "\"{}\" is neither a label with a value nor an indented continuation",
                text::excerpt(&line)
            );
            parsed.report(path, place, Code::RuleBroken, message);
        }
    }
    tags
}

/// Checks the form that BagIt 1.0 gives a tag. Older bags may have any space around the colon.
pub fn check_spacing(path: &MemberPath, tags: &[Tag], parsed: &mut ParsedRecords) {
    for tag in tags {
        let message = if tag.label.is_empty() || tag.label.starts_with([' ', '\t']) {
            "the line must start with a label"
        } else if tag.label.ends_with([' ', '\t']) {
            "BagIt 1.0 allows no space before the colon"
        } else if tag.value_touches_colon {
            "BagIt 1.0 asks for a space after the colon"
        } else {
            continue;
        };
        parsed.report(path, Place::Line(tag.line), Code::RuleBroken, message);
    }
}

/// Returns the first tag that has this label, in any case, and a value that is not empty.
pub fn find<'t>(tags: &'t [Tag], label: &str) -> Option<&'t Tag> {
    tags.iter().find(|tag| tag.has_label(label) && !tag.value.is_empty())
}

impl Tag {
    pub fn has_label(&self, label: &str) -> bool {
        self.label.trim().eq_ignore_ascii_case(label)
    }

    /// Reads a value of two numbers with a dot between them, as a version and a Payload-Oxum have it.
    pub fn two_numbers(&self) -> Option<(u64, u64)> {
        // Rust would read a number with a sign.
        if self.value.contains('+') {
            return None;
        }
        let (first, second) = self.value.split_once('.')?;
        Some((first.parse().ok()?, second.parse().ok()?))
    }
}
