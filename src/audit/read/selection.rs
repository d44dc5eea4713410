//! A later pass seldom wants all of a package. The helpers here take only some members of a stream, and only
//! the start of a member.

use crate::{
    container::{Content, Visitor, Want},
    model::{Fault, Member},
};

/// Passes some members of a stream on to a visitor, and stops the stream after the last of them.
pub struct SelectedMembers<'a> {
    /// The ordinals must be sorted.
    pub ordinals: &'a [usize],
    pub visitor: &'a mut dyn Visitor,
}

impl Visitor for SelectedMembers<'_> {
    fn want(&self, member: &Member) -> Want {
        match self.ordinals.binary_search(&member.ordinal) {
            Ok(_) => Want::Read,
            Err(next) if next == self.ordinals.len() => Want::Stop,
            Err(_) => Want::Skip,
        }
    }

    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        self.visitor.visit(member, content)
    }
}

/// Replaces what `buffer` holds with the start of a member, of at most `most` bytes.
pub fn read_start(content: &mut Content, most: usize, buffer: &mut Vec<u8>) {
    buffer.clear();
    while buffer.len() < most
        && let Some(piece) = content.next_up_to(most - buffer.len())
    {
        buffer.extend_from_slice(piece);
    }
}
