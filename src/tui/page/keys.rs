//! The keys in words: those in use for the footer, and all of them for the help.

use crate::tui::{
    look::{HEADING, MUTED, PLAIN, STRONG},
    state::{Action, Focus, Form, Plan, Popup, State},
    text::{Passage, pad, span},
};

type Hints = &'static [(&'static str, &'static str)];

/// The most useful first, since a narrow footer drops the last.
pub fn in_use(state: &State) -> Hints {
    match (&state.popup, state.focus) {
        (Some(Popup::Form(Form { task, plan, .. })), _) => match (plan, &task.action) {
            (_, Action::Search) => &[("Enter", "search"), ("Esc", "cancel")],
            (Plan::Ready(_), _) => &[("Enter", "start"), ("↑↓", "scroll"), ("Esc", "cancel")],
            (Plan::Pending(_), Action::Repack) => &[("Tab", "start without the plan"), ("Esc", "cancel")],
            (Plan::Pending(_), _) => &[("Esc", "cancel")],
            _ => &[("Enter", "show the plan"), ("Ctrl-U", "clear"), ("Esc", "cancel")],
        },
        (Some(Popup::Menu { .. }), _) => &[("↑↓", "move"), ("Enter", "choose"), ("Esc", "close")],
        (Some(Popup::ConfirmQuit), _) => &[("y", "cancel the jobs and quit"), ("n", "stay")],
        (Some(_), _) => &[("↑↓", "scroll"), ("Esc", "close")],
        _ if state.is_filtering => &[("Enter", "keep"), ("Esc", "clear")],
        (None, Focus::Collection) => &[
            ("Enter", "open"),
            ("v", "verify"),
            ("V", "all"),
            ("n", "problem"),
            ("r", "repack"),
            ("/", "filter"),
            ("s", "sort"),
            ("Space", "mark"),
            ("x", "extract"),
            ("f", "show only"),
            ("m", "find member"),
            ("e", "export"),
        ],
        (None, Focus::Members) => &[
            ("Esc", "back"),
            ("Tab", "next tab"),
            ("Enter", "view"),
            ("/", "filter"),
            ("x", "extract"),
            ("v", "verify"),
            ("n", "problem"),
            ("y", "copy path"),
            ("Y", "copy digest"),
        ],
        (None, Focus::Findings) => &[
            ("Esc", "back"),
            ("Tab", "next tab"),
            ("Enter", "go to member"),
            ("v", "verify"),
            ("a", "accept"),
            ("y", "copy path"),
            ("Y", "copy digest"),
        ],
        (None, Focus::Preview) => {
            &[("Esc", "back"), ("hjkl", "scroll"), ("J K", "next, previous file"), ("x", "extract")]
        }
        (None, Focus::Raw) => {
            &[("Esc", "back"), ("Tab", "next tab"), ("↑↓", "scroll"), ("Enter", "next descriptor")]
        }
        (None, _) => &[
            ("Esc", "back"),
            ("Tab", "next tab"),
            ("↑↓", "scroll"),
            ("v", "verify"),
            ("r", "repack"),
            ("x", "extract"),
        ],
    }
}

const ALL: [(&str, Hints); 4] = [
    (
        "Move",
        &[
            ("↑ ↓ k j", "up, down"),
            ("PgUp PgDn", "by a page"),
            ("g G", "first, last"),
            ("Enter l", "open"),
            ("Esc h", "back"),
            ("Tab 1-6", "a package's tabs"),
            ("n N", "next, previous problem"),
            ("J K", "next, previous preview"),
        ],
    ),
    (
        "Find",
        &[
            ("/", "filter as you type"),
            ("f", "by verdict or container"),
            ("m", "members of all packages"),
            ("s S", "sort, reverse"),
            ("Esc", "undo a filter, or marks"),
            ("R", "search the folders again"),
        ],
    ),
    (
        "Act on the marked, or this one",
        &[
            ("Space *", "mark one, mark all shown"),
            ("v V", "verify, verify all"),
            ("r", "repack to zip"),
            ("x", "extract"),
            ("a", "accept a change"),
            ("e", "export the table"),
            ("y Y", "copy path, copy digest"),
            ("c", "cancel the newest job"),
        ],
    ),
    ("Other", &[("o", "outcomes of jobs"), ("?", "this help"), ("Ctrl-Z", "suspend"), ("q Ctrl-C", "quit")]),
];

/// All keys, in two columns if there is room.
pub fn help(width: u16) -> Vec<Passage> {
    const COLUMN: usize = 36;
    let section = |(title, hints): &(&str, Hints)| {
        let keys = hints
            .iter()
            .map(|(key, what)| vec![span(pad(key, 10), STRONG), span(pad(what, COLUMN - 10), PLAIN)]);
        [vec![span(pad(title, COLUMN), HEADING)]]
            .into_iter()
            .chain(keys)
            .chain([vec![span(pad("", COLUMN), PLAIN)]])
            .collect::<Vec<_>>()
    };
    let mut rows: Vec<_> = ALL[..2].iter().flat_map(section).collect();
    let right = ALL[2..].iter().flat_map(section);
    if usize::from(width) >= 2 * COLUMN {
        rows.iter_mut().zip(right).for_each(|(left, right)| left.extend(right));
    } else {
        rows.extend(right);
    }
    let caveat =
        Passage::new("Only verifying reads every byte. A listing or a preview proves nothing.", MUTED);
    rows.into_iter().map(|body| Passage { body, ..Passage::default() }).chain([caveat]).collect()
}
