//! A sidecar is a list that is named after a file, such as `a.tar.md5` or `a.md5`. It may hold the digest of
//! that file, or list the members of that archive, or merely share its name. [`subject_of`] tells which, by
//! the list's name and by what its lines have found.

use std::path::{Path, PathBuf};

use super::{
    index::{LineTarget, SearchIndex},
    paths::{is_named_like_archive, without_extension},
    resolving::has_file,
};
use crate::{
    container::Container,
    model::{MemberPath, file_name},
    standard::{
        Claim,
        outside::OutsideRecord,
        resolve::{Tie, claimed_path},
    },
};

/// What a list is about as a whole.
pub enum ListSubject {
    /// The list is about whatever its lines name.
    Lines,
    /// The list is about whatever its lines name, and its faults count against this file.
    LinesWithOwner(LineTarget),
    /// The list is about this file, whatever name its lines give.
    File(LineTarget),
    /// The list names the members of the archive that has this index.
    MembersOf(usize),
    /// The list is named after an archive that should be at this key, and is gone.
    AbsentArchive(PathBuf),
}

/// The file that a sidecar is named after.
struct SidecarOwner {
    key: PathBuf,
    target: LineTarget,
}

/// The name that all the lines of a list give, if there is just one.
pub fn only_name(claims: &[Claim]) -> Option<MemberPath> {
    let first = claims.first()?;
    if claims.iter().any(|claim| claim.name != first.name) {
        return None;
    }
    Some(claimed_path(first))
}

/// The key that a list is named after: `/c/a.tar` for `/c/a.tar.md5`, and `/c/a` for `/c/a.md5`.
pub fn key_named_after(record: &OutsideRecord) -> Option<PathBuf> {
    let name = MemberPath::new(record.subject()?);
    Some(record.key.with_file_name(name.as_path()))
}

/// `reach` is the folder in which the list's file may lie, if the list is kept in a folder of records.
pub fn subject_of(
    record: &OutsideRecord,
    ties: &[Tie<LineTarget>],
    reach: &Path,
    index: &SearchIndex,
) -> ListSubject {
    let Some(named_after) = key_named_after(record) else { return subject_of_lines(record, ties) };
    // An OPEX record has the whole name of its file, and lies beside it.
    let owner =
        if record.is_opex() { file_at(&named_after, index) } else { find_owner(&named_after, reach, index) };
    let Some(owner) = owner else {
        if is_named_like_archive(&named_after) && !ties.iter().any(has_file) {
            return ListSubject::AbsentArchive(named_after);
        }
        return ListSubject::Lines;
    };

    if ties.contains(&Tie::File(owner.target.clone())) {
        return ListSubject::LinesWithOwner(owner.target);
    }
    if let Some(written) = only_name(record.claims())
        && (written.name() == file_name(&named_after) || may_have_been_renamed(&written, &owner.key))
    {
        return ListSubject::File(owner.target);
    }
    // A stem that the list shares with a file says less than the list's own lines do.
    let shares_only_stem = file_name(&owner.key) != file_name(&named_after);
    if shares_only_stem && lines_stand_alone(record, ties, file_name(&named_after)) {
        return ListSubject::Lines;
    }

    let names_only_archives = !ties.is_empty() && ties.iter().all(has_archive);
    match owner.target {
        LineTarget::Archive(archive) if !names_only_archives => ListSubject::MembersOf(archive),
        // The list may name the members of a file that is not audited, and those are not missing.
        LineTarget::Neighbour(_) if !ties.iter().all(has_file) => ListSubject::File(owner.target),
        _ => ListSubject::LinesWithOwner(owner.target),
    }
}

/// The OPEX record of an asset folder is about that asset alone, so its faults count against the first file.
fn subject_of_lines(record: &OutsideRecord, ties: &[Tie<LineTarget>]) -> ListSubject {
    let first_file = ties.iter().find_map(|tie| match tie {
        Tie::File(target) if target.is_audited_file() => Some(target),
        _ => None,
    });
    match first_file {
        Some(target) if record.is_opex() => ListSubject::LinesWithOwner(target.clone()),
        _ => ListSubject::Lines,
    }
}

/// Looks for the file at the very key, then for the one file of that name in reach, and then for the one file
/// of that stem.
fn find_owner(named_after: &Path, reach: &Path, index: &SearchIndex) -> Option<SidecarOwner> {
    if let Some(owner) = file_at(named_after, index) {
        return Some(owner);
    }
    let is_in_folder_of_records = Some(reach) != named_after.parent();
    if is_in_folder_of_records
        && let [only] = index.with_name(file_name(named_after), reach)
        && let Some(owner) = file_at(only, index)
    {
        return Some(owner);
    }
    let [only] = index.with_stem(named_after) else { return None };
    file_at(only, index)
}

fn file_at(key: &Path, index: &SearchIndex) -> Option<SidecarOwner> {
    match index.at(key)? {
        LineTarget::Folder(_) | LineTarget::Member { .. } => None,
        target => Some(SidecarOwner { key: key.into(), target }),
    }
}

/// An archive may have been renamed together with its list, whose line then still has the old name.
fn may_have_been_renamed(written: &MemberPath, archive: &Path) -> bool {
    let container = Container::promised_by(written.as_path());
    container.is_some() && container == Container::promised_by(archive)
}

/// Whether the lines make sense as a list of the files around it, and so need not be the members of an
/// archive.
fn lines_stand_alone(record: &OutsideRecord, ties: &[Tie<LineTarget>], stem: &[u8]) -> bool {
    if ties.is_empty() {
        return false;
    }
    let has_the_stem = |claim: &Claim| file_name(&without_extension(claimed_path(claim).as_path())) == stem;
    ties.iter().all(has_file) || ties.iter().any(has_archive) || record.claims().iter().all(has_the_stem)
}

fn has_archive(tie: &Tie<LineTarget>) -> bool {
    matches!(tie, Tie::File(LineTarget::Archive(_)))
}
