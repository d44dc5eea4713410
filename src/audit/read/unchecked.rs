//! Two questions about a package need no audit: whether a folder looks changed, and how a member starts.
//! The answers are quick, and are no evidence of fixity.

use std::path::Path;

use super::selection::{SelectedMembers, read_start};
use crate::{
    container::{Archive, Attributes, Content, Indexed, MemberAccess, Visitor},
    model::{Algorithms, Fault, Member, Stamp},
    threads::Meter,
};

/// The stamp of an unpacked package, from its listing alone.
pub fn stamp_of_folder(path: &Path, meter: &Meter) -> Result<Stamp, Fault> {
    let is_folder = true;
    let archive = Archive::open(path, is_folder, Algorithms::NONE, meter)?;
    match archive.access(Attributes::Omit)? {
        MemberAccess::Indexed(_, contents) => Ok(Stamp::of_members(&contents.members)),
        MemberAccess::Stream(_) => Err(Fault::io("it is not a folder")),
    }
}

/// The start of one member, of at most `most` bytes, for a preview. The bytes are not checked.
pub fn peek(
    path: &Path,
    is_folder: bool,
    ordinal: usize,
    most: usize,
    meter: &Meter,
) -> Result<Vec<u8>, Fault> {
    let archive = Archive::open(path, is_folder, Algorithms::NONE, meter)?;
    let mut visitor = StartOfMember { most, bytes: None };
    let walk_fault = match archive.access(Attributes::Omit)? {
        MemberAccess::Indexed(indexed, contents) => {
            let member = contents.members.get(ordinal);
            indexed.read(member.as_slice(), &mut visitor).err()
        }
        MemberAccess::Stream(stream) => {
            stream.walk(&mut SelectedMembers { ordinals: &[ordinal], visitor: &mut visitor }).err()
        }
    };
    // If the user has not cancelled, then a cancelled walk was only ended by the visitor.
    meter.control.check()?;
    if let Some(fault) = walk_fault
        && !fault.is_cancelled()
    {
        return Err(fault);
    }
    visitor.bytes.ok_or_else(|| Fault::malformed("the member cannot be reached"))
}

/// The start of a member, without the cost of reading the rest. It is empty if the member cannot be read.
pub(super) fn start_of(indexed: &dyn Indexed, member: &Member, most: usize) -> Vec<u8> {
    let mut visitor = StartOfMember { most, bytes: None };
    // The visitor ends the reading with an error. Any real fault shows when the member is checked.
    let _ended = indexed.read(&[member], &mut visitor);
    visitor.bytes.unwrap_or_default()
}

/// Keeps the start of the first member that it is given, and ends the walk.
struct StartOfMember {
    most: usize,
    bytes: Option<Vec<u8>>,
}

impl Visitor for StartOfMember {
    fn wants_only_start(&self) -> bool {
        true
    }

    fn visit(&mut self, _member: &Member, content: &mut Content) -> Result<(), Fault> {
        let bytes = self.bytes.insert(Vec::new());
        read_start(content, self.most, bytes);
        if bytes.is_empty() {
            // This tells an empty member from one that cannot be read.
            content.finish()?;
        }
        // Only an error keeps the container from reading the rest of the member.
        Err(Fault::cancelled())
    }
}
