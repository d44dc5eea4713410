//! A bag's manifest has a digest and a path on each line, and names its algorithm in its file name. A
//! payload manifest lists what is under `data/` (RFC 8493, section 2.1.3), and a tag manifest lists the
//! other files (section 2.2.1). Each line that is not blank gives a claim, a finding or both.

use bstr::ByteSlice;

use super::{
    declaration::Declaration,
    encoding::TagEncoding,
    paths::{is_payload, without_tool_prefix},
};
use crate::{
    model::{Algorithm, Code, Digest, Map, MemberPath},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Spelling, leaves_package,
        lines::{self, quoted},
        undecorated,
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum ManifestKind {
    Payload,
    Tag,
}

/// What a name such as `manifest-md5.txt` or `tagmanifest-sha512.txt` says.
#[derive(Clone, Copy)]
pub struct ManifestName<'a> {
    pub kind: ManifestKind,
    /// The algorithm as it is written, which we may not know.
    pub algorithm: &'a str,
}

impl<'a> ManifestName<'a> {
    pub fn of(file_name: &'a [u8]) -> Option<Self> {
        let (kind, rest) = match file_name.strip_prefix(b"tag") {
            Some(rest) => (ManifestKind::Tag, rest),
            None => (ManifestKind::Payload, file_name),
        };
        let algorithm = rest.strip_prefix(b"manifest-")?.strip_suffix(b".txt")?;
        Some(Self { kind, algorithm: algorithm.to_str().ok()? })
    }
}

/// Reads one manifest. If its algorithm is unknown, its claims say only that the files exist.
pub fn read(
    path: &MemberPath,
    manifest_name: ManifestName,
    bytes: &[u8],
    declaration: &Declaration,
    parsed: &mut ParsedRecords,
) -> Manifest {
    let algorithm = Algorithm::named(manifest_name.algorithm);
    if algorithm.is_none() {
        parsed.report_unknown_algorithm(path, Place::Unknown, manifest_name.algorithm);
    } else {
        check_algorithm_name(path, manifest_name.algorithm, declaration, parsed);
    }
    let content = declaration.decode(path, bytes, parsed);
    let mut parser = ManifestParser {
        path,
        manifest_name,
        algorithm,
        declaration,
        parsed,
        last_line_of: Map::default(),
        has_reported_prefix: false,
    };
    let mut manifest = Manifest { spellings: spellings(declaration), ..Manifest::new(path) };
    for (number, line) in lines::numbered(&content) {
        if let Some(claim) = parser.read_line(number, line) {
            manifest.claims.push(claim);
        }
    }
    manifest
}

/// A manifest's name has the algorithm in lower case and without punctuation (section 2.4).
fn check_algorithm_name(
    path: &MemberPath,
    name: &str,
    declaration: &Declaration,
    parsed: &mut ParsedRecords,
) {
    let normal = name.replace(|character: char| !character.is_ascii_alphanumeric(), "").to_ascii_lowercase();
    if name == normal {
        return;
    }
    // bagit-python uses Python's names, such as `sha3_256`.
    let is_pythons = name.replace('_', "") == normal;
    let code = if is_pythons { Code::RecordTolerated } else { declaration.must_from_1_0() };
    parsed.report(path, Place::Unknown, code, format!("its name must spell the algorithm \"{normal}\""));
}

/// From 1.0 on, a tag manifest must list every payload manifest (section 2.2.1).
pub fn check_lists_payload_manifests(
    tag_manifest: &Manifest,
    payload_manifests: &[&MemberPath],
    declaration: &Declaration,
    parsed: &mut ParsedRecords,
) {
    let mut omitted = payload_manifests.to_vec();
    for claim in &tag_manifest.claims {
        let name = undecorated(&claim.name);
        omitted.retain(|path| path.name() != name);
    }
    for path in omitted {
        let message = format!("the tag manifest does not list the payload manifest {}", quoted(path.name()));
        parsed.report(&tag_manifest.record, Place::Unknown, declaration.must_from_1_0(), message);
    }
}

