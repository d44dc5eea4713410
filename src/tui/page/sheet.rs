//! The text of menus, forms and other pop-ups.

use ratatui::text::Line;

use super::{keys, progress};
use crate::{
    model::text,
    tui::{
        look::{BAD, HEADING, MUTED, PLAIN, SELECTED, STRONG},
        state::{Action, Choice, Form, Plan, Popup, State},
        text::{Passage, fit_end, number, pad, span, wrapped},
    },
};

/// A pop-up's text: lines that stay at the top, and lines that scroll.
#[derive(Default)]
pub struct Sheet {
    pub title: String,
    pub width: u16,
    pub fixed: Vec<Line<'static>>,
    pub body: Vec<Line<'static>>,
    pub scroll: usize,
}

impl Sheet {
    pub fn last_scroll(&self, height: u16) -> usize {
        self.body.len() - self.room(height)
    }

    /// How many lines of the body fit on a screen of this height.
    pub fn room(&self, height: u16) -> usize {
        usize::from(height.saturating_sub(4)).saturating_sub(self.fixed.len()).min(self.body.len())
    }
}

fn choice(state: &State, index: usize, choice: Choice) -> Line<'static> {
    let packages = &state.packages;
    let (label, is_on, note) = match choice {
        Choice::Sort(column) => {
            let is_on = column == packages.column;
            (column.to_string(), is_on, if is_on { "again: reverse".into() } else { String::new() })
        }
        Choice::Filter(facet) => {
            (facet.label(), packages.facets.contains(&facet), number(packages.tally.of(facet)))
        }
    };
    let key = if index < 9 { format!("{} ", index + 1) } else { "  ".into() };
    let label = format!("{} {}", if is_on { "●" } else { " " }, pad(&label, 12));
    Line::from(vec![span(key, HEADING), span(label, PLAIN), span(format!("{note:>14}"), MUTED)])
}

fn form(Form { task, is_suggested, plan, scroll }: &Form, width: u16) -> Sheet {
    let subject = match (&task.action, &*task.rows) {
        (Action::Search, _) => "the members of all packages".into(),
        (Action::Extract(Some(member)), _) => member.text().into(),
        (_, [only]) => only.report.file_name().into(),
        (_, rows) => text::count(rows.len(), "package"),
    };
    let (label, hint) = match task.action {
        Action::Search => ("Find", "Part of a member's name, or the first eight digits of a digest."),
        Action::Accept => ("Reason", "Say why the change or the removal is right. Enter shows the plan."),
        Action::Export => ("To file", "End the name in .html, .csv, .json, .jsonl or .txt."),
        _ => ("To folder", "Enter shows the plan. Nothing is written before you confirm it."),
    };
    let typed = fit_end(&task.text, usize::from(width).saturating_sub(label.len() + 3));
    let input = [
        span(format!("{label}  "), HEADING),
        span(typed, if *is_suggested { SELECTED } else { STRONG }),
        span(" ", SELECTED),
    ];
    let body = match plan {
        Plan::None => Passage::new(hint, MUTED).wrap(width.into()),
        Plan::Pending(job) => {
            vec![[span("Planning  ", PLAIN)].into_iter().chain(progress(job, 12)).collect()]
        }
        Plan::Ready(passages) => wrapped(passages, width).collect(),
        Plan::Impossible(cause) => Passage::new(cause, BAD).wrap(width.into()),
    };
    let fixed = vec![input.into_iter().collect(), Line::default()];
    Sheet { title: format!("{} {subject}", task.action), width, fixed, body, scroll: *scroll }
}

pub fn sheet(state: &State) -> Option<Sheet> {
    let within = |most: u16| most.min(state.size.width.saturating_sub(6));
    let page = |title: &str, passages: &[Passage], width, scroll| Sheet {
        title: title.into(),
        width,
        body: wrapped(passages, width).collect(),
        scroll,
        ..Sheet::default()
    };
    Some(match state.popup.as_ref()? {
        Popup::Help { scroll } => page("Keys", &keys::help(within(72)), within(72), *scroll),
        Popup::Log { .. } if state.log.is_empty() => {
            page("Outcomes", &[Passage::new("No job has ended yet.", MUTED)], within(40), 0)
        }
        Popup::Log { scroll } => page("Outcomes", &state.log[..state.log.len() - 1], within(110), *scroll),
        Popup::ConfirmQuit => {
            let running = format!("{} still running.", text::count(state.own_jobs().count(), "job"));
            let effect = "Quitting cancels what is unfinished, and keeps every finished result. Quit? (y/n)";
            page("Quit", &[Passage::new(running, STRONG), Passage::new(effect, PLAIN)], within(46), 0)
        }
        Popup::Menu { title, choices, cursor } => {
            let mut body: Vec<Line> =
                choices.iter().enumerate().map(|(index, &one)| choice(state, index, one)).collect();
            body.get_mut(cursor.index)
                .into_iter()
                .flat_map(|line| &mut line.spans)
                .for_each(|span| span.style = SELECTED);
            let sheet = Sheet { title: (*title).into(), width: within(30), body, ..Sheet::default() };
            Sheet { scroll: cursor.window(choices.len(), sheet.room(state.size.height)).start, ..sheet }
        }
        Popup::Form(fields) => form(fields, within(96)),
    })
}
