//! The panes below the table, about the current package.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use super::{
    draw::{frame, lines, position},
    members,
};
use crate::{
    model::{Finding, Severity},
    tui::{
        layout::{Areas, take_left},
        look::{ACCENT, BAD, DOUBTFUL, MUTED, PLAIN, STRONG},
        page,
        state::{Detail, Row, State},
        text::{Passage, fit, number, span, wrapped},
    },
};

/// The worst findings, and what to do about the first, in about `height` lines.
fn troubles(findings: &[Finding], width: usize, height: usize) -> Vec<Line<'static>> {
    let count = findings.partition_point(|finding| finding.severity < Severity::Note);
    let Some(first) = findings[..count].first() else { return Vec::new() };
    let advice = Passage::new(first.code.advice(), ACCENT).led_by(span("→ ", ACCENT)).wrap(width);
    let room = height.saturating_sub(advice.len()).max(1);
    let shown = if count > room { (room - 1).max(1) } else { count };
    let tell = |finding: &Finding| {
        let lead = if finding.severity == Severity::Error { span("✗ ", BAD) } else { span("! ", DOUBTFUL) };
        let member = finding.member.as_ref().map(|member| format!("{}: ", member.text())).unwrap_or_default();
        let member = fit(&member, width.saturating_sub(2));
        let left = ((room / shown).min(3) * width.saturating_sub(8) + 6)
            .saturating_sub(span(&member, PLAIN).width());
        Passage::new(member, STRONG)
            .and(fit(&finding.message, left), PLAIN)
            .led_by(lead)
            .wrap(width)
            .into_iter()
            .take(room / shown)
    };
    let more = (count > shown)
        .then(|| span(format!("  and {} more: Enter shows all", number(count - shown)), MUTED).into());
    findings[..shown].iter().flat_map(tell).chain(more).chain(advice).collect()
}

fn summary(state: &State, row: &Row, detail: &Detail, area: Rect, buffer: &mut Buffer) {
    let width = usize::from(area.width);
    let mut all = page::standing(row, &detail.past, &state.look).wrap(width);
    let hits = state.packages.hits(detail.row);
    let names = hits.iter().take(8).map(|hit| hit.text()).collect::<Vec<_>>().join(", ");
    let found = format!("{} found", number(hits.len()));
    all.extend(
        Passage::new(names, ACCENT).labelled(&found, 11).wrap(width).into_iter().take(if hits.is_empty() {
            0
        } else {
            2
        }),
    );
    all.extend(troubles(
        row.findings(&detail.past),
        width,
        usize::from(area.height).saturating_sub(all.len()),
    ));
    let facts = page::facts(row);
    let is_roomy = usize::from(area.height) > all.len() + facts.len();
    all.extend(is_roomy.then(Line::default));
    lines(all.into_iter().chain(wrapped(&facts, area.width)), area, buffer);
}

pub fn draw(state: &State, areas: &Areas, buffer: &mut Buffer) {
    let Some((row, detail)) = state.current() else { return };
    let (packages, mut area) = (&state.packages, areas.aside);
    let first = if areas.is_wide { area.width / 5 * 2 } else { area.width };
    let place = position(packages.cursor.index, packages.shown.len());
    let room = frame(&row.report.file_name(), &place, take_left(&mut area, first), buffer);
    summary(state, row, detail, room, buffer);
    if !areas.is_wide {
        return;
    }
    let half = area.width / 2;
    let room = frame("Descriptor", "", take_left(&mut area, half), buffer);
    let none =
        [page::absence(detail).unwrap_or_else(|| Passage::new("It says no more about itself.", MUTED))];
    // The overview starts with a gap and a heading, for which the frame stands in.
    let overview = detail.contents.as_ref().and_then(|contents| contents.overview.get(2..));
    lines(wrapped(overview.unwrap_or(&none), room.width), room, buffer);
    let room = frame("Members", "", area, buffer);
    members::outline(detail, room, buffer);
}
