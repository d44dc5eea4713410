//! The preview pane shows one member: beside the tree, on its own, or as the Raw tab. Its border always says
//! that what it shows is not verified.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::Line,
    widgets::{Paragraph, Widget},
};

use super::draw::{Border, draw_line, draw_lines};
use crate::tui::{
    page,
    passage::Passage,
    picture::Drawing,
    state::{CurrentPackage, ExplorerState, Focus, PreviewBody},
    style::MUTED,
    text::span,
};

const CAVEAT: &str = "preview, not verified";

pub fn draw(state: &ExplorerState, current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    let (Some(slot), Some(contents)) = (&current.preview_slot, &current.contents) else {
        draw_empty(state.focus, current, area, buffer);
        return;
    };
    let listing = &contents.listing;
    let path = listing.members[slot.target.member].path.seen_from(&listing.root);
    let remark = match slot.preview.as_ref().and_then(|preview| preview.caption.as_ref()) {
        Some(caption) => format!("{caption} · {CAVEAT}"),
        None => CAVEAT.to_owned(),
    };
    let room = Border { title: &path.text(), remark: &remark }.draw(area, buffer);

    let Some(preview) = &slot.preview else {
        draw_line(span("Reading…", MUTED), room, buffer);
        return;
    };
    match &preview.body {
        PreviewBody::Lines(lines) => draw_scrolled(lines, current, room, buffer),
        // A terminal's own graphics would cover a pop-up.
        PreviewBody::Picture(_) if state.popup.is_some() => {}
        PreviewBody::Picture(drawing) => draw_centred(drawing, room, buffer),
    }
}

fn draw_empty(focus: Focus, current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    let room = Border::default().draw(area, buffer);
    let hint = if focus == Focus::Raw { "It has no descriptor." } else { "Choose a file to see it here." };
    let passage = page::why_no_contents(current).unwrap_or_else(|| Passage::new(hint, MUTED));
    draw_lines(passage.wrap(room.width.into()), room, buffer);
}

fn draw_scrolled(lines: &[Line<'static>], current: &CurrentPackage, room: Rect, buffer: &mut Buffer) {
    let height = usize::from(room.height);
    let top = current.scroll_down.min(lines.len().saturating_sub(height));
    let visible: Vec<Line> = lines[top..].iter().take(height).cloned().collect();
    Paragraph::new(visible).scroll((0, current.scroll_right)).render(room, buffer);
}

fn draw_centred(drawing: &Drawing, room: Rect, buffer: &mut Buffer) {
    let size = drawing.size();
    let left = room.x + room.width.saturating_sub(size.width) / 2;
    let top = room.y + room.height.saturating_sub(size.height) / 2;
    let middle = Rect::new(left, top, size.width, size.height);
    drawing.render(middle.intersection(room), buffer);
}
