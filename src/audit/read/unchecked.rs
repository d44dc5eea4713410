//! Two questions about a package need no audit: whether a folder looks changed, and how a member starts.
//! The answers are quick, and are no evidence of fixity.

use std::path::Path;

use super::selection::{OnlyStart, SelectedMembers, ignore_early_end, read_start};
use crate::{
    container::{Archive, Attributes, Content, Indexed, MemberAccess},
    model::{Algorithms, Fault, Member, Stamp},
    store::Extent,
    threads::Meter,
};

/// The stamp of an unpacked package, from its listing alone.
pub fn stamp_of_folder(path: &Path, meter: &Meter) -> Result<Stamp, Fault> {
    let is_folder = true;
    let archive = Archive::open(path, is_folder, Algorithms::NONE, Extent::Parts, meter)?;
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
    let archive = Archive::open(path, is_folder, Algorithms::NONE, Extent::Parts, meter)?;
    let mut start = None;
    let mut visitor = OnlyStart(|_: &Member, content: &mut Content| {
        let bytes = start.insert(Vec::new());
        read_start(content, most, bytes);
        // This tells an empty member from one that cannot be read.
        if bytes.is_empty() { content.finish() } else { Ok(()) }
    });
    let result = match archive.access(Attributes::Omit)? {
        MemberAccess::Indexed(indexed, contents) => {
            indexed.read(contents.members.get(ordinal).as_slice(), &mut visitor).map(drop)
        }
        MemberAccess::Stream(stream) => {
            stream.walk(&mut SelectedMembers { ordinals: &[ordinal], visitor: &mut visitor }).map(drop)
        }
    };
    ignore_early_end(result, &meter.control)?;
    start.ok_or_else(|| Fault::malformed("the member cannot be reached"))
}

/// The start of a member, without the cost of reading the rest. It is empty if the member cannot be read.
pub(super) fn start_of(indexed: &dyn Indexed, member: &Member, most: usize) -> Vec<u8> {
    let mut start = Vec::new();
    let mut visitor = OnlyStart(|_: &Member, content: &mut Content| {
        read_start(content, most, &mut start);
        Ok(())
    });
    // Any real fault shows when the member is checked.
    let _ended = indexed.read(&[member], &mut visitor);
    start
}
