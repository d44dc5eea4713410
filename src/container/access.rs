//! A container gives up its members' bytes in one of two ways: in any order, or only from start to end.
//! Each container implements one of the two traits here.
//!
//! In both traits, damage is a finding and the reading goes on where it can. An error ends the reading.

use super::{contents::ContainerContents, visitor::Visitor};
use crate::model::{Fault, Finding, Member};

/// How a container gives up its members' bytes.
pub enum MemberAccess<'a> {
    /// The members can be read in any order, on any number of threads. They were listed on opening.
    Indexed(Box<dyn Indexed + 'a>, ContainerContents),
    /// The members can be read only from the first to the last.
    Stream(Box<dyn Stream + 'a>),
}

/// Whether a reading collects what only a migration needs, such as extended attributes and comments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attributes {
    Keep,
    Omit,
}

/// A container whose members are known before any of them is read.
pub trait Indexed: Sync {
    /// Delivers these members in this order, and returns what was wrong with them.
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault>;

    /// Says that these members are about to be read.
    fn read_ahead(&self, _members: &[&Member]) {}

    /// Whether [`Self::corrected_size`] is worth asking before the member has failed.
    fn doubts_size(&self, _member: &Member) -> bool {
        false
    }

    /// The member's true size, if the container could list only a part of that number. This may cost a
    /// reading of the member.
    fn corrected_size(&self, _member: &Member) -> Result<Option<u64>, Fault> {
        Ok(None)
    }

    /// Fails if the members are no longer those that were listed.
    fn check_unchanged(&self) -> Result<(), Fault> {
        Ok(())
    }
}

/// A container that has to be decoded from its start.
pub trait Stream {
    /// Offers every member to the visitor, and reads the container to its last byte.
    fn walk(&self, visitor: &mut dyn Visitor) -> Result<ContainerContents, Fault>;

    /// Names or text from further on, where they can be had without decoding what comes before.
    fn preview_of_end(&self) -> Option<Vec<u8>> {
        None
    }

    /// Whether the stream's decoder has more use for spare cores than any hash has.
    fn needs_cores(&self) -> bool {
        false
    }
}
