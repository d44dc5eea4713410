//! A later pass seldom wants all of a package. The helpers here take only some members of a stream, and only
//! the start of a member.

use crate::{
    container::{Content, Visitor, Want},
    model::{Fault, Member},
    threads::Control,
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

/// Gives the first member to a function, and then ends the reading, so that the container does not read what
/// the function has left. Only an error can do that, so the result must go through [`ignore_early_end`].
pub struct OnlyStart<F>(pub F);

impl<F: FnMut(&Member, &mut Content) -> Result<(), Fault>> Visitor for OnlyStart<F> {
    fn wants_only_start(&self) -> bool {
        true
    }

    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        (self.0)(member, content)?;
        Err(Fault::cancelled())
    }
}

/// If the user has not cancelled, then a cancelled reading was only ended by [`OnlyStart`].
pub fn ignore_early_end<T>(result: Result<T, Fault>, control: &Control) -> Result<(), Fault> {
    control.check()?;
    match result {
        Err(fault) if !fault.is_cancelled() => Err(fault),
        _ => Ok(()),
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
