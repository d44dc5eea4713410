//! This crate audits, describes and migrates archival packages without unpacking them.
//!
//! An [`Engine`] finds the packages in a [`Collection`] and runs jobs on them. Each job hands over
//! [`Report`]s as they are settled, and can be watched and cancelled through its [`Control`].
//!
//! ```
//! use fonds::{Control, Engine, Schedule, Settings, Verdict};
//!
//! let engine = Engine::new(Settings::default());
//! let control = Control::default();
//! let collection = engine.discover(&["fixtures/damaged".into()], &control, &mut |_| ())?;
//! let summary = engine.verify(&collection, &Schedule::default(), &control, &mut |reports| {
//!     for report in &reports {
//!         for error in report.errors() {
//!             // A finding quotes the package, so it is escaped before it is shown.
//!             println!("{}", fonds::printable(&error.sentence()));
//!         }
//!     }
//! })?;
//! assert!(summary.verdicts.contains_key(&Verdict::Damaged));
//! # Ok::<(), fonds::Error>(())
//! ```

#![warn(missing_docs)]

// `cli` and `tui` are public only for the program and its tests. The library's API is what is exported below.
mod audit;
#[doc(hidden)]
pub mod cli;
mod collection;
mod container;
mod engine;
mod judge;
mod ledger;
mod migrate;
mod model;
mod platform;
mod process;
mod profile;
mod report;
mod standard;
mod store;
mod threads;
#[doc(hidden)]
pub mod tui;

pub use audit::{Listed, Listing, MemberState};
pub use container::Container;
pub use engine::{
    AcceptOptions, Collection, CopyOptions, DisposeOptions, Engine, Error, FindOptions, FindQuery, Package,
    RepackOptions, RepairOptions, Schedule, Settings, Shard, Sink, StatusOptions,
};
pub use judge::Concern;
pub use ledger::{Details, EventKind, Fate, LedgerError, Query};
pub use migrate::{
    extract::WrittenFiles,
    pack::{BagOptions, Metadata},
};
pub use model::{
    Code, Description, Difference, Fault, Finding, Kind, MemberPath, NameEncoding, Resource, Severity,
    Verdict, text::printable,
};
pub use profile::BagProfile;
pub use report::{
    Action, Activity, AuditResult, CollectionStatus, Comparison, Coverage, DuplicateTotals, FindProblem,
    FindSummary, FoundFile, GoodCopy, History, HistoryEvent, Identity, Likeness, LooseFiles,
    MemberDifference, Outcome, Output, PackageStatus, PassedOver, PathStatus, Report, Side, StatusSummary,
    StatusTotals, Summary,
};
pub use standard::Schema;
pub use store::Traffic;
pub use threads::{Control, Progress};
