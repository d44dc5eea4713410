//! A container hands each member's bytes to a [`Visitor`], as a [`Content`]. The visitor reads as much
//! as it likes. The container then reads the rest and checks the member's length and CRC, so no visitor
//! can forget to.

use std::io::{self, BufRead, Read};

use crate::{
    model::{Fault, FaultKind, Member},
    store::read_buffered,
    threads::Control,
};

/// What a visitor wants a stream to do with a member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Read,
    Skip,
    /// The visitor wants neither this member nor any later member.
    Stop,
}

/// Takes the bytes of members.
pub trait Visitor {
    /// Only streams ask this, and they may ask ahead of time.
    fn want(&self, _member: &Member) -> Want {
        Want::Read
    }

    /// Whether the visitor will end the reading after the start of a member, so that little need be fetched.
    fn wants_only_start(&self) -> bool {
        false
    }

    /// An error is the visitor's own, and ends the reading. The container reports what is wrong with
    /// the content.
    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault>;
}

impl<F: FnMut(&Member, &mut Content) -> Result<(), Fault>> Visitor for F {
    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        self(member, content)
    }
}

/// Whether bytes came out as the container says they should. Unlike an error, a fault here need not end
/// the reading of the package.
#[derive(Clone)]
#[must_use]
pub(super) enum Soundness {
    Sound,
    Faulty(Fault),
}

impl From<Result<(), Fault>> for Soundness {
    fn from(result: Result<(), Fault>) -> Self {
        match result {
            Ok(()) => Self::Sound,
            Err(fault) => Self::Faulty(fault),
        }
    }
}

/// One member's bytes. At a fault they simply end, and [`Self::finish`] then returns the fault.
pub struct Content<'a> {
    input: &'a mut dyn BufRead,
    control: &'a Control,
    check: LengthAndCrc,
    /// The length of the piece that the last call lent out. The next call consumes that piece.
    lent: usize,
    /// How the bytes ended, once they have.
    end: Option<Soundness>,
}

impl<'a> Content<'a> {
    /// `input` must end where the member does. `size` and `crc` are what the container records.
    pub(super) fn new(input: &'a mut dyn BufRead, size: u64, crc: Option<u32>, control: &'a Control) -> Self {
        let crc = crc.map(|recorded| RunningCrc { hasher: crc32fast::Hasher::new(), recorded });
        Self { input, control, check: LengthAndCrc { size, left: size, crc }, lent: 0, end: None }
    }

    /// Hands the content to the visitor, then reads the rest. Fails if the visitor fails or the user cancels.
    pub(super) fn deliver(mut self, member: &Member, visitor: &mut dyn Visitor) -> Result<Soundness, Fault> {
        visitor.visit(member, &mut self)?;
        self.check_rest()
    }

    /// Reads what is left, and says whether the whole member was sound. Fails if the user cancels.
    pub(super) fn check_rest(mut self) -> Result<Soundness, Fault> {
        match self.finish() {
            Ok(()) => Ok(Soundness::Sound),
            Err(fault) if fault.is_cancelled() => Err(fault),
            Err(fault) => Ok(Soundness::Faulty(fault)),
        }
    }

    /// The next bytes, at most `most` of them.
    pub fn next_up_to(&mut self, most: usize) -> Option<&[u8]> {
        if self.end.is_some() {
            return None;
        }
        self.input.consume(self.lent);
        self.lent = 0;
        if let Err(fault) = self.control.check() {
            self.end = Some(Soundness::Faulty(fault));
            return None;
        }
        let end = match self.input.fill_buf() {
            Err(error) => Soundness::Faulty(error.into()),
            Ok([]) => self.check.at_end_of_input().into(),
            Ok(_) if self.check.left == 0 => Soundness::Faulty(self.check.too_long()),
            Ok(available) => {
                let piece = self.check.take_piece(available, most);
                self.lent = piece.len();
                return Some(piece);
            }
        };
        self.end = Some(end);
        None
    }

    /// The next bytes, as many as are at hand.
    pub fn next_piece(&mut self) -> Option<&[u8]> {
        self.next_up_to(usize::MAX)
    }

    /// Reads what is left, and fails unless the whole member was sound.
    pub fn finish(&mut self) -> Result<(), Fault> {
        while self.next_piece().is_some() {}
        match &self.end {
            Some(Soundness::Faulty(fault)) => Err(fault.clone()),
            Some(Soundness::Sound) | None => Ok(()),
        }
    }

    /// The number of bytes given out so far.
    pub fn delivered(&self) -> u64 {
        self.check.size - self.check.left
    }
}

/// Holds a member's bytes against the length and the CRC that the container records.
struct LengthAndCrc {
    size: u64,
    /// The number of bytes that have yet to come.
    left: u64,
    crc: Option<RunningCrc>,
}

struct RunningCrc {
    hasher: crc32fast::Hasher,
    recorded: u32,
}

impl LengthAndCrc {
    /// Counts and returns the first bytes of `available`: at most `most`, and none past the member's size.
    fn take_piece<'b>(&mut self, available: &'b [u8], most: usize) -> &'b [u8] {
        let length = self.left.min(available.len().min(most) as u64);
        let piece = &available[..length as usize];
        self.left -= length;
        if let Some(crc) = &mut self.crc {
            crc.hasher.update(piece);
        }
        piece
    }

    fn at_end_of_input(&mut self) -> Result<(), Fault> {
        if self.left > 0 {
            let message = format!("it ends after {} of its {} bytes", self.size - self.left, self.size);
            return Err(Fault::new(FaultKind::Truncated, message));
        }
        let Some(RunningCrc { hasher, recorded }) = self.crc.take() else { return Ok(()) };
        let actual = hasher.finalize();
        if actual != recorded {
            let message = format!("its CRC-32 is {actual:08x}, but the container records {recorded:08x}");
            return Err(Fault::new(FaultKind::Crc, message));
        }
        Ok(())
    }

    fn too_long(&self) -> Fault {
        Fault::malformed(format!("it is longer than its declared {} bytes", self.size))
    }
}

/// Input that fails at once. It lets a visitor meet a member that cannot even be opened.
pub(super) struct FailingInput(pub Fault);

impl BufRead for FailingInput {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Err(self.0.clone().into())
    }

    fn consume(&mut self, _: usize) {}
}

impl Read for FailingInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_is_held_against_its_size_and_crc() {
        let crc = crc32fast::hash(b"abc");
        let cases = [
            (3, Some(crc), None),
            (3, None, None),
            (3, Some(!crc), Some(FaultKind::Crc)),
            (4, Some(crc), Some(FaultKind::Truncated)),
            (2, None, Some(FaultKind::Malformed)),
        ];
        for (size, crc, expected) in cases {
            let finished = Content::new(&mut &b"abc"[..], size, crc, &Control::default()).finish();
            assert_eq!(finished.err().map(|fault| fault.kind), expected, "size {size}, CRC {crc:?}");
        }
    }
}
