//! The keys of the table.

use crossterm::event::KeyCode;
use strum::VariantArray;

use super::{Effects, actions, discard, keys::motion, package};
use crate::tui::{
    layout::Areas,
    message::Effect,
    state::{Action, Choice, Column, Cursor, Facet, Focus, Motion, PackageTable, Popup, State},
};

pub fn press(state: &mut State, code: KeyCode) -> Effects {
    let page = Areas::of(state).page(Focus::Collection);
    let has_jobs = state.own_jobs().next().is_some();
    let packages = &mut state.packages;
    match code {
        KeyCode::Enter | KeyCode::Right | KeyCode::Tab | KeyCode::Char('l') => open(state),
        KeyCode::Esc => return widen(state),
        KeyCode::Char('/') => state.is_filtering = true,
        KeyCode::Char('s') => {
            let mut cursor = Cursor::default();
            cursor.index = packages.column as usize;
            let choices = Column::VARIANTS.iter().copied().map(Choice::Sort).collect();
            state.popup = Some(Popup::Menu { title: "Sort by", choices, cursor });
        }
        KeyCode::Char('S') => packages.sort_by(packages.column),
        KeyCode::Char('f') => {
            state.popup = Some(Popup::Menu {
                title: "Show only",
                choices: facets(packages),
                cursor: Cursor::default(),
            });
        }
        KeyCode::Char('m') => actions::ask(state, Action::Search),
        KeyCode::Char('e') => actions::ask(state, Action::Export),
        KeyCode::Char(key @ ('n' | 'N')) => next_problem(state, key == 'n'),
        KeyCode::Char(' ') => {
            packages.current().into_iter().for_each(|index| packages.mark(index, !packages.is_marked(index)));
            packages.cursor.go(Motion::Down, packages.shown.len(), page);
        }
        KeyCode::Char('*') => packages.mark_shown(),
        KeyCode::Char('R') if !has_jobs => return vec![Effect::Restart],
        KeyCode::Char('R') => state.say("Let the jobs finish first, or cancel them with c."),
        code => {
            motion(code).into_iter().for_each(|motion| packages.cursor.go(motion, packages.shown.len(), page))
        }
    }
    Vec::new()
}

/// Opens the tab that most likely holds what the user is after.
fn open(state: &mut State) {
    let Some((row, detail)) = state.current() else { return };
    let tab = match state.packages.hits(detail.row) {
        [_, ..] => Focus::Members,
        [] if row.health.is_problem() => Focus::Findings,
        [] => Focus::Overview,
    };
    package::turn_to(state, tab);
}

/// Undoes one thing that narrows the view, and at last the marks.
fn widen(state: &mut State) -> Effects {
    let packages = &mut state.packages;
    if !packages.query().is_empty() {
        packages.set_query("");
    } else if packages.facets.pop().is_some() {
        packages.filter();
    } else if let Some(search) = packages.search.take() {
        packages.filter();
        let job = state.jobs.iter().find(|job| job.ticket == search.ticket);
        return job
            .map(|job| Effect::Cancel(job.control.clone()))
            .into_iter()
            .chain([discard(search)])
            .collect();
    } else {
        packages.unmark_all();
    }
    Vec::new()
}

fn next_problem(state: &mut State, is_forward: bool) {
    let packages = &mut state.packages;
    let is_problem = |place: usize| packages.row(packages.shown[place] as usize).health.is_problem();
    match packages.cursor.seek(packages.shown.len(), is_forward, is_problem) {
        Some(place) => packages.cursor.index = place,
        None => state.say("No problem is known among these packages. V verifies them all."),
    }
}

fn facets(packages: &PackageTable) -> Vec<Choice> {
    let tally = &packages.tally;
    let healths = tally.healths.keys().copied().map(Facet::Health);
    let containers = tally.containers.keys().copied().map(Facet::Container);
    let is_of_use = |facet: &Facet| tally.of(*facet) > 0 || packages.facets.contains(facet);
    let others = healths.chain([Facet::Tars]).chain(containers).filter(is_of_use);
    [Facet::Problems].into_iter().chain(others).map(Choice::Filter).collect()
}
