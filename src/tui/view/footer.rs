//! The bottom of the screen has a row for each running job, a row for each piece of news, and a last row with
//! the filters and the keys in use.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use super::draw::{draw_ends, inset};
use crate::tui::{
    layout::{Areas, take_top},
    page::{key_hints, progress},
    state::{ExplorerState, Focus, Job, JobAction},
    style::{BAD, DOUBTFUL, HEADING, MUTED, PLAIN, SELECTED, STRONG},
    text::{fit, fit_end, number, pad, span},
};

const JOB_NAME_WIDTH: usize = 11;
/// A job's name, its figures and its key need about this many columns. Its bar gets the rest.
const WIDTH_BESIDE_BAR: u16 = 66;
const NARROWEST_BAR: usize = 8;
const WIDEST_BAR: usize = 50;
const WIDEST_SEARCH_WORDS: usize = 16;

pub fn draw(state: &ExplorerState, areas: &Areas, buffer: &mut Buffer) {
    for (job, row) in state.jobs.iter().zip(inset(areas.jobs).rows()) {
        draw_job(job, row, buffer);
    }
    let mut notices = inset(areas.notices);
    if let Some(cause) = &state.ledger_error {
        draw_bad_news(&format!("The ledger cannot be used: {cause}"), take_top(&mut notices, 1), buffer);
    }
    if let Some(notice) = &state.notice {
        if notice.is_trouble {
            draw_bad_news(&notice.text, notices, buffer);
        } else {
            draw_good_news(&notice.text, notices, buffer);
        }
    }
    draw_last_row(state, inset(areas.footer), buffer);
}

fn key_and_meaning(key: &str, meaning: &str) -> Line<'static> {
    Line::from(vec![span(key, HEADING), span(format!(" {meaning}"), MUTED)])
}

/// Writes a key and its meaning, with a gap before whatever follows.
fn key_and_meaning_with_gap(key: &str, meaning: &str) -> Line<'static> {
    key_and_meaning(key, &format!("{meaning}  "))
}

fn draw_job(job: &Job, area: Rect, buffer: &mut Buffer) {
    let bar_width = usize::from(area.width.saturating_sub(WIDTH_BESIDE_BAR)).clamp(NARROWEST_BAR, WIDEST_BAR);
    let mut line = Line::from(span(pad(&job.action.to_string(), JOB_NAME_WIDTH), STRONG));
    line.extend(progress(job, bar_width));
    let cancel = if job.action == JobAction::Scan { Line::default() } else { key_and_meaning("c", "cancel") };
    draw_ends(line, cancel, area, buffer);
}

fn draw_good_news(text: &str, area: Rect, buffer: &mut Buffer) {
    let room = usize::from(area.width).saturating_sub(1);
    draw_ends(span(fit(text, room), STRONG).into(), Line::default(), area, buffer);
}

fn draw_bad_news(text: &str, area: Rect, buffer: &mut Buffer) {
    let details = key_and_meaning("o", "details");
    let room = usize::from(area.width).saturating_sub(details.width() + 1);
    draw_ends(span(fit(text, room), BAD).into(), details, area, buffer);
}

/// Draws the filters, then as many keys as fit, and at the right the keys for help and for quitting.
fn draw_last_row(state: &ExplorerState, area: Rect, buffer: &mut Buffer) {
    let width = usize::from(area.width);
    let mut left = Line::default();
    let mut right = Line::default();
    if state.popup.is_none() {
        left.extend(filters_and_marks(state, width));
        if !state.is_filtering {
            right.extend(key_and_meaning_with_gap("?", "help"));
            right.extend(key_and_meaning("q", "quit"));
        }
    }
    for hint in key_hints::for_footer(state) {
        let hint = key_and_meaning_with_gap(hint.keys, hint.meaning);
        if left.width() + hint.width() + right.width() > width {
            break;
        }
        left.extend(hint);
    }
    draw_ends(left, right, area, buffer);
}

/// What narrows the list on the screen, and how many items are left.
#[derive(Default)]
struct Narrowing<'s> {
    /// These name the search for members and the facets.
    labels: Vec<String>,
    query: &'s str,
    shown: usize,
}

fn narrowing(state: &ExplorerState) -> Narrowing<'_> {
    match (state.focus, &state.current) {
        (Focus::Collection, _) => {
            let packages = &state.packages;
            let mut labels = Vec::new();
            if let Some(search) = &packages.search {
                labels.push(format!("member: {}", fit(&search.words, WIDEST_SEARCH_WORDS)));
            }
            labels.extend(packages.facets.iter().map(|facet| facet.label()));
            Narrowing { labels, query: packages.query(), shown: packages.shown.len() }
        }
        (Focus::Members, Some(current)) => {
            Narrowing { labels: Vec::new(), query: current.tree.query(), shown: current.tree.shown.len() }
        }
        _ => Narrowing::default(),
    }
}

fn filters_and_marks(state: &ExplorerState, width: usize) -> Vec<Span<'static>> {
    let Narrowing { labels, query, shown } = narrowing(state);
    let label_style = DOUBTFUL.patch(STRONG);
    let mut spans = Vec::new();
    for label in labels {
        spans.extend([span(label, label_style), span("  ", PLAIN)]);
    }

    let query_label = span(format!("/{}", fit_end(query, width / 3)), label_style);
    if state.is_filtering {
        let cursor = span(" ", SELECTED);
        spans.extend([query_label, cursor, span(" ", PLAIN)]);
    } else if !query.is_empty() {
        spans.extend([query_label, span("  ", PLAIN)]);
    }

    let is_narrowed = !spans.is_empty();
    if is_narrowed {
        spans.push(span(format!("{} shown  ", number(shown)), PLAIN));
    }
    let marked = state.packages.marks.count();
    if marked > 0 && state.focus == Focus::Collection {
        spans.push(span(format!("● {} marked  ", number(marked)), STRONG));
    }
    spans
}
