//! The HTML page charts how often, and how recently, a collection has been audited.
//! An [`Activity`] holds the numbers for those charts. They come from the ledger, or else from the run itself.

use jiff::Timestamp;

use super::package::Report;

/// How a collection has been audited, for the charts of the HTML page.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub(crate) audits: Vec<AuditCount>,
    /// The last audit of each package that should be present, or `None` for a package that was never audited.
    pub(crate) last_audits: Vec<Option<Timestamp>>,
}

/// The number of audits at one time that found a failure, or that found none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AuditCount {
    pub time: Timestamp,
    pub has_failed: bool,
    pub count: u64,
}

impl Activity {
    /// The audits of one run. Without a ledger, they are all the history there is.
    pub(super) fn of_reports(reports: &[Report]) -> Self {
        let mut activity = Self::default();
        for report in reports {
            if let (Some(time), Some(verdict)) = (report.audit.time, report.audit.verdict) {
                activity.audits.push(AuditCount { time, has_failed: verdict.is_failure(), count: 1 });
            }
            activity.last_audits.push(report.audit.time);
        }
        activity
    }
}
