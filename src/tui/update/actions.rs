//! Starts and cancels jobs.

use std::sync::Arc;

use super::{Effects, discard};
use crate::{
    model::{Map, text::printable},
    tui::{
        Request,
        message::{Effect, Work},
        state::{Action, Focus, Form, Job, Plan, Popup, Row, Search, State, Task},
    },
};

/// Each job takes all cores, so more at once would only slow each other down.
const MOST_JOBS: usize = 4;

/// The marked packages, or else the current one. An open package is always meant alone.
fn targets(state: &State) -> Arc<[Arc<Row>]> {
    if state.focus == Focus::Collection && state.packages.marks > 0 {
        return state.packages.marked_rows();
    }
    state.detail.iter().map(|detail| state.packages.row(detail.row).clone()).collect()
}

pub fn start(state: &mut State, task: Task) -> Effects {
    if state.own_jobs().count() >= MOST_JOBS {
        state.say(format!("Not started: {MOST_JOBS} jobs are running. Wait for one, or cancel one with c."));
        return Vec::new();
    }
    if task.action == Action::VerifyAll && state.own_jobs().any(|job| job.action == task.action) {
        state.say("All packages are being verified already.");
        return Vec::new();
    }
    let job = Job::new(state.ticket(), &task);
    let mut effects = Vec::new();
    if task.action == Action::Search {
        let search = Search { ticket: job.ticket, text: task.text.clone(), hits: Map::default() };
        let earlier = state.jobs.iter().filter(|job| job.action == Action::Search);
        effects.extend(earlier.map(|job| Effect::Cancel(job.control.clone())));
        effects.extend(state.packages.search.replace(search).map(discard));
        state.packages.filter();
    }
    effects.push(Effect::Work(Work::Run(job.ticket, task, job.control.clone())));
    state.jobs.push(job);
    effects
}

pub fn verify(state: &mut State) -> Effects {
    let rows = targets(state);
    if rows.is_empty() {
        Vec::new()
    } else {
        start(state, Task { action: Action::Verify, rows, text: String::new() })
    }
}

/// Opens the form for an action that needs a text.
pub fn ask(state: &mut State, action: Action) {
    let (rows, suggestion) = match action {
        Action::Search => (Arc::default(), ""),
        Action::Export => (state.packages.shown_rows(), "fonds-report.html"),
        Action::Repack => (targets(state), "repacked"),
        Action::Extract(_) => (targets(state), "extracted"),
        _ => (targets(state), ""),
    };
    if action == Action::Accept && !state.has_ledger {
        state.say("Accepting needs a ledger, and this run has none.");
    } else if action == Action::Search || !rows.is_empty() {
        let task = Task { action, rows, text: suggestion.into() };
        state.popup = Some(Popup::Form(Form { task, is_suggested: true, plan: Plan::None, scroll: 0 }));
    }
}

/// Cancels the newest job that is not yet stopping.
pub fn cancel(state: &mut State) -> Effects {
    let control = state.own_jobs().rfind(|job| !job.control.is_cancelled()).map(|job| job.control.clone());
    if control.is_none() {
        state.say("There is no job to cancel.");
    }
    control.map(Effect::Cancel).into_iter().collect()
}

pub fn copy(state: &mut State, text: Option<String>, otherwise: &str) -> Effects {
    // What is pasted into a shell must not drive a terminal either.
    let text = text.map(|text| printable(&text).into_owned());
    state.say(text.as_ref().map_or(otherwise.into(), |text| format!("Copied {text}")));
    text.map(|text| Effect::Ask(Request::Copy(text))).into_iter().collect()
}
