//! An object may hold only the files and folders that the specification describes (sections 3.1, 3.3, 3.8
//! and 3.9). These checks come after the records are read, since they must know which files served as one.

use super::{
    inventory::Inventory,
    names::{EXTENSIONS, INVENTORY, LOGS, OBJECT_DECLARATION_START, SIDECAR_START},
    reporter::{finding, report_member, report_missing},
    version_names,
};
use crate::{
    model::{Code, Kind, MemberPath, Set},
    standard::{DESCRIPTOR, ParsedRecords, Root, Zone, member_index::Child, paths::is_apple_double},
};

/// What file managers and archivers add by themselves, besides AppleDouble files.
const ADDED_BY_SYSTEMS: [&[u8]; 4] = [b".DS_Store", b"Thumbs.db", b"__MACOSX", b"pax_global_header"];

/// Says whether a system may have added something of this name. No rule here holds that against an object.
/// The audit sees the file's bytes, and takes it for content without a checksum if they do not fit the name.
pub fn may_be_added_by_system(name: &[u8]) -> bool {
    is_apple_double(name) || ADDED_BY_SYSTEMS.contains(&name)
}

/// Returns what lies directly in a folder, apart from what a system may have added.
pub fn children<'a>(root: &Root<'a>, folder: &MemberPath) -> Vec<Child<'a>> {
    let mut children = root.members.children(folder);
    children.retain(|child| !may_be_added_by_system(child.name));
    children
}

/// Returns the names of the version folders among the children of an object's root, oldest first.
pub fn version_folders<'a>(top: &[Child<'a>]) -> Vec<&'a [u8]> {
    let mut names: Vec<&[u8]> =
        top.iter().filter(|child| is_version(child)).map(|child| child.name).collect();
    names.sort_by_key(|name| version_names::number_of(name));
    names
}

fn is_version(child: &Child) -> bool {
    child.is_folder && version_names::number_of(child.name).is_some()
}

pub fn check_top(root: &Root, top: &[Child], parsed: &mut ParsedRecords) {
    for child in top {
        let path = root.folder.join(child.name);
        if child.is_folder && [LOGS, EXTENSIONS].map(str::as_bytes).contains(&child.name) {
            parsed.zones.insert(path, Zone::Exempt);
        } else if child.name == DESCRIPTOR.as_bytes() && parsed.records.contains(&path) {
            // `fonds pack` puts its descriptor here, and such a zip must stay sound.
            let message = "an OCFL tool will accept the object only without this descriptor";
            parsed.add_finding(finding(Code::RecordTolerated, "E001", message).about(&path));
        } else if !is_version(child) && !is_own_record(&path, parsed) {
            report_member(parsed, "E001", &path, "it does not belong in the root of an object");
        }
    }
    for path in files_among_extensions(root, &root.folder) {
        report_member(parsed, "E067", &path, "only the folders of extensions belong here");
    }
}

/// Returns the files that lie directly in the `extensions` folder of an object or a storage root.
pub fn files_among_extensions(root: &Root, top: &MemberPath) -> Vec<MemberPath> {
    let folder = top.join(EXTENSIONS);
    let files = children(root, &folder).into_iter().filter(|child| !child.is_folder);
    files.map(|child| folder.join(child.name)).collect()
}

fn is_own_record(path: &MemberPath, parsed: &ParsedRecords) -> bool {
    let name = path.name();
    let has_own_name = name == INVENTORY.as_bytes()
        || name.starts_with(SIDECAR_START.as_bytes())
        || name.starts_with(OBJECT_DECLARATION_START.as_bytes());
    has_own_name && parsed.records.contains(path)
}

/// The root inventory and the version folders must name the same versions (section 3.5.3).
pub fn check_versions(root: &Root, inventory: &Inventory, folders: &[&[u8]], parsed: &mut ParsedRecords) {
    let present: Set<&[u8]> = folders.iter().copied().collect();
    for version in &inventory.versions {
        if version.number.is_some() && !present.contains(version.name.as_bytes()) {
            let message = "the inventory has this version, but its folder is absent";
            report_missing(parsed, "E010, E046", &root.folder.join(version.name), message);
        }
    }
    for name in folders.iter().filter(|name| inventory.version(name).is_none()) {
        let message = "the root inventory does not have this version, and so may be out of date";
        report_member(parsed, "E046", &root.folder.join(name), message);
    }
}

/// A version folder holds its inventory, and a content folder whose every file is listed (section 3.3).
/// `manifest_index` is that of the claims that must list them.
pub fn check_version_folder(
    root: &Root,
    folder: &MemberPath,
    inventory: &Inventory,
    manifest_index: Option<usize>,
    parsed: &mut ParsedRecords,
) {
    for child in children(root, folder) {
        let path = folder.join(child.name);
        if !child.is_folder {
            if !is_own_record(&path, parsed) {
                report_member(
                    parsed,
                    "E015",
                    &path,
                    "only an inventory and its sidecar belong in a version folder",
                );
            }
            continue;
        }
        let Some(content_folder) = inventory.content_folder else { continue };
        if child.name != content_folder.as_bytes() {
            let message = "this is not the version's content folder, so OCFL has every tool ignore it";
            parsed.add_finding(finding(Code::AdviceIgnored, "W002", message).about(&path));
            parsed.zones.insert(path, Zone::Exempt);
        } else if let Some(index) = manifest_index {
            parsed.zones.insert(path, Zone::sealed_by(index));
        }
    }
}

/// No folder inside a version's content folder may be empty (section 3.3.1).
pub fn check_empty_folders(
    root: &Root,
    version: &MemberPath,
    inventory: &Inventory,
    parsed: &mut ParsedRecords,
) {
    let (Some(content_folder), Some(manifest)) = (inventory.content_folder, &inventory.manifest) else {
        return;
    };
    for path in root.members.empty_folders(version) {
        let in_version = path.inside(version).unwrap_or_default();
        let is_in_content =
            in_version.strip_prefix(content_folder.as_bytes()).is_some_and(|rest| rest.starts_with(b"/"));
        // The audit reports a listed file as absent, or as not reached, which says more.
        if is_in_content && !manifest.has_file_below(path.seen_from(&root.folder).bytes()) {
            report_member(parsed, "E024", path, "a content folder must not hold an empty folder");
        }
    }
}

/// An object has only plain files and folders (section 4.6). A hard link in a tar counts as a plain file, as
/// it does on a disk.
pub fn check_kinds(root: &Root, parsed: &mut ParsedRecords) {
    for member in root.members.below(&root.folder) {
        match member.kind {
            Kind::File | Kind::HardLink | Kind::Folder => {}
            Kind::Symlink => report_member(parsed, "E090", &member.path, "an object must not hold a link"),
            kind => report_member(parsed, "E089", &member.path, &format!("an object must not hold a {kind}")),
        }
    }
}
