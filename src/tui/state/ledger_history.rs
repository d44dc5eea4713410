//! A row of the table holds only the last verdict that the ledger has for its package. The rest of what the
//! ledger knows is read when it is needed, and is kept in the form defined here.

use crate::{model::Finding, report::Coverage, tui::passage::Passage};

#[derive(Clone, Default)]
pub struct LedgerHistory {
    /// The text of the History tab.
    pub events: Vec<Passage>,
    /// The errors of the package's last audit.
    pub findings: Vec<Finding>,
    /// How many members matched a checksum in the package's last audit.
    pub coverage: Option<Coverage>,
}
