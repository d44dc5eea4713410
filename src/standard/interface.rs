//! Every standard implements the trait here, and the audit knows a standard by nothing else.

use super::{KindAt, ParsedRecords, Record, Root, StreamParser};
use crate::model::MemberPath;

/// One way in which a package records its content. An audit uses a standard in two steps.
///
/// 1. While the package is read, [`role`](Self::role) picks the records by their file names. Only the
///    files that some standard picks are kept.
/// 2. Afterwards, [`parse`](Self::parse) reads the kept records and states what they say.
///
/// A standard does not match its claims to members, or hash them. If the meaning of a record depends on what
/// lies beside it, the standard asks a [`KindAt`]. For rules on a package's layout it has [`Root::members`].
pub trait Standard: Sync {
    /// Says what a file of this name is to the standard, or `None` if it is no record.
    ///
    /// The name comes without its folder. This runs for every member, so it must be quick.
    fn role(&self, file_name: &[u8]) -> Option<RecordRole>;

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

    /// Says whether a file with the role [`RecordRole::MarkerIfConfirmed`] is a marker.
    ///
    /// The search asks this of a file's start, and the audit of the whole file. In the audit, `path` lacks
    /// the name of an unpacked package's own folder.
    fn confirms_marker(&self, _path: &MemberPath, _record: &Record, _kind_at: KindAt) -> bool {
        false
    }

    /// Gives the name of the folder in a root that holds the standard's records, if they have one.
    ///
    /// A marker in a folder of this name makes a root of the folder above.
    fn record_folder(&self) -> Option<&'static str> {
        None
    }

    /// Says whether the standard's records count without a marker, as one beside a single file does.
    ///
    /// `parse` is then also called for the top of a container that is no root, and must leave out the records
    /// for which [`ParsedRecords::belongs_to_other_root`] holds.
    fn applies_outside_roots(&self) -> bool {
        false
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
pub enum RecordRole {
    /// The file may be a record, so its content is kept. It does not make a root.
    Record,
    /// The file is a marker if its first bytes hold this text, and is otherwise like [`RecordRole::Record`].
    /// A standard with a stream parser cannot use this role, since the bytes of its records are not kept.
    MarkerIfHolding(&'static str),
    /// The file is a marker if [`Standard::confirms_marker`] says so, and is otherwise like
    /// [`RecordRole::Record`].
    MarkerIfConfirmed,
    /// The file is a marker, whatever it holds.
    Marker,
}

impl RecordRole {
    /// Says whether the file makes its folder a root. `head` gives the file's first bytes, and is called
    /// only where the name leaves doubt. A marker that its standard must confirm does not count here.
    pub fn marks_root<B: AsRef<[u8]>>(self, head: impl FnOnce() -> B) -> bool {
        match self {
            Self::Record | Self::MarkerIfConfirmed => false,
            Self::MarkerIfHolding(text) => memchr::memmem::find(head().as_ref(), text.as_bytes()).is_some(),
            Self::Marker => true,
        }
    }
}
