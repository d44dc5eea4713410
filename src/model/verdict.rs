//! A verdict is the one word that sums up a package. The verdicts are ordered worst first, so a smaller verdict
//! is a worse one: `verdict <= Verdict::Damaged` means "damaged or worse".

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::exit_status;

/// What an audit concluded, worst first: a package gets the first that applies.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// The ledger knows it or a record names it, and it is gone.
    Missing,
    /// It could not be checked.
    Unreadable,
    /// Bytes are wrong.
    Damaged,
    /// Its members differ from the ledger's baseline.
    Changed,
    /// It breaks a MUST of its own standard.
    Invalid,
    /// Some content has no checksum.
    Unverified,
    /// Some content has no checksum, but every member matches the baseline.
    Unchanged,
    /// Every content member matched a recorded checksum.
    Intact,
}

impl Verdict {
    /// Whether something is wrong with the package.
    pub fn is_failure(self) -> bool {
        self <= Self::Invalid
    }

    /// Whether the package is there, and no fault or wrong byte was met in reading it.
    pub(crate) fn is_better_than_damaged(self) -> bool {
        self > Self::Damaged
    }

    /// The exit status that this verdict asks for.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Unchanged | Self::Intact => exit_status::SUCCESS,
            Self::Missing | Self::Unreadable | Self::Damaged | Self::Changed | Self::Invalid => {
                exit_status::FAILURE
            }
            Self::Unverified => exit_status::UNVERIFIED,
        }
    }
}
