//! The table of packages shows as many columns as the screen has room for. The verdict, the name, the time of
//! the audit and the column that the table is sorted by are always among them.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Modifier,
    text::{Line, Span},
};

use super::draw::{draw_line, draw_lines, inset};
use crate::{
    model::{Finding, text},
    tui::{
        layout::{Areas, HEADING_ROWS, take_left, take_top},
        look::Look,
        state::{Column, ExplorerState, Focus, JobAction, PackageRow, PackageTable},
        style::{BAD, HEADING, MUTED, PLAIN, SELECTED, STRONG},
        text::{fit, fit_end, number, span, start_of},
    },
};

const LEFT_TO_RIGHT: [Column; 8] = [
    Column::Verdict,
    Column::Name,
    Column::Title,
    Column::Identifier,
    Column::Container,
    Column::Size,
    Column::Members,
    Column::Audited,
];

/// From this width on, columns stand further apart and times are given in full.
const ROOMY_TABLE: u16 = 150;
/// A marked row has a bullet in these columns at its left.
const MARK_WIDTH: u16 = 2;
/// The title gets no room until the name has this much.
const NAME_WIDTH_BEFORE_TITLE: u16 = 24;
const DATE_WIDTH: u16 = 10;
const DATE_AND_TIME_WIDTH: u16 = 16;
/// No more bytes of an identifier than this are looked at.
const LONGEST_IDENTIFIER: usize = 1024;

/// A column that is shown, and the width that it gets.
struct ShownColumn {
    column: Column,
    width: u16,
}

pub fn draw(state: &ExplorerState, areas: &Areas, buffer: &mut Buffer) {
    let packages = &state.packages;
    let mut area = areas.main;
    let columns = shown_columns(packages.sort_column, area.width);
    draw_cells(&columns, take_top(&mut area, HEADING_ROWS), buffer, |shown| heading(packages, shown.column));
    if packages.shown.is_empty() {
        draw_why_empty(state, area, buffer);
    }

    let window = packages.cursor.window(packages.shown.len(), areas.page_height(Focus::Collection));
    for (position, row_area) in window.zip(area.rows()) {
        let index = packages.index_at(position);
        draw_cells(&columns, row_area, buffer, |shown| cell(packages.row(index), shown, &state.look));
        if packages.marks.contains(index) {
            draw_line(span("●", HEADING), row_area, buffer);
            buffer.set_style(row_area, STRONG);
        }
        if position == packages.cursor.position {
            buffer.set_style(row_area, SELECTED);
        }
    }
}

fn draw_why_empty(state: &ExplorerState, area: Rect, buffer: &mut Buffer) {
    let is_looking = state.jobs.iter().any(|job| matches!(job.action, JobAction::Scan | JobAction::Search));
    let hint = if is_looking { " Looking for packages…" } else { " No package matches. Esc shows more." };
    draw_lines([Line::default(), span(hint, MUTED).into()], inset(area), buffer);
}

/// Chooses the columns for a table of this width. The name and the title share what the others leave.
fn shown_columns(sort_column: Column, table_width: u16) -> Vec<ShownColumn> {
    let mut columns = Vec::new();
    let mut used = MARK_WIDTH;
    for column in LEFT_TO_RIGHT {
        if table_width >= narrowest_table_with(column) || column == sort_column {
            let width = fixed_width(column, table_width).unwrap_or(0);
            columns.push(ShownColumn { column, width });
            used += width + gap_between_columns(table_width);
        }
    }

    let spare = table_width.saturating_sub(used);
    let has_title = columns.iter().any(|shown| shown.column == Column::Title);
    let name_width = if has_title { (spare / 2).max(spare.min(NAME_WIDTH_BEFORE_TITLE)) } else { spare };
    for shown in &mut columns {
        match shown.column {
            Column::Name => shown.width = name_width,
            Column::Title => shown.width = spare - name_width,
            _ => {}
        }
    }
    columns
}

/// Returns the width of table from which a column is shown.
fn narrowest_table_with(column: Column) -> u16 {
    match column {
        Column::Verdict | Column::Name | Column::Path | Column::Audited => 0,
        Column::Title => 70,
        Column::Size => 88,
        Column::Container => 100,
        Column::Members => 110,
        Column::Identifier => 125,
    }
}

