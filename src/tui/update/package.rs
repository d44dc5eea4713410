//! The keys of an open package.

use crossterm::event::KeyCode;

use super::keys::motion;
use crate::{
    model::{Finding, MemberPath, text},
    tui::{
        layout::{Areas, inside},
        page,
        state::{Body, Detail, Focus, Mark, Motion, Preview, State, Tree},
    },
};

const SIDEWAYS: u16 = 16;

pub fn turn_to(state: &mut State, focus: Focus) {
    let Some(detail) = &mut state.detail else { return };
    (detail.scroll, detail.sideways) = (0, 0);
    if std::mem::replace(&mut state.focus, focus) == Focus::Collection {
        reveal_hit(state);
    }
}

/// Puts the tree's cursor on the first member that the search found.
pub fn reveal_hit(state: &mut State) {
    if let Some(Detail { row, tree, .. }) = &mut state.detail
        && let Some(node) = state.packages.hits(*row).first().and_then(|hit| tree.find(hit))
    {
        tree.reveal(node);
    }
}

pub fn press(state: &mut State, code: KeyCode) {
    let focus = state.focus;
    let tab = Focus::TABS.iter().position(|&tab| tab == focus.tab()).unwrap_or(0);
    let tab_at = |place: usize| Focus::TABS[place % Focus::TABS.len()];
    if let Some(motion) = motion(code) {
        return go(state, motion);
    }
    let Some(detail) = &mut state.detail else { return };
    let is_left = matches!(code, KeyCode::Left | KeyCode::Char('h'));
    let is_right = matches!(code, KeyCode::Right | KeyCode::Char('l'));
    match (focus, code) {
        (_, KeyCode::Tab) => turn_to(state, tab_at(tab + 1)),
        (_, KeyCode::BackTab) => turn_to(state, tab_at(tab + Focus::TABS.len() - 1)),
        (_, KeyCode::Char(digit @ '1'..='6')) => turn_to(state, tab_at(digit as usize - '1' as usize)),
        (_, KeyCode::Char('/')) => {
            turn_to(state, Focus::Members);
            state.is_filtering = true;
        }
        (_, KeyCode::Char(key @ ('n' | 'N'))) => next_problem(state, key == 'n'),
        (Focus::Members, KeyCode::Esc) if !detail.tree.query().is_empty() => detail.tree.set_query(""),
        (Focus::Members, _) if is_left && climb(&mut detail.tree) => {}
        (Focus::Members, _) if is_right || code == KeyCode::Enter => match detail.tree.current() {
            Some(node) if detail.tree.nodes[node].member.is_none() => {
                detail.tree.fold(node, !is_right && !detail.tree.nodes[node].is_folded);
            }
            Some(_) => turn_to(state, Focus::Preview),
            None => {}
        },
        (Focus::Findings, _) if is_right || code == KeyCode::Enter => show_member_of_finding(state),
        (Focus::Raw, KeyCode::Enter) => {
            let descriptors = detail.contents.as_ref().map_or(0, |contents| contents.descriptors.len());
            (detail.descriptor, detail.scroll) = ((detail.descriptor + 1) % descriptors.max(1), 0);
        }
        (Focus::Preview, KeyCode::Char(key @ ('J' | 'K'))) => {
            let tree = &mut detail.tree;
            let is_file = |place: usize| tree.nodes[tree.shown[place] as usize].member.is_some();
            tree.cursor.index = tree.cursor.seek(tree.shown.len(), key == 'J', is_file).unwrap_or(0);
            turn_to(state, Focus::Preview);
        }
        (Focus::Preview, _) if is_right => {
            let beyond = detail
                .peek
                .as_ref()
                .and_then(|peek| Some(peek.preview.as_ref()?.width.saturating_sub(peek.size.width)));
            detail.sideways = detail.sideways.saturating_add(SIDEWAYS).min(beyond.unwrap_or(0));
        }
        (Focus::Preview, _) if is_left && detail.sideways > 0 => {
            detail.sideways = detail.sideways.saturating_sub(SIDEWAYS);
        }
        (Focus::Preview, _) if is_left || code == KeyCode::Esc => turn_to(state, Focus::Members),
        _ if is_left || code == KeyCode::Esc => state.focus = Focus::Collection,
        _ => {}
    }
}

