//! These are the actions that keys on several screens lead to: starting and cancelling jobs, opening and
//! closing their forms, and copying. An action that is refused says why in a notice.

use std::sync::Arc;

use super::selection;
use crate::{
    model::{Map, text::printable},
    tui::{
        message::{Effect, Request, Work},
        state::{ExplorerState, FormPlan, Job, JobAction, MemberSearch, Popup, Task, TaskForm, Ticket},
    },
};

/// Each job takes all cores, so more jobs at once would only slow each other down.
const MOST_JOBS: usize = 4;

pub fn start(state: &mut ExplorerState, task: Task) -> Vec<Effect> {
    if state.user_jobs().count() >= MOST_JOBS {
        state.say(format!("Not started: {MOST_JOBS} jobs are running. Wait for one, or cancel one with c."));
        return Vec::new();
    }
    if task.action == JobAction::VerifyAll && state.user_jobs().any(|job| job.action == JobAction::VerifyAll)
    {
        state.say("All packages are being verified already.");
        return Vec::new();
    }
    let job = Job::new(state.new_ticket(), &task);
    let mut effects = Vec::new();
    if task.action == JobAction::Search {
        effects.extend(replace_search(state, job.ticket, &task.text));
    }
    effects.push(Effect::Work(Work::Run(job.ticket, task, job.control.clone())));
    state.jobs.push(job);
    effects
}

/// Cancels any earlier search for members, and narrows the table to the hits of the new search.
fn replace_search(state: &mut ExplorerState, ticket: Ticket, words: &str) -> Vec<Effect> {
    let mut effects = Vec::new();
    for job in state.jobs.iter().filter(|job| job.action == JobAction::Search) {
        effects.push(Effect::Cancel(job.control.clone()));
    }
    let search = MemberSearch { ticket, words: words.to_owned(), hits: Map::default() };
    if let Some(earlier) = state.packages.search.replace(search) {
        effects.push(Effect::discard(earlier));
    }
    state.packages.filter();
    effects
}

pub fn verify(state: &mut ExplorerState) -> Vec<Effect> {
    let rows = selection::rows(state);
    if rows.is_empty() {
        return Vec::new();
    }
    start(state, Task { action: JobAction::Verify, rows, text: String::new() })
}

/// Cancels the newest job that is not stopping already.
pub fn cancel_newest_job(state: &mut ExplorerState) -> Vec<Effect> {
    if let Some(job) = state.user_jobs().rfind(|job| !job.control.is_cancelled()) {
        return vec![Effect::Cancel(job.control.clone())];
    }
    state.say("There is no job to cancel.");
    Vec::new()
}

/// Opens the form of an action that needs a text, unless the action has no package to act on.
pub fn open_form(state: &mut ExplorerState, action: JobAction) {
    if action == JobAction::Accept && !state.has_ledger {
        state.say("Accepting needs a ledger, and this run has none.");
        return;
    }
    let rows = match action {
        JobAction::Search => Arc::default(),
        JobAction::Export => state.packages.shown_rows(),
        _ => selection::rows(state),
    };
    if rows.is_empty() && action != JobAction::Search {
        return;
    }
    let suggestion = match action {
        JobAction::Export => "fonds-report.html",
        JobAction::Repack => "repacked",
        JobAction::Extract(_) => "extracted",
        _ => "",
    };
    let task = Task { action, rows, text: suggestion.into() };
    state.popup =
        Some(Popup::Form(TaskForm { task, is_suggested: true, plan: FormPlan::NotAsked, scroll: 0 }));
}

/// Forgets a form's plan, and cancels the job that is still making that plan.
pub fn drop_plan(form: &mut TaskForm) -> Vec<Effect> {
    form.scroll = 0;
    match std::mem::replace(&mut form.plan, FormPlan::NotAsked) {
        FormPlan::Pending(job) => vec![Effect::Cancel(job.control)],
        FormPlan::NotAsked | FormPlan::Ready(_) | FormPlan::Impossible(_) => Vec::new(),
    }
}

pub fn close_popup(state: &mut ExplorerState) -> Vec<Effect> {
    match state.popup.take() {
        Some(Popup::Form(mut form)) => drop_plan(&mut form),
        _ => Vec::new(),
    }
}

pub fn copy_path(state: &mut ExplorerState) -> Vec<Effect> {
    let Some(path) = selection::path(state) else {
        state.say("There is no path to copy.");
        return Vec::new();
    };
    copy(state, &path)
}

pub fn copy_digest(state: &mut ExplorerState) -> Vec<Effect> {
    let Some(digest) = selection::digest(state) else {
        state.say("Choose a member or a finding that has a digest.");
        return Vec::new();
    };
    copy(state, &digest)
}

fn copy(state: &mut ExplorerState, text: &str) -> Vec<Effect> {
    // Text that is pasted into a shell must not drive a terminal either.
    let escaped = printable(text).into_owned();
    state.say(format!("Copied {escaped}"));
    vec![Effect::Ask(Request::Copy(escaped))]
}
