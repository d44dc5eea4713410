//! The HTML page charts how often, and how recently, a collection has been audited.
//! An [`Activity`] holds the numbers for those charts. They come from the ledger, or else from the run itself.

use jiff::Timestamp;

use super::package::Report;

/// How a collection has been audited, for the charts of the HTML page.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// Each item is a time, whether the audits at that time found a failure, and the number of those audits.
    pub(crate) audits: Vec<(Timestamp, bool, u64)>,
    /// The last audit of each package that should be present, or `None` for a package that was never audited.
    pub(crate) last_audits: Vec<Option<Timestamp>>,
}

impl Activity {
    /// The audits of one run. Without a ledger, they are all the history there is.
    pub(super) fn of_reports(reports: &[Report]) -> Self {
        let mut activity = Self::default();
        for report in reports {
            if let (Some(time), Some(verdict)) = (report.audit.time, report.audit.verdict) {
                activity.audits.push((time, verdict.is_failure(), 1));
            }
            activity.last_audits.push(report.audit.time);
        }
        activity
    }
}
