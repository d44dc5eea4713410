//! The program's exit statuses, which `docs/auditing.md` promises to scripts.
//! Tables and the HTML page also choose their colours by them.

use super::Outcome;

/// All is well.
pub const SUCCESS: u8 = 0;
/// A package failed, or something that was to be done with it was not done.
pub const FAILURE: u8 = 1;
/// The command could not do its job.
pub const COULD_NOT_RUN: u8 = 2;
/// Nothing failed, but something stays unverified.
pub const UNVERIFIED: u8 = 3;

/// The exit status that an outcome asks for.
pub fn of_outcome(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Refused | Outcome::Failed => FAILURE,
        Outcome::Repacked
        | Outcome::DoneBefore
        | Outcome::Planned
        | Outcome::Packed
        | Outcome::Copied
        | Outcome::Repaired
        | Outcome::Disposed
        | Outcome::Extracted
        | Outcome::Accepted
        | Outcome::Retired
        | Outcome::Skipped => SUCCESS,
    }
}
