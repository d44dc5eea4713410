//! While a pop-up is open, it takes the keys. Esc closes any pop-up. Any key that has no meaning in the help,
//! the log, a menu or the question before quitting closes that pop-up too.

use crossterm::event::{KeyCode, KeyEvent};

use super::{
    actions, form_keys,
    key_meanings::{motion_of, motion_while_typing},
};
use crate::tui::{
    message::{Effect, Request},
    page::popup_text,
    state::{ExplorerState, MenuChoice, Popup},
};

pub fn press(state: &mut ExplorerState, key: KeyEvent) -> Vec<Effect> {
    if key.code == KeyCode::Esc {
        return actions::close_popup(state);
    }
    let last_scroll = popup_text(state).map_or(0, |text| text.last_scroll(state.size.height));
    let page_height = usize::from(state.size.height / 2);
    let Some(popup) = &mut state.popup else { return Vec::new() };
    match popup {
        Popup::Form(form) => match motion_while_typing(key.code) {
            Some(motion) => form.scroll = motion.apply(form.scroll, last_scroll, page_height),
            None => return form_keys::press(state, key),
        },
        Popup::ConfirmQuit => match key.code {
            KeyCode::Char('y' | 'q') => return vec![Effect::Ask(Request::Quit)],
            _ => state.popup = None,
        },
        Popup::Help { scroll } | Popup::Log { scroll } => match motion_of(key.code) {
            Some(motion) => *scroll = motion.apply(*scroll, last_scroll, page_height),
            None => state.popup = None,
        },
        Popup::Menu(menu) => match motion_of(key.code) {
            Some(motion) => menu.cursor.go(motion, menu.choices.len(), page_height),
            None => choose_from_menu(state, key.code),
        },
    }
    Vec::new()
}

fn choose_from_menu(state: &mut ExplorerState, code: KeyCode) {
    let Some(Popup::Menu(menu)) = &state.popup else { return };
    let position = match code {
        KeyCode::Enter | KeyCode::Char(' ') => menu.cursor.position,
        KeyCode::Char(digit @ '1'..='9') => digit as usize - '1' as usize,
        _ => {
            state.popup = None;
            return;
        }
    };
    // A digit that has no choice leaves the menu open.
    let Some(&choice) = menu.choices.get(position) else { return };
    match choice {
        MenuChoice::Sort(column) => state.packages.sort_by(column),
        MenuChoice::Filter(facet) => state.packages.toggle_facet(facet),
    }
    state.popup = None;
}
