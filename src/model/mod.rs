//! The types here are the vocabulary that every other module shares: members and their paths, digests,
//! findings, faults, verdicts and limits. They are plain values, and nothing here reads or writes a file.

mod algorithm;
mod charset;
mod code;
mod description;
mod difference;
mod digest;
pub mod exit_status;
mod fault;
mod finding;
mod hasher;
mod inventory;
pub mod limits;
mod member;
pub mod memory;
mod name_encoding;
pub mod object_url;
mod outcome;
mod padding;
mod path;
mod period;
pub mod search;
mod severity;
mod stamp;
mod tables;
pub mod text;
mod totals;
mod verdict;

pub use algorithm::{Algorithm, Algorithms};
pub use charset::Charset;
pub use code::Code;
pub use description::{Description, Resource};
pub use difference::Difference;
pub use digest::{Digest, Digests};
pub use fault::{Fault, FaultKind};
pub use finding::{Finding, UNDER_ANOTHER_NAME};
pub use hasher::Hasher;
pub use inventory::{Fingerprint, Inventory, InventoryItem};
pub use member::{Kind, Member, Owner};
pub use name_encoding::NameEncoding;
pub use outcome::Outcome;
pub use padding::padded_start;
pub use path::{MemberPath, file_name};
pub use period::Period;
pub use severity::Severity;
pub use stamp::Stamp;
pub use tables::{Map, Set, unambiguous};
pub use totals::FileTotals;
pub use verdict::Verdict;

/// The tool and its version, as receipts, reports and the ledger name it.
pub const TOOL: &str = concat!("fonds ", env!("CARGO_PKG_VERSION"));
