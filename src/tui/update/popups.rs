//! The keys of menus, forms and other pop-ups.

use crossterm::event::{KeyCode, KeyEvent};

use super::{
    Effects, actions,
    keys::{arrow, edited, motion},
};
use crate::tui::{
    Request,
    message::{Effect, Work},
    page::sheet,
    state::{Action, Choice, Form, Job, Plan, Popup, State},
};

fn drop_plan(form: &mut Form) -> Effects {
    form.scroll = 0;
    match std::mem::replace(&mut form.plan, Plan::None) {
        Plan::Pending(job) => vec![Effect::Cancel(job.control)],
        _ => Vec::new(),
    }
}

pub fn close(state: &mut State) -> Effects {
    match state.popup.take() {
        Some(Popup::Form(mut form)) => drop_plan(&mut form),
        _ => Vec::new(),
    }
}

pub fn press(state: &mut State, key: KeyEvent) -> Effects {
    let last = sheet(state).map_or(0, |sheet| sheet.last_scroll(state.size.height));
    let page = usize::from(state.size.height / 2);
    let Some(popup) = &mut state.popup else { return Vec::new() };
    match (popup, key.code, motion(key.code)) {
        (_, KeyCode::Esc, _) => return close(state),
        (Popup::Form(form), code, Some(motion)) if arrow(code).is_some() => {
            form.scroll = motion.from(form.scroll, last, page);
        }
        (Popup::Form(_), ..) => return fill_in(state, key),
        (Popup::ConfirmQuit, KeyCode::Char('y' | 'q'), _) => return vec![Effect::Ask(Request::Quit)],
        (Popup::Help { scroll } | Popup::Log { scroll }, _, Some(motion)) => {
            *scroll = motion.from(*scroll, last, page)
        }
        (Popup::Menu { choices, cursor, .. }, _, Some(motion)) => cursor.go(motion, choices.len(), page),
        (Popup::Menu { choices, cursor, .. }, KeyCode::Enter | KeyCode::Char(' ' | '1'..='9'), _) => {
            let digit = key.code.as_char().and_then(|digit| digit.to_digit(10));
            match choices.get(digit.map_or(cursor.index, |digit| digit as usize - 1)) {
                Some(&Choice::Sort(column)) => state.packages.sort_by(column),
                Some(&Choice::Filter(facet)) => state.packages.toggle(facet),
                None => return Vec::new(),
            }
            state.popup = None;
        }
        _ => state.popup = None,
    }
    Vec::new()
}

fn fill_in(state: &mut State, key: KeyEvent) -> Effects {
    let ticket = state.ticket();
    let Some(Popup::Form(form)) = &mut state.popup else { return Vec::new() };
    let may_start = match (key.code, &form.plan) {
        (KeyCode::Enter, _) if form.task.text.trim().is_empty() => return Vec::new(),
        (KeyCode::Enter, Plan::Ready(_)) => true,
        // The plan of a repack reads every tar, which can take as long as an audit.
        (KeyCode::Tab, Plan::Pending(_)) => form.task.action == Action::Repack,
        (KeyCode::Enter, Plan::Pending(_)) => false,
        (KeyCode::Enter, _) if form.task.action == Action::Search => true,
        (KeyCode::Enter, _) => {
            let job = Job::new(ticket, &form.task);
            let work = Work::Plan(ticket, form.task.clone(), job.control.clone());
            (form.plan, form.is_suggested) = (Plan::Pending(job), false);
            return vec![Effect::Work(work)];
        }
        _ => false,
    };
    if may_start {
        let task = form.task.clone();
        return close(state).into_iter().chain(actions::start(state, task)).collect();
    }
    let is_replaced = form.is_suggested && key.code.as_char().is_some();
    form.is_suggested = false;
    let Some(text) = edited(if is_replaced { "" } else { &form.task.text }, key) else { return Vec::new() };
    form.task.text = text;
    drop_plan(form)
}
