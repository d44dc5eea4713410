//! Every pop-up comes down to a title and some lines, which are written here. `view` draws them in a frame,
//! and `update` counts them to know how far the pop-up can scroll.

use ratatui::text::Line;

use super::{key_hints, progress::progress};
use crate::{
    model::text,
    tui::{
        passage::{Passage, wrapped},
        state::{ExplorerState, FormPlan, JobAction, Menu, MenuChoice, PackageTable, Popup, Task, TaskForm},
        style::{BAD, HEADING, MUTED, PLAIN, SELECTED, STRONG},
        text::{fit_end, number, pad, span},
    },
};

// The text of each pop-up has this width, on a screen that is wide enough.
const HELP_WIDTH: u16 = 72;
const LOG_WIDTH: u16 = 110;
const EMPTY_LOG_WIDTH: u16 = 40;
const QUESTION_WIDTH: u16 = 46;
const MENU_WIDTH: u16 = 30;
const FORM_WIDTH: u16 = 96;

// A pop-up's frame and the margin around it take this much of the screen.
const COLUMNS_AROUND_TEXT: u16 = 6;
const ROWS_AROUND_TEXT: u16 = 4;

const MENU_LABEL_WIDTH: usize = 12;
const PLANNING_BAR_WIDTH: usize = 12;

pub struct PopupText {
    pub title: String,
    pub width: u16,
    /// These lines stay at the top.
    pub fixed: Vec<Line<'static>>,
    /// These lines scroll.
    pub body: Vec<Line<'static>>,
    pub scroll: usize,
}

impl PopupText {
    fn of_passages(title: &str, passages: &[Passage], width: u16, scroll: usize) -> Self {
        Self {
            title: title.into(),
            width,
            fixed: Vec::new(),
            body: wrapped(passages, width).collect(),
            scroll,
        }
    }

    /// Returns how many lines of the body show on a screen of this height.
    pub fn visible_lines(&self, screen_height: u16) -> usize {
        let text_rows = usize::from(screen_height.saturating_sub(ROWS_AROUND_TEXT));
        text_rows.saturating_sub(self.fixed.len()).min(self.body.len())
    }

    /// Returns the scroll at which the last line of the body shows.
    pub fn last_scroll(&self, screen_height: u16) -> usize {
        self.body.len() - self.visible_lines(screen_height)
    }
}

/// Writes the open pop-up, if there is one.
pub fn popup_text(state: &ExplorerState) -> Option<PopupText> {
    let widest = state.size.width.saturating_sub(COLUMNS_AROUND_TEXT);
    let text = match state.popup.as_ref()? {
        Popup::Help { scroll } => {
            let width = HELP_WIDTH.min(widest);
            PopupText::of_passages("Keys", &key_hints::help(width), width, *scroll)
        }
        Popup::Log { .. } if state.log.is_empty() => {
            let hint = Passage::new("No job has ended yet.", MUTED);
            PopupText::of_passages("Outcomes", &[hint], EMPTY_LOG_WIDTH.min(widest), 0)
        }
        Popup::Log { scroll } => {
            PopupText::of_passages("Outcomes", state.log.passages(), LOG_WIDTH.min(widest), *scroll)
        }
        Popup::ConfirmQuit => question_before_quitting(state, QUESTION_WIDTH.min(widest)),
        Popup::Menu(menu) => menu_text(state, menu, MENU_WIDTH.min(widest)),
        Popup::Form(form) => form_text(form, FORM_WIDTH.min(widest)),
    };
    Some(text)
}

fn question_before_quitting(state: &ExplorerState, width: u16) -> PopupText {
    let running = format!("{} still running.", text::count(state.user_jobs().count(), "job"));
    let question = "Quitting cancels what is unfinished, and keeps every finished result. Quit? (y/n)";
    PopupText::of_passages("Quit", &[Passage::new(running, STRONG), Passage::new(question, PLAIN)], width, 0)
}

