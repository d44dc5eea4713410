//! A WACZ has three folders, each of which must hold its own kind of file and no other ("Directories and
//! Files", "Other files and directories"). The kind of a file is told here by its name.

use bstr::ByteSlice;

use crate::{
    model::{Code, Finding, MemberPath},
    standard::{MemberIndex, ParsedRecords},
};

pub const ARCHIVE_FOLDER: &str = "archive";
pub const PAGES_FOLDER: &str = "pages";
pub const MAIN_PAGE_LIST: &str = "pages.jsonl";

/// The functions are given a path from the folder, in lower case.
struct FolderRule {
    folder: &'static str,
    /// The folder must hold such a file.
    is_required: fn(&[u8]) -> bool,
    /// The finding for a folder without one is about this name.
    required_name: &'static str,
    if_absent: &'static str,
    is_allowed: fn(&[u8]) -> bool,
    if_not_allowed: &'static str,
}

const RULES: [FolderRule; 3] = [
    FolderRule {
        folder: ARCHIVE_FOLDER,
        is_required: is_warc,
        required_name: "*.warc",
        if_absent: "the WACZ has no WARC file",
        is_allowed: is_warc,
        if_not_allowed: "a WACZ may have only WARC files here, named .warc or .warc.gz",
    },
    FolderRule {
        folder: "indexes",
        is_required: is_index,
        required_name: "*.cdx",
        if_absent: "the WACZ has no index",
        // An `.idx` file says where the blocks of a compressed index start.
        is_allowed: |name| is_index(name) || name.ends_with(b".idx"),
        if_not_allowed: "a WACZ may have only indexes here, named .cdx, .cdxj or .idx",
    },
    FolderRule {
        folder: PAGES_FOLDER,
        is_required: |name| name == MAIN_PAGE_LIST.as_bytes(),
        required_name: MAIN_PAGE_LIST,
        if_absent: "the WACZ has no list of pages; py-wacz makes one with --detect-pages",
        is_allowed: |name| name.ends_with(b".jsonl"),
        if_not_allowed: "a WACZ may have only lists of pages here, named .jsonl",
    },
];

pub fn check(top: &MemberPath, members: &MemberIndex, parsed: &mut ParsedRecords) {
    for rule in RULES {
        let folder = top.join(rule.folder);
        let mut has_required = false;
        for member in members.below(&folder) {
            if !member.kind.has_content() || may_be_left_by_system(member.path.name()) {
                continue;
            }
            let name = member.path.inside(&folder).unwrap_or_default().to_ascii_lowercase();
            has_required |= (rule.is_required)(&name);
            if !(rule.is_allowed)(&name) {
                parsed.add_finding(Finding::new(Code::RuleBroken, rule.if_not_allowed).about(&member.path));
            }
        }
        if !has_required {
            parsed.report_missing(&folder.join(rule.required_name), rule.if_absent);
        }
    }
}

/// The extension `.warc` is only recommended, so a name without any passes too.
fn is_warc(name: &[u8]) -> bool {
    name.ends_with(b".warc") || name.ends_with(b".warc.gz") || !name.contains(&b'.')
}

fn is_index(name: &[u8]) -> bool {
    name.contains_str(".cdx")
}

/// The audit looks into such a file, and reports it as unlisted if no file manager or archiver left it.
fn may_be_left_by_system(name: &[u8]) -> bool {
    name.starts_with(b".") || name == b"Thumbs.db"
}
