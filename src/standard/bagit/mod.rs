//! BagIt 0.93 to 1.0 (RFC 8493).

mod manifest;
mod tags;

use bstr::ByteSlice;

use self::tags::Declaration;
use super::{ParsedRecords, Place, Role, Root, Standard, Zone};
use crate::model::{Algorithm, Code, MemberPath, limits};

const DECLARATION: &str = "bagit.txt";
const PAYLOAD: &str = "data";

pub struct BagIt;

/// Whether a file name is a tag manifest's, and the algorithm that it names.
fn manifest_name(name: &[u8]) -> Option<(bool, &str)> {
    let untagged = name.strip_prefix(b"tag");
    let algorithm = untagged.unwrap_or(name).strip_prefix(b"manifest-")?.strip_suffix(b".txt")?;
    Some((untagged.is_some(), algorithm.to_str().ok()?))
}

impl Standard for BagIt {
    fn role(&self, name: &[u8]) -> Option<Role> {
        match (name, manifest_name(name)) {
            (b"bagit.txt", _) => Some(Role::Marker),
            (_, Some((_, algorithm))) if Algorithm::named(algorithm).is_some() => Some(Role::Marker),
            (b"bag-info.txt" | b"package-info.txt" | b"fetch.txt", _) | (_, Some(_)) => Some(Role::Record),
            _ => None,
        }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        if !root.top_records().any(|path| self.role(path.name()) == Some(Role::Marker)) {
            return;
        }
        parsed.follows("bagit");
        let declaration = Declaration::read(root, parsed);
        let totals = tags::read_info(root, &declaration, parsed);
        let mut fetchable = manifest::read_fetch_list(root, &declaration, parsed);
        let manifests: Vec<(&MemberPath, (bool, &str))> =
            root.top_records().filter_map(|path| Some((path, manifest_name(path.name())?))).collect();
        if let Some((path, _)) = manifests.get(limits::MANIFESTS) {
            let message = format!("the bag has more than {} manifests", limits::MANIFESTS);
            return parsed.report(path, Place::Unknown, Code::LimitExceeded, message);
        }
        let mut payload_manifests = Vec::new();
        for &(path, (is_tag_manifest, algorithm)) in &manifests {
            let Some(bytes) = root.open(path, parsed) else { continue };
            let mut manifest = manifest::read(path, bytes, algorithm, is_tag_manifest, &declaration, parsed);
            if !is_tag_manifest {
                fetchable.mark(&mut manifest);
            }
            let index = parsed.add(manifest);
            if !is_tag_manifest {
                payload_manifests.push(index);
            }
        }
        if manifests.iter().all(|(_, (is_tag_manifest, _))| *is_tag_manifest) {
            parsed.lacks(&root.folder.join("manifest-*.txt"), "the bag has no payload manifest");
        }
        fetchable.report_unlisted(parsed);
        let payload = root.folder.join(PAYLOAD);
        parsed.required_folders.push(payload.clone());
        parsed.zones.insert(root.folder.clone(), Zone::Exempt);
        parsed.zones.insert(
            payload,
            Zone::Sealed {
                manifests: payload_manifests,
                by_each: declaration.is_final,
                strict: true,
                totals,
            },
        );
    }
}
