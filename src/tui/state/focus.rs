//! The focus says which screen is shown, and so what the keys act on.

/// The table, a tab of the open package, or the preview of one member. A tab is labelled with its name here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Focus {
    Collection,
    Overview,
    Members,
    Findings,
    History,
    Formats,
    Raw,
    Preview,
}

impl Focus {
    /// The tabs of an open package, from left to right.
    pub const TABS: [Self; 6] =
        [Self::Overview, Self::Members, Self::Findings, Self::History, Self::Formats, Self::Raw];

    /// Returns the tab that is highlighted. A preview belongs to the Members tab.
    pub fn tab(self) -> Self {
        if self == Self::Preview { Self::Members } else { self }
    }

    /// Returns the tab to the right. The first tab follows the last.
    pub fn next_tab(self) -> Self {
        Self::TABS[(self.tab_index() + 1) % Self::TABS.len()]
    }

    /// Returns the tab to the left. The last tab comes before the first.
    pub fn previous_tab(self) -> Self {
        Self::TABS[(self.tab_index() + Self::TABS.len() - 1) % Self::TABS.len()]
    }

    fn tab_index(self) -> usize {
        Self::TABS.iter().position(|&tab| tab == self.tab()).unwrap_or(0)
    }
}
