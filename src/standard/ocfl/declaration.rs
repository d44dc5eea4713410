//! An object and a storage root each declare their version of the specification in a file such as
//! `0=ocfl_object_1.1`, which holds `ocfl_object_1.1` (sections 3.2 and 4.2).

use encoding_rs::UTF_8;

use super::{
    edition::Edition,
    names::OBJECT_DECLARATION_START,
    reporter::{report_member, report_missing},
};
use crate::{
    model::MemberPath,
    standard::{ParsedRecords, Root, lines},
};

/// Checks an object's declaration, and returns the edition that it names.
pub fn read(root: &Root, parsed: &mut ParsedRecords) -> Option<Edition> {
    let is_declaration = |path: &&MemberPath| path.name().starts_with(OBJECT_DECLARATION_START.as_bytes());
    let paths: Vec<&MemberPath> = root.top_records().filter(is_declaration).collect();
    for path in &paths {
        if root.open(path, parsed).is_some_and(|bytes| !holds_own_name(path, bytes)) {
            report_member(parsed, "E007", path, "the declaration must hold its own name, less the \"0=\"");
        }
    }
    match paths[..] {
        [] => {
            let path = root.folder.join("0=ocfl_object_1.1");
            report_missing(parsed, "E003", &path, "the object has no declaration");
            None
        }
        [path] => {
            let edition = Edition::in_name(path.name(), OBJECT_DECLARATION_START);
            if edition.is_none() {
                report_member(parsed, "E006", path, "the declaration names neither OCFL 1.0 nor 1.1");
            }
            edition
        }
        [_, second, ..] => {
            report_member(parsed, "E003", second, "the object has more than one declaration");
            None
        }
    }
}

/// Editors and transfers change a line's ending, so any ending will do.
pub fn holds_own_name(declaration: &MemberPath, bytes: &[u8]) -> bool {
    Some(lines::decode(bytes, UTF_8).trim_ascii()) == declaration.name().strip_prefix(b"0=")
}
