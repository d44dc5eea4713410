//! The current package, as far as it has been read.

use std::sync::Arc;

use jiff::Timestamp;
use ratatui::{layout::Size, text::Line};
use ratatui_image::protocol::Protocol;

use super::{Basis, Cursor, Row, Ticket, Tree};
use crate::{
    audit::Listing,
    engine::Package,
    model::{Finding, Verdict},
    report::Report,
    tui::text::Passage,
};

/// What the ledger tells of a package.
#[derive(Clone, Default)]
pub struct Past {
    pub events: Vec<Passage>,
    /// The errors of its last audit.
    pub findings: Vec<Finding>,
    /// Such as `12 of 13`.
    pub coverage: Option<crate::report::Coverage>,
}

/// What a package holds. None of it is verified.
pub struct Contents {
    pub package: Package,
    pub report: Report,
    pub listing: Arc<Listing>,
    pub touched: Option<Timestamp>,
    pub overview: Vec<Passage>,
    pub formats: Vec<Share>,
    /// The indices of the members that the description was read from.
    pub descriptors: Vec<usize>,
}

/// One format's part of a package.
#[derive(Default)]
pub struct Share {
    /// The files' extension.
    pub format: String,
    pub files: u64,
    pub bytes: u64,
}

pub enum Body {
    Lines(Vec<Line<'static>>),
    Picture(Protocol),
}

pub struct Preview {
    /// What it is, and how much of it is shown.
    pub caption: String,
    pub body: Body,
    /// Of its widest line.
    pub width: u16,
}

/// The preview that is wanted.
pub struct Peek {
    pub ticket: Ticket,
    pub member: usize,
    pub size: Size,
    pub preview: Option<Preview>,
    pub is_loading: bool,
}

#[derive(Default)]
pub struct Detail {
    pub row: usize,
    /// The audit that it was opened after. Another one opens it again.
    pub audited: Option<Timestamp>,
    pub ticket: Ticket,
    pub is_opening: bool,
    pub failure: Option<String>,
    pub past: Past,
    pub contents: Option<Arc<Contents>>,
    pub tree: Tree,
    pub peek: Option<Peek>,
    pub finding: Cursor,
    pub descriptor: usize,
    pub scroll: usize,
    pub sideways: u16,
}

impl Detail {
    pub fn is_loaded(&self) -> bool {
        !self.is_opening && self.peek.as_ref().is_none_or(|peek| !peek.is_loading)
    }
}

impl Row {
    /// The findings behind its verdict: the ledger's, if that is where a failure comes from.
    pub fn findings<'a>(&'a self, past: &'a Past) -> &'a [Finding] {
        let has_failed = self.report.audit.verdict.is_some_and(Verdict::is_failure);
        match &self.fault {
            _ if has_failed && self.basis != Basis::Audited && !past.findings.is_empty() => &past.findings,
            Some(fault) if !has_failed && !self.report.findings.contains(fault) => {
                std::slice::from_ref(fault)
            }
            _ => &self.report.findings,
        }
    }
}
