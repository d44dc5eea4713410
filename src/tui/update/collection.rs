//! The keys of the table.

use crossterm::event::KeyCode;
use strum::VariantArray;

use super::{Effects, actions, discard, keys::motion, package};
use crate::tui::{
    layout::Areas,
    message::Effect,
    state::{Action, Choice, Column, Cursor, Facet, Focus, Motion, Popup, Shelf, State},
};

pub fn press(state: &mut State, code: KeyCode) -> Effects {
    let page = Areas::of(state).page(Focus::Collection);
    let has_jobs = state.own_jobs().next().is_some();
    let shelf = &mut state.shelf;
    match code {
        KeyCode::Enter | KeyCode::Right | KeyCode::Tab | KeyCode::Char('l') => open(state),
        KeyCode::Esc => return widen(state),
        KeyCode::Char('/') => state.is_filtering = true,
        KeyCode::Char('s') => {
            let mut cursor = Cursor::default();
            cursor.index = shelf.column as usize;
            let choices = Column::VARIANTS.iter().copied().map(Choice::Sort).collect();
            state.popup = Some(Popup::Menu { title: "Sort by", choices, cursor });
        }
        KeyCode::Char('S') => shelf.sort_by(shelf.column),
        KeyCode::Char('f') => {
            state.popup =
                Some(Popup::Menu { title: "Show only", choices: facets(shelf), cursor: Cursor::default() });
        }
        KeyCode::Char('m') => actions::ask(state, Action::Search),
        KeyCode::Char('e') => actions::ask(state, Action::Export),
        KeyCode::Char(key @ ('n' | 'N')) => next_problem(state, key == 'n'),
        KeyCode::Char(' ') => {
            shelf.current().into_iter().for_each(|index| shelf.mark(index, !shelf.is_marked(index)));
            shelf.cursor.go(Motion::Down, shelf.shown.len(), page);
        }
        KeyCode::Char('*') => shelf.mark_shown(),
        KeyCode::Char('R') if !has_jobs => return vec![Effect::Restart],
        KeyCode::Char('R') => state.say("Let the jobs finish first, or cancel them with c."),
        code => motion(code).into_iter().for_each(|motion| shelf.cursor.go(motion, shelf.shown.len(), page)),
    }
    Vec::new()
}

/// Opens the tab that most likely holds what the user is after.
fn open(state: &mut State) {
    let Some((row, detail)) = state.current() else { return };
    let tab = match state.shelf.hits(detail.row) {
        [_, ..] => Focus::Members,
        [] if row.health.is_problem() => Focus::Findings,
        [] => Focus::Overview,
    };
    package::turn_to(state, tab);
}

/// Undoes one thing that narrows the view, and at last the marks.
fn widen(state: &mut State) -> Effects {
    let shelf = &mut state.shelf;
    if !shelf.query().is_empty() {
        shelf.set_query("");
    } else if shelf.facets.pop().is_some() {
        shelf.filter();
    } else if let Some(search) = shelf.search.take() {
        shelf.filter();
        let job = state.jobs.iter().find(|job| job.ticket == search.ticket);
        return job
            .map(|job| Effect::Cancel(job.control.clone()))
            .into_iter()
            .chain([discard(search)])
            .collect();
    } else {
        shelf.unmark_all();
    }
    Vec::new()
}

fn next_problem(state: &mut State, is_forward: bool) {
    let shelf = &mut state.shelf;
    let is_problem = |place: usize| shelf.row(shelf.shown[place] as usize).health.is_problem();
    match shelf.cursor.seek(shelf.shown.len(), is_forward, is_problem) {
        Some(place) => shelf.cursor.index = place,
        None => state.say("No problem is known among these packages. V verifies them all."),
    }
}

fn facets(shelf: &Shelf) -> Vec<Choice> {
    let tally = &shelf.tally;
    let healths = tally.healths.keys().copied().map(Facet::Health);
    let containers = tally.containers.keys().copied().map(Facet::Container);
    let is_of_use = |facet: &Facet| tally.of(*facet) > 0 || shelf.facets.contains(facet);
    let others = healths.chain([Facet::Tars]).chain(containers).filter(is_of_use);
    [Facet::Problems].into_iter().chain(others).map(Choice::Filter).collect()
}
