//! With `--profile FILE`, a package is held to a BagIt profile. The rules are in `profile`; the code here
//! makes the outline that they look at, and reads the tag files that the audit has not kept.

use std::path::Path;

use super::{
    matching::MatchedClaims,
    read::{PackageReader, read_start},
    survey::{ReadStatus, Survey},
};
use crate::{
    container::{Container, Content},
    model::{Code, Fault, Finding, Kind, Map, Member, MemberPath, file_name, limits::MIB, text},
    profile::{BagFile, BagOutline, BagProfile},
    standard::{
        Record,
        bagit::{Tag, TagReader},
    },
};

/// The size of all the tag files that are read only for a profile's sake.
const TAG_FILE_BYTES: u64 = 16 * MIB;

/// Gives a finding for each breach of the profile. The paths start at the top of the container.
pub fn check(
    profile: &BagProfile,
    path: &Path,
    reader: &mut PackageReader,
    survey: &Survey,
    matched: &MatchedClaims,
) -> Result<Vec<Finding>, Fault> {
    // The package has failed, and whatever a rule would miss may lie behind the break.
    if survey.contents.broken_off {
        return Ok(Vec::new());
    }
    if !matched.parsed.description.standards.iter().any(|standard| standard == "bagit") {
        return Ok(vec![Finding::new(Code::NotABag, "the profile is for bags, and this is no bag")]);
    }
    let [root] = &matched.parsed.roots[..] else {
        let message =
            format!("the profile is for one bag, and this holds {} packages", matched.parsed.roots.len());
        return Ok(vec![Finding::new(Code::NotABag, message)]);
    };

    let mut outline = outline_without_tags(path, root, survey, matched);
    let mut findings = Vec::new();
    outline.tags = read_tags(profile, root, reader, survey, &mut findings)?;
    for mut finding in profile.check(&outline) {
        finding.member = finding.member.map(|member| root.join(member.bytes()));
        finding.record = finding.record.map(|record| root.join(record.bytes()));
        findings.push(finding);
    }
    Ok(findings)
}

fn outline_without_tags(
    path: &Path,
    root: &MemberPath,
    survey: &Survey,
    matched: &MatchedClaims,
) -> BagOutline {
    // What an archiver adds is no part of the bag, unless a manifest lists it.
    let listed = matched.members_with_digest(|_| true);
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for member in survey.members() {
        let Some(inside) = member.path.inside(root) else { continue };
        if member.kind == Kind::Folder {
            folders.push(MemberPath::new(inside));
        } else if listed.contains(&member.ordinal) || !survey.is_added_by_archiver(member) {
            files.push(BagFile { path: MemberPath::new(inside), kind: member.kind, size: member.size });
        }
    }
    let to_fetch = matched.unmatched_claims().filter(|absent| absent.claim.fetchable);
    BagOutline {
        container: survey.container,
        stem: MemberPath::new(Container::stem(file_name(path))),
        root: root.clone(),
        files,
        folders,
        to_fetch: to_fetch.map(|absent| MemberPath::new(&absent.claim.name)).collect(),
        tags: Map::default(),
    }
}

/// Reads each tag file that the profile has rules for, and that the bag has.
fn read_tags(
    profile: &BagProfile,
    root: &MemberPath,
    reader: &mut PackageReader,
    survey: &Survey,
    findings: &mut Vec<Finding>,
) -> Result<Map<MemberPath, Option<Vec<Tag>>>, Fault> {
    let wanted = profile.files_with_tags();
    // Of several members with one name, the last counts.
    let mut members: Map<&MemberPath, &Member> = Map::default();
    for member in survey.members() {
        if member.kind.is_file() && member.path.inside(root).is_some_and(|inside| wanted.contains(inside)) {
            members.insert(&member.path, member);
        }
    }

    let tag_reader = TagReader::for_bag(root, reader.records_mut());
    let mut tags = Map::default();
    let mut unheld = Vec::new();
    for (path, member) in members {
        if let Some(Record::Bytes(bytes)) = reader.records_mut().0.get(path) {
            tags.insert(path.seen_from(root), Some(tag_reader.read(path, bytes)));
        } else {
            unheld.push(member);
        }
    }
    let contents = read_sound_members(&unheld, reader, survey, findings)?;
    for member in unheld {
        let bytes = contents.get(&survey.origin(member.ordinal));
        tags.insert(member.path.seen_from(root), bytes.map(|bytes| tag_reader.read(&member.path, bytes)));
    }
    Ok(tags)
}

/// Returns the bytes of each member by the ordinal of its origin. A member that is left out has a finding,
/// from here or from the container.
fn read_sound_members(
    members: &[&Member],
    reader: &PackageReader,
    survey: &Survey,
    findings: &mut Vec<Finding>,
) -> Result<Map<usize, Vec<u8>>, Fault> {
    let mut contents = Map::default();
    if members.iter().map(|member| member.size).fold(0, u64::saturating_add) > TAG_FILE_BYTES {
        let message =
            format!("the tag files that the profile names have more than {}", text::size(TAG_FILE_BYTES));
        findings.push(Finding::new(Code::LimitExceeded, message));
        return Ok(contents);
    }
    let sound = members.iter().filter(|member| survey.reading(member.ordinal).status == ReadStatus::Sound);
    let mut ordinals: Vec<usize> = sound.map(|member| survey.origin(member.ordinal)).collect();
    ordinals.sort_unstable();
    ordinals.dedup();
    reader.read_again(survey, &ordinals, &mut |member: &Member, content: &mut Content| {
        read_start(content, TAG_FILE_BYTES as usize, contents.entry(member.ordinal).or_default());
        Ok(())
    })?;
    Ok(contents)
}
