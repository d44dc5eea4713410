//! These options are the user's choices for one run of `fonds repack`. The default migrates every package
//! that is not a zip, and refuses any whose bytes are wrong.

use std::path::PathBuf;

use crate::{container::Container, engine::shard::Shard};

/// How to migrate.
#[derive(Clone, Debug, Default)]
pub struct RepackOptions {
    /// The folder for the zips and their receipts.
    pub to: PathBuf,
    /// Also take zips, other than WACZ files.
    pub recompress: bool,
    /// Of two different members with one name, take the later.
    pub keep_last: bool,
    /// Migrate what can be read of a damaged source.
    pub keep_damaged: bool,
    /// Lift a single wrapper folder.
    pub strip_root: bool,
    /// Name each zip after its package's identifier.
    pub name_by_id: bool,
    /// Spend more time for fewer bytes.
    pub smallest: bool,
    /// Take only packages in these containers, or all if there are none. A plain tar stands for every tar.
    pub only: Vec<Container>,
    /// Copy all that is not repacked, so that the output folder is the whole collection.
    pub copy_rest: bool,
    /// The user has said that a known output folder which is now empty is not merely unmounted.
    pub is_confirmed: bool,
    /// Only report the plan.
    pub dry_run: bool,
    /// Take only this share.
    pub shard: Option<Shard>,
}

impl RepackOptions {
    /// Whether `only` lets a package in this container be repacked.
    pub(super) fn takes(&self, container: Option<Container>) -> bool {
        let is_wanted = |found: Container| {
            self.only.contains(&found) || (found.is_tar() && self.only.contains(&Container::Tar))
        };
        self.only.is_empty() || container.is_some_and(is_wanted)
    }
}
