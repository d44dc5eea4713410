//! Some keys mean the same on every screen: those that move through a list, and those that edit a text.
//! The functions here say what such a key means, and change no state.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::tui::state::Motion;

/// Returns the motion of a key that is no letter, and that therefore also works while the user types.
pub fn motion_while_typing(code: KeyCode) -> Option<Motion> {
    match code {
        KeyCode::Up => Some(Motion::Up),
        KeyCode::Down => Some(Motion::Down),
        KeyCode::PageUp => Some(Motion::PageUp),
        KeyCode::PageDown => Some(Motion::PageDown),
        KeyCode::Home => Some(Motion::First),
        KeyCode::End => Some(Motion::Last),
        _ => None,
    }
}

pub fn motion_of(code: KeyCode) -> Option<Motion> {
    match code {
        KeyCode::Char('k') => Some(Motion::Up),
        KeyCode::Char('j') => Some(Motion::Down),
        KeyCode::Char('g') => Some(Motion::First),
        KeyCode::Char('G') => Some(Motion::Last),
        _ => motion_while_typing(code),
    }
}

/// Returns the text as it is after this key, or `None` for a key that does not edit.
pub fn edited(text: &str, key: KeyEvent) -> Option<String> {
    if key.code == KeyCode::Backspace {
        return Some(without_last_character(text).to_owned());
    }
    let character = key.code.as_char()?;
    if !key.modifiers.contains(KeyModifiers::CONTROL) {
        return Some(format!("{text}{character}"));
    }
    match character {
        'h' => Some(without_last_character(text).to_owned()),
        'w' => Some(without_last_word(text).to_owned()),
        'u' => Some(String::new()),
        _ => None,
    }
}

fn without_last_character(text: &str) -> &str {
    let mut characters = text.chars();
    characters.next_back();
    characters.as_str()
}

/// Each part of a path counts as a word.
fn without_last_word(text: &str) -> &str {
    const SEPARATORS: [char; 2] = [' ', '/'];
    text.trim_end_matches(SEPARATORS).trim_end_matches(|character| !SEPARATORS.contains(&character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_edit_as_they_do_in_a_shell() {
        let control = |letter| KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL);
        let cases = [
            ("ab", KeyCode::Char('c').into(), Some("abc")),
            ("aé", KeyCode::Backspace.into(), Some("a")),
            ("", KeyCode::Backspace.into(), Some("")),
            ("ab", control('h'), Some("a")),
            ("/mnt/zips/", control('w'), Some("/mnt/")),
            ("ab", control('u'), Some("")),
            ("ab", control('x'), None),
            ("ab", KeyCode::Tab.into(), None),
        ];
        for (text, key, expected) in cases {
            assert_eq!(edited(text, key).as_deref(), expected, "{key:?}");
        }
    }
}