/// Returns a column's width, or `None` for a column that takes what the others leave.
fn fixed_width(column: Column, table_width: u16) -> Option<u16> {
    let is_roomy = table_width >= ROOMY_TABLE;
    match column {
        Column::Name | Column::Path | Column::Title => None,
        Column::Verdict => Some(12),
        Column::Identifier => Some(if is_roomy { table_width / 6 } else { 16 }),
        Column::Container => Some(10),
        Column::Size => Some(11),
        Column::Members => Some(8),
        Column::Audited => Some(if is_roomy { DATE_AND_TIME_WIDTH } else { DATE_WIDTH }),
    }
}

fn gap_between_columns(table_width: u16) -> u16 {
    if table_width >= ROOMY_TABLE { 2 } else { 1 }
}

/// Draws one row of the table, with the text that `text_of` gives for each column.
fn draw_cells(
    columns: &[ShownColumn],
    mut area: Rect,
    buffer: &mut Buffer,
    text_of: impl Fn(&ShownColumn) -> Span<'static>,
) {
    let gap = gap_between_columns(area.width);
    take_left(&mut area, MARK_WIDTH);
    for shown in columns {
        let mut line = Line::from(text_of(shown));
        if matches!(shown.column, Column::Size | Column::Members | Column::Audited) {
            line = line.right_aligned();
        }
        draw_line(line, take_left(&mut area, shown.width), buffer);
        take_left(&mut area, gap);
    }
}

fn heading(packages: &PackageTable, column: Column) -> Span<'static> {
    let arrow = if packages.is_descending { "↓" } else { "↑" };
    if column == packages.sort_column {
        span(format!("{column}{arrow}"), HEADING)
    } else if column == Column::Name && packages.sort_column == Column::Path {
        span(format!("Name, by path{arrow}"), HEADING)
    } else {
        span(column.to_string(), STRONG)
    }
}

fn cell(row: &PackageRow, shown: &ShownColumn, look: &Look) -> Span<'static> {
    let identity = &row.report.identity;
    let width = usize::from(shown.width);
    match shown.column {
        Column::Verdict => row.health.badge(),
        Column::Name | Column::Path => span(fit_end(&row.report.file_name(), width), PLAIN),
        Column::Title => title_cell(row, width),
        Column::Identifier => {
            let identifier = start_of(identity.id.as_deref().unwrap_or_default(), LONGEST_IDENTIFIER);
            span(fit_end(identifier, width), MUTED)
        }
        Column::Container => span(identity.container.map_or("", |container| container.name()), PLAIN),
        Column::Size => span(identity.size.map(text::size).unwrap_or_default(), PLAIN),
        Column::Members => span(identity.members.map(number).unwrap_or_default(), PLAIN),
        Column::Audited => audited_cell(row, shown.width, look),
    }
}

/// A package that has a problem and no title shows the cause of the problem instead.
fn title_cell(row: &PackageRow, width: usize) -> Span<'static> {
    if row.title().is_none()
        && let Some(cause) = cause_of_problem(row)
    {
        return span(fit(&cause.message, width), BAD.remove_modifier(Modifier::BOLD));
    }
    span(fit(row.title().unwrap_or_default(), width), PLAIN)
}

fn cause_of_problem(row: &PackageRow) -> Option<&Finding> {
    if let Some(failure) = &row.listing_failure {
        return Some(failure);
    }
    if row.health.is_problem() { row.report.findings.first() } else { None }
}

/// An audit of this run stands out from an earlier one. A narrow column gives its time rather than its date.
fn audited_cell(row: &PackageRow, width: u16, look: &Look) -> Span<'static> {
    let Some(time) = row.report.audit.time else { return span("never", MUTED) };
    let is_fresh = row.was_audited_in_this_run();
    let words = if width >= DATE_AND_TIME_WIDTH {
        look.date_and_time(time)
    } else if is_fresh {
        look.format_time(time, "at %H:%M")
    } else {
        look.format_time(time, "%Y-%m-%d")
    };
    span(words, if is_fresh { PLAIN } else { MUTED })
}
