//! A verdict says what state a package is in. An [`Outcome`] says what a command then did with the package, such
//! as repacking or refusing it. The two outcomes that mean a problem sort last.

use serde::Serialize;

/// What a command that changes something did with a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// Its zip was written and proven.
    Repacked,
    /// Its zip was there, and both still match the receipt.
    DoneBefore,
    /// A dry run would migrate, accept or retire it.
    Planned,
    /// A new package was written and proven.
    Packed,
    /// Its copy was written and proven.
    Copied,
    /// Its bytes were put back and proven.
    Repaired,
    /// It was deleted, since a separate file was proven to hold all of it.
    Disposed,
    /// The members that were asked for were unpacked.
    Extracted,
    /// Its content is the new baseline.
    Accepted,
    /// Its removal is on record.
    Retired,
    /// There was nothing to do for it.
    Skipped,
    /// It was not done, for a cause in the package or the plan.
    Refused,
    /// It was not done, because writing failed.
    Failed,
}
