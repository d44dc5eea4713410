//! A resource claims that its file has a `hash` and a size in `bytes`. If its `path` is an array, the
//! claim is about all those files joined together (Data Resource, "Multiple Files"). The claims are made
//! here, whatever rules the resource breaks.

use serde_json::Value;

use super::properties::{TABLE_DESCRIPTORS, paths_of, size_of, statistic, text_of};
use crate::{
    model::{Algorithm, Code, Digest, MemberPath, Set},
    standard::{
        Claim, JoinedClaim, Manifest, ParsedRecords, Place,
        paths::{has_scheme, is_url, leaves_package},
        root::KindAt,
    },
};

/// frictionless-py 5 wrote digests under these keys of `stats`.
const STATS_ALGORITHMS: [&str; 2] = ["md5", "sha256"];

/// Adds the claims of the resource at `index`. Joined claims refer to `manifest` by its index, so it must
/// be the next manifest that is added to `parsed`.
pub fn add_claims(index: usize, resource: &Value, manifest: &mut Manifest, parsed: &mut ParsedRecords) {
    let place = Place::Resource(index as u32);
    let parts = paths_of(resource);
    let local_parts = keep_local(&parts, &manifest.record, place, parsed);
    let digests = read_digests(resource, &manifest.record, place, parsed);
    let size = size_of(resource);
    let is_all_local = !parts.is_empty() && local_parts.len() == parts.len();

    if is_all_local && let [only] = local_parts[..] {
        for digest in digests {
            manifest.claims.push(Claim::new(only, digest, place).with_size(size));
        }
        return;
    }

    // Each part must exist. The digest and the size can be checked only if no part lies elsewhere.
    let first_part = manifest.claims.len();
    for part in local_parts {
        manifest.claims.push(Claim::new(part, None, place));
    }
    if !is_all_local {
        return;
    }
    for digest in digests {
        if digest.is_some() || size.is_some() {
            let parts = first_part..manifest.claims.len();
            parsed.joined.push(JoinedClaim { manifest: parsed.manifests.len(), parts, digest, size });
        }
    }
}

/// Claims that the files with a resource's schema and dialect exist. Many resources may share such a file, so
/// `claimed` has those that have a claim already.
pub fn add_table_descriptors(
    index: usize,
    resource: &Value,
    claimed: &mut Set<Box<str>>,
    manifest: &mut Manifest,
    kind_at: KindAt,
    parsed: &mut ParsedRecords,
) {
    let place = Place::Resource(index as u32);
    for reference in TABLE_DESCRIPTORS.iter().filter_map(|key| text_of(resource, key)) {
        // A reference may end in a JSON pointer, and with nothing before that it means the descriptor.
        let path = reference.split_once("#/").map_or(reference, |(path, _)| path);
        let is_in_package = !path.is_empty() && !has_scheme(path) && !leaves_package(path.as_bytes());
        if !is_in_package || !claimed.insert(path.into()) {
            continue;
        }
        if let Some(moved_to) = place_in_format_folder(path, &manifest.base, kind_at) {
            let message = format!("{path} lies at {moved_to}, where other tools will not look for it");
            parsed.report(&manifest.record, place, Code::RecordTolerated, message);
        } else {
            manifest.claims.push(Claim::new(path, None, place));
        }
    }
}

/// Returns where a file lies if it is absent from the top, and is in the folder of its format. Zips that
/// `pack` wrote in version 0.1.0 hold a schema so, and they have lost nothing.
fn place_in_format_folder(path: &str, top: &MemberPath, kind_at: KindAt) -> Option<String> {
    let (_, extension) = path.rsplit_once('.')?;
    let moved_to = format!("{}/{path}", extension.to_lowercase());
    let has_moved = kind_at(&top.join(path)).is_none() && kind_at(&top.join(&moved_to)).is_some();
    has_moved.then_some(moved_to)
}

/// Returns the parts that lie in the package, and reports each URL. A path that leaves the package is
/// left to the rules to report.
fn keep_local<'v>(
    parts: &[&'v str],
    record: &MemberPath,
    place: Place,
    parsed: &mut ParsedRecords,
) -> Vec<&'v str> {
    let mut local_parts = Vec::new();
    for &part in parts {
        if is_url(part) {
            let message = format!("a resource lives at {part}");
            parsed.findings.push(place.finding(record, Code::ContentElsewhere, message));
        } else if !leaves_package(part.as_bytes()) {
            local_parts.push(part);
        }
    }
    local_parts
}

/// Returns the digest for each claim that the resource makes. A digest that cannot be read gives a claim
/// without one, and so does a resource that has no digest at all.
fn read_digests(
    resource: &Value,
    record: &MemberPath,
    place: Place,
    parsed: &mut ParsedRecords,
) -> Vec<Option<Digest>> {
    let first_new_finding = parsed.findings.len();
    let mut digests = Vec::new();
    if let Some(hash) = statistic(resource, "hash").and_then(Value::as_str) {
        let (algorithm, hex) = split_hash(hash, resource);
        // frictionless-py writes `sha256:None` where it had no bytes to hash, as for inline data.
        if hex == "None" {
            parsed.report(record, place, Code::RecordTolerated, "the hash \"None\" counts as absent");
        } else {
            digests.push(parsed.read_digest(record, place, algorithm, hex.as_bytes()));
        }
    }
    if let Some(stats) = resource.get("stats") {
        for algorithm in STATS_ALGORITHMS {
            if let Some(hex) = text_of(stats, algorithm) {
                digests.push(parsed.read_digest(record, place, algorithm, hex.as_bytes()));
            }
        }
    }

    // The findings on these digests point to the resource, and can point to its property.
    let property = if resource.get("hash").is_some() { "/hash" } else { "/stats" };
    for finding in &mut parsed.findings[first_new_finding..] {
        if let Some(pointer) = &mut finding.pointer {
            pointer.push_str(property);
        }
    }

    if digests.is_empty() {
        digests.push(None);
    }
    digests
}

/// Splits a hash into the name of its algorithm and its digits. A hash without a prefix such as `sha1:`
/// is MD5 (Data Resource, "hash"), but we first go by the older property `hashing`, and by the length.
fn split_hash<'v>(hash: &'v str, resource: &'v Value) -> (&'v str, &'v str) {
    if let Some((algorithm, hex)) = hash.split_once(':') {
        return (algorithm, hex);
    }
    if let Some(algorithm) = text_of(resource, "hashing") {
        return (algorithm, hash);
    }
    let algorithm = Algorithm::with_hex_length(hash.trim().len()).unwrap_or(Algorithm::Md5);
    (algorithm.name(), hash)
}
