//! These options are the user's choices for one run of `fonds repack`. The default migrates every package
//! that is not a zip, and refuses any whose bytes are wrong.

use std::path::PathBuf;

use crate::engine::shard::Shard;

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
    /// Only report the plan.
    pub dry_run: bool,
    /// Take only this share.
    pub shard: Option<Shard>,
}
