//! A [`Collection`] is what lies at and below the PATHs of a command: packages, loose files, and what the
//! records among them say.
//!
//! [`search`] makes it. The search reads no package and no ledger, and it accounts for everything that it
//! meets: whatever is neither a package nor a loose file is listed as passed over, or counted as excluded.

mod exclusions;
mod forecast;
mod found;
mod loose_file;
mod markers;
mod mets_folder;
mod no_baseline;
mod outside;
mod package;
mod reserved_names;
mod root;
mod search;

pub use exclusions::{Exclusions, IGNORE_FILE};
pub use found::{Collection, PassedOver};
pub use loose_file::{LooseFile, LooseFileRole};
pub use markers::marked_package_around;
pub use no_baseline::is_hidden_or_temporary;
pub use outside::{AbsentPath, UntiedList, read_record};
pub use package::{AuditedAs, Package, Presence};
pub use reserved_names::{
    ASIDE_SUFFIX, MARK_SUFFIX, QUARANTINE_FOLDER, REMAINS_SUFFIX, SET_ASIDE, is_set_aside,
};
pub use root::SearchRoot;
pub use search::{SearchOptions, search};
