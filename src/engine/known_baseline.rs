//! A package is read with some knowledge of its baseline, so that one pass gives all the digests that the
//! judge will need.

use crate::{ledger::PackageState, model::Algorithms};

/// What a reading needs to know beforehand of the baseline at its path.
#[derive(Clone, Copy)]
pub struct KnownBaseline {
    /// The algorithms that the package's records needed. Knowing them saves a stream from being read twice.
    pub algorithms: Algorithms,
    /// The baseline was taken of a loose file, and so is the hash of the file's own bytes.
    pub is_loose: bool,
}

impl KnownBaseline {
    pub fn of(state: &PackageState) -> Option<Self> {
        state.baseline?;
        Some(Self { algorithms: state.algorithms, is_loose: state.is_loose })
    }
}
