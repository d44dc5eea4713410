//! A later version of fonds may see more in a file than an earlier one did. A baseline that the earlier one
//! took then differs from the reading, although no byte has changed. Such a baseline is *restated*: the
//! reading takes its place, and no change is reported.

use super::reading::Reading;
use crate::{collection::AuditedAs, ledger::PackageState};

/// Whether the reading shows the very content of the baseline, in another form.
pub fn restates_baseline(reading: &Reading, state: &PackageState) -> bool {
    // The container was unknown when the file got its baseline, which is therefore the hash of its bytes.
    let was_loose_file = state.is_loose && reading.form == AuditedAs::Package;
    was_loose_file && state.baseline.is_some() && state.baseline == reading.file_blake3
}
