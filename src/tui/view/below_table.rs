//! The panes below the table describe the package under the cursor. The first has its verdict, its worst
//! findings and its facts. A wide screen adds a pane for its descriptor and a pane for its members.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use super::{
    draw::{Border, draw_lines, position_text},
    members,
};
use crate::{
    model::{Finding, MemberPath, Severity},
    tui::{
        layout::{Areas, take_left},
        page,
        passage::{Passage, wrapped},
        state::{CurrentPackage, ExplorerState},
        style::{ACCENT, BAD, DOUBTFUL, MUTED, PLAIN, STRONG},
        text::{fit, number, span},
    },
};

const MOST_HITS_NAMED: usize = 8;
const MOST_LINES_OF_HITS: usize = 2;
/// A finding's message is cut to about this many lines.
const MOST_LINES_OF_MESSAGE: usize = 3;
/// A finding starts with a sign and a space.
const SIGN_WIDTH: usize = 2;
/// Breaking a line between words is expected to leave this many columns unused.
const COLUMNS_LOST_AT_BREAK: usize = 6;

pub fn draw(state: &ExplorerState, areas: &Areas, buffer: &mut Buffer) {
    let Some(current) = &state.current else { return };
    let mut area = areas.aside;
    if !areas.is_wide {
        draw_summary(state, current, area, buffer);
        return;
    }
    let summary_width = area.width / 5 * 2;
    draw_summary(state, current, take_left(&mut area, summary_width), buffer);
    let descriptor_width = area.width / 2;
    draw_descriptor(current, take_left(&mut area, descriptor_width), buffer);
    let room = Border::with_title("Members").draw(area, buffer);
    members::draw_outline(current, room, buffer);
}

fn draw_summary(state: &ExplorerState, current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    let row = state.row_of(current);
    let position = position_text(state.packages.cursor.position, state.packages.shown.len());
    let room = Border { title: &row.report.file_name(), remark: &position }.draw(area, buffer);
    let width = usize::from(room.width);
    let height = usize::from(room.height);

    let mut lines = page::verdict_sentence(row, &current.history, &state.look).wrap(width);
    lines.extend(hit_lines(state.packages.hits(current.row_index), width));
    let rows_left = height.saturating_sub(lines.len());
    lines.extend(trouble_lines(row.findings(&current.history), width, rows_left));
    let facts = page::facts(row);
    let has_room_for_gap = height > lines.len() + facts.len();
    if has_room_for_gap {
        lines.push(Line::default());
    }
    draw_lines(lines.into_iter().chain(wrapped(&facts, room.width)), room, buffer);
}

/// Names the first members that the search has found.
fn hit_lines(hits: &[MemberPath], width: usize) -> Vec<Line<'static>> {
    if hits.is_empty() {
        return Vec::new();
    }
    let names: Vec<_> = hits.iter().take(MOST_HITS_NAMED).map(MemberPath::text).collect();
    let label = format!("{} found", number(hits.len()));
    let mut lines = Passage::new(names.join(", "), ACCENT).labelled(&label, page::LABEL_WIDTH).wrap(width);
    lines.truncate(MOST_LINES_OF_HITS);
    lines
}

/// Writes the errors and warnings, and what to do about the worst, in about `height` lines.
fn trouble_lines(findings: &[Finding], width: usize, height: usize) -> Vec<Line<'static>> {
    // Findings come worst first, so the notes are at the end.
    let troubles = &findings[..findings.partition_point(|finding| finding.severity < Severity::Note)];
    let Some(worst) = troubles.first() else { return Vec::new() };
    let advice = Passage::new(worst.code.advice(), ACCENT).led_by(span("→ ", ACCENT)).wrap(width);

    let rows = height.saturating_sub(advice.len()).max(1);
    // If not all findings fit, one row goes to saying how many more there are.
    let shown = if troubles.len() > rows { (rows - 1).max(1) } else { troubles.len() };
    let mut lines = Vec::new();
    for finding in &troubles[..shown] {
        lines.extend(brief_finding(finding, width, rows / shown));
    }
    if troubles.len() > shown {
        let more = format!("  and {} more: Enter shows all", number(troubles.len() - shown));
        lines.push(span(more, MUTED).into());
    }
    lines.extend(advice);
    lines
}

/// Writes a finding's member and message in at most `height` lines.
fn brief_finding(finding: &Finding, width: usize, height: usize) -> Vec<Line<'static>> {
    let sign = if finding.severity == Severity::Error { span("✗ ", BAD) } else { span("! ", DOUBTFUL) };
    let member = match &finding.member {
        Some(member) => fit(&format!("{}: ", member.text()), width.saturating_sub(SIGN_WIDTH)),
        None => String::new(),
    };
    let columns_per_line = width.saturating_sub(SIGN_WIDTH + COLUMNS_LOST_AT_BREAK);
    // The last line ends without a break, and so loses no columns.
    let columns = height.min(MOST_LINES_OF_MESSAGE) * columns_per_line + COLUMNS_LOST_AT_BREAK;
    let message = fit(&finding.message, columns.saturating_sub(span(&member, PLAIN).width()));

    let mut lines = Passage::new(member, STRONG).and(message, PLAIN).led_by(sign).wrap(width);
    lines.truncate(height);
    lines
}

fn draw_descriptor(current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    // The pane's title stands in for the overview's first heading.
    let room = Border::with_title("Descriptor").draw(area, buffer);
    if let Some(contents) = &current.contents
        && let Some(overview) = page::without_first_heading(&contents.overview)
    {
        draw_lines(wrapped(overview, room.width), room, buffer);
        return;
    }
    let hint = page::why_no_contents(current)
        .unwrap_or_else(|| Passage::new("It says no more about itself.", MUTED));
    draw_lines(hint.wrap(room.width.into()), room, buffer);
}
