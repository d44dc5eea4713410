//! A bag keeps its payload in `data/`, and lists it in manifests beside that folder. Bags of BagIt 0.93
//! to 1.0 are checked here for being complete and valid (RFC 8493, section 3). All sections that this
//! folder cites are those of RFC 8493, which defines version 1.0.

mod bag_info;
mod declaration;
mod fetch;
mod manifest;
mod paths;
mod tag_reader;
mod tags;

use self::{declaration::Declaration, fetch::FetchList};
use super::{ParsedRecords, Place, RecordRole, Root, Standard, Zone};
use crate::model::{Algorithm, Code, MemberPath, limits};

pub use self::{
    declaration::DECLARATION,
    manifest::{ManifestKind, ManifestName},
    paths::PAYLOAD_FOLDER,
    tag_reader::TagReader,
    tags::Tag,
};

pub struct BagIt;

impl Standard for BagIt {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if let Some(manifest) = ManifestName::of(file_name) {
            // A manifest marks a bag too, so that a bag which has lost its declaration is still checked.
            let is_known = Algorithm::named(manifest.algorithm).is_some();
            return Some(if is_known { RecordRole::Marker } else { RecordRole::Record });
        }
        match file_name {
            b"bagit.txt" => Some(RecordRole::Marker),
            b"bag-info.txt" | b"package-info.txt" | b"fetch.txt" => Some(RecordRole::Record),
            _ => None,
        }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let is_bag = root.top_records().any(|path| self.role(path.name()) == Some(RecordRole::Marker));
        if !is_bag {
            return;
        }
        parsed.follows("bagit");
        let declaration = Declaration::read(root, parsed);
        let totals = bag_info::read(root, &declaration, parsed);
        let mut fetch_list = FetchList::read(root, &declaration, parsed);

        let manifests = find_manifests(root);
        if let Some(one_too_many) = manifests.get(limits::MANIFESTS) {
            let message = format!("the bag has more than {} manifests", limits::MANIFESTS);
            parsed.report(one_too_many.path, Place::Unknown, Code::LimitExceeded, message);
            return;
        }
        let payload_manifests = add_manifests(&manifests, root, &declaration, &mut fetch_list, parsed);
        // A bag must have a payload manifest (section 2.1.3).
        if !manifests.iter().any(|manifest| manifest.name.kind == ManifestKind::Payload) {
            parsed.report_missing(&root.folder.join("manifest-*.txt"), "the bag has no payload manifest");
        }
        fetch_list.report_unlisted(parsed);

        // Whatever lies outside the payload is a tag file, and needs no checksum (section 2.2.4).
        parsed.zones.insert(root.folder.clone(), Zone::Exempt);
        // The payload folder must exist (section 2.1.2). From 1.0 on, each payload manifest must list
        // every file in it, where earlier versions ask for only one of them to do so (section 3).
        let payload = root.folder.join(PAYLOAD_FOLDER);
        parsed.required_folders.push(payload.clone());
        let by_each = declaration.is_1_0_or_later;
        parsed.zones.insert(
            payload,
            Zone::Sealed { manifests: payload_manifests, by_each, lists_system_files: true, totals },
        );
    }
}

struct ManifestFile<'a> {
    path: &'a MemberPath,
    name: ManifestName<'a>,
}

fn find_manifests<'a>(root: &'a Root) -> Vec<ManifestFile<'a>> {
    let mut manifests = Vec::new();
    for path in root.top_records() {
        if let Some(name) = ManifestName::of(path.name()) {
            manifests.push(ManifestFile { path, name });
        }
    }
    manifests
}

/// Adds the claims of every manifest that can be read, and returns the indexes of the payload manifests.
fn add_manifests(
    files: &[ManifestFile],
    root: &Root,
    declaration: &Declaration,
    fetch_list: &mut FetchList,
    parsed: &mut ParsedRecords,
) -> Vec<usize> {
    let mut payload_manifests = Vec::new();
    for file in files {
        let Some(bytes) = root.open(file.path, parsed) else { continue };
        let mut manifest = manifest::read(file.path, file.name, bytes, declaration, parsed);
        match file.name.kind {
            ManifestKind::Payload => {
                fetch_list.mark_fetchable(&mut manifest);
                payload_manifests.push(parsed.add_manifest(manifest));
            }
            ManifestKind::Tag => {
                parsed.add_manifest(manifest);
            }
        }
    }
    payload_manifests
}
