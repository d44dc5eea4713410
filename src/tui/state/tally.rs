//! The totals of the collection, kept up as rows change.

use std::collections::BTreeMap;

use super::{Facet, Health, Presence, Row};
use crate::container::Container;

#[derive(Default)]
pub struct Tally {
    pub packages: u64,
    pub bytes: u64,
    pub tars: u64,
    pub tar_bytes: u64,
    pub healths: BTreeMap<Health, u64>,
    pub containers: BTreeMap<Container, u64>,
}

impl Tally {
    /// How many packages a facet admits.
    pub fn of(&self, facet: Facet) -> u64 {
        match facet {
            Facet::Problems => {
                self.healths.iter().filter(|(health, _)| health.is_problem()).map(|(_, count)| count).sum()
            }
            Facet::Health(health) => self.healths.get(&health).copied().unwrap_or(0),
            Facet::Tars => self.tars,
            Facet::Container(container) => self.containers.get(&container).copied().unwrap_or(0),
        }
    }

    /// Counts a row in with a `sign` of 1, and out with -1.
    pub fn count(&mut self, row: &Row, sign: i64) {
        if row.presence == Presence::Retired {
            return;
        }
        let add =
            |total: &mut u64, amount: u64| *total = total.wrapping_add(amount.wrapping_mul(sign as u64));
        let size = row.report.identity.size.unwrap_or(0);
        add(&mut self.packages, 1);
        add(&mut self.bytes, size);
        add(self.healths.entry(row.health).or_default(), 1);
        if let Some(container) = row.report.identity.container.filter(|_| row.presence == Presence::Present) {
            add(self.containers.entry(container).or_default(), 1);
            add(&mut self.tars, container.is_tar().into());
            add(&mut self.tar_bytes, if container.is_tar() { size } else { 0 });
        }
    }
}
