//! A bag's manifests and `fetch.txt`.

use bstr::ByteSlice;
use encoding_rs::UTF_8;

use super::{PAYLOAD, tags::Declaration};
use crate::{
    model::{Algorithm, Code, Digest, Map, MemberPath, text},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Root, Spelling, lines, parsed_records::leaves_package,
    },
};

/// A manifest's path without what checksum tools put before it.
fn bare(name: &[u8]) -> &[u8] {
    let name = name.strip_prefix(b"*").unwrap_or(name);
    name.strip_prefix(b"./").or(name.strip_prefix(b".\\")).unwrap_or(name)
}

fn is_payload(name: &[u8]) -> bool {
    matches!(name.strip_prefix(PAYLOAD.as_bytes()), Some([b'/' | b'\\', ..]))
}

fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", text::excerpt(&text::from_bytes(bytes)))
}

pub fn read(
    path: &MemberPath,
    bytes: &[u8],
    algorithm_name: &str,
    is_tag_manifest: bool,
    declaration: &Declaration,
    parsed: &mut ParsedRecords,
) -> Manifest {
    let mut manifest = Manifest::new(path);
    manifest.spellings.extend(declaration.is_final.then_some(Spelling::BagPercent));
    manifest.spellings.push(Spelling::BagPercentOtherwise { decode: !declaration.is_final });
    manifest.spellings.extend((declaration.encoding != UTF_8).then_some(Spelling::Raw(declaration.encoding)));
    manifest.spellings.extend([Spelling::BareReturn, Spelling::Decorated]);
    let algorithm = Algorithm::named(algorithm_name);
    if algorithm.is_none() {
        parsed.unknown_algorithm(path, Place::Unknown, algorithm_name);
    }
    let content = declaration.decode(path, bytes, parsed);
    let mut seen: Map<&[u8], u32> = Map::default();
    let mut has_prefixes = false;
    for (line, bytes) in lines::numbered(&content) {
        let mut report = |code, message: String| parsed.report(path, Place::Line(line), code, message);
        let (hex, written) = lines::first_word(bytes);
        let name = bare(written);
        let digest = algorithm.and_then(|algorithm| Digest::from_hex(algorithm, hex));
        if name.is_empty() || (digest.is_none() && algorithm.is_some()) {
            report(
                Code::RecordMalformed,
                format!("{} is not a {algorithm_name} digest followed by a path", quoted(bytes)),
            );
            if !is_payload(name) {
                continue;
            }
        }
        if leaves_package(name) {
            report(Code::UnsafePath, format!("{} leaves the bag", quoted(name)));
            continue;
        }
        if is_payload(name) == is_tag_manifest {
            let rule = if is_tag_manifest {
                "a tag manifest must not list payload"
            } else {
                "a payload manifest must list only what is under data/"
            };
            report(Code::RuleBroken, format!("{rule}, but it lists {}", quoted(name)));
        }
        if let Some(earlier) = seen.insert(name, line) {
            let code = if declaration.is_final { Code::RuleBroken } else { Code::RecordTolerated };
            report(code, format!("{} is already listed in line {earlier}", quoted(name)));
        }
        if name != written && !std::mem::replace(&mut has_prefixes, true) {
            report(Code::RecordTolerated, "its paths start with \"*\" or \"./\"".into());
        }
        manifest.claims.push(Claim::new(name, digest, Place::Line(line)));
    }
    manifest
}

#[derive(Default)]
pub struct FetchList {
    path: MemberPath,
    /// Each decoded name, with its line and whether a manifest lists it.
    names: Map<Vec<u8>, (u32, bool)>,
}

/// Tools differ on whether these names are encoded, so both sides are compared decoded, and trimmed.
fn fetch_key(name: &[u8]) -> Vec<u8> {
    percent_encoding::percent_decode(name.trim_ascii_end()).collect::<Vec<u8>>().replace("\\", "/")
}

pub fn read_fetch_list(root: &Root, declaration: &Declaration, parsed: &mut ParsedRecords) -> FetchList {
    let Some(path) = root.find("fetch.txt") else { return FetchList::default() };
    let content = declaration.decode(&path, root.open(&path, parsed).unwrap_or_default(), parsed);
    let mut names = Map::default();
    for (line, bytes) in lines::numbered(&content) {
        let mut report = |code, message: String| parsed.report(&path, Place::Line(line), code, message);
        let (length, name) = lines::first_word(lines::first_word(bytes).1);
        let name = bare(name);
        if name.is_empty() || (length != b"-" && !length.iter().all(u8::is_ascii_digit)) {
            report(Code::RecordMalformed, format!("{} is not a URL, a length and a path", quoted(bytes)));
        } else if leaves_package(name) {
            report(Code::UnsafePath, format!("{} leaves the bag", quoted(name)));
        } else if !is_payload(name) {
            report(
                Code::RuleBroken,
                format!("only payload may be fetched, but {} is not under data/", quoted(name)),
            );
        } else {
            names.insert(fetch_key(name), (line, false));
        }
    }
    FetchList { path, names }
}

impl FetchList {
    pub fn mark(&mut self, manifest: &mut Manifest) {
        if self.names.is_empty() {
            return;
        }
        for claim in &mut manifest.claims {
            if let Some((_, listed)) = self.names.get_mut(&fetch_key(&claim.name)) {
                (claim.fetchable, *listed) = (true, true);
            }
        }
    }

    pub fn report_unlisted(self, parsed: &mut ParsedRecords) {
        let mut unlisted: Vec<_> = self
            .names
            .iter()
            .filter(|(_, (_, listed))| !listed)
            .map(|(name, (line, _))| (*line, name))
            .collect();
        unlisted.sort();
        for (line, name) in unlisted {
            parsed.report(
                &self.path,
                Place::Line(line),
                Code::RuleBroken,
                format!("{} is to be fetched, but no manifest lists it", quoted(name)),
            );
        }
    }
}
