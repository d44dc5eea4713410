//! A place in a list.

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
    /// Where it leads from `place`, between zero and `last`.
    pub fn from(self, place: usize, last: usize, page: usize) -> usize {
        let place = place.min(last);
        match self {
            Self::Up => place.saturating_sub(1),
            Self::Down => place + 1,
            Self::PageUp => place.saturating_sub(page.max(1)),
            Self::PageDown => place + page.max(1),
            Self::First => 0,
            Self::Last => last,
        }
        .min(last)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub index: usize,
    top: usize,
}

impl Cursor {
    pub fn go(&mut self, motion: Motion, length: usize, page: usize) {
        self.index = motion.from(self.index, length.saturating_sub(1), page);
    }

    /// The items to show, scrolled no further than it takes to include this one.
    pub fn window(self, length: usize, page: usize) -> Range<usize> {
        let top = self
            .top
            .max((self.index + 1).saturating_sub(page))
            .min(self.index)
            .min(length.saturating_sub(page));
        top..length.min(top + page)
    }

    /// Keeps the present window as the one to scroll from.
    pub fn settle(&mut self, length: usize, page: usize) {
        self.top = self.window(length, page).start;
    }

    /// The next place after this one, or before it, that is wanted. It goes round the end.
    pub fn seek(self, length: usize, is_forward: bool, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let place = |step| (self.index + if is_forward { step } else { length - step }) % length;
        (1..=length).map(place).find(|&place| is_wanted(place))
    }
}
