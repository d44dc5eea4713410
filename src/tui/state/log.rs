//! The log tells what each job came to, and what the search passed over. It keeps the newest entry first, and
//! forgets the oldest when it grows too long.

use crate::tui::passage::Passage;

const MOST_PASSAGES: usize = 600;

#[derive(Default)]
pub struct JobLog {
    /// The passages of all entries. A blank passage follows each entry.
    passages: Vec<Passage>,
}

impl JobLog {
    pub fn add(&mut self, mut entry: Vec<Passage>) {
        if entry.is_empty() {
            return;
        }
        entry.push(Passage::blank());
        self.passages.splice(..0, entry);
        self.passages.truncate(MOST_PASSAGES);
    }

    pub fn is_empty(&self) -> bool {
        self.passages.is_empty()
    }

    /// Returns the passages to show, without the blank one at the very end.
    pub fn passages(&self) -> &[Passage] {
        &self.passages[..self.passages.len().saturating_sub(1)]
    }
}
