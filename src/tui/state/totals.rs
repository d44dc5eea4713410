//! The header and the menu of facets show totals of the whole collection. A row is taken out of the totals
//! before it changes and put back afterwards, so no frame has to count all rows.

use std::collections::BTreeMap;

use super::{
    facet::Facet,
    health::Health,
    row::{PackageRow, RowPresence},
};
use crate::container::Container;

/// A retired package is not counted at all. A package that is gone is not counted under any container.
#[derive(Default)]
pub struct CollectionTotals {
    pub packages: u64,
    pub bytes: u64,
    pub tars: u64,
    pub tar_bytes: u64,
    /// A count stays in this map when it falls to zero.
    pub by_health: BTreeMap<Health, u64>,
    /// A count stays in this map when it falls to zero.
    pub by_container: BTreeMap<Container, u64>,
}

#[derive(Clone, Copy)]
enum Adjustment {
    Add,
    Subtract,
}

impl Adjustment {
    /// A total wraps rather than saturates, so that subtracting a row always undoes adding it.
    fn apply(self, total: &mut u64, amount: u64) {
        *total = match self {
            Self::Add => total.wrapping_add(amount),
            Self::Subtract => total.wrapping_sub(amount),
        };
    }
}

impl CollectionTotals {
    /// Returns how many packages a facet admits.
    pub fn count_of(&self, facet: Facet) -> u64 {
        match facet {
            Facet::AnyProblem => {
                let problems = self.by_health.iter().filter(|(health, _)| health.is_problem());
                problems.map(|(_, count)| count).sum()
            }
            Facet::Health(health) => self.by_health.get(&health).copied().unwrap_or(0),
            Facet::AnyTar => self.tars,
            Facet::Container(container) => self.by_container.get(&container).copied().unwrap_or(0),
        }
    }

    pub(super) fn add(&mut self, row: &PackageRow) {
        self.adjust(row, Adjustment::Add);
    }

    pub(super) fn subtract(&mut self, row: &PackageRow) {
        self.adjust(row, Adjustment::Subtract);
    }

    fn adjust(&mut self, row: &PackageRow, adjustment: Adjustment) {
        if row.presence == RowPresence::Retired {
            return;
        }
        let size = row.report.identity.size.unwrap_or(0);
        adjustment.apply(&mut self.packages, 1);
        adjustment.apply(&mut self.bytes, size);
        adjustment.apply(self.by_health.entry(row.health).or_default(), 1);

        if row.presence == RowPresence::Gone {
            return;
        }
        let Some(container) = row.report.identity.container else { return };
        adjustment.apply(self.by_container.entry(container).or_default(), 1);
        if container.is_tar() {
            adjustment.apply(&mut self.tars, 1);
            adjustment.apply(&mut self.tar_bytes, size);
        }
    }
}
