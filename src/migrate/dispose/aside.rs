//! A source is moved aside before it is deleted, into a hidden folder of a random name beside it. If the kept
//! file can still be opened then, it is another file. Of two runs that prove against each other, each moves its
//! own source first, so at most one finds the other's.
//!
//! What a kill leaves in such a folder is whole, and is put back. The exception is an unpacked package whose
//! deletion has begun. Its folder is renamed first, so that nobody puts back a part of a package.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
};

use super::{
    cause::{Cause, cannot_be, cause_at},
    footprint::Footprint,
    mark::require_still_kept,
    second_mount::{self, SECOND_MOUNT},
};
use crate::{
    collection::{ASIDE_SUFFIX, REMAINS_SUFFIX},
    model::{file_name, text},
    store::Location,
    threads::Meter,
};

/// A source that has been moved aside.
#[derive(Clone)]
pub struct Aside {
    /// The hidden folder, which holds nothing else.
    folder: PathBuf,
    /// Where the source was.
    pub home: PathBuf,
}

impl Aside {
    /// Moves a source aside, unless it has changed since it was read.
    pub fn of_source(source: &mut Footprint, meter: &Meter) -> Result<Self, Cause> {
        source.check_unchanged_at(&source.real_path, meter)?;
        let folder = source.folder().join(random_name(ASIDE_SUFFIX));
        let aside = Self { folder, home: source.real_path.clone() };
        let made = Location::of(&aside.folder).make_folder();
        if let Err(error) = made.and_then(|()| Location::of(&aside.home).rename_to(&aside.path())) {
            return Err(aside.give_up(cannot_be("moved aside", &source.path)(error)));
        }
        source.note_renaming(&aside.path());
        Ok(aside)
    }

    /// Returns what a hidden folder of an earlier run holds. There is nothing if that run was killed just
    /// before it filled the folder, or just after it emptied it.
    pub fn left_in(folder: &Path) -> io::Result<Vec<Self>> {
        let names = Location::of(folder).names()?;
        Ok(names
            .into_iter()
            .map(|name| Self { folder: folder.into(), home: folder.with_file_name(name) })
            .collect())
    }

    /// Where the source is now.
    pub fn path(&self) -> PathBuf {
        self.folder.join(name_of(&self.home))
    }

    /// Whether the deletion of this unpacked package has begun.
    pub fn is_partly_deleted(&self) -> bool {
        file_name(&self.folder).ends_with(REMAINS_SUFFIX.as_bytes())
    }

    /// Shows that what is kept is there while the source is not, and that both are as they were read.
    pub fn check_kept(&self, source: &Footprint, kept: &[Footprint], meter: &Meter) -> Result<(), Cause> {
        // Some disks rename by making a second name and removing the first.
        if !self.is_partly_deleted() && !Location::of(&self.home).is_gone() {
            return Err(cause_at(&source.path, "is still there after it was moved aside"));
        }
        source.check_unchanged_at(&self.path(), meter)?;
        for kept in kept {
            // A mount may remember the source's old name. It cannot remember a name that is new.
            if !Location::of(&kept.folder().join(name_of(&self.folder))).is_gone() {
                return Err(cause_at(kept.folder(), SECOND_MOUNT));
            }
            require_still_kept(kept, meter)?;
        }
        Ok(())
    }

    /// Fails unless `kept_folder` is shown to be another folder than the one around the source.
    pub fn check_apart_from(&self, kept_folder: &Path) -> Result<(), Cause> {
        let status_of = |folder| Location::of(folder).stat().map_err(cannot_be("looked at", folder));
        if status_of(&self.folder)?.id.is_on_disk_of(status_of(kept_folder)?.id) {
            return Ok(());
        }
        second_mount::check_unseen_in(kept_folder, &self.folder)
    }

    /// Gives the source its name again. This never replaces a file.
    pub fn put_back(&self) -> Result<(), Cause> {
        let path = self.path();
        if !Location::of(&path).is_gone() {
            let moved = Location::of(&path).rename_to(&self.home);
            if let Err(error) = moved
                && !Location::of(&path).is_gone()
            {
                return Err(format!(
                    "it lies at {}, and cannot be put back: {error}",
                    text::from_path(&path)
                ));
            }
        }
        let _ = Location::of(&self.folder).remove_empty_folder();
        Ok(())
    }