fn spellings(declaration: &Declaration) -> Vec<Spelling> {
    let mut spellings = if declaration.is_1_0_or_later {
        vec![Spelling::BagPercent, Spelling::BagPercentOtherwise { decode: false }]
    } else {
        vec![Spelling::BagPercentOtherwise { decode: true }]
    };
    if let TagEncoding::Legacy(charset) = declaration.encoding {
        spellings.push(Spelling::Raw(charset));
    }
    spellings.push(Spelling::BareReturn);
    spellings.push(Spelling::Decorated);
    spellings
}

struct ManifestParser<'a> {
    path: &'a MemberPath,
    manifest_name: ManifestName<'a>,
    algorithm: Option<Algorithm>,
    declaration: &'a Declaration,
    parsed: &'a mut ParsedRecords,
    /// For each path so far, this has the number of the last line that listed it.
    last_line_of: Map<&'a [u8], u32>,
    has_reported_prefix: bool,
}

impl<'a> ManifestParser<'a> {
    fn read_line(&mut self, number: u32, line: &'a [u8]) -> Option<Claim> {
        let (hex, written_name) = lines::first_word(line);
        let name = without_tool_prefix(written_name);
        let digest = self.algorithm.and_then(|algorithm| Digest::from_hex(algorithm, hex));

        let has_bad_digest = if self.algorithm.is_some() { digest.is_none() } else { !lines::is_hex(hex) };
        if name.is_empty() || has_bad_digest {
            let algorithm = self.manifest_name.algorithm;
            let message = format!("{} is not a {algorithm} digest followed by a path", quoted(line));
            self.report(number, Code::RecordMalformed, message);
            // A payload file is still listed by such a line, and so must still exist.
            if !is_payload(name) {
                return None;
            }
        }
        // No path may lead out of the bag (section 5.1).
        if leaves_package(name) {
            self.report(number, Code::UnsafePath, format!("{} leaves the bag", quoted(name)));
            return None;
        }
        self.check_folder(number, name);
        self.check_is_no_tag_manifest(number, name);
        self.check_repetition(number, name);
        if name != written_name && !self.has_reported_prefix {
            self.has_reported_prefix = true;
            self.report(number, Code::RecordTolerated, "its paths start with \"*\" or \"./\"");
        }
        Some(Claim::new(name, digest, Place::Line(number)))
    }

    /// Each kind of manifest may list only its own kind of file (sections 2.1.3 and 2.2.1).
    fn check_folder(&mut self, number: u32, name: &[u8]) {
        let broken_rule = match self.manifest_name.kind {
            ManifestKind::Tag if is_payload(name) => "a tag manifest must not list payload",
            ManifestKind::Payload if !is_payload(name) => {
                "a payload manifest must list only what is under data/"
            }
            _ => return,
        };
        self.report(number, Code::RuleBroken, format!("{broken_rule}, but it lists {}", quoted(name)));
    }

    /// From 1.0 on, a tag manifest must not list a tag manifest (section 2.2.1).
    fn check_is_no_tag_manifest(&mut self, number: u32, name: &[u8]) {
        if self.manifest_name.kind != ManifestKind::Tag {
            return;
        }
        if ManifestName::of(&undecorated(name)).is_some_and(|listed| listed.kind == ManifestKind::Tag) {
            let message =
                format!("a tag manifest must not list a tag manifest, but it lists {}", quoted(name));
            self.report(number, self.declaration.must_from_1_0(), message);
        }
    }

    /// From 1.0 on, a manifest must list a file exactly once (section 2.1.3).
    fn check_repetition(&mut self, number: u32, name: &'a [u8]) {
        let Some(earlier) = self.last_line_of.insert(name, number) else { return };
        let code = self.declaration.must_from_1_0();
        self.report(number, code, format!("{} is already listed in line {earlier}", quoted(name)));
    }

    fn report(&mut self, number: u32, code: Code, message: impl Into<String>) {
        self.parsed.report(self.path, Place::Line(number), code, message);
    }
}
