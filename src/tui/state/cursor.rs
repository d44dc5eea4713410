//! A cursor is a position in a list, together with how far the list is scrolled. The table, the tree, the
//! findings and the menus each have one. No motion leads outside the list.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

impl Motion {
    /// Returns where this motion leads from `position`, between zero and `last`.
    pub fn apply(self, position: usize, last: usize, page_height: usize) -> usize {
        let position = position.min(last);
        let page = page_height.max(1);
        let wanted = match self {
            Self::Up => position.saturating_sub(1),
            Self::Down => position + 1,
            Self::PageUp => position.saturating_sub(page),
            Self::PageDown => position + page,
            Self::First => 0,
            Self::Last => last,
        };
        wanted.min(last)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// Yields every position of a list once. It begins next to `start`, goes round the end of the list, and
    /// comes to `start` last.
    pub fn positions_from(self, start: usize, length: usize) -> impl Iterator<Item = usize> {
        (1..=length).map(move |distance| match self {
            Self::Forward => (start + distance) % length,
            Self::Backward => (start + length - distance) % length,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub position: usize,
    /// The first position that was visible when the scrolling was last remembered.
    top: usize,
}

impl Cursor {
    pub fn at(position: usize) -> Self {
        Self { position, top: 0 }
    }

    pub fn go(&mut self, motion: Motion, length: usize, page_height: usize) {
        self.position = motion.apply(self.position, length.saturating_sub(1), page_height);
    }

    /// Returns the positions to show. The list scrolls no further than it must to include the cursor.
    pub fn window(self, length: usize, page_height: usize) -> Range<usize> {
        let top_with_cursor_last = (self.position + 1).saturating_sub(page_height);
        let top_of_last_page = length.saturating_sub(page_height);
        let top = self.top.max(top_with_cursor_last).min(self.position).min(top_of_last_page);
        top..length.min(top + page_height)
    }

    /// Keeps the present window as the one from which the next motion scrolls.
    pub fn remember_window(&mut self, length: usize, page_height: usize) {
        self.top = self.window(length, page_height).start;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_goes_round_the_end_and_comes_to_its_start_last() {
        assert_eq!(Vec::from_iter(Direction::Forward.positions_from(1, 4)), [2, 3, 0, 1]);
        assert_eq!(Vec::from_iter(Direction::Backward.positions_from(1, 4)), [0, 3, 2, 1]);
        assert_eq!(Direction::Forward.positions_from(0, 0).count(), 0);
    }

    #[test]
    fn the_window_moves_only_when_the_cursor_leaves_it() {
        let mut cursor = Cursor::default();
        let steps =
            [(Motion::Down, 0..3), (Motion::PageDown, 2..5), (Motion::Up, 2..5), (Motion::Last, 7..10)];
        for (motion, expected) in steps {
            cursor.go(motion, 10, 3);
            cursor.remember_window(10, 3);
            assert_eq!(cursor.window(10, 3), expected, "{motion:?}");
        }
    }
}
