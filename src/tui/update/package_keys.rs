//! These keys work in an open package. Some work on every tab, and the rest depend on the tab. Left and Esc
//! go back one step: out of a filter, a folder or a preview, and at last to the table.

use crossterm::event::KeyCode;

use super::{
    key_meanings::motion_of,
    navigation::{turn_to, turn_to_member},
    selection,
};
use crate::tui::{
    layout::{Areas, inside},
    page,
    state::{CurrentPackage, Direction, ExplorerState, Focus, MemberTree, Motion, Preview, PreviewBody},
};

/// Left and Right scroll a preview by this many columns.
const SIDEWAYS_STEP: u16 = 16;
/// A finding takes about this many lines.
const LINES_PER_FINDING: usize = 6;

pub fn press(state: &mut ExplorerState, code: KeyCode) {
    if let Some(motion) = motion_of(code) {
        move_in_tab(state, motion);
        return;
    }
    if state.current.is_none() {
        return;
    }
    match code {
        KeyCode::Tab => turn_to(state, state.focus.next_tab()),
        KeyCode::BackTab => turn_to(state, state.focus.previous_tab()),
        KeyCode::Char(digit @ '1'..='6') => turn_to(state, Focus::TABS[digit as usize - '1' as usize]),
        KeyCode::Char('/') => {
            turn_to(state, Focus::Members);
            state.is_filtering = true;
        }
        KeyCode::Char('n') => go_to_problem(state, Direction::Forward),
        KeyCode::Char('N') => go_to_problem(state, Direction::Backward),
        KeyCode::Char('h') => press_in_tab(state, KeyCode::Left),
        KeyCode::Char('l') => press_in_tab(state, KeyCode::Right),
        _ => press_in_tab(state, code),
    }
}

fn press_in_tab(state: &mut ExplorerState, code: KeyCode) {
    match (state.focus, code) {
        (Focus::Members, _) => press_in_tree(state, code),
        (Focus::Preview, _) => press_in_preview(state, code),
        (Focus::Findings, KeyCode::Right | KeyCode::Enter) => go_to_member_of_finding(state),
        (Focus::Raw, KeyCode::Enter) => show_next_descriptor(state),
        (_, KeyCode::Left | KeyCode::Esc) => state.focus = Focus::Collection,
        _ => {}
    }
}

fn press_in_tree(state: &mut ExplorerState, code: KeyCode) {
    let Some(CurrentPackage { tree, .. }) = &mut state.current else { return };
    match code {
        KeyCode::Esc if tree.is_filtered() => tree.set_query(""),
        KeyCode::Esc => state.focus = Focus::Collection,
        KeyCode::Left => {
            let has_climbed = climb(tree);
            if !has_climbed {
                state.focus = Focus::Collection;
            }
        }
        KeyCode::Right | KeyCode::Enter => {
            let Some(index) = tree.current_index() else { return };
            let node = &tree.nodes[index];
            if !node.is_folder() {
                turn_to(state, Focus::Preview);
            } else if code == KeyCode::Enter && !node.is_folded {
                tree.fold(index);
            } else {
                tree.unfold(index);
            }
        }
        _ => {}
    }
}

/// Folds the current folder, or else goes to the folder above. Returns whether it could do either.
fn climb(tree: &mut MemberTree) -> bool {
    if tree.is_filtered() {
        return false;
    }
    let Some(index) = tree.current_index() else { return false };
    let node = &tree.nodes[index];
    if node.is_folder() && !node.is_folded {
        tree.fold(index);
        return true;
    }
    let Some(parent) = tree.parent(index) else { return false };
    tree.reveal(parent);
    true
}

fn press_in_preview(state: &mut ExplorerState, code: KeyCode) {
    let Some(current) = &mut state.current else { return };
    match code {
        KeyCode::Char('J') => preview_another_file(state, Direction::Forward),
        KeyCode::Char('K') => preview_another_file(state, Direction::Backward),
        KeyCode::Right => {
            let wanted = current.scroll_right.saturating_add(SIDEWAYS_STEP);
            current.scroll_right = wanted.min(columns_beyond_pane(current));
        }
        KeyCode::Left if current.scroll_right > 0 => {
            current.scroll_right = current.scroll_right.saturating_sub(SIDEWAYS_STEP);
        }
        KeyCode::Left | KeyCode::Esc => turn_to(state, Focus::Members),
        _ => {}
    }
}

/// Returns by how many columns the preview is wider than its pane.
fn columns_beyond_pane(current: &CurrentPackage) -> u16 {
    let Some(slot) = &current.preview_slot else { return 0 };
    let Some(preview) = &slot.preview else { return 0 };
    preview.width.saturating_sub(slot.target.size.width)
}

fn preview_another_file(state: &mut ExplorerState, direction: Direction) {
    let Some(CurrentPackage { tree, .. }) = &mut state.current else { return };
    let mut positions = direction.positions_from(tree.cursor.position, tree.shown.len());
    let next_file = positions.find(|&position| !tree.nodes[tree.index_at(position)].is_folder());
    tree.cursor.position = next_file.unwrap_or(0);
    turn_to(state, Focus::Preview);
}

fn show_next_descriptor(state: &mut ExplorerState) {
    let Some(current) = &mut state.current else { return };
    let descriptor_count = current.contents.as_ref().map_or(0, |contents| contents.descriptors.len());
    current.descriptor_position = (current.descriptor_position + 1) % descriptor_count.max(1);
    current.scroll_down = 0;
}

fn move_in_tab(state: &mut ExplorerState, motion: Motion) {
    let areas = Areas::of(state);
    let page_height = areas.page_height(state.focus);
    let length = length_of_tab(state, &areas);
    let Some(current) = &mut state.current else { return };
    match state.focus {
        Focus::Members => current.tree.cursor.go(motion, length, page_height),
        Focus::Findings => current.finding_cursor.go(motion, length, page_height / LINES_PER_FINDING),
        _ => {
            let last_scroll = length.saturating_sub(page_height);
            current.scroll_down = motion.apply(current.scroll_down, last_scroll, page_height);
        }
    }
}

/// Counts what there is to move through in the open tab: nodes, findings or lines.
fn length_of_tab(state: &ExplorerState, areas: &Areas) -> usize {
    let Some(current) = &state.current else { return 0 };
    match state.focus {
        Focus::Members => current.tree.shown.len(),
        Focus::Findings => state.row_of(current).findings(&current.history).len(),
        _ => match current.preview() {
            Some(Preview { body: PreviewBody::Lines(lines), .. }) => lines.len(),
            _ => page::tab_line_count(state, current, inside(areas.main).width),
        },
    }
}

/// Goes to the next member that has failed, also if a fold or the filter hides that member.
fn go_to_problem(state: &mut ExplorerState, direction: Direction) {
    let Some(CurrentPackage { tree, .. }) = &state.current else { return };
    let mut indices = direction.positions_from(tree.current_index().unwrap_or(0), tree.nodes.len());
    let failed =
        indices.find(|&index| !tree.nodes[index].is_folder() && tree.nodes[index].verdict.is_failure());
    match failed {
        Some(index) => turn_to_member(state, index),
        None => state.say("No member is known to have a problem."),
    }
}

fn go_to_member_of_finding(state: &mut ExplorerState) {
    match node_of_selected_finding(state) {
        Some(index) => turn_to_member(state, index),
        None => state.say("This finding is about no member that the package holds."),
    }
}

fn node_of_selected_finding(state: &ExplorerState) -> Option<usize> {
    let member = selection::finding(state)?.member.as_ref()?;
    state.current.as_ref()?.tree.find(member)
}
