//! The claims that a descriptor's resources make.

use serde_json::Value;

use super::{paths_of, size_of, statistic, text_of};
use crate::{
    model::{Algorithm, Code, Digest, MemberPath},
    standard::{
        Claim, Joined, Manifest, ParsedRecords, Place,
        parsed_records::{is_url, leaves_package},
    },
};

/// `manifest` must be the next that is added to the parsed.
pub fn add_claims(index: usize, resource: &Value, manifest: &mut Manifest, parsed: &mut ParsedRecords) {
    let (path, place) = (&manifest.record, Place::Resource(index as u32));
    let parts = paths_of(resource);
    let (urls, local): (Vec<&str>, Vec<&str>) = parts
        .iter()
        .filter(|part| !leaves_package(part.as_bytes()) || is_url(part))
        .partition(|part| is_url(part));
    for url in urls {
        parsed.findings.push(place.finding(
            path,
            Code::ContentElsewhere,
            format!("a resource lives at {url}"),
        ));
    }
    let (digests, size) = (digests(path, resource, place, parsed), size_of(resource));
    let first = manifest.claims.len();
    if let ([name], 1) = (&local[..], parts.len()) {
        manifest
            .claims
            .extend(digests.into_iter().map(|digest| Claim { size, ..Claim::new(name, digest, place) }));
        return;
    }
    manifest.claims.extend(local.iter().map(|name| Claim::new(name, None, place)));
    if !parts.is_empty() && local.len() == parts.len() {
        let joined = |digest| Joined {
            manifest: parsed.manifests.len(),
            parts: first..manifest.claims.len(),
            digest,
            size,
        };
        let claims: Vec<_> =
            digests.into_iter().filter(|digest| digest.is_some() || size.is_some()).map(joined).collect();
        parsed.joined.extend(claims);
    }
}

/// Every digest of a resource, or a single `None`.
fn digests(
    path: &MemberPath,
    resource: &Value,
    place: Place,
    parsed: &mut ParsedRecords,
) -> Vec<Option<Digest>> {
    let hash = statistic(resource, "hash").and_then(Value::as_str).map(|hash| {
        let by_length = Algorithm::with_hex_length(hash.trim().len()).unwrap_or(Algorithm::Md5).name();
        hash.split_once(':').unwrap_or((text_of(resource, "hashing").unwrap_or(by_length), hash))
    });
    // frictionless-py 5 wrote these.
    let by_name = ["md5", "sha256"]
        .into_iter()
        .filter_map(|algorithm| Some((algorithm, text_of(resource.get("stats")?, algorithm)?)));
    let earlier = parsed.findings.len();
    let mut digests: Vec<_> = hash
        .into_iter()
        .chain(by_name)
        .map(|(algorithm, hex)| parsed.digest(path, place, algorithm, hex.as_bytes()))
        .collect();
    let key = if resource.get("hash").is_some() { "/hash" } else { "/stats" };
    parsed.findings[earlier..]
        .iter_mut()
        .filter_map(|finding| finding.pointer.as_mut())
        .for_each(|pointer| pointer.push_str(key));
    if digests.is_empty() {
        digests.push(None);
    }
    digests
}
