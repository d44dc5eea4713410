//! A job tells what it found as values: a [`Report`] for each package and a [`Summary`] of them all, or a
//! [`History`], or a [`Comparison`]. The rest of this module writes those values in each [`Format`].
//!
//! Names and messages come from packages, which may be hostile. The values hold such text as it was found, and
//! every writer escapes it.

mod activity;
mod attention;
mod audit_table;
mod causes;
mod charts;
mod common_root;
mod comparison;
mod comparison_output;
mod comparison_table;
mod csv;
mod find;
mod find_output;
mod finding_lines;
mod format;
mod grid;
mod history;
mod history_output;
mod history_table;
mod history_totals;
mod html;
mod json;
mod left_out;
mod next_step;
mod package;
mod premis;
mod presentation;
mod printer;
mod prometheus;
mod show;
mod status;
mod status_output;
mod summary;
mod table;
mod templates;
mod terminal;

pub use crate::{collection::PassedOver, model::Outcome};
pub use activity::Activity;
pub(crate) use activity::AuditCount;
pub use comparison::{Comparison, GoodCopy, Likeness, MemberDifference, Side};
pub use comparison_output::{ComparedCollections, write_comparisons};
pub use find::{DuplicateTotals, FindProblem, FindSummary, FoundFile};
pub use find_output::FindPrinter;
pub use format::{Format, JobKind};
pub use history::{History, HistoryEvent, HistorySource, HistoryVisitor};
pub use history_output::{HistoryOptions, write_history};
pub use left_out::left_out_lines;
pub use package::{Action, AuditResult, Coverage, Identity, Output, Report};
pub use premis::write_premis;
pub use presentation::{NamedCollection, Presentation};
pub use printer::Printer;
pub use show::write_package;
pub use status::{CollectionStatus, PackageStatus, PathStatus, StatusSummary, StatusTotals};
pub use status_output::write_status;
pub use summary::{LooseFiles, Summary};
pub use terminal::TerminalText;
