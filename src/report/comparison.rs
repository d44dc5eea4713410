//! `fonds compare` tells whether two packages hold the same content, whatever their containers.
//! A [`Comparison`] is its result for one pair. Two copies that are alike do not pass if either is damaged.

use std::path::PathBuf;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::{
    judge,
    model::{Difference, Finding, Verdict, exit_status, text},
};

/// The result for one pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Likeness {
    /// The packages have the same content and the same name, whatever their containers.
    Same,
    /// The packages have the same content, but different names.
    Renamed,
    /// Their members differ, or only one of the packages is damaged.
    Different,
    /// Only the first collection has the package.
    Gone,
    /// Only the second collection has the package.
    Added,
    /// One of the packages could not be read to its end.
    Unknown,
}

/// Which of two packages that differ is the good copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GoodCopy {
    /// The first package is the good copy.
    A,
    /// The second package is the good copy.
    B,
}

/// How one member differs between two packages, and which of them has it right.
#[derive(Clone, Debug, Serialize)]
pub struct MemberDifference {
    /// The change that turns the first package's member into the second's.
    #[serde(flatten)]
    pub difference: Difference,
    /// The side that has the member as it should be, or rightly lacks it, where the records or the ledger tell.
    pub good: Option<GoodCopy>,
}

/// One of the two packages.
#[derive(Clone, Debug)]
pub struct Side {
    /// The path under which the package was found.
    pub path: PathBuf,
    /// Its verdict, by its own records and by the ledger.
    pub verdict: Verdict,
    /// The findings that make it fail.
    pub findings: Vec<Finding>,
    /// Whether this side is a loose file, and not a package.
    pub(crate) is_loose: bool,
}

impl Serialize for Side {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut side = serializer.serialize_struct("Side", 3)?;
        side.serialize_field("path", &text::from_path(&self.path))?;
        side.serialize_field("verdict", &self.shown_verdict())?;
        side.serialize_field("findings", &self.findings)?;
        side.end()
    }
}

impl Side {
    /// A side that waits for cold storage shows no verdict.
    pub(super) fn shown_verdict(&self) -> Option<Verdict> {
        (!judge::is_left_over(&self.findings)).then_some(self.verdict)
    }

    pub(crate) fn is_damaged(&self) -> bool {
        self.verdict == Verdict::Damaged
    }

    /// Whether the content is wrong or could not be checked. A package that is only invalid has neither flaw.
    fn is_unsound(&self) -> bool {
        matches!(self.verdict, Verdict::Missing | Verdict::Unreadable | Verdict::Damaged | Verdict::Changed)
    }
}

/// Two packages, held against each other.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The package in the first collection, if there is one.
    pub a: Option<Side>,
    /// The package in the second collection, if there is one.
    pub b: Option<Side>,
    /// How the two compare.
    pub result: Likeness,
    /// Which side is the good copy, where the records or the ledger tell.
    pub good: Option<GoodCopy>,
    /// The changes that turn the first package into the second.
    pub differences: Vec<MemberDifference>,
}

impl Comparison {
    /// The one or two sides that are there.
    pub(super) fn sides(&self) -> impl Iterator<Item = &Side> {
        [&self.a, &self.b].into_iter().flatten()
    }

    pub(super) fn good_side(&self) -> Option<&Side> {
        match self.good? {
            GoodCopy::A => self.a.as_ref(),
            GoodCopy::B => self.b.as_ref(),
        }
    }

    /// Whether the pair cannot be told alike, only because something lies in cold storage.
    pub fn is_left_over(&self) -> bool {
        let is_cold = |side: &Side| judge::is_left_over(&side.findings);
        matches!(self.result, Likeness::Same | Likeness::Renamed | Likeness::Unknown)
            && self.sides().any(is_cold)
            && self.sides().all(|side| is_cold(side) || !side.is_unsound())
    }

    /// The exit status that the pair asks for.
    pub(super) fn exit_status(&self) -> u8 {
        if self.is_failure() {
            exit_status::FAILURE
        } else if self.is_left_over() {
            exit_status::UNVERIFIED
        } else {
            exit_status::SUCCESS
        }
    }

    pub(super) fn needs_attention(&self) -> bool {
        self.is_failure() || self.is_left_over()
    }

    /// Whether the packages differ, or are alike only in that both are damaged or have changed.
    pub fn is_failure(&self) -> bool {
        let has_same_content = matches!(self.result, Likeness::Same | Likeness::Renamed);
        (!has_same_content || self.sides().any(Side::is_unsound)) && !self.is_left_over()
    }
}
