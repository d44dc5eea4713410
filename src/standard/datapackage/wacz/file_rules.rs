//! A file named `.wacz` promises that a browser can replay it by reading ranges of its bytes. The rules here
//! are about that file ("Zip Format"). They do not hold for a WACZ that has been unpacked, or packed anew
//! under another name.

use std::path::Path;

use super::layout::ARCHIVE_FOLDER;
use crate::{
    model::{Code, Finding, Member, MemberPath},
    standard::{ParsedRecords, datapackage::descriptor::DESCRIPTOR},
};

/// The first drafts of WACZ had this file in place of a descriptor.
const DRAFT_DESCRIPTOR: &[u8] = b"webarchive.yaml";

/// Checks the archive at `path`, if it is named as a WACZ. Its records must have been parsed.
pub fn check_file(path: &Path, is_zip: bool, members: &[Member], parsed: &mut ParsedRecords) {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wacz")) {
        return;
    }
    check_descriptor_at_top(members, parsed);
    if !is_zip {
        parsed.add_finding(Finding::new(Code::RuleBroken, "a WACZ must be a zip"));
        return;
    }
    for member in members {
        check_is_stored(member, parsed);
    }
}

fn check_descriptor_at_top(members: &[Member], parsed: &mut ParsedRecords) {
    let has = |name: &[u8]| members.iter().any(|member| member.path.bytes() == name);
    let descriptor = MemberPath::new(DESCRIPTOR);
    if !has(descriptor.bytes()) {
        if !has(DRAFT_DESCRIPTOR) {
            parsed.report_missing(&descriptor, "a WACZ must have a descriptor at its top");
        }
        return;
    }
    // A descriptor that cannot be read has no manifest, and has been reported.
    let was_read = parsed.manifests.iter().any(|manifest| manifest.record == descriptor);
    if was_read && !parsed.description.standards.iter().any(|standard| standard == "wacz") {
        let message = "a WACZ must have a wacz_version, or the profile \"wacz\"";
        parsed.add_finding(
            Finding::new(Code::RuleBroken, message).at_pointer("/wacz_version").in_record(&descriptor),
        );
    }
}

/// An index gives offsets into the members, which lead nowhere if the zip has compressed those.
fn check_is_stored(member: &Member, parsed: &mut ParsedRecords) {
    if member.size == 0 || member.packed == Some(member.size) {
        return;
    }
    let (code, message) = if member.path.name().ends_with(b".gz") {
        (Code::RuleBroken, "a WACZ must store a compressed file, and not compress it again")
    } else if member.path.parent().bytes() == ARCHIVE_FOLDER.as_bytes() {
        (Code::AdviceIgnored, "a WACZ should store its WARC files, and not compress them")
    } else {
        return;
    };
    parsed.add_finding(Finding::new(code, message).about(&member.path));
}
