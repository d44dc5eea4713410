//! Writing something else to a path at which the ledger expects a package would hide the loss of that
//! package. `repack`, `pack` and `extract` ask here before they write to such a path.

use crate::{
    ledger::PackageState,
    model::{Code, Finding, Fingerprint, text},
};

/// The refusal, if `content` must not be written to the path of `expected`. `source` is the package from
/// which the content is migrated.
pub fn objection_to_writing(
    expected: &PackageState,
    content: Option<&Fingerprint>,
    source: Option<&PackageState>,
) -> Option<Finding> {
    if may_write(expected, content, source) {
        return None;
    }
    let cause = format!(
        "the ledger expects another package at {}; restore that, or accept its loss",
        text::from_path(&expected.path)
    );
    Some(Finding::new(Code::Refused, cause))
}

fn may_write(expected: &PackageState, content: Option<&Fingerprint>, source: Option<&PackageState>) -> bool {
    // A package that was only named by a record, or was damaged from the start, has no baseline to restore.
    let Some(baseline) = &expected.baseline else { return true };
    let Some(content) = content else { return false };
    if content == baseline {
        return true;
    }
    // A zip may be made again from the same source, which is itself refused unless it is unchanged or
    // accepted.
    source.is_some_and(|source| is_source_of(expected, source))
}

/// Whether the zip that the ledger expects was made of this source. The state of either may record that.
fn is_source_of(zip: &PackageState, source: &PackageState) -> bool {
    if !source.is_known() {
        return false;
    }
    let source_names_zip = source.successor.as_ref() == Some(&zip.path);
    let zip_names_source = zip.is_heir() && zip.predecessor.as_ref() == Some(&source.path);
    // A package that came to the source's path after the migration is another package.
    let source_came_first = zip.baseline_set.is_none_or(|migrated| source.first_seen <= migrated);
    source_names_zip || (zip_names_source && source_came_first)
}
