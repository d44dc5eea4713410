//! The judge is pure, so a job asks the ledger and the disk on its behalf. [`Knowledge`] holds the answers
//! for one job: the open failures, the earlier paths of packages, and the folders that continue others.
//!
//! The files here share these words. A package is *lost* if the ledger expects it at a path where nothing is.
//! *Twins* are packages with one content. The *heir* of a lost package is the path that it has moved to. A
//! *relocation* says that a new folder continues an old one.

mod job_knowledge;
mod job_roots;
mod lost_twins;
mod moves;
mod open_failures;
mod relocations;
mod reread_records;
mod whereabouts;

pub use job_knowledge::{Knowledge, RelocatedLoss, is_evidence_of_relocation};
pub use moves::last_found;
pub use relocations::has_vanished;
pub use whereabouts::Survivors;
