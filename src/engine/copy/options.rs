//! These options are the user's choices for one run of `fonds copy`.

use std::path::PathBuf;

use crate::engine::shard::Shard;

/// How to copy.
#[derive(Clone, Debug, Default)]
pub struct CopyOptions {
    /// The folder that is to be the replica.
    pub to: PathBuf,
    /// Move what is in the way to the quarantine, instead of refusing the source.
    pub update: bool,
    /// The quarantine, if it is not to be at the top of the replica.
    pub quarantine: Option<PathBuf>,
    /// The user has said that a known folder which is now empty is not merely unmounted.
    pub is_confirmed: bool,
    /// Only report the plan.
    pub dry_run: bool,
    /// Take only this share.
    pub shard: Option<Shard>,
}
