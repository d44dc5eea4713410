//! These keys work in the table of packages. They move, sort, narrow and mark, and they open a package.

use crossterm::event::KeyCode;
use strum::VariantArray;

use super::{actions, key_meanings::motion_of, navigation};
use crate::tui::{
    layout::Areas,
    message::Effect,
    state::{
        Column, Cursor, Direction, ExplorerState, Facet, Focus, JobAction, Menu, MenuChoice, Motion,
        PackageTable, Popup,
    },
};

pub fn press(state: &mut ExplorerState, code: KeyCode) -> Vec<Effect> {
    if let Some(motion) = motion_of(code) {
        move_cursor(state, motion);
        return Vec::new();
    }
    match code {
        KeyCode::Esc => return widen(state),
        KeyCode::Char('R') => return restart(state),
        KeyCode::Enter | KeyCode::Right | KeyCode::Tab | KeyCode::Char('l') => open_package(state),
        KeyCode::Char('/') => state.is_filtering = true,
        KeyCode::Char('s') => state.popup = Some(Popup::Menu(sort_menu(&state.packages))),
        KeyCode::Char('S') => state.packages.sort_by(state.packages.sort_column),
        KeyCode::Char('f') => state.popup = Some(Popup::Menu(facet_menu(&state.packages))),
        KeyCode::Char('m') => actions::open_form(state, JobAction::Search),
        KeyCode::Char('e') => actions::open_form(state, JobAction::Export),
        KeyCode::Char('n') => go_to_problem(state, Direction::Forward),
        KeyCode::Char('N') => go_to_problem(state, Direction::Backward),
        KeyCode::Char(' ') => mark_and_move_on(state),
        KeyCode::Char('*') => state.packages.marks.toggle_all(&state.packages.shown),
        _ => {}
    }
    Vec::new()
}

fn move_cursor(state: &mut ExplorerState, motion: Motion) {
    let page_height = Areas::of(state).page_height(Focus::Collection);
    let packages = &mut state.packages;
    packages.cursor.go(motion, packages.shown.len(), page_height);
}

fn mark_and_move_on(state: &mut ExplorerState) {
    if let Some(index) = state.packages.current_index() {
        state.packages.marks.toggle(index);
    }
    move_cursor(state, Motion::Down);
}

fn restart(state: &mut ExplorerState) -> Vec<Effect> {
    if state.has_user_jobs() {
        state.say("Let the jobs finish first, or cancel them with c.");
        return Vec::new();
    }
    vec![Effect::Restart]
}

/// Opens the current package at the tab that most likely holds what the user is after.
fn open_package(state: &mut ExplorerState) {
    let Some(current) = &state.current else { return };
    let tab = if !state.packages.hits(current.row_index).is_empty() {
        Focus::Members
    } else if state.row_of(current).health.is_problem() {
        Focus::Findings
    } else {
        Focus::Overview
    };
    navigation::turn_to(state, tab);
}

/// Undoes one thing that narrows the table: the filter, a facet or the search. If there is none, it clears
/// the marks.
fn widen(state: &mut ExplorerState) -> Vec<Effect> {
    let mut effects = Vec::new();
    let packages = &mut state.packages;
    if !packages.query().is_empty() {
        packages.set_query("");
    } else if !packages.facets.is_empty() {
        packages.facets.pop();
        packages.filter();
    } else if let Some(search) = packages.search.take() {
        packages.filter();
        if let Some(job) = state.jobs.iter().find(|job| job.ticket == search.ticket) {
            effects.push(Effect::Cancel(job.control.clone()));
        }
        effects.push(Effect::discard(search));
    } else {
        packages.marks.clear();
    }
    effects
}

fn go_to_problem(state: &mut ExplorerState, direction: Direction) {
    let packages = &state.packages;
    let mut positions = direction.positions_from(packages.cursor.position, packages.shown.len());
    match positions.find(|&position| packages.row(packages.index_at(position)).health.is_problem()) {
        Some(position) => state.packages.cursor.position = position,
        None => state.say("No problem is known among these packages. V verifies them all."),
    }
}

fn sort_menu(packages: &PackageTable) -> Menu {
    let choices = Column::VARIANTS.iter().copied().map(MenuChoice::Sort).collect();
    Menu { title: "Sort by", choices, cursor: Cursor::at(packages.sort_column as usize) }
}

/// Offers "any problem", and each other facet that admits a package or that is on.
fn facet_menu(packages: &PackageTable) -> Menu {
    let totals = &packages.totals;
    let mut facets: Vec<Facet> = totals.by_health.keys().copied().map(Facet::Health).collect();
    facets.push(Facet::AnyTar);
    facets.extend(totals.by_container.keys().copied().map(Facet::Container));

    let mut choices = vec![MenuChoice::Filter(Facet::AnyProblem)];
    for facet in facets {
        if totals.count_of(facet) > 0 || packages.facets.contains(&facet) {
            choices.push(MenuChoice::Filter(facet));
        }
    }
    Menu { title: "Show only", choices, cursor: Cursor::default() }
}