fn go(state: &mut State, motion: Motion) {
    let areas = Areas::of(state);
    let (height, width) = (areas.page(state.focus), inside(areas.main).width);
    let Some((row, detail)) = state.current() else { return };
    let length = match (state.focus, detail.peek.as_ref().and_then(|peek| peek.preview.as_ref())) {
        (Focus::Members, _) => detail.tree.shown.len(),
        (Focus::Findings, _) => row.findings(&detail.past).len(),
        (_, Some(Preview { body: Body::Lines(lines), .. })) => lines.len(),
        _ => page::lines(state, width, usize::MAX).len(),
    };
    let Some(detail) = &mut state.detail else { return };
    match state.focus {
        Focus::Members => detail.tree.cursor.go(motion, length, height),
        Focus::Findings => detail.finding.go(motion, length, height / 6),
        _ => detail.scroll = motion.from(detail.scroll, length.saturating_sub(height), height),
    }
}

/// Folds the current folder, or else goes to the one above. Returns whether there was either.
fn climb(tree: &mut Tree) -> bool {
    let Some(node) = tree.current().filter(|_| tree.query().is_empty()) else { return false };
    if tree.nodes[node].member.is_none() && !tree.nodes[node].is_folded {
        tree.fold(node, true);
        return true;
    }
    tree.parent(node).inspect(|&parent| tree.reveal(parent)).is_some()
}

fn next_problem(state: &mut State, is_forward: bool) {
    let Some(Detail { tree, .. }) = &mut state.detail else { return };
    let mut from = tree.cursor;
    from.index = tree.current().unwrap_or(0);
    let has_failed =
        |node: usize| tree.nodes[node].member.is_some() && matches!(tree.nodes[node].mark, Mark::Failed(_));
    match from.seek(tree.nodes.len(), is_forward, has_failed) {
        Some(node) => {
            tree.reveal(node);
            turn_to(state, Focus::Members);
        }
        None => state.say("No member is known to have a problem."),
    }
}

fn current_finding(state: &State) -> Option<&Finding> {
    let (row, detail) = state.current().filter(|_| state.focus == Focus::Findings)?;
    row.findings(&detail.past).get(detail.finding.index)
}

fn show_member_of_finding(state: &mut State) {
    let member = current_finding(state).and_then(|finding| finding.member.clone());
    let Some(Detail { tree, .. }) = &mut state.detail else { return };
    match member.and_then(|member| tree.find(&member)) {
        Some(node) => {
            tree.reveal(node);
            turn_to(state, Focus::Members);
        }
        None => state.say("This finding is about no member that the package holds."),
    }
}

/// The member or folder under the cursor, while the members have the keys.
pub fn chosen_in_tree(state: &State) -> Option<MemberPath> {
    let tree = &state.detail.as_ref().filter(|_| state.focus.tab() == Focus::Members)?.tree;
    Some(MemberPath::new(tree.path(tree.current()?)))
}

/// The path of whatever the cursor is on.
pub fn path(state: &State) -> Option<String> {
    match chosen_in_tree(state).or_else(|| current_finding(state)?.member.clone()) {
        Some(member) => Some(member.text().into()),
        None => Some(text::from_path(&state.current()?.0.report.path).into()),
    }
}

/// The digest that the current finding expects, or the current member's.
pub fn digest(state: &State) -> Option<String> {
    if state.focus.tab() != Focus::Members {
        return current_finding(state)?.expected.clone();
    }
    let detail = state.detail.as_ref()?;
    page::digest_of(detail.contents.as_ref()?.listing.members.get(detail.tree.current_member()?)?)
}
