//! A preview shows the start of one member, laid out for a pane of one size. It is made on another thread, so
//! the state keeps a slot that says which preview is wanted, and holds the preview when it arrives.

use ratatui::{layout::Size, text::Line};

use super::ticket::Ticket;
use crate::tui::{passage::Passage, picture::Drawing, style::DOUBTFUL};

pub enum PreviewBody {
    Lines(Vec<Line<'static>>),
    Picture(Drawing),
}

pub struct Preview {
    /// Says what kind of content this is, and how much of it is shown.
    pub caption: Option<String>,
    pub body: PreviewBody,
    /// How many columns there are to scroll through. A picture never scrolls, and has none.
    pub width: u16,
}

impl Preview {
    pub fn of_lines(caption: Option<String>, lines: Vec<Line<'static>>) -> Self {
        let widest_line = lines.iter().map(Line::width).max().unwrap_or(0);
        let width = u16::try_from(widest_line).unwrap_or(u16::MAX);
        Self { caption, body: PreviewBody::Lines(lines), width }
    }

    /// Makes a preview that only says why the member cannot be shown.
    pub fn unavailable(cause: &str, size: Size) -> Self {
        let passage = Passage::new(format!("No preview: {cause}"), DOUBTFUL);
        Self::of_lines(None, passage.wrap(size.width.into()))
    }
}

/// Which member is to be previewed, and in how much room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PreviewTarget {
    /// The member's index in the listing.
    pub member: usize,
    pub size: Size,
}

pub struct PreviewSlot {
    pub ticket: Ticket,
    pub target: PreviewTarget,
    /// While the slot is loading, this may be a preview of the same member at another size.
    pub preview: Option<Preview>,
    pub is_loading: bool,
}
