//! BagIt 0.93 to 1.0 (RFC 8493).

mod manifest;
mod tags;

use bstr::ByteSlice;

use self::tags::Declaration;
use super::{Place, Role, Root, Standard, Testimony, Zone};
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

    fn testify(&self, root: &mut Root, testimony: &mut Testimony) {
        if !root.top_records().any(|path| self.role(path.name()) == Some(Role::Marker)) {
            return;
        }
        testimony.follows("bagit");
        let declaration = Declaration::read(root, testimony);
        let totals = tags::read_info(root, &declaration, testimony);
        let mut fetchable = manifest::read_fetch_list(root, &declaration, testimony);
        let manifests: Vec<(&MemberPath, (bool, &str))> =
            root.top_records().filter_map(|path| Some((path, manifest_name(path.name())?))).collect();
        if let Some((path, _)) = manifests.get(limits::MANIFESTS) {
            let message = format!("the bag has more than {} manifests", limits::MANIFESTS);
            return testimony.report(path, Place::Unknown, Code::LimitExceeded, message);
        }
        let mut witnesses = Vec::new();
        for &(path, (is_tag_manifest, algorithm)) in &manifests {
            let Some(bytes) = root.open(path, testimony) else { continue };
            let mut witness =
                manifest::read(path, bytes, algorithm, is_tag_manifest, &declaration, testimony);
            if !is_tag_manifest {
                fetchable.mark(&mut witness);
            }
            let index = testimony.add(witness);
            witnesses.extend((!is_tag_manifest).then_some(index));
        }
        if manifests.iter().all(|(_, (is_tag_manifest, _))| *is_tag_manifest) {
            testimony.lacks(&root.folder.join("manifest-*.txt"), "the bag has no payload manifest");
        }
        fetchable.report_unlisted(testimony);
        let payload = root.folder.join(PAYLOAD);
        testimony.required_folders.push(payload.clone());
        testimony.zones.insert(root.folder.clone(), Zone::Exempt);
        testimony
            .zones
            .insert(payload, Zone::Sealed { witnesses, by_each: declaration.is_final, strict: true, totals });
    }
}
