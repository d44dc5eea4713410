//! A WACZ is a web archive in a zip: a Data Package of WARC files, their indexes and a list of pages. This
//! folder has the rules that versions 1.1.1 and 1.2 add to those of a Data Package, and cites their headings.

mod descriptor_rules;
mod file_rules;
mod layout;
mod pages;

pub use self::{
    descriptor_rules::{DIGEST, check_package, check_resource, read_digest},
    file_rules::check_file,
    pages::PageLists,
};
use crate::{
    model::MemberPath,
    standard::{ParsedRecords, Root},
};

/// Checks what the WACZ in `folder` holds, beside its descriptor.
pub fn check_members(folder: &MemberPath, root: &mut Root, parsed: &mut ParsedRecords) {
    layout::check(folder, root.members, parsed);
    pages::report_flaws(folder, root, parsed);
}
