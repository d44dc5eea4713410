//! The AIP profile is a set of rules on how an archival package is packed, laid out and named.
//! `docs/profiles.md` states the rules. Each rule has a finding code of its own.
//!
//! Only the rule on compression reads members again. The others go by the listing and the description.

use std::path::Path;

use bstr::ByteSlice;
use flate2::{Compress, Compression, FlushCompress};

use super::{
    matching::MatchedClaims,
    non_content::is_readme_or_licence,
    read::{PackageReader, read_start},
    survey::Survey,
};
use crate::{
    container::{Container, Content},
    model::{Code, Description, Fault, FaultKind, Finding, Kind, Map, Member, MemberPath, file_name, text},
};

/// At most this much of a member is deflated again.
const SAMPLE_BYTES: usize = 4 << 20;
/// Deflaters of equal effort differ by a few percent either way.
const TOLERANCE: f64 = 1.06;
/// Before the tolerance applies, a member is allowed this many bytes more than our own deflater needs.
const SLACK_BYTES: usize = 64;
/// The member is also allowed one more byte for so many bytes of its sample.
const SAMPLE_BYTES_PER_SLACK_BYTE: usize = 1000;

/// A property whose label holds one of these words changes over time.
const MUTABLE_WORDS: [&str; 9] = [
    "lastaudit",
    "auditdate",
    "lastverified",
    "lastchecked",
    "lastfixity",
    "lastaccess",
    "accesscount",
    "downloadcount",
    "viewcount",
];

/// Gives a finding for each breach of the profile by the package at `path`.
pub fn check(
    path: &Path,
    reader: &PackageReader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<Vec<Finding>, Fault> {
    let mut findings = Vec::new();
    check_container(survey, &mut findings);
    if survey.container == Container::Zip {
        check_compression(reader, survey, &mut findings)?;
    }
    check_layout(survey, matched, &mut findings);
    check_extensions(survey, matched, &mut findings);
    check_identifier(path, &matched.parsed.description, &mut findings);
    check_mutable_metadata(&matched.parsed.description, &mut findings);
    Ok(findings)
}

fn check_container(survey: &Survey, findings: &mut Vec<Finding>) {
    if survey.container == Container::Zip {
        for &ordinal in &survey.contents.in_other_methods {
            let mut finding = Finding::new(Code::AipContainer, "it is neither deflated nor stored");
            finding.member = survey.members().get(ordinal).map(|member| member.path.clone());
            findings.push(finding);
        }
    } else {
        let message = format!("it is a {}, not a zip", survey.container.name());
        findings.push(Finding::new(Code::AipContainer, message));
    }
    if survey.contents.has_prefix {
        findings.push(Finding::new(Code::AipSelfExtracting, "something precedes the zip's first entry"));
    }
}

/// Deflates each member again as zlib would at level 9, and reports those that are clearly larger in the zip.
fn check_compression(
    reader: &PackageReader,
    survey: &Survey,
    findings: &mut Vec<Finding>,
) -> Result<(), Fault> {
    let testable = survey.members().iter().filter(|member| is_compression_testable(member));
    let ordinals: Vec<usize> = testable.map(|member| member.ordinal).collect();
    let mut sample = Vec::new();
    // A sample that does not fit here did not shrink, and so gives no finding whatever its exact length.
    let mut output = vec![0; SAMPLE_BYTES];
    reader.read_again(survey, &ordinals, &mut |member: &Member, content: &mut Content| {
        read_start(content, SAMPLE_BYTES, &mut sample);
        let slack = SLACK_BYTES + sample.len() / SAMPLE_BYTES_PER_SLACK_BYTE;
        let allowed = deflated_length(&sample, &mut output)? + slack as u64;
        let packed = member.packed.unwrap_or(0).min(sample.len() as u64);
        if packed as f64 > allowed as f64 * TOLERANCE {
            let message = "deflate at level 9 would make it clearly smaller";
            findings.push(Finding::new(Code::AipCompression, message).about(&member.path));
        }
        Ok(())
    })?;
    Ok(())
}

/// Of a large member only the start is deflated. That shows whether the member should have been compressed
/// at all, but not how well it was compressed.
fn is_compression_testable(member: &Member) -> bool {
    let fits_in_sample = member.size <= SAMPLE_BYTES as u64;
    let is_uncompressed = member.packed.is_some_and(|packed| packed >= member.size);
    member.kind == Kind::File && (fits_in_sample || is_uncompressed)
}

/// The length of `bytes` as a zlib stream of level 9, or the length of `output` if that is less.
fn deflated_length(bytes: &[u8], output: &mut [u8]) -> Result<u64, Fault> {
    let with_zlib_header = true;
    let mut deflater = Compress::new(Compression::best(), with_zlib_header);
    deflater
        .compress(bytes, output, FlushCompress::Finish)
        .map_err(|error| Fault::new(FaultKind::Internal, error))?;
    Ok(deflater.total_out())
}

/// The files that the rules on layout and extensions apply to.
fn content_files<'a>(survey: &'a Survey, matched: &MatchedClaims) -> impl Iterator<Item = &'a MemberPath> {
    let files = survey.members().iter().filter(|member| member.kind.is_file()).map(|member| &member.path);
    files.filter(|path| {
        let is_readme_at_root = is_readme_or_licence(path.name()) && path.parent() == matched.root;
        !matched.parsed.records.contains(*path) && !is_readme_at_root
    })
}

