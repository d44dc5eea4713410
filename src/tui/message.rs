//! The parts of the explorer talk to each other only through the values defined here.
//!
//! A [`Message`] tells `update` what has happened, and `update` answers with [`Effect`]s. An effect is either
//! [`Work`] for another thread, or a [`Request`] to whoever owns the terminal. Work whose answer can come too
//! late carries a ticket, and the answer brings that ticket back.

use std::{path::PathBuf, sync::Arc, time::Instant};

use crossterm::event::KeyEvent;
use ratatui::layout::Size;

use super::{
    look::Look,
    passage::Passage,
    state::{
        LedgerHistory, MemberStates, MemberTree, PackageContents, PackageRow, Preview, PreviewTarget, Task,
        Ticket,
    },
};
use crate::{
    engine::{Error, RememberedPackage},
    report::Report,
    threads::Control,
};

pub enum Message {
    Key(KeyEvent),
    Resize(Size),
    /// A frame is due.
    Tick(Instant),
    /// The search of the folders has found these packages, and has not opened them.
    Found(Vec<Report>),
    /// The search of the folders is over.
    SearchEnded {
        /// How many items the search met that will not be audited.
        passed_over: usize,
        /// The sentences that tell the user what was passed over or excluded.
        log_entry: Vec<Passage>,
    },
    /// The ledger has these last verdicts.
    Remembered(Vec<RememberedPackage>),
    /// The ledger cannot be used, for this reason.
    LedgerFailed(String),
    /// The search of the folders failed, so there is nothing to explore.
    SearchFailed(Error),
    /// The descriptors of these packages have been read.
    Described(Vec<Report>),
    Audited(Vec<AuditedPackage>),
    /// A finished audit gave no report on the packages at these paths, and they are gone.
    Vanished(Vec<PathBuf>),
    /// A search for members has hits in these packages, or could not read them.
    Matched(Ticket, Vec<Report>),
    JobEnded(Ticket, JobEnding),
    /// This is the plan for a form's task, or the reason why the task cannot be done.
    Planned(Ticket, Result<Vec<Passage>, String>),
    /// The history of the current package has been read.
    HistoryRead(Ticket, LedgerHistory),
    /// The members of the current package have been listed, or cannot be listed for this reason.
    Opened(Ticket, Result<Box<OpenedPackage>, String>),
    Previewed(Ticket, Preview),
}

pub struct AuditedPackage {
    pub report: Report,
    /// What the audit found of each member, if it could list them.
    pub member_states: Option<MemberStates>,
}

pub struct OpenedPackage {
    pub contents: Arc<PackageContents>,
    pub tree: MemberTree,
}

/// How a job ended.
pub struct JobEnding {
    /// One line for the notice above the footer.
    pub headline: String,
    /// What the log shows below the headline.
    pub details: Vec<Passage>,
    /// Whether the job failed, or found a package that fails.
    pub is_trouble: bool,
}

impl JobEnding {
    pub fn without_trouble(headline: String) -> Self {
        Self { headline, details: Vec::new(), is_trouble: false }
    }

    pub fn failure(cause: String) -> Self {
        Self { headline: cause, details: Vec::new(), is_trouble: true }
    }
}

pub enum Effect {
    Work(Work),
    Cancel(Control),
    Ask(Request),
    /// Start afresh on the same paths.
    Restart,
}

impl Effect {
    /// Drops a value on another thread, because freeing a large listing takes longer than a frame.
    pub fn discard(value: impl Send + 'static) -> Self {
        Self::Work(Work::Discard(Box::new(value)))
    }
}

/// What only the terminal's owner can do.
#[derive(Debug)]
pub enum Request {
    /// Put this on the clipboard.
    Copy(String),
    /// Hand the terminal back to the shell until the program is resumed.
    Suspend,
    /// The user is done.
    Quit,
    /// There is nothing to explore.
    Fail(Error),
}

pub enum Work {
    /// Carry out a task. The last answer is [`Message::JobEnded`].
    Run(Ticket, Task, Control),
    /// Find out what a task would do. The answer is [`Message::Planned`].
    Plan(Ticket, Task, Control),
    /// Read a package's history and members. The answers are [`Message::HistoryRead`] and
    /// [`Message::Opened`].
    Open(OpenRequest),
    /// Read the start of a member. The answer is [`Message::Previewed`].
    Preview(PreviewRequest),
    /// Drop this value.
    Discard(Box<dyn Send>),
}

pub struct OpenRequest {
    pub ticket: Ticket,
    pub row: Arc<PackageRow>,
    /// What was read of this package before. Its members are listed again only if this is out of date.
    pub earlier: Option<Arc<PackageContents>>,
    pub look: Look,
}

pub struct PreviewRequest {
    pub ticket: Ticket,
    pub contents: Arc<PackageContents>,
    pub target: PreviewTarget,
    pub look: Look,
}
