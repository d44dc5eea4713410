//! Hands an audit's reports over with their places in path order.

use std::ffi::OsString;

use crate::{
    engine::{Sink, deliver},
    model::Map,
    report::{Report, Summary},
};

/// A loose file gets a row only if it fails, so no place is known until all of them have been read.
pub struct Rows<'a> {
    pub summary: Summary,
    sink: Sink<'a>,
    /// The paths that are expected to get a row.
    announced: Vec<OsString>,
    held: Vec<Report>,
    /// None while the rows are held back.
    ranks: Option<Map<OsString, usize>>,
    next_rank: usize,
}

impl<'a> Rows<'a> {
    pub fn new(summary: Summary, sink: Sink<'a>) -> Self {
        Self { summary, sink, announced: Vec::new(), held: Vec::new(), ranks: None, next_rank: 0 }
    }

    pub fn announce(&mut self, path: impl Into<OsString>) {
        self.announced.push(path.into());
    }

    /// One that was not announced before [`Self::release`] comes last.
    pub fn add(&mut self, mut reports: Vec<Report>) {
        let Some(ranks) = &mut self.ranks else { return self.held.extend(reports) };
        for report in &mut reports {
            report.rank = ranks.remove(report.path.as_os_str()).unwrap_or_else(|| {
                self.next_rank += 1;
                self.next_rank - 1
            });
        }
        deliver(reports, &mut self.summary, self.sink);
    }

    /// Gives out the places, and hands over what was held back.
    pub fn release(&mut self) {
        if self.ranks.is_some() {
            return;
        }
        let mut paths = std::mem::take(&mut self.announced);
        paths.extend(self.held.iter().map(|report| report.path.clone().into()));
        paths.sort();
        paths.dedup();
        self.next_rank = paths.len();
        self.ranks = Some(paths.into_iter().zip(0..).collect());
        let held = std::mem::take(&mut self.held);
        self.add(held);
    }
}
