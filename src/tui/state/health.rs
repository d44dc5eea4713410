//! A package's health is the word in the table's Verdict column. It is the verdict of an audit, or one of
//! three words that stand in where no verdict applies: `gone`, `outdated` and `unaudited`.

use ratatui::{style::Style, text::Span};

use crate::{
    model::Verdict,
    tui::{
        style::{BAD, DOUBTFUL, GOOD, MUTED},
        text::span,
    },
};

/// The variants are in order, worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Missing,
    /// The ledger or a record expects the package, and it is not there. Only an audit can tell whether it is
    /// missing, or was moved or migrated.
    Gone,
    Unreadable,
    Damaged,
    Changed,
    Invalid,
    Unverified,
    /// The package passed an audit, and was written to afterwards.
    Outdated,
    /// No audit of the package is known.
    #[default]
    Unaudited,
    Unchanged,
    Intact,
}

impl From<Verdict> for Health {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Missing => Self::Missing,
            Verdict::Unreadable => Self::Unreadable,
            Verdict::Damaged => Self::Damaged,
            Verdict::Changed => Self::Changed,
            Verdict::Invalid => Self::Invalid,
            Verdict::Unverified => Self::Unverified,
            Verdict::Unchanged => Self::Unchanged,
            Verdict::Intact => Self::Intact,
        }
    }
}

impl Health {
    pub fn is_problem(self) -> bool {
        self <= Self::Invalid
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Intact => "✓",
            Self::Unchanged => "=",
            Self::Unaudited => "·",
            Self::Unverified | Self::Outdated => "?",
            Self::Changed | Self::Invalid => "!",
            Self::Missing | Self::Gone | Self::Unreadable | Self::Damaged => "✗",
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Intact | Self::Unchanged => GOOD,
            Self::Unaudited => MUTED,
            Self::Unverified | Self::Outdated => DOUBTFUL,
            Self::Changed | Self::Invalid | Self::Missing | Self::Gone | Self::Unreadable | Self::Damaged => {
                BAD
            }
        }
    }

    /// Returns the sign and the word in their style, such as `✓ intact`.
    pub fn badge(self) -> Span<'static> {
        span(format!("{} {self}", self.sign()), self.style())
    }
}
