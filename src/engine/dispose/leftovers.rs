//! A killed run may have left sources aside. One that is whole is put back, and is then proven like any other.
//! What remains of a package whose deletion had begun is proven where it lies. A plan moves nothing.
//!
//! A source that was only marked is still in its place. Its old marks go when it has gone.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::job::{DisposalTask, DisposeOptions, Ending};
use crate::{
    collection::{Collection, MARK_SUFFIX, Package, SET_ASIDE, SearchRoot, is_set_aside},
    engine::{error::Error, instance::Engine, target::AuditTarget},
    migrate::dispose::{Aside, Mark, Withdrawal, cannot_be},
    model::{Set, file_name, text},
    report::Report,
    store::Location,
    threads::Control,
};

#[derive(Default)]
pub struct Leftovers {
    /// The packages whose deletion is to be finished.
    pub remains: Vec<DisposalTask<'static>>,
    /// The rows of the sources that stay aside.
    pub rows: Vec<Report>,
    /// The keys that the sources had.
    keys: Set<PathBuf>,
    has_put_back: bool,
}

impl Engine {
    pub(super) fn search_with_leftovers(
        &self,
        roots: &[SearchRoot],
        options: &DisposeOptions,
        control: &Control,
    ) -> Result<(Collection, Leftovers), Error> {
        let search = || self.search(roots.to_vec(), control, &mut |_| ());
        let sources = search()?;
        let below =
            sources.passed_over.iter().filter(|item| item.reason == SET_ASIDE).map(|item| item.path.clone());
        let parents: Set<&Path> = roots.iter().filter_map(|root| root.key.parent()).collect();
        let mut leftovers = Leftovers::default();
        for folder in below {
            // A folder that is gone is one with which another run has just finished.
            if let Err(error) = leftovers.take_up(&folder, roots, options)
                && !Location::of(&folder).is_gone()
            {
                let cause = cannot_be("listed", &folder)(error);
                leftovers.rows.push(Ending::Refused(cause).added_to(Package::at(&folder).blank_report()));
            }
        }
        // A source that is itself a PATH was set aside beside it. What cannot be listed there may be anyone's.
        for parent in parents {
            for name in Location::of(parent).names().unwrap_or_default() {
                if is_set_aside(name.as_bytes()) {
                    let _ = leftovers.take_up(&parent.join(name), roots, options);
                }
            }
        }
        Ok((if leftovers.has_put_back { search()? } else { sources }, leftovers))
    }
}

impl Leftovers {
    /// Whether this PATH had been set aside.
    pub fn holds(&self, root: &SearchRoot) -> bool {
        self.keys.contains(&root.key)
    }

    fn take_up(
        &mut self,
        folder: &Path,
        roots: &[SearchRoot],
        options: &DisposeOptions,
    ) -> std::io::Result<()> {
        if file_name(folder).ends_with(MARK_SUFFIX.as_bytes()) {
            return self.take_up_marks(folder, roots, options);
        }
        let asides = Aside::left_in(folder)?;
        if asides.is_empty() && options.may_delete && options.shard.is_none() {
            let _ = Location::of(folder).remove_empty_folder();
        }
        for aside in asides {
            // Another shard may be at work on its own sources.
            if let Some(source) = source_of(&aside.home, &aside.path(), roots)
                && source.is_in_shard(options.shard)
            {
                self.keys.insert(source.key.clone());
                self.add(aside, source, options);
            }
        }
        Ok(())
    }

    fn take_up_marks(
        &mut self,
        folder: &Path,
        roots: &[SearchRoot],
        options: &DisposeOptions,
    ) -> std::io::Result<()> {
        // A mount shows the marks of its bucket, and only a run on the bucket itself may act on them.
        if Location::of(folder).can_rename() {
            return Ok(());
        }
        for mark in Mark::left_in(folder)? {
            if Location::of(&mark.home).is_gone() {
                // It may be the probe of another shard.
                let is_ours = options.shard.is_none()
                    || source_of(&mark.home, &mark.home, roots)
                        .is_some_and(|source| source.is_in_shard(options.shard));
                if options.may_delete && is_ours {
                    mark.clear_if_gone()?;
                }
            } else if mark.is_partly_deleted
                && let Some(source) = source_of(&mark.home, &mark.home, roots)
                && source.is_in_shard(options.shard)
                && self.keys.insert(source.key.clone())
            {
                self.add_remains(Withdrawal::Mark(mark), source);
            }
        }
        Ok(())
    }

    fn add_remains(&mut self, remains: Withdrawal, source: Package) {
        let task = DisposalTask::new(AuditTarget::Recalled(Box::new(source)));
        self.remains.push(DisposalTask { remains: Some(Box::new(remains)), ..task });
    }

    fn add(&mut self, aside: Aside, source: Package, options: &DisposeOptions) {
        let ending = if aside.is_partly_deleted() {
            return self.add_remains(Withdrawal::Aside(aside), source);
        } else if !options.may_delete {
            let path = aside.path();
            Ending::Skipped(format!(
                "it lies at {}; --yes puts it back, and proves it again",
                text::from_path(&path)
            ))
        } else if let Err(cause) = aside.put_back() {
            Ending::Refused(cause)
        } else {
            self.has_put_back = true;
            return;
        };
        self.rows.push(ending.added_to(source.blank_report()));
    }
}

/// The source under the names that it had. Returns `None` if it lay under none of the PATHs.
fn source_of(home: &Path, now_at: &Path, roots: &[SearchRoot]) -> Option<Package> {
    roots.iter().find_map(|root| {
        let key = match home.strip_prefix(&root.path) {
            Ok(relative) => root.key.join(relative).components().collect(),
            Err(_) => home.to_path_buf(),
        };
        let (path, depth) = root.locate(&key)?;
        Some(Package::new(path, key, depth, Location::of(now_at).stat()))
    })
}
