//! The layout says where each pane lies, for a screen of any size. A pane that has no room gets an empty
//! area.
//!
//! `update` needs the layout as much as `view` does: to move by a page, and to ask for a preview of the right
//! size.

use ratatui::layout::{Margin, Rect};

use super::state::{ExplorerState, Focus};

/// From this width on, panes stand side by side.
const WIDE_SCREEN: u16 = 110;
/// From this height on, a blank row parts the header from the table.
const TALL_SCREEN: u16 = 30;
/// On a lower screen than this, the table has no panes below it.
const LOWEST_SCREEN_WITH_ASIDE: u16 = 16;
/// The panes below the table take two fifths of the screen, up to this many rows.
const TALLEST_ASIDE: u16 = 20;
/// Beside a preview, the tree takes 45% of the screen, and at least this many columns.
const NARROWEST_TREE: u16 = 60;
const HEADER_ROWS: u16 = 2;
const FOOTER_ROWS: u16 = 1;
/// The table and the tree each have a row with the names of their columns.
pub const HEADING_ROWS: u16 = 1;
/// These rows below the tree describe the current member.
pub const MEMBER_FACT_ROWS: u16 = 4;

pub struct Areas {
    pub header: Rect,
    /// The table, or the open tab.
    pub main: Rect,
    /// The panes below the table, or the preview beside the tree.
    pub aside: Rect,
    /// Each running job has a row here.
    pub jobs: Rect,
    /// A failure of the ledger and the latest notice each have a row here.
    pub notices: Rect,
    pub footer: Rect,
    pub is_wide: bool,
}

impl Areas {
    pub fn of(state: &ExplorerState) -> Self {
        let screen = state.size;
        let is_wide = screen.width >= WIDE_SCREEN;
        let mut rest = Rect::new(0, 0, screen.width, screen.height);
        let footer = take_bottom(&mut rest, FOOTER_ROWS);
        let header = take_top(&mut rest, header_rows(state));
        let notices = take_bottom(&mut rest, notice_rows(state));
        let jobs = take_bottom(&mut rest, state.jobs.len() as u16);

        let mut main = rest;
        let mut aside = Rect::ZERO;
        if state.focus == Focus::Collection && screen.height >= LOWEST_SCREEN_WITH_ASIDE {
            let aside_rows = (screen.height / 5 * 2).min(TALLEST_ASIDE);
            aside = take_bottom(&mut main, aside_rows);
        } else if state.focus == Focus::Members && is_wide {
            let tree_columns = (screen.width / 20 * 9).max(NARROWEST_TREE);
            main = take_left(&mut rest, tree_columns);
            aside = rest;
        }
        Self { header, main, aside, jobs, notices, footer, is_wide }
    }

    /// Returns how many rows of a list, or lines of a page, show at once.
    pub fn page_height(&self, focus: Focus) -> usize {
        let rows = match focus {
            Focus::Collection => self.main.height.saturating_sub(HEADING_ROWS),
            Focus::Members => inside(self.main).height.saturating_sub(HEADING_ROWS + MEMBER_FACT_ROWS),
            _ => inside(self.main).height,
        };
        usize::from(rows)
    }
}

fn header_rows(state: &ExplorerState) -> u16 {
    let has_gap = state.focus == Focus::Collection && state.size.height >= TALL_SCREEN;
    if has_gap { HEADER_ROWS + 1 } else { HEADER_ROWS }
}

fn notice_rows(state: &ExplorerState) -> u16 {
    let mut rows = 0;
    if state.ledger_error.is_some() {
        rows += 1;
    }
    if state.notice.is_some() {
        rows += 1;
    }
    rows
}

/// Cuts up to this many rows off the top of `area`, and returns them.
pub fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let top = Rect { height: rows.min(area.height), ..*area };
    area.y = top.bottom();
    area.height -= top.height;
    top
}

/// Cuts up to this many rows off the bottom of `area`, and returns them.
pub fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

/// Cuts up to this many columns off the left of `area`, and returns them.
pub fn take_left(area: &mut Rect, columns: u16) -> Rect {
    let left = Rect { width: columns.min(area.width), ..*area };
    area.x = left.right();
    area.width -= left.width;
    left
}

/// Returns the room inside a frame: all but the border, and a free column on either side.
pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(2, 1))
}
