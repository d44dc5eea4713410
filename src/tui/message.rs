//! What `update` hears, and what it can ask for.

use std::{path::PathBuf, sync::Arc, time::Instant};

use crossterm::event::KeyEvent;
use ratatui::layout::Size;

use super::{
    Look,
    state::{Contents, MemberStates, Past, Preview, Row, Task, Ticket, Tree},
    text::Passage,
};
use crate::{
    engine::{Error, Remembered},
    report::Report,
    threads::Control,
};

pub enum Message {
    Key(KeyEvent),
    Resize(Size),
    /// A frame is due.
    Tick(Instant),
    Found(Vec<Report>),
    /// The search is over. The sentences name what it passed over.
    Searched {
        passed_over: usize,
        sentences: Vec<String>,
    },
    Remembered(Vec<Remembered>),
    LedgerFailed(String),
    /// There is nothing to explore.
    Failed(Error),
    Described(Vec<Report>),
    Audited(Vec<(Report, Option<MemberStates>)>),
    /// A finished audit had nothing to say of these, and they are gone.
    Vanished(Vec<PathBuf>),
    Matched(Ticket, Vec<Report>),
    Finished(Ticket, Ending),
    Planned(Ticket, Result<Vec<Passage>, String>),
    Recounted(Ticket, Past),
    Opened(Ticket, Result<Box<(Arc<Contents>, Tree)>, String>),
    Previewed(Ticket, Preview),
}

/// How a job ended.
pub struct Ending {
    pub headline: String,
    pub details: Vec<Passage>,
    pub is_trouble: bool,
}

pub enum Effect {
    Work(Work),
    Cancel(Control),
    Ask(Request),
    /// Start afresh on the same paths.
    Restart,
}

/// What only the terminal's owner can do.
#[derive(Debug)]
pub enum Request {
    /// Put this on the clipboard.
    Copy(String),
    /// Hand the terminal back to the shell for now.
    Suspend,
    /// The user is done.
    Quit,
    /// There is nothing to explore.
    Fail(Error),
}

pub enum Work {
    Run(Ticket, Task, Control),
    Plan(Ticket, Task, Control),
    /// Reads a package's history and members, the latter only if `earlier` is out of date.
    Open {
        ticket: Ticket,
        row: Arc<Row>,
        earlier: Option<Arc<Contents>>,
        look: Look,
    },
    Preview {
        ticket: Ticket,
        contents: Arc<Contents>,
        member: usize,
        size: Size,
        look: Look,
    },
    /// Freeing a large listing takes longer than a frame.
    Discard(Box<dyn Send>),
}
