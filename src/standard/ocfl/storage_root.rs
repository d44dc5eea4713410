//! A storage root is a tree of objects, with a few files of its own (section 4). On a disk it is no package:
//! each object is one. An archive of the tree is one package, and must get the verdict that its objects would.
//! So the storage root's own files are no content here, and its own rules give only warnings.

use super::{
    declaration::holds_own_name,
    edition::Edition,
    layout,
    names::{EXTENSIONS, OBJECT_DECLARATION_START},
    reporter::finding,
};
use crate::{
    model::{Code, Kind, MemberPath, Set, limits},
    standard::{ParsedRecords, Root, Zone, json},
};

/// The number of an edition follows (section 4.2).
const DECLARATION_START: &str = "0=ocfl_";
const LAYOUT: &str = "ocfl_layout.json";
/// Tools put the texts of the specification and of extensions at the top (section 4.1). Any other file there,
/// such as a zipped object, stays content.
const DOCUMENT_ENDINGS: [&str; 3] = [".md", ".txt", ".html"];

pub fn is_record(file_name: &[u8]) -> bool {
    file_name == LAYOUT.as_bytes() || Edition::in_name(file_name, DECLARATION_START).is_some()
}

/// Says whether an object lies in a storage root.
pub fn is_around(object: &Root) -> bool {
    let mut folders = object.folder.ancestors().map(MemberPath::new);
    folders.any(|folder| {
        Edition::ALL.iter().any(|&edition| object.records.0.contains_key(&declaration_in(&folder, edition)))
    })
}

fn declaration_in(folder: &MemberPath, edition: Edition) -> MemberPath {
    folder.join(format!("{DECLARATION_START}{}", edition.number()))
}

/// Reads every storage root that lies neither in a package nor in another storage root.
pub fn parse_all(top: &Root, parsed: &mut ParsedRecords) {
    let mut declarations = Vec::new();
    for path in top.records() {
        if let Some(edition) = Edition::in_name(path.name(), DECLARATION_START)
            && !parsed.belongs_to_other_root(path, &top.folder)
        {
            declarations.push((path, edition));
        }
    }
    declarations.sort_by_key(|(path, _)| path.bytes().len());

    let mut folders: Set<MemberPath> = Set::default();
    for (path, edition) in declarations {
        let folder = path.parent();
        let is_second = folders.contains(&folder);
        if !is_second && path.ancestors().any(|above| folders.contains(above)) {
            continue;
        }
        if top.open(path, parsed).is_some_and(|bytes| !holds_own_name(path, bytes)) {
            warn(parsed, "E080", path, "the declaration must hold its own name, less the \"0=\"");
        }
        if is_second {
            warn(parsed, "E076", path, "the storage root has more than one declaration");
            continue;
        }
        parsed.follows("ocfl");
        check_layout_file(top, &folder.join(LAYOUT), parsed);
        exempt_own_files(top, &folder, parsed);
        check_hierarchy(top, &folder, edition, parsed);
        folders.insert(folder);
    }
}

fn warn(parsed: &mut ParsedRecords, rule: &str, member: &MemberPath, message: &str) {
    parsed.add_finding(finding(Code::RecordTolerated, rule, message).about(member));
}

fn check_layout_file(top: &Root, path: &MemberPath, parsed: &mut ParsedRecords) {
    let Some(bytes) = top.open(path, parsed) else { return };
    let layout = json::parse_value(path, bytes, limits::JSON_VALUES, &mut ParsedRecords::default());
    if !layout.is_some_and(|layout| layout["extension"].is_string() && layout["description"].is_string()) {
        warn(parsed, "E070", path, "it must be JSON with the keys \"extension\" and \"description\"");
    }
}

fn exempt_own_files(top: &Root, folder: &MemberPath, parsed: &mut ParsedRecords) {
    for child in layout::children(top, folder) {
        let path = folder.join(child.name);
        let is_document = DOCUMENT_ENDINGS.iter().any(|ending| child.name.ends_with(ending.as_bytes()));
        // A file that may be a checksum list is left for that standard to read.
        if is_document && !child.is_folder && top.find(path.bytes()).is_none() {
            parsed.records.insert(path);
        }
    }
    parsed.zones.insert(folder.join(EXTENSIONS), Zone::Exempt);
    for path in layout::files_among_extensions(top, folder) {
        warn(parsed, "E112", &path, "only the folders of extensions belong here");
    }
}

/// Below the top, there may be only objects and the folders that lead to them (sections 4.1 to 4.3).
fn check_hierarchy(top: &Root, folder: &MemberPath, edition: Edition, parsed: &mut ParsedRecords) {
    let extensions = folder.join(EXTENSIONS);
    let is_in_hierarchy = |path: &MemberPath, parsed: &ParsedRecords| {
        *path != extensions
            && path.inside(&extensions).is_none()
            && !parsed.belongs_to_other_root(path, &top.folder)
    };
    for member in top.members.below(folder).filter(|member| member.kind != Kind::Folder) {
        let path = &member.path;
        if Edition::in_name(path.name(), OBJECT_DECLARATION_START).is_some_and(|own| own > edition) {
            // An object may store a declaration as content.
            if parsed.records.contains(path) {
                warn(parsed, "E081", path, "the object follows a later edition than its storage root");
            }
        } else if is_in_hierarchy(path, parsed)
            && path.parent() != *folder
            && !layout::may_be_added_by_system(path.name())
        {
            warn(parsed, "E072, E084", path, "it lies in a storage root, but in no object");
        }
    }
    for path in top.members.empty_folders(folder) {
        if is_in_hierarchy(path, parsed) {
            warn(parsed, "E073, E085", path, "a storage root must not hold an empty folder");
        }
    }
}
