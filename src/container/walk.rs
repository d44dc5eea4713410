//! How members reach a visitor. The walker drains and checks each one, so no visitor can forget to.

use std::io::{self, BufRead, Read};

use crate::{
    model::{Fault, FaultKind, Finding, Member, limits, memory, text},
    store::read_buffered,
    threads::Control,
};

/// What a container holds, apart from its members' bytes.
#[derive(Default)]
pub struct Contents {
    pub members: Vec<Member>,
    pub findings: Vec<Finding>,
    /// Reading stopped early, so there may be members that were never seen.
    pub broken_off: bool,
    /// A tar that ends between two members, without its end marker.
    pub lacks_end_marker: bool,
    /// What belongs to no member: a zip's comment, a tar's label and global headers.
    pub attributes: Vec<(Vec<u8>, Vec<u8>)>,
    /// The anti-items of a 7z: names that unpacking it deletes. They are no members.
    pub anti_items: Vec<Member>,
    /// The members of a zip that are neither deflated nor stored.
    pub in_other_methods: Vec<usize>,
    pub has_prefix: bool,
    name_bytes: u64,
}

/// The least that a member takes in memory until its package is judged.
const BYTES_PER_MEMBER: u64 = 400;

/// Fails if a package cannot have so many members.
pub(super) fn check_member_count(count: u64) -> Result<(), Fault> {
    if count > limits::MEMBERS as u64 {
        return Err(Fault::limit(format!("it has more than {} members", limits::MEMBERS)));
    }
    memory::check_room(count * BYTES_PER_MEMBER, "its members")
}

impl Contents {
    pub(super) fn add(&mut self, member: Member) -> Result<(), Fault> {
        let path = member.path.bytes();
        let attributes: usize = member.attributes().iter().map(|(key, value)| key.len() + value.len()).sum();
        let owner = member.owner.as_ref().map_or(0, |owner| owner.user.len() + owner.group.len());
        self.name_bytes +=
            (path.len() + member.link().map_or(0, |link| link.bytes().len()) + owner + attributes) as u64;
        check_member_count(self.members.len() as u64 + 1)?;
        memory::check_room(self.name_bytes, "its members' names and attributes")?;
        if path.len() > limits::NAME_BYTES {
            Err(Fault::limit(format!("a member's name is longer than {} bytes", limits::NAME_BYTES)))
        } else if path.len() > limits::PATH_DEPTH && member.path.ancestors().count() > limits::PATH_DEPTH {
            Err(Fault::limit(format!("a member lies more than {} folders deep", limits::PATH_DEPTH)))
        } else if self.name_bytes > limits::ALL_NAMES_BYTES {
            Err(Fault::limit(format!(
                "its members' names and attributes exceed {}",
                text::size(limits::ALL_NAMES_BYTES)
            )))
        } else {
            self.members.push(member);
            Ok(())
        }
    }

    /// Notes damage that ends the reading. Any other fault is passed on.
    pub(super) fn break_off(&mut self, fault: Fault, member: Option<&Member>) -> Result<(), Fault> {
        if !fault.is_damage() {
            return Err(member.into_iter().fold(fault, |fault, member| fault.in_member(&member.path)));
        }
        self.broken_off = true;
        self.findings.push(Finding { member: member.map(|member| member.path.clone()), ..fault.into() });
        Ok(())
    }
}

pub trait Indexed: Sync {
    /// Delivers these members in this order, and returns what was wrong with them.
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault>;

    /// Fails if the members are no longer those that were listed.
    fn check_unchanged(&self) -> Result<(), Fault> {
        Ok(())
    }
}

pub trait Stream {
    /// Offers every member to the visitor, and reads the container to its last byte.
    fn walk(&self, visitor: &mut dyn Visitor) -> Result<Contents, Fault>;

    /// Names or text from further on, where they can be had without decoding what comes before.
    fn tail(&self) -> Option<Vec<u8>> {
        None
    }

    /// Whether its decoder has more use for spare cores than any hash has.
    fn needs_cores(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Read,
    Skip,
    Stop,
}

pub trait Visitor {
    /// Asked by streams only, possibly ahead of time.
    fn want(&self, _member: &Member) -> Want {
        Want::Read
    }

