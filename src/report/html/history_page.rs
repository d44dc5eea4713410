//! The page of `fonds history` tells how the packages stand today, as an audit's page does, and then what was
//! done and found in the period. Of each history it keeps only the last report and what the [`EventLog`] keeps.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use super::{HtmlPage, event_log::EventLog};
use crate::{
    model::{Period, text},
    report::{
        activity::Activity, common_root::common_folder, history::History, history_totals::HistoryTotals,
        package::Report,
    },
};

#[derive(Default)]
pub struct HistoryPage {
    /// The last report of each package that is still expected.
    reports: Vec<Report>,
    /// The deepest folder that holds all the packages, also those that have left.
    folder: Option<PathBuf>,
    log: EventLog,
}

impl HistoryPage {
    pub fn add(&mut self, history: &History, last_report: Option<Report>) {
        self.reports.extend(last_report);
        let folders = self.folder.as_deref().into_iter().chain(history.path.parent());
        self.folder = Some(common_folder(folders).into());
        self.log.add(&history.events);
    }

    pub fn write(
        self,
        output: &mut dyn Write,
        totals: &HistoryTotals,
        period: Period,
        activity: &Activity,
    ) -> io::Result<()> {
        // Problems may well have been found in the period, so the headline speaks only of today.
        let all_clear = "No problem is known today";
        let mut page = HtmlPage::of(&self.reports, &totals.summary, activity, &|_| true, all_clear);
        page.title = "History report";
        page.folder = text::from_path(&self.folder.unwrap_or_default()).into();
        page.lines = totals.lines(period);
        if self.reports.is_empty() {
            // With no package to judge, what became of them is the news.
            page.headline = page.lines.pop().unwrap_or_default();
        }
        page.events = Some(self.log.into_section());
        page.render(output)
    }
}
