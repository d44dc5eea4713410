//! The state as lines of text: tabs that are read, pop-ups and progress. The keys need their lengths too, to scroll.

mod audit;
mod formats;
mod job;
pub mod keys;
mod markdown;
mod overview;
mod sheet;

pub use audit::{finding, history, standing};
pub use formats::{chart, shares};
pub use job::progress;
pub use overview::{facts, overview};
use ratatui::text::Line;
pub use sheet::sheet;

use super::{
    look::{DOUBTFUL, MUTED},
    state::{Detail, Focus, State},
    text::{Passage, wrapped},
};
use crate::audit::Listed;

/// The width of the labels of facts.
const LABEL: usize = 11;

/// Why the package's members and description are not there to be shown, if they are not.
pub fn absence(detail: &Detail) -> Option<Passage> {
    let unread = |cause: &str| Some(Passage::new(format!("It cannot be read: {cause}"), DOUBTFUL));
    match (&detail.failure, &detail.contents) {
        (Some(cause), _) => unread(cause),
        (None, None) => Some(Passage::new("Reading the package…", MUTED)),
        (None, Some(contents)) if contents.listing.members.is_empty() => {
            unread(&contents.report.errors().next()?.message)
        }
        (None, Some(_)) => None,
    }
}

/// A member's recorded digest, which comes after any that an audit computed.
pub fn digest_of(member: &Listed) -> Option<String> {
    member.digests().max_by_key(|digest| !digest.starts_with("blake3:"))
}

/// The first `most` lines of the open tab, if that is a page.
pub fn lines(state: &State, width: u16, most: usize) -> Vec<Line<'static>> {
    let Some((row, detail)) = state.current() else { return Vec::new() };
    let contents = detail.contents.as_deref();
    let hint = |text| vec![Passage::new(text, MUTED)];
    let (own, kept): (Vec<Passage>, &[Passage]) = match state.focus {
        Focus::Overview => {
            let top = [standing(row, &detail.past, &state.look), Passage::default()].into_iter();
            (
                top.chain(facts(row)).chain(absence(detail)).collect(),
                contents.map_or(&[], |contents| &contents.overview),
            )
        }
        Focus::History if !state.has_ledger => {
            (hint("This run has no ledger, so nothing is remembered."), &[])
        }
        Focus::History if detail.past.events.is_empty() => {
            (hint("The ledger has no record of it. Press v to verify it."), &[])
        }
        Focus::History => (Vec::new(), &detail.past.events),
        Focus::Formats if absence(detail).is_none() => {
            return chart(contents.map_or(&[], |contents| &contents.formats), width);
        }
        _ => (absence(detail).into_iter().collect(), &[]),
    };
    wrapped(&own, width).chain(wrapped(kept, width)).take(most).collect()
}
