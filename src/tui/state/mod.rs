//! All that the explorer knows, as plain data.

mod cursor;
mod detail;
mod fuzzy_filter;
mod job;
mod package_table;
mod popup;
mod row;
mod sort;
mod tally;
mod tree;

use std::path::PathBuf;

pub use cursor::{Cursor, Motion};
pub use detail::{Body, Contents, Detail, Past, Peek, Preview, Share};
pub use job::{Action, Job, Task};
pub use package_table::{Facet, PackageTable, Search};
pub use popup::{Choice, Form, Plan, Popup};
use ratatui::layout::Size;
pub use row::{Basis, Health, MemberStates, Presence, Row};
pub use sort::Column;
pub use tree::{Mark, Node, Tree};

use super::{Look, text::Passage};
use crate::model::text;

/// Tells the answer to the latest request from answers that came too late.
pub type Ticket = u64;

/// What the keys act on: the table, a tab of the open package, or one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Focus {
    Collection,
    Overview,
    Members,
    Findings,
    History,
    Formats,
    Raw,
    Preview,
}

impl Focus {
    pub const TABS: [Self; 6] =
        [Self::Overview, Self::Members, Self::Findings, Self::History, Self::Formats, Self::Raw];

    /// The tab that it belongs to.
    pub fn tab(self) -> Self {
        if self == Self::Preview { Self::Members } else { self }
    }
}

/// One line of news above the footer.
pub struct Notice {
    pub text: String,
    pub is_trouble: bool,
}

pub struct State {
    pub look: Look,
    pub size: Size,
    /// The paths that are explored, as text.
    pub place: String,
    pub has_ledger: bool,
    pub ledger_error: Option<String>,
    pub passed_over: usize,
    pub packages: PackageTable,
    /// The current package.
    pub detail: Option<Detail>,
    pub focus: Focus,
    /// Whether keys go into the filter.
    pub is_filtering: bool,
    pub popup: Option<Popup>,
    pub jobs: Vec<Job>,
    pub notice: Option<Notice>,
    /// What each job came to, newest first.
    pub log: Vec<Passage>,
    last_ticket: Ticket,
}

impl State {
    pub fn new(paths: &[PathBuf], has_ledger: bool, look: Look) -> Self {
        let base = if let [only] = paths { only.clone() } else { PathBuf::new() };
        Self {
            look,
            size: Size::ZERO,
            place: paths.iter().map(|path| text::from_path(path)).collect::<Vec<_>>().join(", "),
            has_ledger,
            ledger_error: None,
            passed_over: 0,
            packages: PackageTable::below(base),
            detail: None,
            focus: Focus::Collection,
            is_filtering: false,
            popup: None,
            jobs: Vec::new(),
            notice: None,
            log: Vec::new(),
            last_ticket: 0,
        }
    }

    pub fn ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.last_ticket
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_trouble: false });
    }

    /// The current package's row and detail.
    pub fn current(&self) -> Option<(&Row, &Detail)> {
        self.detail.as_ref().map(|detail| (&**self.packages.row(detail.row), detail))
    }

    /// The jobs that the user started.
    pub fn own_jobs(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.action != Action::Scan)
    }

    pub fn shows_progress(&self) -> bool {
        !self.jobs.is_empty() || matches!(self.popup, Some(Popup::Form(Form { plan: Plan::Pending(..), .. })))
    }

    pub fn is_idle(&self) -> bool {
        !self.shows_progress()
            && !self.packages.needs_refresh()
            && self.detail.as_ref().is_none_or(Detail::is_loaded)
    }
}
