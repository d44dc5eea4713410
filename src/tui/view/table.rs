//! The table of packages.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use super::draw::{inset, lines};
use crate::{
    model::text,
    tui::{
        layout::{Areas, take_left, take_top},
        look::{BAD, HEADING, MUTED, PLAIN, SELECTED, STRONG},
        state::{Action, Basis, Column, Focus, Row, State},
        text::{fit, fit_end, number, span},
    },
};

/// From this width on, columns stand further apart and times are given in full.
const ROOMY: u16 = 150;

/// The columns that there is room for, with their widths. The one that is sorted by always has its place.
fn columns(state: &State, width: u16) -> Vec<(Column, u16)> {
    let is_roomy = width >= ROOMY;
    let (gap, identifier) = if is_roomy { (2, width / 6) } else { (1, 16) };
    let all = [
        (Column::Verdict, 12, 0),
        (Column::Name, 0, 0),
        (Column::Title, 0, 70),
        (Column::Identifier, identifier, 125),
        (Column::Container, 10, 100),
        (Column::Size, 11, 88),
        (Column::Members, 8, 110),
        (Column::Audited, if is_roomy { 16 } else { 10 }, 0),
    ];
    let shown: Vec<_> = all
        .into_iter()
        .filter(|&(column, _, from)| width >= from || column == state.packages.column)
        .collect();
    let spare = width.saturating_sub(shown.iter().map(|(_, width, _)| width + gap).sum::<u16>() + 2);
    let has_title = shown.iter().any(|(column, ..)| *column == Column::Title);
    let name = if has_title { (spare / 2).max(spare.min(24)) } else { spare };
    let width_of = |column, fixed| match column {
        Column::Name => name,
        Column::Title => spare - name,
        _ => fixed,
    };
    shown.into_iter().map(|(column, fixed, _)| (column, width_of(column, fixed))).collect()
}

fn cell(state: &State, row: &Row, column: Column, width: usize) -> Line<'static> {
    let report = &row.report;
    let (words, style) = match column {
        Column::Verdict => return row.health.badge().into(),
        Column::Name | Column::Path => (fit_end(&row.report.file_name(), width), PLAIN),
        Column::Title => match (
            row.title(),
            row.fault.as_ref().or_else(|| report.findings.first().filter(|_| row.health.is_problem())),
        ) {
            (None, Some(cause)) => (fit(&cause.message, width), BAD.remove_modifier(STRONG.add_modifier)),
            (title, _) => (fit(title.unwrap_or_default(), width), PLAIN),
        },
        Column::Identifier => (
            fit_end(
                crate::tui::text::start_of(report.identity.id.as_deref().unwrap_or_default(), 1024),
                width,
            ),
            MUTED,
        ),
        Column::Container => {
            (report.identity.container.map_or("", |container| container.name()).into(), PLAIN)
        }
        Column::Size => (report.identity.size.map(text::size).unwrap_or_default(), PLAIN),
        Column::Members => (report.identity.members.map(number).unwrap_or_default(), PLAIN),
        Column::Audited => match (report.audit.time, row.basis == Basis::Audited) {
            (None, _) => ("never".into(), MUTED),
            (Some(time), is_new) if width >= 16 => {
                (state.look.moment(time), if is_new { PLAIN } else { MUTED })
            }
            (Some(time), true) => (state.look.time(time, "at %H:%M"), PLAIN),
            (Some(time), false) => (state.look.time(time, "%Y-%m-%d"), MUTED),
        },
    };
    span(words, style).into()
}

fn cells(
    columns: &[(Column, u16)],
    mut area: Rect,
    buffer: &mut Buffer,
    cell: impl Fn(Column, usize) -> Line<'static>,
) {
    let gap = if area.width >= ROOMY { 2 } else { 1 };
    take_left(&mut area, 2);
    for &(column, width) in columns {
        let line = cell(column, width.into());
        let line = if matches!(column, Column::Size | Column::Members | Column::Audited) {
            line.right_aligned()
        } else {
            line
        };
        lines([line], take_left(&mut area, width), buffer);
        take_left(&mut area, gap);
    }
}

pub fn draw(state: &State, areas: &Areas, buffer: &mut Buffer) {
    let (packages, mut area) = (&state.packages, areas.main);
    let columns = columns(state, area.width);
    cells(&columns, take_top(&mut area, 1), buffer, |column, _| {
        let arrow = if packages.is_descending { "↓" } else { "↑" };
        match packages.column {
            sorted if sorted == column => span(format!("{column}{arrow}"), HEADING),
            Column::Path if column == Column::Name => span(format!("Name, by path{arrow}"), HEADING),
            _ => span(column.to_string(), STRONG),
        }
        .into()
    });
    if packages.shown.is_empty() {
        let is_looking = state.jobs.iter().any(|job| matches!(job.action, Action::Scan | Action::Search));
        let hint =
            if is_looking { " Looking for packages…" } else { " No package matches. Esc shows more." };
        lines([Line::default(), span(hint, MUTED).into()], inset(area), buffer);
    }
    for (place, area) in
        packages.cursor.window(packages.shown.len(), areas.page(Focus::Collection)).zip(area.rows())
    {
        let index = packages.shown[place] as usize;
        cells(&columns, area, buffer, |column, width| cell(state, packages.row(index), column, width));
        if packages.is_marked(index) {
            lines([span("●", HEADING).into()], area, buffer);
            buffer.set_style(area, STRONG);
        }
        if place == packages.cursor.index {
            buffer.set_style(area, SELECTED);
        }
    }
}