    /// An error is the visitor's own, and ends the walk. What is wrong with the content is the walker's to report.
    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault>;
}

impl<F: FnMut(&Member, &mut Content) -> Result<(), Fault>> Visitor for F {
    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        self(member, content)
    }
}

/// One member's bytes. They just end at a fault, which [`Self::finish`] then returns.
pub struct Content<'a> {
    input: &'a mut dyn BufRead,
    control: &'a Control,
    size: u64,
    left: u64,
    /// Lent out by the last call, and consumed by the next.
    lent: usize,
    crc: Option<(crc32fast::Hasher, u32)>,
    outcome: Option<Result<(), Fault>>,
}

impl<'a> Content<'a> {
    /// `input` must end where the member does.
    pub(super) fn new(input: &'a mut dyn BufRead, size: u64, crc: Option<u32>, control: &'a Control) -> Self {
        let crc = crc.map(|expected| (crc32fast::Hasher::new(), expected));
        Self { input, control, size, left: size, lent: 0, crc, outcome: None }
    }

    /// Hands the content to the visitor, then drains it. The inner result is the member's.
    pub(super) fn deliver(
        mut self,
        member: &Member,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        visitor.visit(member, &mut self)?;
        match self.finish() {
            Err(fault) if fault.is_cancelled() => Err(fault),
            outcome => Ok(outcome),
        }
    }

    /// The next bytes, at most `most` of them.
    pub fn next_up_to(&mut self, most: usize) -> Option<&[u8]> {
        if self.outcome.is_some() {
            return None;
        }
        self.input.consume(std::mem::take(&mut self.lent));
        let available = self.control.check().and_then(|()| Ok(self.input.fill_buf()?));
        let outcome = match available {
            Err(fault) => Err(fault),
            Ok([]) if self.left > 0 => {
                let message = format!("it ends after {} of its {} bytes", self.size - self.left, self.size);
                Err(Fault::new(FaultKind::Truncated, message))
            }
            Ok([]) => match self.crc.take().map(|(hasher, expected)| (hasher.finalize(), expected)) {
                Some((actual, expected)) if actual != expected => Err(Fault::new(
                    FaultKind::Crc,
                    format!("its CRC-32 is {actual:08x}, but the container records {expected:08x}"),
                )),
                _ => Ok(()),
            },
            Ok(_) if self.left == 0 => {
                Err(Fault::malformed(format!("it is longer than its declared {} bytes", self.size)))
            }
            Ok(bytes) => {
                self.lent = self.left.min(bytes.len().min(most) as u64) as usize;
                self.left -= self.lent as u64;
                if let Some((hasher, _)) = &mut self.crc {
                    hasher.update(&bytes[..self.lent]);
                }
                return Some(&bytes[..self.lent]);
            }
        };
        self.outcome = Some(outcome);
        None
    }

    pub fn next_piece(&mut self) -> Option<&[u8]> {
        self.next_up_to(usize::MAX)
    }

    /// Reads what is left, and says whether the whole member was sound.
    pub fn finish(&mut self) -> Result<(), Fault> {
        while self.next_piece().is_some() {}
        self.outcome.clone().unwrap_or(Ok(()))
    }

    /// The bytes given out so far.
    pub fn delivered(&self) -> u64 {
        self.size - self.left
    }
}

/// Input that fails at once, for a member that cannot even be opened.
pub(super) struct Failing(pub Fault);

impl BufRead for Failing {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Err(self.0.clone().into())
    }

    fn consume(&mut self, _: usize) {}
}

impl Read for Failing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MemberPath;

    #[test]
    fn attributes_count_towards_the_limit_on_names() {
        let mut contents = Contents { name_bytes: limits::ALL_NAMES_BYTES - 6, ..Contents::default() };
        let mut member = Member { path: MemberPath::new("abc"), ..Member::default() };
        contents.add(member.clone()).unwrap();
        member.add_attribute("k", "v");
        assert_eq!(contents.add(member).unwrap_err().kind, FaultKind::Limit);
    }
}
