//! The open pop-up, over the panes.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    widgets::{Clear, Widget},
};

use super::draw::{frame, lines};
use crate::tui::{layout::take_top, look::MUTED, page::sheet, state::State};

pub fn draw(state: &State, buffer: &mut Buffer) {
    let Some(sheet) = sheet(state) else { return };
    let (screen, room) = (buffer.area, sheet.room(state.size.height));
    let (width, height) = (sheet.width + 4, (sheet.fixed.len() + room + 2) as u16);
    let (left, top) = (screen.width.saturating_sub(width) / 2, screen.height.saturating_sub(height) / 2);
    let area = Rect::new(left, top, width, height).intersection(screen);
    let behind = Rect { height: screen.height.saturating_sub(1), ..screen };
    buffer.set_style(behind, Style::reset().patch(MUTED));
    // The margin sets it off from the text behind, and takes in any wide character that its edge would split.
    Clear.render(Rect::new(left.saturating_sub(1), top, width + 2, height).intersection(screen), buffer);
    let scroll = sheet.scroll.min(sheet.last_scroll(state.size.height));
    let mut area =
        frame(&sheet.title, if scroll + room < sheet.body.len() { "more ↓" } else { "" }, area, buffer);
    let fixed = take_top(&mut area, sheet.fixed.len() as u16);
    lines(sheet.fixed, fixed, buffer);
    lines(sheet.body.into_iter().skip(scroll), area, buffer);
}
