//! An error ends a whole job. Whatever is wrong with a single package is a finding in that package's report,
//! and the job goes on.

use std::{fmt, path::Path};

use crate::{
    ledger::LedgerError,
    model::{Fault, text},
};

/// Why a job could not be done. What is wrong with one package is a finding, never an error.
#[derive(Debug)]
pub enum Error {
    /// The request cannot be met as it stands.
    Usage(String),
    /// The ledger cannot be used.
    Ledger(LedgerError),
    /// Reading or writing stopped, or was cancelled.
    Fault(Fault),
}

impl Error {
    /// Makes a usage error that names the path which caused it.
    pub(super) fn about(path: &Path, cause: impl fmt::Display) -> Self {
        Self::Usage(format!("{}: {cause}", text::from_path(path)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Usage(message) => f.write_str(message),
            Self::Ledger(error) => error.fmt(f),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<LedgerError> for Error {
    fn from(error: LedgerError) -> Self {
        Self::Ledger(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}
