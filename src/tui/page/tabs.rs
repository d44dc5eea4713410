//! The Overview, History and Formats tabs are pages of text that scroll. Their lines are put together here.
//! Where a package's contents are not there to be shown, the page says why.

use ratatui::text::Line;

use super::{audit::verdict_sentence, formats, overview::facts};
use crate::tui::{
    passage::{Passage, wrapped},
    state::{CurrentPackage, ExplorerState, Focus},
    style::{DOUBTFUL, MUTED},
};

/// Says why the package's members and description cannot be shown. Returns `None` if they can.
pub fn why_no_contents(current: &CurrentPackage) -> Option<Passage> {
    if let Some(cause) = &current.failure {
        return Some(cannot_be_read(cause));
    }
    let Some(contents) = &current.contents else {
        return Some(Passage::new("Reading the package…", MUTED));
    };
    if contents.listing.members.is_empty()
        && let Some(error) = contents.report.errors().next()
    {
        return Some(cannot_be_read(&error.message));
    }
    None
}

fn cannot_be_read(cause: &str) -> Passage {
    Passage::new(format!("It cannot be read: {cause}"), DOUBTFUL)
}

pub fn tab_line_count(state: &ExplorerState, current: &CurrentPackage, width: u16) -> usize {
    tab_lines(state, current, width, usize::MAX).len()
}

/// Returns the lines of the open tab, if that is a page. A long page is wrapped only as far as
/// `lines_needed`.
pub fn tab_lines(
    state: &ExplorerState,
    current: &CurrentPackage,
    width: u16,
    lines_needed: usize,
) -> Vec<Line<'static>> {
    match state.focus {
        Focus::Overview => overview_lines(state, current, width, lines_needed),
        Focus::History => history_lines(state, current, width, lines_needed),
        _ => {
            if let Some(reason) = why_no_contents(current) {
                return first_lines(&[reason], width, lines_needed);
            }
            match &current.contents {
                Some(contents) if state.focus == Focus::Formats => formats::chart(&contents.formats, width),
                _ => Vec::new(),
            }
        }
    }
}

fn overview_lines(
    state: &ExplorerState,
    current: &CurrentPackage,
    width: u16,
    lines_needed: usize,
) -> Vec<Line<'static>> {
    let row = state.row_of(current);
    let mut top = vec![verdict_sentence(row, &current.history, &state.look), Passage::blank()];
    top.extend(facts(row));
    if let Some(reason) = why_no_contents(current) {
        top.push(reason);
    }
    let description: &[Passage] = match &current.contents {
        Some(contents) => &contents.overview,
        None => &[],
    };
    wrapped(&top, width).chain(wrapped(description, width)).take(lines_needed).collect()
}

fn history_lines(
    state: &ExplorerState,
    current: &CurrentPackage,
    width: u16,
    lines_needed: usize,
) -> Vec<Line<'static>> {
    let hint = if !state.has_ledger {
        "This run has no ledger, so nothing is remembered."
    } else if current.history.events.is_empty() {
        "The ledger has no record of it. Press v to verify it."
    } else {
        return first_lines(&current.history.events, width, lines_needed);
    };
    first_lines(&[Passage::new(hint, MUTED)], width, lines_needed)
}

fn first_lines(passages: &[Passage], width: u16, count: usize) -> Vec<Line<'static>> {
    wrapped(passages, width).take(count).collect()
}
