//! Whatever lies on top of the panes.

use super::{Column, Cursor, Facet, Job, Task};
use crate::tui::text::Passage;

pub enum Popup {
    Help { scroll: usize },
    Log { scroll: usize },
    Menu { title: &'static str, choices: Vec<Choice>, cursor: Cursor },
    Form(Form),
    ConfirmQuit,
}

#[derive(Clone, Copy)]
pub enum Choice {
    Sort(Column),
    Filter(Facet),
}

/// Asks for a task's text, and shows its plan before it starts.
pub struct Form {
    pub task: Task,
    /// Whether the text is still a suggestion, which typing replaces.
    pub is_suggested: bool,
    pub plan: Plan,
    pub scroll: usize,
}

pub enum Plan {
    None,
    Pending(Job),
    Ready(Vec<Passage>),
    Impossible(String),
}
