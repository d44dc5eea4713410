//! Where each pane lies. The keys need that too, to page and to ask for a preview of the right size.

use ratatui::layout::{Margin, Rect};

use super::state::{Focus, State};

/// From this width on, panes stand side by side.
const WIDE: u16 = 110;

pub struct Areas {
    pub header: Rect,
    /// The table, or the open tab.
    pub main: Rect,
    /// The frame about the current package, or about the current member.
    pub aside: Rect,
    pub jobs: Rect,
    pub notice: Rect,
    pub footer: Rect,
    pub is_wide: bool,
}

/// Takes rows from the top of `area`.
pub fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let top = Rect { height: rows.min(area.height), ..*area };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let top = take_top(area, area.height.saturating_sub(rows));
    std::mem::replace(area, top)
}

/// Takes columns from the left of `area`.
pub fn take_left(area: &mut Rect, columns: u16) -> Rect {
    let left = Rect { width: columns.min(area.width), ..*area };
    (area.x, area.width) = (left.right(), area.width - left.width);
    left
}

/// The room inside a frame.
pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(2, 1))
}

impl Areas {
    pub fn of(state: &State) -> Self {
        let mut rest = Rect::new(0, 0, state.size.width, state.size.height);
        let is_wide = rest.width >= WIDE;
        let footer = take_bottom(&mut rest, 1);
        let gap = u16::from(state.focus == Focus::Collection && state.size.height >= 30);
        let header = take_top(&mut rest, 2 + gap);
        let alerts = u16::from(state.notice.is_some()) + u16::from(state.ledger_error.is_some());
        let notice = take_bottom(&mut rest, alerts);
        let jobs = take_bottom(&mut rest, state.jobs.len() as u16);
        let aside = match state.focus {
            Focus::Collection if state.size.height < 16 => Rect::ZERO,
            Focus::Collection => take_bottom(&mut rest, (state.size.height / 5 * 2).min(20)),
            Focus::Members if is_wide => {
                let columns = (rest.width / 20 * 9).max(60);
                let tree = take_left(&mut rest, columns);
                std::mem::replace(&mut rest, tree)
            }
            _ => Rect::ZERO,
        };
        Self { header, main: rest, aside, jobs, notice, footer, is_wide }
    }

    /// How many rows of a list or lines of a page show at once.
    pub fn page(&self, focus: Focus) -> usize {
        usize::from(match focus {
            Focus::Collection => self.main.height.saturating_sub(1),
            Focus::Members => inside(self.main).height.saturating_sub(1 + MEMBER_FACTS),
            _ => inside(self.main).height,
        })
    }
}

/// The rows below the tree that tell of the current member.
pub const MEMBER_FACTS: u16 = 4;
