//! `update` turns a message into a new state, and into the effects that this state needs. No I/O happens
//! here.
//!
//! A key goes to `keys`, which passes it on to whatever has the keyboard. An answer from another thread goes
//! to `results`. After either, `loading` asks for whatever the screen needs and does not have.

mod actions;
mod form_keys;
mod key_meanings;
mod keys;
mod loading;
mod navigation;
mod package_keys;
mod popup_keys;
mod results;
mod selection;
mod table_keys;

use std::time::Instant;

use super::{
    layout::Areas,
    message::{Effect, Message, Request},
    state::{ExplorerState, Focus, FormPlan, JobAction, Popup, Task, TaskForm},
};

/// Returns the effects that start the explorer.
pub fn begin(state: &mut ExplorerState) -> Vec<Effect> {
    actions::start(state, Task::on_everything(JobAction::Scan))
}

pub fn update(state: &mut ExplorerState, message: Message) -> Vec<Effect> {
    let mut effects = take_message(state, message);
    effects.extend(loading::load_current_package(state));
    let areas = Areas::of(state);
    effects.extend(loading::load_preview(state, &areas));
    remember_scrolling(state, &areas);
    effects
}

fn take_message(state: &mut ExplorerState, message: Message) -> Vec<Effect> {
    match message {
        Message::Key(key) => return keys::press(state, key),
        Message::SearchFailed(error) => return vec![Effect::Ask(Request::Fail(error))],
        Message::Opened(ticket, opened) => return results::take_opened(state, ticket, opened),
        Message::Previewed(ticket, preview) => return results::take_preview(state, ticket, preview),

        // The other messages have no effects.
        Message::Resize(size) => state.size = size,
        Message::Tick(now) => prepare_frame(state, now),
        Message::Found(reports) => results::take_found(state, &reports),
        Message::SearchEnded { passed_over, log_entry } => {
            state.passed_over = passed_over;
            state.log.add(log_entry);
        }
        Message::Remembered(packages) => results::take_remembered(state, &packages),
        Message::LedgerFailed(cause) => results::take_ledger_failure(state, cause),
        Message::Described(reports) => results::take_described(state, reports),
        Message::Audited(packages) => results::take_audited(state, packages),
        Message::Vanished(paths) => results::take_vanished(state, &paths),
        Message::Matched(ticket, reports) => results::take_matches(state, ticket, reports),
        Message::JobEnded(ticket, ending) => results::take_job_ending(state, ticket, ending),
        Message::Planned(ticket, plan) => results::take_plan(state, ticket, plan),
        Message::HistoryRead(ticket, history) => results::take_history(state, ticket, history),
    }
    Vec::new()
}

/// Does the work that is due once for each frame, rather than once for each result.
fn prepare_frame(state: &mut ExplorerState, now: Instant) {
    for job in &mut state.jobs {
        job.update_progress(now);
    }
    if let Some(Popup::Form(TaskForm { plan: FormPlan::Pending(job), .. })) = &mut state.popup {
        job.update_progress(now);
    }
    if state.packages.needs_refresh() {
        state.packages.refresh();
    }
}

/// The view cannot change the state, so the window that it is going to show is stored here.
fn remember_scrolling(state: &mut ExplorerState, areas: &Areas) {
    let page_height = areas.page_height(state.focus);
    if state.focus == Focus::Collection {
        let packages = &mut state.packages;
        packages.cursor.remember_window(packages.shown.len(), page_height);
    } else if state.focus == Focus::Members
        && let Some(current) = &mut state.current
    {
        let tree = &mut current.tree;
        tree.cursor.remember_window(tree.shown.len(), page_height);
    }
}
