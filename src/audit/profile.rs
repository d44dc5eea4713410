//! The AIP profile, one finding code for each rule. `docs/standards.md` states the rules.

use std::path::Path;

use bstr::ByteSlice;

use super::{MatchedClaims, Survey, incidental::is_front_matter, reader::Reader};
use crate::{
    container::{Container, Content},
    model::{Code, Fault, Finding, Kind, Map, Member, file_name, text},
};

const SAMPLE: usize = 4 << 20;
/// Deflaters of equal effort differ by a few percent either way.
const TOLERANCE: f64 = 1.06;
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

pub fn check(
    path: &Path,
    reader: &Reader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<Vec<Finding>, Fault> {
    let mut findings = Vec::new();
    let mut report = |code, message: &str, member: Option<&Member>| {
        findings.push(Finding {
            member: member.map(|member| member.path.clone()),
            ..Finding::new(code, message)
        });
    };
    if survey.container == Container::Zip {
        for &ordinal in &survey.contents.in_other_methods {
            report(Code::AipContainer, "it is neither deflated nor stored", survey.members().get(ordinal));
        }
        for ordinal in loosely_packed(reader, survey)? {
            report(
                Code::AipCompression,
                "deflate at level 9 would make it clearly smaller",
                survey.members().get(ordinal),
            );
        }
    } else {
        report(Code::AipContainer, &format!("it is a {}, not a zip", survey.container.name()), None);
    }
    if survey.contents.has_prefix {
        report(Code::AipSelfExtracting, "something precedes the zip's first entry", None);
    }
    let description = &matched.parsed.description;
    if !matched.root.is_top() {
        report(
            Code::AipLayout,
            &format!("the metadata is not at the top, but in {}", matched.root.text()),
            None,
        );
    }
    let mut spellings: Map<String, Vec<u8>> = Map::default();
    let files = survey
        .members()
        .iter()
        .filter(|member| member.kind.is_file() && !matched.parsed.records.contains(&member.path));
    for member in
        files.filter(|member| !(is_front_matter(member.path.name()) && member.path.parent() == matched.root))
    {
        if member.path.parent() == matched.root {
            report(Code::AipLayout, "it lies at the top, not in its format's folder", Some(member));
        }
        let Some((_, extension)) = member
            .path
            .name()
            .rsplit_once_str(".")
            .filter(|(stem, extension)| !stem.is_empty() && !extension.is_empty())
        else {
            report(Code::AipMemberName, "its name has no extension", Some(member));
            continue;
        };
        let lower_case = extension.to_str_lossy().to_lowercase();
        let image_type = mime_guess::from_ext(&lower_case)
            .first_raw()
            .filter(|media_type| media_type.starts_with("image/"));
        let usual =
            spellings.entry(image_type.map_or(lower_case, String::from)).or_insert_with(|| extension.into());
        if usual != extension {
            report(
                Code::AipMemberName,
                &format!("other files of its format end in .{}", text::from_bytes(usual)),
                Some(member),
            );
        }
    }
    let file_name = text::from_bytes(file_name(path));
    match description.id.as_deref().map(|id| text::file_name_for(id.strip_prefix("urn:uuid:").unwrap_or(id)))
    {
        None => report(Code::AipMetadata, "the package holds no metadata with an identifier", None),
        Some(id) if !file_name.contains(&id) => {
            report(Code::AipName, &format!("the file name does not contain the identifier {id}"), None)
        }
        Some(_) => {}
    }
    for (label, _) in &description.fields {
        let letters = label.to_lowercase().replace(['-', '_', ' '], "");
        if MUTABLE_WORDS.iter().any(|word| letters.contains(word)) {
            report(Code::AipMutableMetadata, &format!("the property {label} changes over time"), None);
        }
    }
    Ok(findings)
}

/// Deflates each member again as zlib would. Of a large one the start is tried, which tells only whether it should have been stored.
fn loosely_packed(reader: &Reader, survey: &Survey) -> Result<Vec<usize>, Fault> {
    let is_testable = |member: &&Member| {
        member.kind == Kind::File && (member.size <= SAMPLE as u64 || member.packed >= Some(member.size))
    };
    let ordinals: Vec<usize> =
        survey.members().iter().filter(is_testable).map(|member| member.ordinal).collect();
    let (mut loose, mut sample, mut output) =
        (Vec::new(), Vec::new(), vec![0; zlib_rs::compress_bound(SAMPLE)]);
    reader.revisit(survey, &ordinals, &mut |member: &Member, content: &mut Content| {
        sample.clear();
        while sample.len() < SAMPLE
            && let Some(bytes) = content.next_up_to(SAMPLE - sample.len())
        {
            sample.extend_from_slice(bytes);
        }
        let reference = zlib_rs::compress_slice(&mut output, &sample, zlib_rs::DeflateConfig::new(9)).0.len()
            + 64
            + sample.len() / 1000;
        let packed = member.packed.unwrap_or(0).min(sample.len() as u64);
        loose.extend((packed as f64 > reference as f64 * TOLERANCE).then_some(member.ordinal));
        Ok(())
    })?;
    Ok(loose)
}
