//! Claims say what the listed files must be, and zones say what becomes of the files that are not
//! listed. Outside every zone, such a file is content without a checksum, and its package is `unverified`.

use crate::model::Finding;

/// A standard's rule for all files below one folder. A claim on such a file is checked in either kind.
pub enum Zone {
    /// The files here are not content, and so need no checksum.
    Exempt,
    /// Every file here must be listed. A file that is not listed makes the package `invalid`.
    Sealed {
        /// The indexes of the manifests that count, as `ParsedRecords::add_manifest` returned them. If
        /// there are none, no file is reported as unlisted.
        manifests: Vec<usize>,
        /// A file must be in each of the manifests. Otherwise any of them is enough.
        by_each: bool,
        /// Even a `.DS_Store` must be listed. Otherwise such a file only gives a warning.
        strict: bool,
        totals: Option<ExpectedTotals>,
    },
}

/// The bytes and the number of files that a zone should hold, and the finding for when it does not.
pub type ExpectedTotals = ((u64, u64), Box<Finding>);

impl Zone {
    /// Returns a zone whose files must all be in one manifest, apart from those that file managers leave.
    pub fn sealed_by(manifest: usize) -> Self {
        Self::Sealed { manifests: vec![manifest], by_each: true, strict: false, totals: None }
    }
}
