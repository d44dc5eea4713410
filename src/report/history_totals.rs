//! The sentences that end a history. They count the packages that are still expected, and say what became of
//! the others. They tell how things stand today, whatever the period.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use super::{
    history::History,
    summary::{Summary, tally},
};
use crate::{
    ledger::{EventKind, Fate},
    model::{Period, text},
};

#[derive(Default)]
pub struct HistoryTotals {
    /// The packages that are still expected.
    pub summary: Summary,
    /// How many of the others are in each state.
    departed: BTreeMap<String, u64>,
    /// How the last of those left, which is told if it is the only one.
    last_departure: Option<String>,
}

impl HistoryTotals {
    /// Counts a package that is no longer expected. Its history must still have all its events.
    pub fn add_departed(&mut self, history: &History) {
        *self.departed.entry(history.state.to_string()).or_default() += 1;
        self.last_departure = departure_in_words(history);
    }

    /// The totals, after a line that says what a period has left out.
    pub fn lines(&self, period: Period) -> Vec<String> {
        let mut lines = Vec::new();
        if !period.is_all_time() {
            lines.push(format!("Only packages with events {}, as they stand now:", period.in_words()));
        }
        if self.summary.packages > 0 {
            lines.extend(self.summary.lines());
        }
        let departed: u64 = self.departed.values().sum();
        match (self.summary.packages, departed, &self.last_departure) {
            (0, 0, _) => lines.push("No event is on record.".into()),
            (_, 0, _) => {}
            (0, 1, Some(departure)) => lines.push(departure.clone()),
            _ => lines.push(format!("No longer audited: {}.", tally(&self.departed))),
        }
        lines
    }
}

/// When a package left its path, and where it went or why.
fn departure_in_words(history: &History) -> Option<String> {
    let own_path = text::from_path(&history.path);
    let last = |kind| history.events.iter().rfind(|event| event.event == kind && event.path == own_path);
    let (event, deed, link) = match history.state {
        Fate::Disposed => (last(EventKind::Dispose)?, "It was disposed of", "its content was kept at"),
        Fate::Migrated => {
            (last(EventKind::RetiredMigrated)?, "It was found deleted", "it had been migrated to")
        }
        Fate::Moved => (last(EventKind::MovedTo)?, "It was found moved", "it went to"),
        Fate::Removed => (last(EventKind::Retire)?, "It was retired", "the reason was:"),
        Fate::Present | Fate::Released | Fate::Unchecked => return None,
    };
    let day = event.time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d").to_string();
    Some(match event.other_path.as_ref().or(event.details.reason.as_ref()) {
        Some(place_or_reason) => format!("{deed} on {day}, and {link} {place_or_reason}"),
        None => format!("{deed} on {day}."),
    })
}
