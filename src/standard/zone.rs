//! Claims say what the listed files must be, and zones say what becomes of the files that are not
//! listed. Outside every zone, such a file is content without a checksum, and its package is `unverified`.

use crate::model::{FileTotals, Finding};

/// A standard's rule for all files below one folder. A claim on such a file is checked in either kind.
pub enum Zone {
    /// The files here are not content, and so need no checksum. The deepest zone counts, so this must not be
    /// put inside another standard's sealed zone, such as a bag's payload.
    Exempt,
    /// Every file here must be listed. A file that is not listed makes the package `invalid`.
    Sealed {
        /// The indexes of the manifests that count, as `ParsedRecords::add_manifest` returned them. If
        /// there are none, no file is reported as unlisted.
        manifests: Vec<usize>,
        /// A file must be in each of the manifests. Otherwise any of them is enough.
        by_each: bool,
        /// Even a `.DS_Store` must be listed. Otherwise such a file only gives a warning.
        lists_system_files: bool,
        totals: Option<ExpectedTotals>,
    },
}

/// What a zone should hold.
pub struct ExpectedTotals {
    pub recorded: FileTotals,
    /// The finding for when the zone holds something else.
    pub mismatch: Box<Finding>,
}

impl Zone {
    /// Returns a zone whose files must all be in one manifest, apart from those that file managers leave.
    pub fn sealed_by(manifest: usize) -> Self {
        Self::Sealed { manifests: vec![manifest], by_each: true, lists_system_files: false, totals: None }
    }
}
