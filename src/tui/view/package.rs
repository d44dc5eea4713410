//! An open package shows one tab at a time. The tabs that are pages of text are drawn here, and each of the
//! others has a file of its own.

use ratatui::{buffer::Buffer, layout::Rect};

use super::{
    draw::{Border, draw_lines, scroll_remark},
    findings, members, preview,
};
use crate::tui::{
    layout::{Areas, inside},
    page,
    state::{CurrentPackage, ExplorerState, Focus},
};

pub fn draw(state: &ExplorerState, current: &CurrentPackage, areas: &Areas, buffer: &mut Buffer) {
    match state.focus {
        Focus::Members => {
            members::draw(current, &state.look, areas, buffer);
            preview::draw(state, current, areas.aside, buffer);
        }
        Focus::Preview | Focus::Raw => preview::draw(state, current, areas.main, buffer),
        Focus::Findings => findings::draw(state, current, areas.main, buffer),
        _ => draw_page(state, current, areas.main, buffer),
    }
}

fn draw_page(state: &ExplorerState, current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    let room = inside(area);
    let height = usize::from(room.height);
    let end_of_shown = current.scroll_down + height;
    // One line more than is shown tells whether the page goes on.
    let lines = page::tab_lines(state, current, room.width, end_of_shown + 1);
    Border::with_remark(scroll_remark(end_of_shown, lines.len())).draw(area, buffer);
    let top = current.scroll_down.min(lines.len().saturating_sub(height));
    draw_lines(lines.into_iter().skip(top), room, buffer);
}
