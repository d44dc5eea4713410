//! The header is the two rows at the top. Over the table it has the totals of the collection and the count of
//! each verdict. Over an open package it has the package's path, its verdict and its tabs.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use super::draw::{draw_ends, draw_line, inset};
use crate::{
    model::text,
    tui::{
        layout::take_top,
        state::{CollectionTotals, CurrentPackage, ExplorerState, Focus},
        style::{DOUBTFUL, HEADING, MUTED, PLAIN, SELECTED, STRONG},
        text::{fit_end, number, span},
    },
};

/// Which counts of verdicts have a word beside their sign.
#[derive(Clone, Copy, PartialEq, Eq)]
enum VerdictWords {
    All,
    OnlyProblems,
}

pub fn draw_for_collection(state: &ExplorerState, area: Rect, buffer: &mut Buffer) {
    let totals = &state.packages.totals;
    let mut area = inset(area);
    draw_first_row(
        &state.paths_text,
        span(totals_text(totals), PLAIN).into(),
        take_top(&mut area, 1),
        buffer,
    );

    let caveats = span(caveats_text(state), DOUBTFUL);
    let mut counts = verdict_counts(totals, VerdictWords::All);
    // The counts end in two spaces, of which only one is needed.
    if counts.width() + caveats.width() > usize::from(area.width) + 1 {
        counts = verdict_counts(totals, VerdictWords::OnlyProblems);
    }
    draw_ends(counts, caveats.into(), area, buffer);
}

pub fn draw_for_package(state: &ExplorerState, current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    let row = state.row_of(current);
    let mut area = inset(area);
    let mut verdict = Line::from(row.health.badge());
    if let Some(time) = row.report.audit.time {
        verdict.push_span(span(format!("  audited {}", state.look.date_and_time(time)), MUTED));
    }
    draw_first_row(&row.report.path_text(), verdict, take_top(&mut area, 1), buffer);
    draw_line(tabs(state.focus.tab(), row.findings(&current.history).len()), area, buffer);
}

/// Draws the program's name and a path at the left, and `right` at the right.
fn draw_first_row(path: &str, right: Line, area: Rect, buffer: &mut Buffer) {
    const GAP: usize = 2;
    let program = span("fonds  ", HEADING);
    let path_width = usize::from(area.width).saturating_sub(program.width() + GAP + right.width());
    let left = Line::from(vec![program, span(fit_end(path, path_width), STRONG)]);
    draw_ends(left, right, area, buffer);
}

fn totals_text(totals: &CollectionTotals) -> String {
    let noun = if totals.packages == 1 { "package" } else { "packages" };
    let mut words = format!("{} {noun} · {}", number(totals.packages), text::size(totals.bytes));
    if totals.tars > 0 {
        let percent = 100.0 * totals.tar_bytes as f64 / totals.bytes.max(1) as f64;
        words += &format!(" · {} still tar ({percent:.0}% of bytes)", number(totals.tars));
    }
    words
}

fn verdict_counts(totals: &CollectionTotals, words: VerdictWords) -> Line<'static> {
    let mut line = Line::default();
    for (health, &count) in &totals.by_health {
        if count == 0 {
            continue;
        }
        let mut text = format!("{} {}", health.sign(), number(count));
        if words == VerdictWords::All || health.is_problem() {
            text += &format!(" {health}");
        }
        line.push_span(span(text + "  ", health.style()));
    }
    line
}

/// Says what the counts of verdicts leave out.
fn caveats_text(state: &ExplorerState) -> String {
    let mut caveats = Vec::new();
    if state.passed_over > 0 {
        caveats.push(format!("{} passed over", number(state.passed_over)));
    }
    if !state.has_ledger {
        caveats.push("no ledger".to_owned());
    }
    caveats.join(" · ")
}

fn tabs(open_tab: Focus, finding_count: usize) -> Line<'static> {
    let mut line = Line::default();
    for (position, tab) in Focus::TABS.into_iter().enumerate() {
        let key = format!(" {} ", position + 1);
        let label = if tab == Focus::Findings && finding_count > 0 {
            format!("{tab} ({}) ", number(finding_count))
        } else {
            format!("{tab} ")
        };
        if tab == open_tab {
            line.extend([span(key, SELECTED), span(label, SELECTED.patch(STRONG))]);
        } else {
            line.extend([span(key, MUTED), span(label, PLAIN)]);
        }
    }
    line
}
