//! When no copy of a file is sound, the file and its copies go to a rebuild as [`DamagedCopies`].

use std::path::{Path, PathBuf};

use super::copies::{algorithms_for, confirms_all};
use crate::{
    migrate::rebuild::{NotRebuilt, PlainFileJob, Rebuilt, check_plain_file, rebuild_plain_file},
    model::{Digest, Digests, Set, text},
    store::Location,
    threads::Meter,
};

pub struct DamagedCopies {
    /// The file that is to be repaired comes first, if it is there.
    pub paths: Vec<PathBuf>,
    /// The first of the paths that lies in a copy.
    pub source: PathBuf,
}

impl DamagedCopies {
    /// Returns `None` unless there are two files or more. A file that is reached twice counts once.
    pub fn of(own: &Path, copies: impl IntoIterator<Item = PathBuf>) -> Option<Self> {
        let mut seen = Set::default();
        let is_new_file = |path: &PathBuf| {
            Location::of(path).stat().is_ok_and(|status| status.is_file() && seen.insert(status.id))
        };
        let paths: Vec<PathBuf> = std::iter::once(own.into()).chain(copies).filter(is_new_file).collect();
        let source = paths.iter().find(|&path| path != own)?.clone();
        (paths.len() >= 2).then_some(Self { paths, source })
    }

    /// Fails unless a file with these digests can be put together. Nothing is written.
    pub fn check_by_digests(
        &self,
        size: Option<u64>,
        wanted: &[Digest],
        meter: &Meter,
    ) -> Result<(), NotRebuilt> {
        self.with_job(size, wanted, |job| check_plain_file(job, meter))
    }

    /// Stages the file that has these digests, for the name `to`.
    pub fn rebuild_by_digests(
        &self,
        size: Option<u64>,
        wanted: &[Digest],
        to: &Path,
        meter: &Meter,
    ) -> Result<Rebuilt, NotRebuilt> {
        self.with_job(size, wanted, |job| rebuild_plain_file(job, to, meter))
    }

    fn with_job<T>(&self, size: Option<u64>, wanted: &[Digest], work: impl FnOnce(&PlainFileJob) -> T) -> T {
        let is_original = &|digests: &Digests| confirms_all(digests, wanted);
        work(&PlainFileJob { copies: &self.paths, size, algorithms: algorithms_for(wanted), is_original })
    }

    /// Says how much of a rebuilt file came from each copy.
    pub fn origin_of(&self, rebuilt: &Rebuilt) -> String {
        let shares: Vec<String> = (self.paths.iter().zip(&rebuilt.stretches_from))
            .map(|(copy, count)| format!("{count} from {}", text::from_path(copy)))
            .collect();
        format!("rebuilt; of the stretches that differ, {}", shares.join(", "))
    }
}
