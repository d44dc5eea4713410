//! The few strokes that all panes are made of.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::Style,
    text::Line,
    widgets::{Block, BorderType, Widget},
};

use crate::tui::{
    layout::{inside, take_left},
    look::{MUTED, STRONG},
    text::{fit, fit_end, number, span},
};

/// The area with a column free on either side.
pub fn inset(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

pub fn lines<'l>(lines: impl IntoIterator<Item = Line<'l>>, area: Rect, buffer: &mut Buffer) {
    area.rows().zip(lines).for_each(|(row, line)| line.render(row, buffer));
}

/// One line with something at each end. The right one is kept whole.
pub fn ends(left: Line, right: Line, mut area: Rect, buffer: &mut Buffer) {
    let gap = usize::from(right.width() > 0);
    let room = usize::from(area.width).saturating_sub(right.width() + gap) as u16;
    lines([left], take_left(&mut area, room), buffer);
    lines([right.right_aligned()], area, buffer);
}

/// Draws a frame with a title above and a remark below, and returns the room inside.
pub fn frame(title: &str, remark: &str, area: Rect, buffer: &mut Buffer) -> Rect {
    let room = usize::from(area.width.saturating_sub(6));
    let label = |text: String, style: Style| {
        if text.is_empty() {
            Line::default()
        } else {
            Line::from(vec![span("─", MUTED), span(format!(" {text} "), style), span("─", MUTED)])
        }
    };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(MUTED)
        .title_top(label(fit_end(title, room), STRONG.fg(ratatui::style::Color::Reset)))
        .title_bottom(label(fit(remark, room), MUTED).right_aligned())
        .render(area, buffer);
    inside(area)
}

/// Such as `3/120`.
pub fn position(index: usize, length: usize) -> String {
    format!("{}/{}", number((index + 1).min(length)), number(length))
}
