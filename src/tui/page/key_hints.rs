//! The explorer names its keys in two places: the footer has those that work on the present screen, and the
//! help has all of them. What the keys do is decided in `update`, so a change there needs a change here.

use ratatui::text::Span;

use crate::tui::{
    passage::Passage,
    state::{ExplorerState, Focus, FormPlan, JobAction, Popup, TaskForm},
    style::{HEADING, MUTED, PLAIN, STRONG},
    text::{pad, span},
};

pub struct KeyHint {
    pub keys: &'static str,
    pub meaning: &'static str,
}

const fn hint(keys: &'static str, meaning: &'static str) -> KeyHint {
    KeyHint { keys, meaning }
}

// Each list has its most useful keys first, since a narrow footer drops the last.
const IN_SEARCH_FORM: &[KeyHint] = &[hint("Enter", "search"), hint("Esc", "cancel")];
const BEFORE_PLAN: &[KeyHint] =
    &[hint("Enter", "show the plan"), hint("Ctrl-U", "clear"), hint("Esc", "cancel")];
const WHILE_PLANNING: &[KeyHint] = &[hint("Esc", "cancel")];
const WHILE_PLANNING_REPACK: &[KeyHint] = &[hint("Tab", "start without the plan"), hint("Esc", "cancel")];
const AFTER_PLAN: &[KeyHint] = &[hint("Enter", "start"), hint("↑↓", "scroll"), hint("Esc", "cancel")];
const IN_MENU: &[KeyHint] = &[hint("↑↓", "move"), hint("Enter", "choose"), hint("Esc", "close")];
const BEFORE_QUITTING: &[KeyHint] = &[hint("y", "cancel the jobs and quit"), hint("n", "stay")];
const IN_HELP_OR_LOG: &[KeyHint] = &[hint("↑↓", "scroll"), hint("Esc", "close")];
const IN_FILTER: &[KeyHint] = &[hint("Enter", "keep"), hint("Esc", "clear")];
const IN_TABLE: &[KeyHint] = &[
    hint("Enter", "open"),
    hint("v", "verify"),
    hint("V", "all"),
    hint("n", "problem"),
    hint("r", "repack"),
    hint("/", "filter"),
    hint("s", "sort"),
    hint("Space", "mark"),
    hint("x", "extract"),
    hint("f", "show only"),
    hint("m", "find member"),
    hint("e", "export"),
];
const IN_TREE: &[KeyHint] = &[
    hint("Esc", "back"),
    hint("Tab", "next tab"),
    hint("Enter", "view"),
    hint("/", "filter"),
    hint("x", "extract"),
    hint("v", "verify"),
    hint("n", "problem"),
    hint("y", "copy path"),
    hint("Y", "copy digest"),
];
const IN_FINDINGS: &[KeyHint] = &[
    hint("Esc", "back"),
    hint("Tab", "next tab"),
    hint("Enter", "go to member"),
    hint("v", "verify"),
    hint("a", "accept"),
    hint("y", "copy path"),
    hint("Y", "copy digest"),
];
const IN_PREVIEW: &[KeyHint] =
    &[hint("Esc", "back"), hint("hjkl", "scroll"), hint("J K", "next, previous file"), hint("x", "extract")];
const IN_RAW: &[KeyHint] =
    &[hint("Esc", "back"), hint("Tab", "next tab"), hint("↑↓", "scroll"), hint("Enter", "next descriptor")];
const IN_PAGE: &[KeyHint] = &[
    hint("Esc", "back"),
    hint("Tab", "next tab"),
    hint("↑↓", "scroll"),
    hint("v", "verify"),
    hint("r", "repack"),
    hint("x", "extract"),
];

/// Returns the keys that the footer names.
pub fn for_footer(state: &ExplorerState) -> &'static [KeyHint] {
    if let Some(popup) = &state.popup {
        return match popup {
            Popup::Form(form) => for_form(form),
            Popup::Menu(_) => IN_MENU,
            Popup::ConfirmQuit => BEFORE_QUITTING,
            Popup::Help { .. } | Popup::Log { .. } => IN_HELP_OR_LOG,
        };
    }
    if state.is_filtering {
        return IN_FILTER;
    }
    match state.focus {
        Focus::Collection => IN_TABLE,
        Focus::Members => IN_TREE,
        Focus::Findings => IN_FINDINGS,
        Focus::Preview => IN_PREVIEW,
        Focus::Raw => IN_RAW,
        Focus::Overview | Focus::History | Focus::Formats => IN_PAGE,
    }
}

