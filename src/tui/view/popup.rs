//! The open pop-up is drawn last, in the middle of the screen. The panes behind it are greyed out. The footer
//! is not, because it names the pop-up's keys.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    widgets::{Clear, Widget},
};

use super::draw::{Border, draw_lines, scroll_remark};
use crate::tui::{layout::take_top, page::popup_text, state::ExplorerState, style::MUTED};

// The border, with its free column on either side, adds this much to the size of the text.
const BORDER_COLUMNS: u16 = 4;
const BORDER_ROWS: usize = 2;

pub fn draw(state: &ExplorerState, buffer: &mut Buffer) {
    let Some(text) = popup_text(state) else { return };
    let screen = buffer.area;
    let above_footer = Rect { height: screen.height.saturating_sub(1), ..screen };
    buffer.set_style(above_footer, Style::reset().patch(MUTED));

    let visible_lines = text.visible_lines(state.size.height);
    let width = text.width + BORDER_COLUMNS;
    let height = (text.fixed.len() + visible_lines + BORDER_ROWS) as u16;
    let left = screen.width.saturating_sub(width) / 2;
    let top = screen.height.saturating_sub(height) / 2;
    // A margin sets the pop-up off from the text behind, and takes in any wide character that its edge would
    // split.
    let with_margin = Rect::new(left.saturating_sub(1), top, width + 2, height);
    Clear.render(with_margin.intersection(screen), buffer);

    let scroll = text.scroll.min(text.last_scroll(state.size.height));
    let border =
        Border { title: &text.title, remark: scroll_remark(scroll + visible_lines, text.body.len()) };
    let mut room = border.draw(Rect::new(left, top, width, height).intersection(screen), buffer);
    let fixed_area = take_top(&mut room, text.fixed.len() as u16);
    draw_lines(text.fixed, fixed_area, buffer);
    draw_lines(text.body.into_iter().skip(scroll), room, buffer);
}
