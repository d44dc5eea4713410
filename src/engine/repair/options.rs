//! The choices of one `repair`.

use std::{path::PathBuf, time::Duration};

use crate::engine::shard::Shard;

/// What to repair, and from where.
#[derive(Clone, Debug, Default)]
pub struct RepairOptions {
    /// The other copies of the collection, in the order in which they are tried. They are only read.
    pub from: Vec<PathBuf>,
    /// Also put back what is `changed`, and move the files that were added to a package to the quarantine.
    pub changed: bool,
    /// Audit only what failed, or was not audited in this time.
    pub due: Option<Duration>,
    /// Take only this share.
    pub shard: Option<Shard>,
    /// Where the files that are replaced go, instead of `.fonds-quarantine` at the top of the collection.
    pub quarantine: Option<PathBuf>,
    /// The user confirms that a known folder which is now empty is not merely unmounted.
    pub is_confirmed: bool,
    /// Only report what would be put back.
    pub dry_run: bool,
}
