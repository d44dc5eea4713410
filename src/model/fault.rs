//! A fault says why a reading stopped. Its kind is set where it arises, and stays the same on its way through
//! decoders, so a failing disk is never taken for a damaged package.

use std::{fmt, io};

use super::path::MemberPath;

/// The cause of a fault. Only the first three are damage to the package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The bytes are wrong.
    Malformed,
    /// The bytes end too early.
    Truncated,
    /// The container's own checksum fails.
    Crc,
    /// The bytes cannot be read without a key.
    Encrypted,
    /// The package uses a format or a feature that fonds cannot read.
    Unsupported,
    /// The package is past one of the limits.
    Limit,
    /// The storage would not give the bytes.
    Io,
    /// The store gives the bytes only after they have been restored.
    ColdStorage,
    /// The package changed while it was read.
    Unstable,
    /// What was read could not be written.
    Output,
    /// The user stopped the work.
    Cancelled,
    /// The mistake lies in fonds itself.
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

    /// `what` completes the message, as in "the file ends in the middle of a header".
    pub(crate) fn truncated(what: &str) -> Self {
        Self::new(FaultKind::Truncated, format!("the file ends in the middle of {what}"))
    }

    pub(crate) fn limit(message: impl ToString) -> Self {
        Self::new(FaultKind::Limit, message)
    }

    pub(crate) fn io(error: impl ToString) -> Self {
        Self::new(FaultKind::Io, error)
    }

    /// Sorts an error of a store, which may hold a fault of its own.
    pub(crate) fn of_storage(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::io)
    }

    /// `what` starts the message, as in "its zip lies in cold storage".
    pub(crate) fn cold_storage(what: impl fmt::Display) -> Self {
        Self::new(FaultKind::ColdStorage, format!("{what} lies in cold storage, and has not been restored"))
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
    pub(crate) fn in_member(self, member: &MemberPath) -> Self {
        Self { message: format!("{} (in {})", self.message, member.text()), ..self }
    }

    /// Whether the user stopped the work.
    pub fn is_cancelled(&self) -> bool {
        self.kind == FaultKind::Cancelled
    }

    pub(crate) fn is_cold_storage(&self) -> bool {
        self.kind == FaultKind::ColdStorage
    }

    /// Whether the fault shows that the package's bytes are wrong.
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

/// Wraps a fault so that it can pass through a decoder, and be unwrapped on the other side.
impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}

/// Sorts an error that comes out of a decoder. The storage wraps each of its own errors as a fault, so any
/// other error is about the bytes. An error that comes straight from the storage needs `Fault::io` instead.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(fault) => return fault,
            Err(error) => error,
        };
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::truncated("the archive"),
            io::ErrorKind::OutOfMemory => Self::limit(error),
            _ => Self::malformed(error),
        }
    }
}