    /// Puts the source back if it is whole. Returns the cause, which also says if the source is not in its place.
    pub fn give_up(&self, cause: Cause) -> Cause {
        if self.is_partly_deleted() {
            return format!("{cause}; what remains of it lies at {}", text::from_path(&self.path()));
        }
        match self.put_back() {
            Ok(()) => cause,
            Err(whereabouts) => format!("{cause}; {whereabouts}"),
        }
    }

    /// Deletes the files that were read, and no other.
    pub fn delete(mut self, source: &Footprint) -> Result<(), Cause> {
        let failed = cannot_be("deleted", &source.path);
        if source.is_folder() && !self.is_partly_deleted() {
            let remains = self.folder.with_file_name(random_name(REMAINS_SUFFIX));
            let renamed = Location::of(&self.folder).rename_to(&remains);
            // The name may have changed even though it could not be synced.
            if renamed.is_ok() || Location::of(&remains).is_taken() {
                self.folder = remains;
            }
            renamed.map_err(|error| self.give_up(failed(error)))?;
        }
        match source.delete_at(&self.path()) {
            Ok(()) => {
                let _ = Location::of(&self.folder).remove_empty_folder();
                Ok(())
            }
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                self.put_back()?;
                Err(cause_at(
                    &source.path,
                    "was written to during its deletion, and now holds only what is new",
                ))
            }
            Err(error) => Err(self.give_up(failed(error))),
        }
    }
}

fn random_name(suffix: &str) -> String {
    format!(".{}{suffix}", uuid::Uuid::new_v4().simple())
}

fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::threads::{Control, Cores};

    /// Makes the packages `a/p` and `b/p`, and runs a test on their footprints.
    fn with_two_copies(test: impl FnOnce(Footprint, Footprint, &Meter)) {
        let top = tempfile::tempdir().unwrap();
        let [a, b] = ["a/p", "b/p"].map(|name| {
            let package = top.path().join(name);
            fs::create_dir_all(package.join("data")).unwrap();
            fs::write(package.join("data/page"), "text").unwrap();
            Footprint::take(&package, 1).unwrap()
        });
        test(a, b, &Meter::new(&Control::default(), &Cores::new(1), 0));
    }

    #[test]
    fn of_two_runs_against_each_other_the_later_finds_no_copy() {
        with_two_copies(|mut a, mut b, meter| {
            let [kept_a, kept_b] = [&a, &b].map(|side| [Footprint::take(&side.path, 1).unwrap()]);
            let first = Aside::of_source(&mut a, meter).unwrap();
            first.check_kept(&a, &kept_b, meter).unwrap();
            let second = Aside::of_source(&mut b, meter).unwrap();
            second.give_up(second.check_kept(&b, &kept_a, meter).unwrap_err());
            first.delete(&a).unwrap();
            assert_eq!(fs::read_dir(a.folder()).unwrap().count(), 0);
            assert_eq!(fs::read(b.path.join("data/page")).unwrap(), b"text");
        });
    }

    #[test]
    fn a_source_that_another_run_has_put_back_is_not_deleted() {
        with_two_copies(|mut a, _, meter| {
            let aside = Aside::of_source(&mut a, meter).unwrap();
            aside.clone().put_back().unwrap();
            aside.delete(&a).unwrap_err();
            assert_eq!(fs::read(a.path.join("data/page")).unwrap(), b"text");
        });
    }

    #[test]
    fn a_package_that_gains_a_file_or_changes_stays_whole() {
        for name in ["data/new", "data/page"] {
            with_two_copies(|mut a, b, meter| {
                let aside = Aside::of_source(&mut a, meter).unwrap();
                fs::write(aside.path().join(name), "other").unwrap();
                let cause = aside.give_up(aside.check_kept(&a, &[b], meter).unwrap_err());
                assert!(cause.contains(name), "{cause}");
                assert!(a.path.join("data/page").exists() && a.path.join(name).exists());
            });
        }
    }

    #[test]
    fn a_file_that_appears_after_the_last_check_is_not_deleted() {
        with_two_copies(|mut a, b, meter| {
            let aside = Aside::of_source(&mut a, meter).unwrap();
            aside.check_kept(&a, &[b], meter).unwrap();
            fs::write(aside.path().join("data/new"), "new").unwrap();
            aside.delete(&a).unwrap_err();
            assert_eq!(fs::read(a.path.join("data/new")).unwrap(), b"new");
        });
    }
}
