//! What lies at the path of a copy is compared with the source, by a reading of both. If it is right, it is
//! proven and stays. It is never taken for right by its size or its time.

use std::path::Path;

use super::{
    ending::Ending,
    plan::CopyItem,
    proof::{Copier, Placing, Proof},
};
use crate::{
    judge,
    migrate::{
        failed_to,
        replica::{self, Original},
    },
    model::{Fault, Kind, Outcome, Verdict, text},
    store::{FilesAndFolders, Location, leads_nowhere},
    threads::Meter,
};

pub enum NextStep {
    Write(Placing),
    End(Box<Ending>),
}

impl From<Ending> for NextStep {
    fn from(ending: Ending) -> Self {
        Self::End(Box::new(ending))
    }
}

/// What lies at the path of a copy, as far as that shows without reading it.
pub enum Occupant {
    Nothing,
    /// A file or a folder that may be the copy.
    Candidate,
    /// This completes the sentence "PATH …".
    InTheWay(&'static str),
}

impl Copier<'_> {
    pub fn occupant(&self, item: &CopyItem) -> Result<Occupant, Fault> {
        let path = self.replica.path_of(&item.relative);
        let status = match Location::of(&path).stat_name() {
            Ok(status) => status,
            Err(error) if leads_nowhere(&error) => return Ok(Occupant::Nothing),
            Err(error) => return Err(Fault::output(format!("{}: {error}", text::from_path(&path)))),
        };
        let kind = if item.source().is_folder() { Kind::Folder } else { Kind::File };
        Ok(if status.kind == Kind::Symlink {
            Occupant::InTheWay("is a link, which is no copy")
        } else if status.kind != kind {
            Occupant::InTheWay("is in the way, and is of another kind")
        } else {
            Occupant::Candidate
        })
    }

    /// Reads the source, and then the candidate.
    pub fn compare(&self, item: &CopyItem, meter: &Meter) -> Result<NextStep, Fault> {
        let path = self.replica.path_of(&item.relative);
        let prepared = self.prepare(item);
        let original = self.read_original(item, None, meter)?;
        if shares_a_file(&original, &item.source().path, &path) {
            return self.in_the_way(item, "shares a file with its source, and so is no copy", meter);
        }
        match self.prove(&prepared, &original, &path, meter)? {
            Proof::Same(source, stamp) => {
                let ending = Ending { stamp, ..Ending::new(Outcome::DoneBefore, Some(source)) };
                Ok(self.unless_refused(item, Placing::Free, ending)?.into())
            }
            // A copy that may be right must not be replaced.
            Proof::Other(copy) if judge::is_left_over(&copy.reading.audit.findings) => {
                Err(Fault::cold_storage(format!("its copy {}, or a record of it,", text::from_path(&path))))
            }
            Proof::Other(copy) => match copy.reading.inventory() {
                Some(part) if original.status.is_folder() && original.includes(part) => {
                    Ok(NextStep::Write(Placing::Completing))
                }
                None if copy
                    .reading
                    .audit
                    .findings
                    .iter()
                    .any(|finding| finding.verdict() == Verdict::Unreadable) =>
                {
                    self.in_the_way(item, "is in the way, and cannot be read", meter)
                }
                _ => self.in_the_way(item, "is in the way, and differs from the source", meter),
            },
        }
    }

    pub fn in_the_way(&self, item: &CopyItem, what: &str, meter: &Meter) -> Result<NextStep, Fault> {
        let Some(cause) = self.reason_not_to_replace(item, what) else {
            return Ok(NextStep::Write(Placing::Replacing));
        };
        let ending = self.audit_source(item, Placing::Replacing, Ending::refused(cause, None), meter)?;
        Ok(Ending { is_obstructed: true, ..ending }.into())
    }

    /// Says why what is in the way must stay. `what` completes the sentence "PATH …".
    pub fn reason_not_to_replace(&self, item: &CopyItem, what: &str) -> Option<String> {
        let advice = if !self.options.update {
            "--update would move it to the quarantine"
        } else if self.replica.has_exact_name(&item.relative) {
            return None;
        } else {
            "this disk has it under another spelling, so it may be the copy of another source"
        };
        Some(format!("{} {what}; {advice}", text::from_path(&self.replica.path_of(&item.relative))))
    }

    /// Another program or a killed run may have left a candidate in the cache alone. So the candidates are
    /// synced and dropped from the cache like new copies, and their proof reads what the disk holds.
    pub fn sync_candidates(&self, items: &[&CopyItem], folder: &Path, meter: &Meter) -> Result<(), Fault> {
        if items.is_empty() || self.options.dry_run {
            return Ok(());
        }
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for item in items {
            let path = self.replica.path_of(&item.relative);
            folders.extend(path.parent().map(Path::to_path_buf));
            if !item.source().is_folder() {
                files.push(path);
                continue;
            }
            // A folder that cannot be listed fails its proof.
            for member in replica::members_of_folder(&path, meter).unwrap_or_default() {
                match member.kind {
                    Kind::File => files.push(path.join(member.path.as_path())),
                    Kind::Folder => folders.push(path.join(member.path.as_path())),
                    _ => {}
                }
            }
            folders.push(path);
        }
        folders.dedup();
        let synced = Location::of(folder).flush_all(&FilesAndFolders { files, folders }, &meter.cores);
        synced.map_err(failed_to("syncing the copy"))
    }
}

/// Whether a file of the copy is the source's own, by a hard link or a second mount.
fn shares_a_file(original: &Original, source: &Path, copy: &Path) -> bool {
    if Location::of(source).is_remote() {
        return false;
    }
    let id_of = |path: &Path| Location::of(path).stat().ok().map(|status| status.id);
    let mut pairs = original.files_in(source).into_iter().zip(original.files_in(copy));
    pairs.any(|(source, copy)| id_of(&copy).is_some_and(|id| id_of(&source) == Some(id)))
}
