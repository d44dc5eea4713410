//! A bag or a crate says itself what it must hold. A METS of another name in such a package may have been
//! deposited like any file, without all the files that it names. So it can fail only a file that is there.

use super::layout::is_present;
use crate::{
    model::Code,
    standard::{KindAt, ParsedRecords, Place},
};

/// Drops the claims on absent files and the pointers to other METS files, and makes every finding a warning.
pub fn keep_to_present_files(document: &mut ParsedRecords, kind_at: KindAt) {
    document.references.clear();
    let Some(manifest) = document.manifests.last_mut() else { return };
    let absent = manifest.claims.extract_if(.., |claim| !is_present(claim, &manifest.base, kind_at)).count();
    let elsewhere =
        document.findings.extract_if(.., |finding| finding.code == Code::ContentElsewhere).count();
    for finding in &mut document.findings {
        *finding = finding.as_warning();
    }
    // Each name that is left leads to its file as it stands.
    manifest.relocatable = false;
    if absent + elsewhere > 0 {
        let message = "it also names files that are not in the package";
        document.findings.push(Place::Unknown.finding(&manifest.record, Code::RecordTolerated, message));
    }
}
