//! The tabs of an open package.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::Line,
    widgets::{Paragraph, Widget},
};
use ratatui_image::Image;

use super::{
    draw::{frame, lines, position},
    members,
};
use crate::tui::{
    layout::{Areas, inside, take_top},
    look::{HEADING, MUTED},
    page,
    state::{Body, Detail, Focus, Row, State},
    text::{Passage, span, wrapped},
};

pub fn draw(state: &State, row: &Row, detail: &Detail, areas: &Areas, buffer: &mut Buffer) {
    match state.focus {
        Focus::Members => {
            members::draw(state, detail, areas, buffer);
            preview(state, detail, "Choose a file to see it here.", areas.aside, buffer);
        }
        Focus::Preview => preview(state, detail, "Choose a file to see it here.", areas.main, buffer),
        Focus::Raw => preview(state, detail, "It has no descriptor.", areas.main, buffer),
        Focus::Findings => findings(state, row, detail, areas.main, buffer),
        _ => {
            let room = inside(areas.main);
            let end = detail.scroll + usize::from(room.height);
            let page = page::lines(state, room.width, end + 1);
            frame("", if page.len() > end { "more ↓" } else { "" }, areas.main, buffer);
            let top = detail.scroll.min(page.len().saturating_sub(room.height.into()));
            lines(page.into_iter().skip(top), room, buffer);
        }
    }
}

fn findings(state: &State, row: &Row, detail: &Detail, area: Rect, buffer: &mut Buffer) {
    let findings = row.findings(&detail.past);
    let current = detail.finding.index.min(findings.len().saturating_sub(1));
    let mut area = frame("", &position(current, findings.len()), area, buffer);
    let standing = page::standing(row, &detail.past, &state.look).wrap(area.width.into());
    let height = standing.len() as u16 + 1;
    lines(standing, take_top(&mut area, height), buffer);
    if findings.is_empty() {
        return lines([span("No findings.", MUTED).into()], area, buffer);
    }
    let entry = |index: usize| {
        let mut entry: Vec<Line> =
            wrapped(&page::finding(&findings[index]), area.width.saturating_sub(2)).collect();
        let margin = span(if index == current { "│ " } else { "  " }, HEADING);
        entry.iter_mut().for_each(|line| line.spans.insert(0, margin.clone()));
        entry.push(Line::default());
        entry
    };
    // Findings differ in height, so the first to show is found by going back from the current one.
    let mut used = 0;
    let fits = |index: &usize| {
        used += entry(*index).len();
        used <= usize::from(area.height) + 1
    };
    let top = (0..=current).rev().take_while(fits).last().unwrap_or(current);
    lines((top..findings.len()).flat_map(entry), area, buffer);
}

fn preview(state: &State, detail: &Detail, otherwise: &str, area: Rect, buffer: &mut Buffer) {
    let (Some(peek), Some(contents)) = (&detail.peek, &detail.contents) else {
        let room = frame("", "", area, buffer);
        let hint = page::absence(detail).unwrap_or_else(|| Passage::new(otherwise, MUTED));
        return lines(hint.wrap(room.width.into()), room, buffer);
    };
    let name = contents.listing.members[peek.member].path.seen_from(&contents.listing.root);
    let caption =
        peek.preview.as_ref().map(|preview| &*preview.caption).filter(|caption| !caption.is_empty());
    let remark = caption.into_iter().chain(["preview, not verified"]).collect::<Vec<_>>().join(" · ");
    let room = frame(&name.text(), &remark, area, buffer);
    match peek.preview.as_ref().map(|preview| &preview.body) {
        None => lines([span("Reading…", MUTED).into()], room, buffer),
        Some(Body::Lines(all)) => {
            let top = detail.scroll.min(all.len().saturating_sub(room.height.into()));
            let shown: Vec<Line> = all[top..].iter().take(room.height.into()).cloned().collect();
            Paragraph::new(shown).scroll((0, detail.sideways)).render(room, buffer);
        }
        // A terminal's own graphics would cover a pop-up.
        Some(Body::Picture(_)) if state.popup.is_some() => {}
        Some(Body::Picture(picture)) => {
            let size = picture.size();
            let (left, top) =
                (room.width.saturating_sub(size.width) / 2, room.height.saturating_sub(size.height) / 2);
            let middle = Rect::new(room.x + left, room.y + top, size.width, size.height);
            Image::new(picture).render(middle.intersection(room), buffer);
        }
    }
}