fn menu_text(state: &ExplorerState, menu: &Menu, width: u16) -> PopupText {
    let mut body = Vec::new();
    for (position, &choice) in menu.choices.iter().enumerate() {
        let mut line = menu_line(&state.packages, position, choice);
        if position == menu.cursor.position {
            for part in &mut line.spans {
                part.style = SELECTED;
            }
        }
        body.push(line);
    }
    let mut text = PopupText { title: menu.title.into(), width, fixed: Vec::new(), body, scroll: 0 };
    text.scroll = menu.cursor.window(menu.choices.len(), text.visible_lines(state.size.height)).start;
    text
}

fn menu_line(packages: &PackageTable, position: usize, choice: MenuChoice) -> Line<'static> {
    let is_on = match choice {
        MenuChoice::Sort(column) => column == packages.sort_column,
        MenuChoice::Filter(facet) => packages.facets.contains(&facet),
    };
    let label = match choice {
        MenuChoice::Sort(column) => column.to_string(),
        MenuChoice::Filter(facet) => facet.label(),
    };
    let note = match choice {
        MenuChoice::Sort(_) if is_on => "again: reverse".to_owned(),
        MenuChoice::Sort(_) => String::new(),
        MenuChoice::Filter(facet) => number(packages.totals.count_of(facet)),
    };
    // The first nine choices each have a digit as their key.
    let key = if position < 9 { format!("{} ", position + 1) } else { "  ".to_owned() };
    let bullet = if is_on { "●" } else { " " };
    Line::from(vec![
        span(key, HEADING),
        span(format!("{bullet} {}", pad(&label, MENU_LABEL_WIDTH)), PLAIN),
        span(format!("{note:>14}"), MUTED),
    ])
}

fn form_text(form: &TaskForm, width: u16) -> PopupText {
    let body = match &form.plan {
        FormPlan::NotAsked => Passage::new(form_hint(&form.task.action), MUTED).wrap(width.into()),
        FormPlan::Pending(job) => {
            let mut line = Line::from(span("Planning  ", PLAIN));
            line.extend(progress(job, PLANNING_BAR_WIDTH));
            vec![line]
        }
        FormPlan::Ready(passages) => wrapped(passages, width).collect(),
        FormPlan::Impossible(cause) => Passage::new(cause, BAD).wrap(width.into()),
    };
    PopupText {
        title: format!("{} {}", form.task.action, subject_of(&form.task)),
        width,
        fixed: vec![input_line(form, width), Line::default()],
        body,
        scroll: form.scroll,
    }
}

fn subject_of(task: &Task) -> String {
    match (&task.action, &*task.rows) {
        (JobAction::Search, _) => "the members of all packages".into(),
        (JobAction::Extract(Some(member)), _) => member.text().into(),
        (_, [only]) => only.report.file_name().into(),
        (_, rows) => text::count(rows.len(), "package"),
    }
}

fn input_line(form: &TaskForm, width: u16) -> Line<'static> {
    let label = span(format!("{}  ", input_label(&form.task.action)), HEADING);
    let cursor = span(" ", SELECTED);
    let room = usize::from(width).saturating_sub(label.width() + cursor.width());
    let style = if form.is_suggested { SELECTED } else { STRONG };
    Line::from(vec![label, span(fit_end(&form.task.text, room), style), cursor])
}

fn input_label(action: &JobAction) -> &'static str {
    match action {
        JobAction::Search => "Find",
        JobAction::Accept => "Reason",
        JobAction::Export => "To file",
        _ => "To folder",
    }
}

fn form_hint(action: &JobAction) -> &'static str {
    match action {
        JobAction::Search => "Part of a member's name, or the first eight digits of a digest.",
        JobAction::Accept => "Say why the change or the removal is right. Enter shows the plan.",
        JobAction::Export => "End the name in .html, .csv, .json, .jsonl or .txt.",
        _ => "Enter shows the plan. Nothing is written before you confirm it.",
    }
}
