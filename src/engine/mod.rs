//! The engine runs the jobs behind both front ends. Each call blocks, is watched and cancelled through a
//! [`Control`](crate::Control), and hands over reports as they are settled.
//!
//! Each command has a file or a folder of its own name. The commands are built from the shared steps, and no
//! shared step uses a command.

// These are the commands, and the jobs of the explorer.
mod accept;
mod browse;
mod cat;
mod compare;
mod copy;
mod dispose;
mod extract;
mod find;
mod handing_over;
mod history;
mod list;
mod merge;
mod pack;
mod repack;
mod repair;
mod show;
mod status;
mod verify;

// These are the shared steps, from the search of the PATHs to the entry in the ledger.
mod discover;
mod knowledge;
mod listing;
mod name_glob;
mod newcomers;
mod preconditions;
mod reading;
mod recording;
mod remembered;
mod roots;
mod unpacking;
mod worklist;

// These are the types that the steps and the commands have in common.
mod error;
mod instance;
mod job_history;
mod known_baseline;
mod schedule;
mod shard;
mod sink;
mod target;
mod workers;

pub use accept::AcceptOptions;
pub(crate) use browse::RememberedPackage;
pub use copy::CopyOptions;
pub use dispose::DisposeOptions;
pub use error::Error;
pub use find::{FindOptions, FindQuery};
pub use instance::{Engine, Settings};
pub use repack::RepackOptions;
pub use repair::RepairOptions;
pub use schedule::Schedule;
pub use shard::Shard;
pub use sink::Sink;
pub use status::StatusOptions;
pub(crate) use workers::guarded;

pub use crate::collection::{Collection, Package};
