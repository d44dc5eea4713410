//! In a form, the first Enter asks for the plan and the second starts the job. Any edit drops the plan, so a
//! job never starts on the plan for another text. Only a search needs no plan, and only a repack may skip it.

use crossterm::event::{KeyCode, KeyEvent};

use super::{actions, key_meanings::edited};
use crate::tui::{
    message::{Effect, Work},
    state::{ExplorerState, FormPlan, Job, JobAction, Popup, TaskForm, Ticket},
};

pub fn press(state: &mut ExplorerState, key: KeyEvent) -> Vec<Effect> {
    let ticket = state.new_ticket();
    let Some(Popup::Form(form)) = &mut state.popup else { return Vec::new() };
    if starts_the_job(form, key.code) {
        let task = form.task.clone();
        let mut effects = actions::close_popup(state);
        effects.extend(actions::start(state, task));
        return effects;
    }
    if key.code != KeyCode::Enter {
        return edit(form, key);
    }
    if is_blank(form) || matches!(form.plan, FormPlan::Pending(_)) {
        return Vec::new();
    }
    ask_for_plan(form, ticket)
}

fn is_blank(form: &TaskForm) -> bool {
    form.task.text.trim().is_empty()
}

fn starts_the_job(form: &TaskForm, code: KeyCode) -> bool {
    let confirms = code == KeyCode::Enter && !is_blank(form);
    match form.plan {
        FormPlan::Ready(_) => confirms,
        // The plan of a repack reads every tar, which can take as long as an audit.
        FormPlan::Pending(_) => code == KeyCode::Tab && form.task.action == JobAction::Repack,
        FormPlan::NotAsked | FormPlan::Impossible(_) => confirms && form.task.action == JobAction::Search,
    }
}

fn ask_for_plan(form: &mut TaskForm, ticket: Ticket) -> Vec<Effect> {
    let job = Job::new(ticket, &form.task);
    let work = Work::Plan(ticket, form.task.clone(), job.control.clone());
    form.plan = FormPlan::Pending(job);
    form.is_suggested = false;
    vec![Effect::Work(work)]
}

fn edit(form: &mut TaskForm, key: KeyEvent) -> Vec<Effect> {
    let replaces_suggestion = form.is_suggested && matches!(key.code, KeyCode::Char(_));
    form.is_suggested = false;
    let text_before = if replaces_suggestion { "" } else { &form.task.text };
    let Some(text) = edited(text_before, key) else { return Vec::new() };
    form.task.text = text;
    actions::drop_plan(form)
}
