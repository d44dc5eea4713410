//! Why a reading stopped, sorted at its origin so that a disk fault is never taken for damage.

use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The bytes are wrong.
    Malformed,
    /// The bytes end too early.
    Truncated,
    /// The container's own checksum fails.
    Crc,
    Encrypted,
    Unsupported,
    Limit,
    /// The storage would not give the bytes.
    Io,
    /// The package changed while it was read.
    Unstable,
    /// What was read could not be written.
    Output,
    Cancelled,
    /// A fault of ours.
    Internal,
}

/// Why a package or a member could not be read to its end.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) message: String,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn malformed(message: impl ToString) -> Self {
        Self::new(FaultKind::Malformed, message)
    }

    pub(crate) fn truncated(what: &str) -> Self {
        Self::new(FaultKind::Truncated, format!("the file ends in the middle of {what}"))
    }

    pub(crate) fn limit(message: impl ToString) -> Self {
        Self::new(FaultKind::Limit, message)
    }

    pub(crate) fn io(error: impl ToString) -> Self {
        Self::new(FaultKind::Io, error)
    }

    pub(crate) fn output(error: impl ToString) -> Self {
        Self::new(FaultKind::Output, error)
    }

    pub(crate) fn unstable() -> Self {
        Self::new(FaultKind::Unstable, "it changed while it was being read")
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(FaultKind::Cancelled, "interrupted")
    }

    /// Names the member in a fault that ends the whole reading.
    pub(crate) fn in_member(self, member: &super::MemberPath) -> Self {
        Self { message: format!("{} (in {})", self.message, member.text()), ..self }
    }

    /// Whether the user stopped the work.
    pub fn is_cancelled(&self) -> bool {
        self.kind == FaultKind::Cancelled
    }

    pub(crate) fn is_damage(&self) -> bool {
        matches!(self.kind, FaultKind::Malformed | FaultKind::Truncated | FaultKind::Crc)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}

/// For errors out of a decoder. The source wraps each of its own, so the rest are about the bytes.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(fault) => fault,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::truncated("the archive"),
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Self::limit(error),
            Err(error) => Self::malformed(error),
        }
    }
}
