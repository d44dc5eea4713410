//! A killed run may have left sources aside. One that is whole is put back, and is then proven like any other.
//! What remains of a package whose deletion had begun is proven where it lies. A plan moves nothing.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::job::{DisposalTask, DisposeOptions, Ending};
use crate::{
    collection::{Collection, Package, SET_ASIDE, SearchRoot, is_set_aside},
    engine::{error::Error, instance::Engine, target::AuditTarget},
    migrate::dispose::{Aside, cannot_be},
    model::{Set, text},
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
            if let Err(error) = leftovers.take_up(&folder, roots, options) {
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
        let asides = match Aside::left_in(folder) {
            // Another run has just finished with it.
            Err(_) if Location::of(folder).is_gone() => return Ok(()),
            asides => asides?,
        };
        if asides.is_empty() && options.may_delete && options.shard.is_none() {
            let _ = Location::of(folder).remove_empty_folder();
        }
        for aside in asides {
            // Another shard may be at work on its own sources.
            if let Some(source) = source_of(&aside, roots)
                && source.is_in_shard(options.shard)
            {
                self.keys.insert(source.key.clone());
                self.add(aside, source, options);
            }
        }
        Ok(())
    }

    fn add(&mut self, aside: Aside, source: Package, options: &DisposeOptions) {
        let ending = if aside.is_partly_deleted() {
            let task = DisposalTask::new(AuditTarget::Recalled(Box::new(source)));
            self.remains.push(DisposalTask { remains: Some(Box::new(aside)), ..task });
            return;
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
fn source_of(aside: &Aside, roots: &[SearchRoot]) -> Option<Package> {
    roots.iter().find_map(|root| {
        let key = match aside.home.strip_prefix(&root.path) {
            Ok(relative) => root.key.join(relative).components().collect(),
            Err(_) => aside.home.clone(),
        };
        let (path, depth) = root.locate(&key)?;
        Some(Package::new(path, key, depth, Location::of(&aside.path()).stat()))
    })
}