fn check_layout(survey: &Survey, matched: &MatchedClaims, findings: &mut Vec<Finding>) {
    if !matched.root.is_top() {
        let message = format!("the metadata is not at the top, but in {}", matched.root.text());
        findings.push(Finding::new(Code::AipLayout, message));
    }
    for path in content_files(survey, matched) {
        if path.parent() == matched.root {
            let message = "it lies at the top, not in its format's folder";
            findings.push(Finding::new(Code::AipLayout, message).about(path));
        }
    }
}

/// Each file must have an extension, spelled as the first file of the same format spells it.
fn check_extensions(survey: &Survey, matched: &MatchedClaims, findings: &mut Vec<Finding>) {
    let mut first_spellings: Map<String, &[u8]> = Map::default();
    for path in content_files(survey, matched) {
        let Some(extension) = extension_of(path.name()) else {
            findings.push(Finding::new(Code::AipMemberName, "its name has no extension").about(path));
            continue;
        };
        let first_spelling = *first_spellings.entry(format_of(extension)).or_insert(extension);
        if extension != first_spelling {
            let message = format!("other files of its format end in .{}", text::from_bytes(first_spelling));
            findings.push(Finding::new(Code::AipMemberName, message).about(path));
        }
    }
}

fn extension_of(name: &[u8]) -> Option<&[u8]> {
    let (stem, extension) = name.rsplit_once_str(".")?;
    if stem.is_empty() || extension.is_empty() { None } else { Some(extension) }
}

/// Images go by their media type, so `jpg` and `jpeg` are one format. Other files go by their extension in
/// lower case.
fn format_of(extension: &[u8]) -> String {
    let lower_case = extension.to_str_lossy().to_lowercase();
    match mime_guess::from_ext(&lower_case).first_raw() {
        Some(media_type) if media_type.starts_with("image/") => media_type.into(),
        _ => lower_case,
    }
}

fn check_identifier(path: &Path, description: &Description, findings: &mut Vec<Finding>) {
    let Some(id) = &description.id else {
        findings.push(Finding::new(Code::AipMetadata, "the package holds no metadata with an identifier"));
        return;
    };
    let id = text::file_name_for(id.strip_prefix("urn:uuid:").unwrap_or(id));
    if !text::from_bytes(file_name(path)).contains(&id) {
        let message = format!("the file name does not contain the identifier {id}");
        findings.push(Finding::new(Code::AipName, message));
    }
}

fn check_mutable_metadata(description: &Description, findings: &mut Vec<Finding>) {
    for (label, _value) in &description.fields {
        let letters = label.to_lowercase().replace(['-', '_', ' '], "");
        if MUTABLE_WORDS.iter().any(|word| letters.contains(word)) {
            let message = format!("the property {label} changes over time");
            findings.push(Finding::new(Code::AipMutableMetadata, message));
        }
    }
}
