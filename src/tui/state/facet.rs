//! A facet narrows the table to the packages with some verdict, or in some kind of container. At most one
//! facet of each of these two kinds is on at a time.

use super::{health::Health, row::PackageRow};
use crate::container::Container;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    AnyProblem,
    Health(Health),
    AnyTar,
    Container(Container),
}

impl Facet {
    pub fn label(self) -> String {
        match self {
            Self::AnyProblem => "any problem".into(),
            Self::Health(health) => health.to_string(),
            Self::AnyTar => "any tar".into(),
            Self::Container(container) => container.name().into(),
        }
    }

    pub(super) fn is_same_kind_as(self, other: Self) -> bool {
        self.is_about_health() == other.is_about_health()
    }

    fn is_about_health(self) -> bool {
        matches!(self, Self::AnyProblem | Self::Health(_))
    }

    pub(super) fn admits(self, row: &PackageRow) -> bool {
        match self {
            Self::AnyProblem => row.health.is_problem(),
            Self::Health(health) => row.health == health,
            Self::AnyTar => row.report.identity.container.is_some_and(Container::is_tar),
            Self::Container(container) => row.report.identity.container == Some(container),
        }
    }
}
