//! A standard, such as BagIt or METS, says which files of a package are records and what they mean.
//! The code here turns those records into [`ParsedRecords`], which has one shape for every standard.
//! It never sees an archive, does no I/O and gives no verdict: `audit` holds the claims to the members.
//!
//! To add a standard, read [`Standard`], start from a copy of `example.rs`, and add an entry to
//! [`STANDARDS`]. The modules [`lines`], [`json`] and [`xml`] read the usual kinds of record.

// What a standard is given.
mod allowance;
mod budget;
mod hints;
mod records;
mod root;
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
mod bagit;
mod checksums;
mod datapackage;
#[cfg(test)]
mod example;
mod mets;
mod ocfl;

// Records outside packages, and claims that the ledger keeps.
pub mod beside;
mod check;
pub mod receipt;

use std::io::Read;

pub use allowance::Allowance;
pub use check::{Check, OutsideLine};
pub use checksums::resolve;
pub use claim::{Claim, Joined, Place};
pub use datapackage::{DESCRIPTOR, parse as parse_descriptor};
pub use hints::algorithms_in;
pub use manifest::Manifest;
pub use parsed_records::ParsedRecords;
pub use paths::leaves_package;
pub use records::{Record, Records};
pub use root::Root;
pub use schema::Schema;
pub use spelling::{Spelling, undecorated};
pub use zone::Zone;

use self::budget::MemoryBudget;
use crate::model::{MemberPath, Set};

/// Every standard that fonds knows.
///
/// The order decides two things. A file name belongs to the first standard that gives it a role, and a
/// package shows the title and the identifier of the first standard that has them. Checksum lists must
/// come last, since they take the files that no other standard has used.
const STANDARDS: [&dyn Standard; 5] =
    [&datapackage::DataPackage, &mets::Mets, &bagit::BagIt, &ocfl::Ocfl, &checksums::Checksums];

/// One way in which a package records its content. An audit uses a standard in two steps.
///
/// 1. While the package is read, [`role`](Self::role) picks the records by their file names. Only the
///    files that some standard picks are kept.
/// 2. Afterwards, [`parse`](Self::parse) reads the kept records and states what they say.
///
/// A standard does not look for members or hash them, and cannot see which members there are.
pub trait Standard: Sync {
    /// Says what a file of this name is to the standard, or `None` if it is no record.
    ///
    /// The name comes without its folder. This runs for every member, so it must be quick.
    fn role(&self, file_name: &[u8]) -> Option<Role>;

    /// Gives a parser if the standard's records can be too large to hold in memory.
    ///
    /// Every file with a role in this standard then goes through the parser as it is read, and its bytes
    /// are not kept. `parse` collects the result with [`Root::take_parsed`].
    fn stream_parser(&self) -> Option<StreamParser> {
        None
    }

    /// Says whether a large file that starts with `head` is worth holding in memory.
    ///
    /// A standard needs this only if ordinary content can have the name of one of its records.
    fn may_start_record(&self, _path: &MemberPath, _head: &[u8]) -> bool {
        true
    }

    /// States what this standard's records under `root` say.
    ///
    /// This is called for every root, also for one that another standard's marker made. So it must first
    /// look for its own records, and leave `parsed` alone if there are none. [`Root`] says how to read a
    /// record, and [`ParsedRecords`] how to state claims, zones, findings and a description.
    ///
    /// Whatever cannot be read must become a finding. A line that is skipped in silence is a file that
    /// can be lost unnoticed.
    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords);
}

/// What a file is to a standard, going by its name.
///
/// A marker is a record that makes its own folder the root of a package. The search for packages looks
/// for markers too, so a marker's name must be one that ordinary content does not have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The file may be a record, so its content is kept. It does not make a root.
    Record,
    /// The file is a marker if its first bytes hold this text, and is otherwise like [`Role::Record`].
    /// A standard with a stream parser cannot use this role, since the bytes of its records are not kept.
    MarkerIfHolding(&'static str),
    /// The file is a marker, whatever it holds.
    Marker,
}

/// Parses the record at a path as it streams by, and charges what it keeps to the budget.
pub type StreamParser = fn(&MemberPath, &mut dyn Read, &MemoryBudget) -> ParsedRecords;

impl Role {
    /// Says whether the file makes its folder a root. `head` gives the file's first bytes, and is called
    /// only where the name leaves doubt.
    pub fn marks_root<B: AsRef<[u8]>>(self, head: impl FnOnce() -> B) -> bool {
        match self {
            Self::Record => false,
            Self::MarkerIfHolding(text) => memchr::memmem::find(head().as_ref(), text.as_bytes()).is_some(),
            Self::Marker => true,
        }
    }
}

/// Returns the standard that needs a file of this name, and the file's role in that standard.
pub fn role_of(file_name: &[u8]) -> Option<(&'static dyn Standard, Role)> {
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

/// Parses every root by every standard, and then the checksum lists that lie outside all roots.
pub fn parse_records(records: &mut Records, schema: Option<&Schema>) -> ParsedRecords {
    let mut parsed = ParsedRecords { roots: find_roots(records), ..ParsedRecords::default() };
    let budget = &MemoryBudget::default();
    for folder in parsed.roots.clone() {
        let mut root = Root { folder, records, schema, budget };
        for standard in STANDARDS {
            standard.parse(&mut root, &mut parsed);
        }
    }
    let top_is_root = parsed.roots.first().is_some_and(MemberPath::is_top);
    if !top_is_root {
        let mut top = Root { folder: MemberPath::default(), records, schema, budget };
        checksums::Checksums.parse(&mut top, &mut parsed);
    }
    parsed
}

/// Returns the shallowest folders that hold a marker, in path order.
fn find_roots(records: &Records) -> Vec<MemberPath> {
    let mut marked_folders = Set::default();
    for (path, record) in &records.0 {
        if let Some((_, role)) = role_of(path.name())
            && role.marks_root(|| record.bytes())
        {
            marked_folders.insert(path.parent());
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
