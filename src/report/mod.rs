//! What the engine tells of packages, and every form in which that is written.

mod comparison;
mod csv;
mod history;
mod html;
mod json;
mod package;
mod premis;
mod printer;
mod show;
mod summary;
mod table;
mod templates;
mod terminal;

pub use crate::{collection::PassedOver, model::Outcome};
pub use comparison::{Comparison, Likeness, Side, write_comparisons};
pub use history::{Activity, Histories, History, HistoryEvent, write_history};
pub use package::{Action, AuditResult, Coverage, Identity, Output, Report};
pub use printer::{Command, Printer};
pub use show::write_package;
pub use summary::{LooseFiles, Summary};
pub use terminal::TerminalText;

/// A form of output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// For people
    #[default]
    Table,
    /// One object with the packages and a summary
    Json,
    /// One package a line
    Jsonl,
    /// For spreadsheets
    Csv,
    /// One self-contained page (verify, repack and history)
    Html,
    /// PREMIS 3 events (verify, repack and history)
    Premis,
}
