//! An action applies to whatever the user has selected, which depends on the screen. The functions here say
//! what that is, and change no state.

use std::sync::Arc;

use crate::{
    model::{Finding, MemberPath},
    tui::{
        page,
        state::{ExplorerState, Focus, PackageRow},
    },
};

/// Returns the marked packages, or else the current one. An open package is always meant alone.
pub fn rows(state: &ExplorerState) -> Arc<[Arc<PackageRow>]> {
    if state.focus == Focus::Collection && state.packages.marks.count() > 0 {
        return state.packages.marked_rows();
    }
    match &state.current {
        Some(current) => Arc::new([state.packages.row(current.row_index).clone()]),
        None => Arc::default(),
    }
}

/// Returns the finding under the cursor, while the Findings tab is open.
pub fn finding(state: &ExplorerState) -> Option<&Finding> {
    if state.focus != Focus::Findings {
        return None;
    }
    let current = state.current.as_ref()?;
    state.row_of(current).findings(&current.history).get(current.finding_cursor.position)
}

/// Returns the path of the member or folder under the cursor, while the Members tab is open.
pub fn path_in_tree(state: &ExplorerState) -> Option<MemberPath> {
    if state.focus.tab() != Focus::Members {
        return None;
    }
    let tree = &state.current.as_ref()?.tree;
    Some(MemberPath::new(tree.path(tree.current_index()?)))
}

/// Returns the path of the selected member, of the selected finding's member, or else of the current package.
pub fn path(state: &ExplorerState) -> Option<String> {
    if let Some(member) = path_in_tree(state) {
        return Some(member.text().into_owned());
    }
    if let Some(finding) = finding(state)
        && let Some(member) = &finding.member
    {
        return Some(member.text().into_owned());
    }
    let current = state.current.as_ref()?;
    Some(state.row_of(current).report.path_text().into_owned())
}

/// Returns the digest of the selected member, or the digest that the selected finding expects.
pub fn digest(state: &ExplorerState) -> Option<String> {
    if state.focus.tab() != Focus::Members {
        return finding(state)?.expected.clone();
    }
    let current = state.current.as_ref()?;
    let node = &current.tree.nodes[current.tree.current_index()?];
    page::digest_of(current.member_of(node)?)
}
