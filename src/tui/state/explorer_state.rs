//! The root of the state holds everything that a frame is drawn from. Only `update` changes what it holds.

use std::path::PathBuf;

use ratatui::layout::Size;

use super::{
    current_package::CurrentPackage,
    focus::Focus,
    job::{Job, JobAction},
    log::JobLog,
    package_table::PackageTable,
    popup::{FormPlan, Popup, TaskForm},
    row::PackageRow,
    ticket::Ticket,
};
use crate::{engine::Settings, model::text, tui::look::Look};

/// One line of news above the footer.
pub struct Notice {
    pub text: String,
    /// Bad news is drawn in red, and stays until the user dismisses it.
    pub is_trouble: bool,
}

pub struct ExplorerState {
    pub look: Look,
    /// The size of the screen.
    pub size: Size,
    /// The paths that are explored, as the header shows them.
    pub paths_text: String,
    pub has_ledger: bool,
    /// Why the ledger cannot be used, if it cannot.
    pub ledger_error: Option<String>,
    /// How many items the search met that will not be audited.
    pub passed_over: usize,
    pub packages: PackageTable,
    /// The package that is open, or else the package under the table's cursor.
    pub current: Option<CurrentPackage>,
    pub focus: Focus,
    /// Whether keys are typed into the filter.
    pub is_filtering: bool,
    pub popup: Option<Popup>,
    /// The jobs that are running, oldest first.
    pub jobs: Vec<Job>,
    pub notice: Option<Notice>,
    pub log: JobLog,
    last_ticket: Ticket,
}

impl ExplorerState {
    pub fn new(paths: &[PathBuf], settings: &Settings, look: Look) -> Self {
        let common_folder = match paths {
            [only] => only.clone(),
            _ => PathBuf::new(),
        };
        let path_texts: Vec<_> = paths.iter().map(|path| text::from_path(path)).collect();
        Self {
            look,
            size: Size::ZERO,
            paths_text: path_texts.join(", "),
            has_ledger: settings.ledger.is_some(),
            ledger_error: None,
            passed_over: 0,
            packages: PackageTable::below(common_folder),
            current: None,
            focus: Focus::Collection,
            is_filtering: false,
            popup: None,
            jobs: Vec::new(),
            notice: None,
            log: JobLog::default(),
            last_ticket: Ticket::default(),
        }
    }

    pub fn new_ticket(&mut self) -> Ticket {
        self.last_ticket = self.last_ticket.next();
        self.last_ticket
    }

    /// Shows a notice until the next key.
    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_trouble: false });
    }

    pub fn row_of(&self, current: &CurrentPackage) -> &PackageRow {
        self.packages.row(current.row_index)
    }

    /// Returns the jobs that the user started, which are all but the scan.
    pub fn user_jobs(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.action != JobAction::Scan)
    }

    pub fn has_user_jobs(&self) -> bool {
        self.user_jobs().next().is_some()
    }

    /// Whether a job is running or a plan is being made, so that a progress bar is on the screen.
    pub fn shows_progress(&self) -> bool {
        let is_planning =
            matches!(self.popup, Some(Popup::Form(TaskForm { plan: FormPlan::Pending(_), .. })));
        is_planning || !self.jobs.is_empty()
    }

    /// Whether nothing is under way, so that only a key can change the screen.
    pub fn is_idle(&self) -> bool {
        let is_loading = self.current.as_ref().is_some_and(CurrentPackage::is_loading);
        !is_loading && !self.shows_progress() && !self.packages.needs_refresh()
    }
}
