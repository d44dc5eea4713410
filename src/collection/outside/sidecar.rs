//! Lists that are named after a file, such as `a.tar.md5` or `a.md5`.

use std::path::{Path, PathBuf};

use super::listing::{Listing, Target, without_extension};
use crate::{
    container::Container,
    model::{MemberPath, file_name},
    standard::{
        Claim,
        beside::OutsideRecord,
        resolve::{Tie, claimed_path},
    },
};

/// What a list is about as a whole.
pub enum Subject {
    /// Whatever its lines name.
    Lines,
    /// The same, but its faults are this file's.
    LinesAnd(Target),
    /// This file, whatever name its one line gives.
    File(Target),
    /// The members of this archive.
    Members(usize),
    /// An archive that is gone.
    Gone(PathBuf),
}

/// The only name that a list has, in any number of lines.
pub fn only_name(claims: &[Claim]) -> Option<MemberPath> {
    let first = claims.first()?;
    claims.iter().all(|claim| claim.name == first.name).then(|| claimed_path(first))
}

/// The path of the file that a list is named after.
pub fn namesake(record: &OutsideRecord) -> Option<PathBuf> {
    Some(record.key.with_file_name(MemberPath::new(record.subject()?).as_path()))
}

/// `reach` is where the file may lie, if the list is kept in a folder of records.
pub fn subject_of(record: &OutsideRecord, ties: &[Tie<Target>], reach: &Path, listing: &Listing) -> Subject {
    let Some(namesake) = namesake(record) else { return Subject::Lines };
    let is_tied = |tie: &Tie<Target>| matches!(tie, Tie::File(_));
    let Some((key, target)) = find_subject(&namesake, reach, listing) else {
        let is_gone = Container::promised_by(&namesake).is_some() && !ties.iter().any(is_tied);
        return if is_gone { Subject::Gone(namesake) } else { Subject::Lines };
    };
    if ties.contains(&Tie::File(target.clone())) {
        return Subject::LinesAnd(target);
    }
    if only_name(record.claims())
        .is_some_and(|name| name.name() == file_name(&namesake) || was_renamed(&name, &key))
    {
        return Subject::File(target);
    }
    let is_archive = |tie: &Tie<Target>| matches!(tie, Tie::File(Target::Archive(_)));
    if file_name(&key) != file_name(&namesake) && !ties.is_empty() {
        // A stem that they share says less than the list's own lines do.
        let has_stem = |claim: &Claim| {
            file_name(&without_extension(claimed_path(claim).as_path())) == file_name(&namesake)
        };
        if ties.iter().all(is_tied) || ties.iter().any(is_archive) || record.claims().iter().all(has_stem) {
            return Subject::Lines;
        }
    }
    match target {
        Target::Archive(archive) if ties.is_empty() || !ties.iter().all(is_archive) => {
            Subject::Members(archive)
        }
        Target::Neighbour(_) if !ties.iter().all(is_tied) => Subject::File(target),
        target => Subject::LinesAnd(target),
    }
}

fn find_subject(namesake: &Path, reach: &Path, listing: &Listing) -> Option<(PathBuf, Target)> {
    let file_at = |key: &Path| {
        let target =
            listing.at(key).filter(|target| !matches!(target, Target::Folder(_) | Target::Member(..)))?;
        Some((key.to_path_buf(), target))
    };
    let the_one = |keys: &[&Path]| if let [only] = keys { file_at(only) } else { None };
    let is_apart = Some(reach) != namesake.parent();
    file_at(namesake)
        .or_else(|| is_apart.then(|| the_one(listing.named(file_name(namesake), reach))).flatten())
        .or_else(|| the_one(listing.with_stem(namesake)))
}

/// An archive may have been renamed together with its list.
fn was_renamed(written: &MemberPath, subject: &Path) -> bool {
    let container = Container::promised_by(written.as_path());
    container.is_some() && container == Container::promised_by(subject)
}
