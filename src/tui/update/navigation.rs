//! Several keys and results lead to a tab or a member of the current package. They all go through here, so
//! that a tab always opens at its top, and a package that a search has found always opens at its first hit.

use crate::tui::state::{ExplorerState, Focus};

pub fn turn_to(state: &mut ExplorerState, focus: Focus) {
    let Some(current) = &mut state.current else { return };
    current.scroll_down = 0;
    current.scroll_right = 0;
    let comes_from_table = state.focus == Focus::Collection;
    state.focus = focus;
    if comes_from_table {
        reveal_first_hit(state);
    }
}

/// Turns to the Members tab, with the cursor on this node of the tree.
pub fn turn_to_member(state: &mut ExplorerState, node_index: usize) {
    let Some(current) = &mut state.current else { return };
    current.tree.reveal(node_index);
    turn_to(state, Focus::Members);
}

/// Puts the tree's cursor on the first member that the search has found in the current package.
pub fn reveal_first_hit(state: &mut ExplorerState) {
    let Some(current) = &mut state.current else { return };
    let Some(hit) = state.packages.hits(current.row_index).first() else { return };
    if let Some(node_index) = current.tree.find(hit) {
        current.tree.reveal(node_index);
    }
}
