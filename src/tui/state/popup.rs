//! A pop-up lies on top of the panes and takes the keys. At most one is open at a time.

use super::{
    column::Column,
    cursor::Cursor,
    facet::Facet,
    job::{Job, Task},
};
use crate::tui::passage::Passage;

pub enum Popup {
    Help { scroll: usize },
    Log { scroll: usize },
    Menu(Menu),
    Form(TaskForm),
    ConfirmQuit,
}

pub struct Menu {
    pub title: &'static str,
    pub choices: Vec<MenuChoice>,
    pub cursor: Cursor,
}

#[derive(Clone, Copy)]
pub enum MenuChoice {
    Sort(Column),
    Filter(Facet),
}

/// A form asks for a task's text, and shows the task's plan before the task starts.
pub struct TaskForm {
    pub task: Task,
    /// Whether the text is still our suggestion, which the first typed letter replaces.
    pub is_suggested: bool,
    pub plan: FormPlan,
    /// How many lines of the plan have been scrolled out of sight.
    pub scroll: usize,
}

/// What is known of the plan for the text that is in the form.
pub enum FormPlan {
    NotAsked,
    /// This job is making the plan.
    Pending(Job),
    Ready(Vec<Passage>),
    /// The task cannot be done, for this reason.
    Impossible(String),
}
