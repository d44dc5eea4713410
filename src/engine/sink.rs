//! A job hands its reports to a sink while it runs. Every report that reaches the sink is also counted in the
//! job's summary.

use crate::report::{Report, Summary};

/// Takes each batch of reports as it is settled. With a ledger, the reports are on disk by then.
pub type Sink<'a> = &'a mut dyn FnMut(Vec<Report>);

/// Counts reports in the job's summary, and hands them over.
pub fn deliver(reports: Vec<Report>, summary: &mut Summary, sink: Sink) {
    for report in &reports {
        summary.add(report);
    }
    sink(reports);
}
