//! Sends each key to whatever has the keyboard, and handles those that work everywhere.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Effects, actions, collection, package, popups};
use crate::tui::{
    Request,
    message::Effect,
    state::{Action, Focus, Motion, Popup, State, Task},
};

/// The motion of a key that is no letter, and so also works while typing.
pub fn arrow(code: KeyCode) -> Option<Motion> {
    Some(match code {
        KeyCode::Up => Motion::Up,
        KeyCode::Down => Motion::Down,
        KeyCode::PageUp => Motion::PageUp,
        KeyCode::PageDown => Motion::PageDown,
        KeyCode::Home => Motion::First,
        KeyCode::End => Motion::Last,
        _ => return None,
    })
}

pub fn motion(code: KeyCode) -> Option<Motion> {
    match code {
        KeyCode::Char('k') => Some(Motion::Up),
        KeyCode::Char('j') => Some(Motion::Down),
        KeyCode::Char('g') => Some(Motion::First),
        KeyCode::Char('G') => Some(Motion::Last),
        code => arrow(code),
    }
}

/// The text after this key, if it is one that edits.
pub fn edited(text: &str, key: KeyEvent) -> Option<String> {
    let before_last = |text: &str| text[..text.floor_char_boundary(text.len().saturating_sub(1))].to_owned();
    match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => Some(before_last(text)),
        (KeyCode::Char('u'), true) => Some(String::new()),
        (KeyCode::Char('w'), true) => {
            Some(text.trim_end_matches([' ', '/']).trim_end_matches(|c| c != ' ' && c != '/').into())
        }
        (KeyCode::Char(character), false) => Some(format!("{text}{character}")),
        _ => None,
    }
}

pub fn press(state: &mut State, key: KeyEvent) -> Effects {
    state.packages.follows_row = !state.packages.shown.is_empty();
    // Bad news stays until it is dismissed, since it may have come between two keys.
    state
        .notice
        .take_if(|notice| !notice.is_trouble || matches!(key.code, KeyCode::Esc | KeyCode::Char('o')));
    let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
    match key.code {
        KeyCode::Char('c') if is_control => quit(state),
        KeyCode::Char('z') if is_control => vec![Effect::Ask(Request::Suspend)],
        // Esc and a letter that arrive together look like this.
        KeyCode::Char(_) if key.modifiers.contains(KeyModifiers::ALT) => {
            let mut effects = press(state, KeyCode::Esc.into());
            effects.extend(press(state, key.code.into()));
            effects
        }
        _ if state.popup.is_some() => popups::press(state, key),
        _ if state.is_filtering => filter(state, key),
        _ if is_control => Vec::new(),
        code => command(state, code),
    }
}

fn quit(state: &mut State) -> Effects {
    if state.own_jobs().next().is_none() || matches!(state.popup, Some(Popup::ConfirmQuit)) {
        return vec![Effect::Ask(Request::Quit)];
    }
    let effects = popups::close(state);
    state.popup = Some(Popup::ConfirmQuit);
    effects
}

fn filter(state: &mut State, key: KeyEvent) -> Effects {
    if arrow(key.code).is_some() {
        return command(state, key.code);
    }
    state.is_filtering = !matches!(key.code, KeyCode::Enter | KeyCode::Esc);
    let next = |query: &str| if key.code == KeyCode::Esc { Some(String::new()) } else { edited(query, key) };
    match &mut state.detail {
        Some(detail) if state.focus == Focus::Members => {
            next(detail.tree.query()).inspect(|query| detail.tree.set_query(query))
        }
        _ => next(state.packages.query()).inspect(|query| state.packages.set_query(query)),
    };
    Vec::new()
}

fn command(state: &mut State, code: KeyCode) -> Effects {
    match code {
        KeyCode::Char('q') => return quit(state),
        KeyCode::Char('?') => state.popup = Some(Popup::Help { scroll: 0 }),
        KeyCode::Char('o') => state.popup = Some(Popup::Log { scroll: 0 }),
        KeyCode::Char('v') => return actions::verify(state),
        KeyCode::Char('V') => return actions::start(state, Task::on_everything(Action::VerifyAll)),
        KeyCode::Char('r') => actions::ask(state, Action::Repack),
        KeyCode::Char('x') => actions::ask(state, Action::Extract(package::chosen_in_tree(state))),
        KeyCode::Char('a') => actions::ask(state, Action::Accept),
        KeyCode::Char('c') => return actions::cancel(state),
        KeyCode::Char('y') => return actions::copy(state, package::path(state), "There is no path to copy."),
        KeyCode::Char('Y') => {
            return actions::copy(
                state,
                package::digest(state),
                "Choose a member or a finding that has a digest.",
            );
        }
        _ if state.focus == Focus::Collection => return collection::press(state, code),
        _ => package::press(state, code),
    }
    Vec::new()
}
