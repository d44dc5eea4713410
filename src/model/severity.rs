//! Each finding has a severity. The severities are ordered worst first, so sorted findings start with the errors.

use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The package fails.
    Error,
    /// The finding is worth a look.
    Warning,
    /// The finding is only for the record.
    Note,
}
