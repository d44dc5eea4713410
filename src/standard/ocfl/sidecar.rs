//! Each inventory has a sidecar, such as `inventory.json.sha512`, that holds its digest (section 3.6).

use encoding_rs::UTF_8;

use super::{
    names::{INVENTORY, INVENTORY_ALGORITHMS, SIDECAR_START},
    reporter::{finding, report_member, report_missing},
};
use crate::{
    model::{Algorithm, Code, Digest, MemberPath},
    standard::{Claim, Manifest, ParsedRecords, Place, Root, lines},
};

/// Adds the claims of the sidecars in a folder. `own_algorithm` is the one that the inventory there names.
///
/// Without it, any sidecar is read, since a sidecar can show that its inventory was damaged or lost.
pub fn read_all(root: &Root, folder: &MemberPath, own_algorithm: Option<&str>, parsed: &mut ParsedRecords) {
    if let Some(algorithm) = own_algorithm
        && !read(root, folder, algorithm, parsed)
    {
        report_missing(parsed, "E058", &path_in(folder, algorithm), "the inventory's own digest is absent");
    }
    for algorithm in INVENTORY_ALGORITHMS.into_iter().filter(|&other| Some(other) != own_algorithm) {
        if read(root, folder, algorithm, parsed) && own_algorithm.is_some() {
            let message = "the sidecar has another algorithm than its inventory";
            report_member(parsed, "E059", &path_in(folder, algorithm), message);
        }
    }
}

pub fn path_in(folder: &MemberPath, algorithm: &str) -> MemberPath {
    folder.join(format!("{SIDECAR_START}{algorithm}"))
}

/// Returns the digest in a sidecar, if it starts with one.
pub fn digest_in(bytes: &[u8], algorithm: &str) -> Option<Digest> {
    let text = lines::decode(bytes, UTF_8);
    let hex = text.trim_ascii().split(u8::is_ascii_whitespace).next()?;
    Digest::from_hex(Algorithm::named(algorithm)?, hex)
}

/// Reads one sidecar, and says whether it is there.
fn read(root: &Root, folder: &MemberPath, algorithm: &str, parsed: &mut ParsedRecords) -> bool {
    let path = path_in(folder, algorithm);
    let Some(bytes) = root.open(&path, parsed) else {
        // A sidecar that is there has become a record, even if it could not be read.
        return parsed.records.contains(&path);
    };
    let digest = digest_in(bytes, algorithm);
    let text = lines::decode(bytes, UTF_8);
    let (_, name) = lines::first_word(text.trim_ascii());
    if digest.is_none() || name != INVENTORY.as_bytes() {
        let message = "the sidecar must hold a digest, a space and \"inventory.json\"";
        parsed.add_finding(finding(Code::RecordMalformed, "E061", message).in_record(&path).at_line(1));
    }
    let claims = vec![Claim::new(INVENTORY, digest, Place::Line(1))];
    parsed.add_manifest(Manifest { claims, rule_for_claims: Some("E060"), ..Manifest::new(&path) });
    true
}
