//! An export of DROID or Siegfried may be a report on some other folder. If a list has a line for it among
//! other files, it is payload: it can fail only a file that is there and has no other checksum.

use super::{
    assignments::Assignments,
    found_record::FoundList,
    index::{LineTarget, SearchIndex},
};
use crate::{
    model::Set,
    standard::{
        outside::FileClaim,
        resolve::{Resolution, Tie},
    },
};

/// The indices of the loose files that are exports, and have a digest in a list of other files too. A list of
/// exports alone, such as `droid.csv.md5`, only protects them.
pub fn exports_listed_as_content(
    lists: &[FoundList],
    resolutions: &[Resolution<LineTarget>],
    index: &SearchIndex,
) -> Set<usize> {
    let exports: Set<usize> = lists
        .iter()
        .filter(|list| list.record.manifest.is_export)
        .filter_map(|list| index.collection.find_loose(&list.found.key))
        .collect();
    let export_of = |tie: &Tie<LineTarget>| match tie {
        Tie::File(LineTarget::Loose(file)) if exports.contains(file) => Some(*file),
        _ => None,
    };
    let mut listed = Set::default();
    for (list, resolution) in lists.iter().zip(resolutions) {
        let names_other_files = resolution.ties.iter().any(|tie| export_of(tie).is_none());
        if list.record.manifest.is_export || !names_other_files {
            continue;
        }
        for (claim, tie) in list.record.claims().iter().zip(&resolution.ties) {
            if claim.digest.is_some() {
                listed.extend(export_of(tie));
            }
        }
    }
    listed
}

/// Gives the rows of these exports to the files that no list names. All lists must have been placed.
pub fn place_payload_exports(
    exports: Vec<(FoundList, Resolution<LineTarget>)>,
    assignments: &mut Assignments,
) {
    if exports.is_empty() {
        return;
    }
    let named_by_lists = assignments.files_with_claims();
    for (export, resolution) in exports {
        if resolution.is_doubtful {
            continue;
        }
        for (row, tie) in resolution.ties.iter().enumerate() {
            if let Tie::File(target) = tie
                && !named_by_lists.contains(target)
            {
                assignments.add_claim(target, FileClaim::new(export.record, row));
            }
        }
    }
}
