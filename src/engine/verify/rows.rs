//! An audit finishes its packages in any order, but its table is in path order. Each report is therefore
//! handed over with its rank, which is the number of its row.
//!
//! A loose file gets a row only if it fails, so no rank is known until all loose files have been read. The
//! reports are held back until then.

use std::{ffi::OsString, path::Path};

use crate::{
    engine::sink::{Sink, deliver},
    model::Map,
    report::{Report, Summary},
};

pub struct OrderedRows<'a> {
    pub summary: Summary,
    sink: Sink<'a>,
    /// The paths that are expected to get a row.
    announced: Vec<OsString>,
    held_back: Vec<Report>,
    /// This is `None` while the reports are held back.
    ranks: Option<Ranks>,
}

struct Ranks {
    by_path: Map<OsString, usize>,
    /// The rank for the next report whose path has none.
    next_spare: usize,
}

impl Ranks {
    fn new(mut paths: Vec<OsString>) -> Self {
        paths.sort();
        paths.dedup();
        let next_spare = paths.len();
        let by_path = paths.into_iter().enumerate().map(|(rank, path)| (path, rank)).collect();
        Self { by_path, next_spare }
    }

    /// Gives out each rank once. A second report on the same path comes last.
    fn take(&mut self, path: &Path) -> usize {
        if let Some(rank) = self.by_path.remove(path.as_os_str()) {
            return rank;
        }
        let rank = self.next_spare;
        self.next_spare += 1;
        rank
    }
}

impl<'a> OrderedRows<'a> {
    pub fn new(summary: Summary, sink: Sink<'a>) -> Self {
        Self { summary, sink, announced: Vec::new(), held_back: Vec::new(), ranks: None }
    }

    /// Keeps a place for a report that may come after [`Self::release`].
    pub fn announce(&mut self, path: &Path) {
        self.announced.push(path.into());
    }

    /// Hands reports over, or holds them back. After [`Self::release`], a report that was not announced comes
    /// last.
    pub fn add(&mut self, mut reports: Vec<Report>) {
        let Some(ranks) = &mut self.ranks else {
            self.held_back.extend(reports);
            return;
        };
        for report in &mut reports {
            report.rank = ranks.take(&report.path);
        }
        deliver(reports, &mut self.summary, self.sink);
    }

    /// Fixes the ranks, and hands over the reports that were held back.
    pub fn release(&mut self) {
        if self.ranks.is_some() {
            return;
        }
        let held_back = std::mem::take(&mut self.held_back);
        let mut paths = std::mem::take(&mut self.announced);
        paths.extend(held_back.iter().map(|report| report.path.clone().into_os_string()));
        self.ranks = Some(Ranks::new(paths));
        self.add(held_back);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_paths_are_ranked_in_order_and_the_rest_come_last() {
        let mut ranks = Ranks::new(["c", "a", "b", "a"].map(OsString::from).to_vec());
        for (path, rank) in [("c", 2), ("unannounced", 3), ("a", 0), ("a", 4), ("b", 1)] {
            assert_eq!(ranks.take(Path::new(path)), rank, "{path}");
        }
    }
}
