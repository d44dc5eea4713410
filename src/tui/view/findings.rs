//! The Findings tab has the package's verdict at the top, and each finding in full below. A bar in the margin
//! marks the current finding, which is always in sight.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use super::draw::{Border, draw_line, draw_lines, position_text};
use crate::{
    model::Finding,
    tui::{
        layout::take_top,
        page,
        passage::wrapped,
        state::{CurrentPackage, ExplorerState},
        style::{HEADING, MUTED},
        text::span,
    },
};

const MARGIN_WIDTH: u16 = 2;

pub fn draw(state: &ExplorerState, current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    let row = state.row_of(current);
    let findings = row.findings(&current.history);
    let selected = current.finding_cursor.position.min(findings.len().saturating_sub(1));
    let mut area = Border::with_remark(&position_text(selected, findings.len())).draw(area, buffer);

    let verdict = page::verdict_sentence(row, &current.history, &state.look).wrap(area.width.into());
    let rows_with_gap = verdict.len() as u16 + 1;
    draw_lines(verdict, take_top(&mut area, rows_with_gap), buffer);
    if findings.is_empty() {
        draw_line(span("No findings.", MUTED), area, buffer);
        return;
    }

    let list = FindingList { findings, selected, width: area.width };
    let first = list.first_to_show(area.height);
    let lines = (first..findings.len()).flat_map(|position| list.lines_of(position));
    draw_lines(lines, area, buffer);
}

struct FindingList<'f> {
    findings: &'f [Finding],
    selected: usize,
    width: u16,
}

impl FindingList<'_> {
    /// Returns the lines of one finding, with their margin and with a blank line after them.
    fn lines_of(&self, position: usize) -> Vec<Line<'static>> {
        let margin = span(if position == self.selected { "│ " } else { "  " }, HEADING);
        let passages = page::finding(&self.findings[position]);
        let mut lines = Vec::new();
        for mut line in wrapped(&passages, self.width.saturating_sub(MARGIN_WIDTH)) {
            line.spans.insert(0, margin.clone());
            lines.push(line);
        }
        lines.push(Line::default());
        lines
    }

    /// Findings differ in height, so the first to show is found by going back from the selected finding.
    fn first_to_show(&self, height: u16) -> usize {
        // The blank line after the selected finding need not show.
        let room = usize::from(height) + 1;
        let mut first = self.selected;
        let mut used = 0;
        for position in (0..=self.selected).rev() {
            used += self.lines_of(position).len();
            if used > room {
                break;
            }
            first = position;
        }
        first
    }
}
