//! A standard, such as BagIt or METS, says which files of a package are records and what they mean.
//! The code here turns those records into [`ParsedRecords`], which has one shape for every standard.
//! It never sees an archive, does no I/O and gives no verdict: `audit` holds the claims to the members.
//!
//! To add a standard, read [`Standard`], start from a copy of `example.rs`, and add an entry to
//! [`STANDARDS`]. The modules [`lines`], [`json`] and [`xml`] read the usual kinds of record.

mod interface;

// What a standard is given.
mod allowance;
mod budget;
mod hints;
mod member_index;
mod records;
mod root;
#[cfg_attr(not(feature = "json-schema"), path = "no_schema.rs")]
mod schema;

// What a standard states.
mod claim;
mod findings;
mod manifest;
mod parsed_records;
mod spelling;
mod zone;

// What standards read their records with.
mod json;
pub mod lines;
mod paths;
mod xml;

// The standards.
pub mod bagit;
mod checksums;
mod datapackage;
#[cfg(test)]
mod example;
mod mets;
mod mhl;
mod ocfl;
mod opex;
mod rocrate;

// Records outside packages, and claims that the ledger keeps.
mod check;
pub mod outside;
pub mod receipt;

pub use allowance::{RecordAllowance, StreamParser};
pub use check::{Check, OutsideLine};
pub use checksums::{export, resolve};
pub use claim::{Claim, JoinedClaim, Place, Whereabouts};
pub use datapackage::{DESCRIPTOR, parse as parse_descriptor, wacz::check_file as check_wacz_file};
pub use hints::algorithms_in;
pub use interface::{RecordRole, Standard};
pub use json::Pairs;
pub use manifest::Manifest;
pub use member_index::MemberIndex;
pub use mets::any_name;
pub use parsed_records::ParsedRecords;
pub use paths::leaves_package;
pub use records::{Record, Records};
pub use root::{KindAt, Root};
pub use schema::Schema;
pub use spelling::{Spelling, undecorated};
pub use zone::Zone;

use self::budget::MemoryBudget;
use crate::model::{Member, MemberPath, Set};

/// Every standard that fonds knows.
///
/// The order decides two things. A file name belongs to the first standard that gives it a role, and a
/// package shows the title and the identifier of the first standard that has them. Checksum lists must
/// come last, since they take the files that no other standard has used.
const STANDARDS: [&dyn Standard; 9] = [
    &datapackage::DataPackage,
    &mhl::Mhl,
    &datapackage::wacz::PageLists,
    &mets::Mets,
    &rocrate::RoCrate,
    &opex::Opex,
    &bagit::BagIt,
    &ocfl::Ocfl,
    &checksums::Checksums,
];

/// Returns the standard that needs a file of this name, and the file's role in that standard.
pub fn role_of(file_name: &[u8]) -> Option<(&'static dyn Standard, RecordRole)> {
    if paths::is_apple_double(file_name) {
        return None;
    }
    for standard in STANDARDS {
        if let Some(role) = standard.role(file_name) {
            return Some((standard, role));
        }
    }
    None
}

/// Says whether a standard keeps its markers in a folder of this name, so that they mark the folder above.
pub fn is_record_folder(name: &[u8]) -> bool {
    STANDARDS.iter().any(|standard| keeps_records_in(*standard, name))
}

fn keeps_records_in(standard: &dyn Standard, folder_name: &[u8]) -> bool {
    standard.record_folder().is_some_and(|name| name.as_bytes() == folder_name)
}

/// The folder that the file at `path` makes a root, if it is one of this standard's markers.
fn folder_marked_by(standard: &dyn Standard, path: &MemberPath) -> MemberPath {
    let folder = path.parent();
    if keeps_records_in(standard, folder.name()) { folder.parent() } else { folder }
}

/// Says whether the file at `path` makes `folder` a root. `head` gives the file's first bytes, and is called
/// only where the name leaves doubt.
pub fn is_marker_of(
    folder: &MemberPath,
    path: &MemberPath,
    kind_at: KindAt,
    head: impl FnOnce() -> Vec<u8>,
) -> bool {
    let Some((standard, role)) = role_of(path.name()) else { return false };
    if folder_marked_by(standard, path) != *folder {
        return false;
    }
    if role != RecordRole::MarkerIfConfirmed {
        return role.marks_root(head);
    }
    let record = match standard.stream_parser() {
        Some(parser) => RecordAllowance::default().parse(parser, path, &mut &head()[..]),
        None => Record::Bytes(head()),
    };
    standard.confirms_marker(path, &record, kind_at)
}

/// Parses every root by every standard, and then the records that count outside all roots.
pub fn parse_records(
    records: &mut Records,
    members: &[Member],
    kind_at: KindAt,
    schema: Option<&Schema>,
) -> ParsedRecords {
    let mut parsed = ParsedRecords { roots: find_roots(records, kind_at), ..ParsedRecords::default() };
    let budget = &MemoryBudget::default();
    let members = &MemberIndex::new(members);
    for folder in parsed.roots.clone() {
        let mut root = Root { folder, records, kind_at, members, schema, budget };
        for standard in STANDARDS {
            standard.parse(&mut root, &mut parsed);
        }
    }
    let top_is_root = parsed.roots.first().is_some_and(MemberPath::is_top);
    if !top_is_root {
        let mut top = Root { folder: MemberPath::default(), records, kind_at, members, schema, budget };
        for standard in STANDARDS.iter().filter(|standard| standard.applies_outside_roots()) {
            standard.parse(&mut top, &mut parsed);
        }
    }
    parsed
}

/// Returns the shallowest folders that hold a marker, in path order.
fn find_roots(records: &Records, kind_at: KindAt) -> Vec<MemberPath> {
    let mut marked_folders = Set::default();
    for (path, record) in &records.0 {
        let Some((standard, role)) = role_of(path.name()) else { continue };
        let is_marker = match role {
            RecordRole::MarkerIfConfirmed => standard.confirms_marker(path, record, kind_at),
            _ => role.marks_root(|| record.bytes()),
        };
        if is_marker {
            marked_folders.insert(folder_marked_by(standard, path));
        }
    }
    let mut roots = Vec::new();
    for folder in &marked_folders {
        let is_nested = !folder.is_top() && folder.ancestors().any(|above| marked_folders.contains(above));
        if !is_nested {
            roots.push(folder.clone());
        }
    }
    roots.sort();
    roots
}