fn for_form(form: &TaskForm) -> &'static [KeyHint] {
    if form.task.action == JobAction::Search {
        return IN_SEARCH_FORM;
    }
    match form.plan {
        FormPlan::NotAsked | FormPlan::Impossible(_) => BEFORE_PLAN,
        FormPlan::Pending(_) if form.task.action == JobAction::Repack => WHILE_PLANNING_REPACK,
        FormPlan::Pending(_) => WHILE_PLANNING,
        FormPlan::Ready(_) => AFTER_PLAN,
    }
}

struct HelpSection {
    title: &'static str,
    hints: &'static [KeyHint],
}

const HELP_COLUMN_WIDTH: usize = 36;
const HELP_KEYS_WIDTH: usize = 10;

/// The left column must have at least as many rows as the right one, whose rows are appended to it.
const HELP_LEFT: &[HelpSection] = &[
    HelpSection {
        title: "Move",
        hints: &[
            hint("↑ ↓ k j", "up, down"),
            hint("PgUp PgDn", "by a page"),
            hint("g G", "first, last"),
            hint("Enter l", "open"),
            hint("Esc h", "back"),
            hint("Tab 1-6", "a package's tabs"),
            hint("n N", "next, previous problem"),
            hint("J K", "next, previous preview"),
        ],
    },
    HelpSection {
        title: "Find",
        hints: &[
            hint("/", "filter as you type"),
            hint("f", "by verdict or container"),
            hint("m", "members of all packages"),
            hint("s S", "sort, reverse"),
            hint("Esc", "undo a filter, or marks"),
            hint("R", "search the folders again"),
        ],
    },
];

const HELP_RIGHT: &[HelpSection] = &[
    HelpSection {
        title: "Act on the marked, or this one",
        hints: &[
            hint("Space *", "mark one, mark all shown"),
            hint("v V", "verify, verify all"),
            hint("r", "repack to zip"),
            hint("x", "extract"),
            hint("a", "accept a change"),
            hint("e", "export the table"),
            hint("y Y", "copy path, copy digest"),
            hint("c", "cancel the newest job"),
        ],
    },
    HelpSection {
        title: "Other",
        hints: &[
            hint("o", "outcomes of jobs"),
            hint("?", "this help"),
            hint("Ctrl-Z", "suspend"),
            hint("q Ctrl-C", "quit"),
        ],
    },
];

/// Lists all keys, in two columns if there is room.
pub fn help(width: u16) -> Vec<Passage> {
    let mut rows = help_column(HELP_LEFT);
    let right_rows = help_column(HELP_RIGHT);
    if usize::from(width) >= 2 * HELP_COLUMN_WIDTH {
        for (row, right_row) in rows.iter_mut().zip(right_rows) {
            row.extend(right_row);
        }
    } else {
        rows.extend(right_rows);
    }
    let mut passages: Vec<Passage> =
        rows.into_iter().map(|body| Passage { body, ..Passage::blank() }).collect();
    passages
        .push(Passage::new("Only verifying reads every byte. A listing or a preview proves nothing.", MUTED));
    passages
}

/// Returns the rows of one column, each filled up to the column's width.
fn help_column(sections: &[HelpSection]) -> Vec<Vec<Span<'static>>> {
    let mut rows = Vec::new();
    for section in sections {
        rows.push(vec![span(pad(section.title, HELP_COLUMN_WIDTH), HEADING)]);
        for hint in section.hints {
            let keys = span(pad(hint.keys, HELP_KEYS_WIDTH), STRONG);
            let meaning = span(pad(hint.meaning, HELP_COLUMN_WIDTH - HELP_KEYS_WIDTH), PLAIN);
            rows.push(vec![keys, meaning]);
        }
        rows.push(vec![span(pad("", HELP_COLUMN_WIDTH), PLAIN)]);
    }
    rows
}
