//! Every key arrives here, and is passed to whatever has the keyboard: a pop-up, the filter, the table or the
//! open package. The keys that work on every screen are handled on the way.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{
    actions,
    key_meanings::{edited, motion_while_typing},
    package_keys, popup_keys, selection, table_keys,
};
use crate::tui::{
    message::{Effect, Request},
    state::{ExplorerState, Focus, JobAction, Popup, Task},
};

pub fn press(state: &mut ExplorerState, key: KeyEvent) -> Vec<Effect> {
    state.packages.cursor_follows_row = !state.packages.shown.is_empty();
    dismiss_notice(state, key.code);

    let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
    if with_control && key.code == KeyCode::Char('c') {
        return quit(state);
    }
    if with_control && key.code == KeyCode::Char('z') {
        return vec![Effect::Ask(Request::Suspend)];
    }
    // Esc and a letter that arrive together look like Alt with that letter.
    if key.modifiers.contains(KeyModifiers::ALT) && matches!(key.code, KeyCode::Char(_)) {
        let mut effects = press(state, KeyCode::Esc.into());
        effects.extend(press(state, key.code.into()));
        return effects;
    }

    if state.popup.is_some() {
        popup_keys::press(state, key)
    } else if state.is_filtering {
        press_in_filter(state, key)
    } else if with_control {
        Vec::new()
    } else {
        press_command(state, key.code)
    }
}

/// Any key dismisses good news. Bad news stays until Esc or `o`, since it may have come between two keys.
fn dismiss_notice(state: &mut ExplorerState, code: KeyCode) {
    let is_bad_news = state.notice.as_ref().is_some_and(|notice| notice.is_trouble);
    if !is_bad_news || matches!(code, KeyCode::Esc | KeyCode::Char('o')) {
        state.notice = None;
    }
}

/// Quits, but asks first if a job is running.
fn quit(state: &mut ExplorerState) -> Vec<Effect> {
    let has_been_asked = matches!(state.popup, Some(Popup::ConfirmQuit));
    if has_been_asked || !state.has_user_jobs() {
        return vec![Effect::Ask(Request::Quit)];
    }
    let effects = actions::close_popup(state);
    state.popup = Some(Popup::ConfirmQuit);
    effects
}

fn press_in_filter(state: &mut ExplorerState, key: KeyEvent) -> Vec<Effect> {
    if motion_while_typing(key.code).is_some() {
        return press_command(state, key.code);
    }
    if matches!(key.code, KeyCode::Enter | KeyCode::Esc) {
        state.is_filtering = false;
    }
    if state.focus == Focus::Members
        && let Some(current) = &mut state.current
    {
        if let Some(query) = query_after(current.tree.query(), key) {
            current.tree.set_query(&query);
        }
    } else if let Some(query) = query_after(state.packages.query(), key) {
        state.packages.set_query(&query);
    }
    Vec::new()
}

/// Returns the query as it is after this key, or `None` if the key leaves the query alone.
fn query_after(query: &str, key: KeyEvent) -> Option<String> {
    if key.code == KeyCode::Esc { Some(String::new()) } else { edited(query, key) }
}

fn press_command(state: &mut ExplorerState, code: KeyCode) -> Vec<Effect> {
    match code {
        KeyCode::Char('q') => return quit(state),
        KeyCode::Char('v') => return actions::verify(state),
        KeyCode::Char('V') => return actions::start(state, Task::on_everything(JobAction::VerifyAll)),
        KeyCode::Char('c') => return actions::cancel_newest_job(state),
        KeyCode::Char('y') => return actions::copy_path(state),
        KeyCode::Char('Y') => return actions::copy_digest(state),
        KeyCode::Char('?') => state.popup = Some(Popup::Help { scroll: 0 }),
        KeyCode::Char('o') => state.popup = Some(Popup::Log { scroll: 0 }),
        KeyCode::Char('r') => actions::open_form(state, JobAction::Repack),
        KeyCode::Char('x') => actions::open_form(state, JobAction::Extract(selection::path_in_tree(state))),
        KeyCode::Char('a') => actions::open_form(state, JobAction::Accept),
        _ if state.focus == Focus::Collection => return table_keys::press(state, code),
        _ => package_keys::press(state, code),
    }
    Vec::new()
}
