//! The lines at the bottom: jobs, news, filters and keys.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use super::draw::{ends, inset};
use crate::tui::{
    layout::{Areas, take_top},
    look::{BAD, DOUBTFUL, HEADING, MUTED, PLAIN, SELECTED, STRONG},
    page::{keys, progress},
    state::{Action, Focus, State},
    text::{fit, fit_end, number, pad, span},
};

fn hint((key, what): &(&str, &str)) -> [Span<'static>; 2] {
    [span(key, HEADING), span(format!(" {what}  "), MUTED)]
}

fn news(words: &str, is_trouble: bool, area: Rect, buffer: &mut Buffer) {
    let more: Line = if is_trouble {
        [span("o", HEADING), span(" details", MUTED)].into_iter().collect()
    } else {
        Line::default()
    };
    let room = usize::from(area.width).saturating_sub(more.width() + 1);
    ends(span(fit(words, room), if is_trouble { BAD } else { STRONG }).into(), more, area, buffer);
}

/// What narrows the view, and how much is left.
fn filters(state: &State, width: usize) -> Vec<Span<'static>> {
    let packages = &state.packages;
    let (mut labels, mut query, mut shown) = (Vec::new(), "", 0);
    match (state.focus, &state.detail) {
        (Focus::Collection, _) => {
            labels.extend(packages.search.iter().map(|search| format!("member: {}", fit(&search.text, 16))));
            labels.extend(packages.facets.iter().map(|facet| facet.label()));
            (query, shown) = (packages.query(), packages.shown.len());
        }
        (Focus::Members, Some(detail)) => (query, shown) = (detail.tree.query(), detail.tree.shown.len()),
        _ => {}
    }
    labels
        .extend((state.is_filtering || !query.is_empty()).then(|| format!("/{}", fit_end(query, width / 3))));
    let mut spans: Vec<Span> = labels
        .into_iter()
        .flat_map(|label| [span(label, DOUBTFUL.patch(STRONG)), span("  ", PLAIN)])
        .collect();
    if state.is_filtering {
        spans.pop();
        spans.extend([span(" ", SELECTED), span(" ", PLAIN)]);
    }
    if !spans.is_empty() {
        spans.push(span(format!("{} shown  ", number(shown)), PLAIN));
    }
    if packages.marks > 0 && state.focus == Focus::Collection {
        spans.push(span(format!("● {} marked  ", number(packages.marks)), STRONG));
    }
    spans
}

fn keys(state: &State, area: Rect, buffer: &mut Buffer) {
    let is_browsing = state.popup.is_none() && !state.is_filtering;
    let mut always: Line =
        [("?", "help"), ("q", "quit")].iter().filter(|_| is_browsing).flat_map(hint).collect();
    always
        .spans
        .last_mut()
        .into_iter()
        .for_each(|last| last.content = last.content.trim_end().to_owned().into());
    let mut line =
        Line::from(if state.popup.is_none() { filters(state, area.width.into()) } else { Vec::new() });
    for hint in keys::in_use(state).iter().map(hint) {
        if line.width() + hint.iter().map(Span::width).sum::<usize>() + always.width() > area.width.into() {
            break;
        }
        line.extend(hint);
    }
    ends(line, always, area, buffer);
}

pub fn draw(state: &State, areas: &Areas, buffer: &mut Buffer) {
    for (job, area) in state.jobs.iter().zip(inset(areas.jobs).rows()) {
        let mut line = Line::from(span(pad(&job.action.to_string(), 11), STRONG));
        line.extend(progress(job, usize::from(area.width.saturating_sub(66)).clamp(8, 50)));
        let cancel = (job.action != Action::Scan).then(|| [span("c", HEADING), span(" cancel", MUTED)]);
        ends(line, cancel.into_iter().flatten().collect(), area, buffer);
    }
    let mut area = inset(areas.notice);
    if let Some(error) = &state.ledger_error {
        news(&format!("The ledger cannot be used: {error}"), true, take_top(&mut area, 1), buffer);
    }
    if let Some(notice) = &state.notice {
        news(&notice.text, notice.is_trouble, area, buffer);
    }
    keys(state, inset(areas.footer), buffer);
}
