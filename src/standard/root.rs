//! A standard sees a package only through a [`Root`], which shows the records below one folder. Opening
//! a file there is also what makes it a record, so that the audit does not count it as content.

use std::ops::Bound;

use super::{
    budget::MemoryBudget,
    member_index::MemberIndex,
    parsed_records::ParsedRecords,
    records::{Record, Records},
    schema::Schema,
};
use crate::model::{Finding, Kind, MemberPath};

/// Says what lies at a path, if anything does. A folder counts even if only its members show it.
pub type KindAt<'a> = &'a dyn Fn(&MemberPath) -> Option<Kind>;

/// The root folder of a package, with the records below it.
///
/// A standard gets a record's path from [`find`](Self::find) or [`records`](Self::records), and its bytes
/// from [`open`](Self::open). Only files to which some standard gave a role are there to be found.
pub struct Root<'a> {
    /// The root's path from the top of the container.
    pub folder: MemberPath,
    pub(super) records: &'a mut Records,
    pub(super) kind_at: KindAt<'a>,
    /// Every member of the container, for rules on what a package must or must not hold.
    pub members: &'a MemberIndex<'a>,
    /// The user's own Data Package profile.
    pub schema: Option<&'a Schema>,
    /// All standards charge what they keep of their records to this budget. A stream parser is given another.
    pub(super) budget: &'a MemoryBudget,
}

impl Root<'_> {
    /// Returns the path of every record of every standard, at any depth and in path order.
    pub fn records(&self) -> impl Iterator<Item = &MemberPath> {
        self.records_from(&self.prefix())
    }

    /// Returns the path of every record that lies directly in the root.
    pub fn top_records(&self) -> impl Iterator<Item = &MemberPath> {
        let prefix_length = self.prefix().len();
        let mut rest = self.records_from(&self.prefix());
        std::iter::from_fn(move || {
            loop {
                let path = rest.next()?;
                let Some(slash) = memchr::memchr(b'/', &path.bytes()[prefix_length..]) else {
                    return Some(path);
                };
                // A folder may hold a great many records, so it is passed over in one step.
                rest = self.records_from(&past_folder(&path.bytes()[..prefix_length + slash]));
            }
        })
    }

    /// What the path of everything in the root starts with.
    fn prefix(&self) -> Vec<u8> {
        if self.folder.is_top() { Vec::new() } else { [self.folder.bytes(), b"/"].concat() }
    }

    /// Returns the paths of the root's records, from `start` on.
    fn records_from<'r>(&'r self, start: &[u8]) -> impl Iterator<Item = &'r MemberPath> + use<'r> {
        let past_root = past_folder(self.folder.bytes());
        let end = if self.folder.is_top() { Bound::Unbounded } else { Bound::Excluded(&past_root[..]) };
        self.records.0.range::<[u8], _>((Bound::Included(start), end)).map(|(path, _)| path)
    }

    /// Looks for a record by its path from the root, and returns its path from the top of the container.
    pub fn find(&self, relative: impl AsRef<[u8]>) -> Option<MemberPath> {
        let path = self.folder.join(relative);
        if self.records.0.contains_key(&path) { Some(path) } else { None }
    }

    /// Says whether a file was past a limit, and so was not kept.
    pub fn is_refused(&self, path: &MemberPath) -> bool {
        matches!(self.records.0.get(path), Some(Record::Refused(_)))
    }

    /// Returns a file's bytes without making it a record. They are empty if the file was not kept.
    pub fn peek(&self, path: &MemberPath) -> &[u8] {
        match self.records.0.get(path) {
            Some(record) => record.bytes(),
            None => &[],
        }
    }

    /// Uses a file as a record, so that it is not content, and returns its bytes.
    ///
    /// This returns `None` if the file is absent, was streamed, or cannot be read. In the last case the
    /// reason is reported here or by the container, and the standard has nothing to add.
    pub fn open(&self, path: &MemberPath, parsed: &mut ParsedRecords) -> Option<&[u8]> {
        let record = self.records.0.get(path)?;
        parsed.records.insert(path.clone());
        match record {
            Record::Bytes(bytes) => Some(bytes),
            Record::Refused(fault) => {
                parsed.findings.push(Finding::from(fault.clone()).about(path));
                None
            }
            Record::Parsed(_) | Record::Broken => None,
        }
    }

    /// Does what [`Self::open`] does, for a record that went through a stream parser. The caller passes the
    /// result to [`ParsedRecords::absorb`]. A second call for the same path gives an empty result.
    pub fn take_parsed(&mut self, path: &MemberPath, parsed: &mut ParsedRecords) -> Option<ParsedRecords> {
        self.open(path, parsed);
        match self.records.0.get_mut(path)? {
            Record::Parsed(streamed) => Some(std::mem::take(streamed)),
            Record::Bytes(_) | Record::Broken | Record::Refused(_) => None,
        }
    }
}

/// The least path that sorts behind everything in a folder. `0` is the character after `/`.
fn past_folder(folder: &[u8]) -> Vec<u8> {
    [folder, b"0"].concat()
}
