//! Reads the records of each standard into claims. A standard never sees an archive, and does no I/O.
//!
//! A new standard is one file that implements [`Standard`], and one entry in [`STANDARDS`].

mod bagit;
pub mod beside;
mod budget;
mod check;
mod checksums;
mod datapackage;
mod hints;
mod json;
pub mod lines;
mod mets;
mod ocfl;
mod parsed_records;
pub mod receipt;
mod records;

use std::io::Read;

pub use check::{Check, OutsideLine};
pub use checksums::resolve;
pub use datapackage::{DESCRIPTOR, Schema, parse as parse_descriptor};
pub use hints::algorithms_in;
pub use parsed_records::{
    Claim, Joined, Manifest, ParsedRecords, Place, Spelling, Zone, leaves_package, undecorated,
};
pub use records::{Allowance, Record, Records, Root};

use self::budget::MemoryBudget;
use crate::model::MemberPath;

/// The order decides whose title and identifier a package shows. Checksum lists come last, since they
/// take what no other standard has used.
const STANDARDS: [&dyn Standard; 5] =
    [&datapackage::DataPackage, &mets::Mets, &bagit::BagIt, &ocfl::Ocfl, &checksums::Checksums];

/// What a file's name makes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It may be a record, so its content is needed.
    Record,
    /// A marker, if its first bytes hold this text.
    MarkerIfHolding(&'static str),
    /// A record that makes its folder the root of a package.
    Marker,
}

pub type StreamParser = fn(&MemberPath, &mut dyn Read, &MemoryBudget) -> ParsedRecords;

pub trait Standard: Sync {
    fn role(&self, file_name: &[u8]) -> Option<Role>;

    /// For a standard whose records are too large to hold: parses one as it streams by.
    fn stream_parser(&self) -> Option<StreamParser> {
        None
    }

    /// Whether a large file that starts so is worth holding. Its name may be all that suggests a record.
    fn may_start_record(&self, _path: &MemberPath, _head: &[u8]) -> bool {
        true
    }

    /// Adds what this standard's records under `root` say, if it has any there.
    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords);
}

/// The standard that needs a file of this name, and as what.
pub fn role_of(file_name: &[u8]) -> Option<(&'static dyn Standard, Role)> {
    if file_name.starts_with(b"._") {
        return None;
    }
    STANDARDS.iter().find_map(|&standard| Some((standard, standard.role(file_name)?)))
}

impl Role {
    /// `head` gives the file's first bytes, and is called only where the name leaves doubt.
    pub fn marks_root<B: AsRef<[u8]>>(self, head: impl FnOnce() -> B) -> bool {
        match self {
            Self::Record => false,
            Self::MarkerIfHolding(text) => memchr::memmem::find(head().as_ref(), text.as_bytes()).is_some(),
            Self::Marker => true,
        }
    }
}

/// Hears every standard on every root, and the checksum lists that lie outside all roots.
pub fn parse_records(records: &mut Records, schema: Option<&Schema>) -> ParsedRecords {
    let mut parsed = ParsedRecords { roots: records.roots(), ..ParsedRecords::default() };
    let budget = &MemoryBudget::default();
    for folder in parsed.roots.clone() {
        let mut root = Root { folder, records, schema, budget };
        STANDARDS.iter().for_each(|standard| standard.parse(&mut root, &mut parsed));
    }
    if !parsed.roots.first().is_some_and(MemberPath::is_top) {
        checksums::Checksums
            .parse(&mut Root { folder: MemberPath::default(), records, schema, budget }, &mut parsed);
    }
    parsed
}
