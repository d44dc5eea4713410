//! Every standard with XML records must gather texts, read names and sizes, and report what the parser could
//! not read. The steps here do so alike for all of them.

use super::super::{ParsedRecords, Place, lines, paths::with_ordinary_tilde};
use crate::model::{Code, Fault, Finding, MemberPath, text};

/// Once the text of an element has so many bytes, the rest of it is dropped. No member's name is as long.
const LONGEST_TEXT: usize = 64 << 10;

/// Why a document is not well formed, or could not be read to its end. `Fault::is_damage` tells which.
pub struct XmlError {
    pub line: u32,
    pub fault: Fault,
}

/// Adds the next piece to the text of an element, as far as there is room.
pub fn append_text(text: &mut String, piece: &str) {
    let room = LONGEST_TEXT.saturating_sub(text.len());
    text.push_str(&piece[..piece.ceil_char_boundary(room)]);
}

/// Returns the relative path that an element's text gives, or `None` if the text is empty.
pub fn path_in(text: &str) -> Option<Box<[u8]>> {
    // A name may start or end with a space, so only the indentation of one on its own line is dropped.
    let name = if text.contains('\n') { text.trim_ascii() } else { text };
    if name.is_empty() { None } else { Some(with_ordinary_tilde(name.as_bytes()).into()) }
}

impl ParsedRecords {
    /// A size that cannot be read is reported, and gives `None`.
    pub(in crate::standard) fn read_size(
        &mut self,
        record: &MemberPath,
        place: Place,
        written: &str,
    ) -> Option<u64> {
        let size = written.trim().parse().ok();
        if size.is_none() {
            let message = format!("the size {} is no number of bytes", lines::quoted(written.as_bytes()));
            self.report(record, place, Code::RecordMalformed, message);
        }
        size
    }

    pub(in crate::standard) fn report_unexpanded_entity(
        &mut self,
        record: &MemberPath,
        name: &str,
        line: u32,
    ) {
        let name = text::excerpt(name);
        let message = format!("the entity &{name}; was not expanded, so what it may record was not checked");
        self.report(record, Place::Line(line), Code::NoChecksum, message);
    }

    pub(in crate::standard) fn report_xml_error(
        &mut self,
        record: &MemberPath,
        XmlError { line, fault }: XmlError,
    ) {
        if fault.is_damage() {
            let message = format!("the record cannot be read: {fault}");
            self.report(record, Place::Line(line), Code::RecordMalformed, message);
        } else {
            self.add_finding(Finding::from(fault).in_record(record).at_line(line));
        }
    }
}
