//! `fonds show` describes one package and lists its members. It verifies nothing, so its report has no
//! verdict.

use std::sync::Arc;

use super::{error::Error, instance::Engine, listing::ListedPackage};
use crate::{collection::Package, report::Report, threads::Control};

impl Engine {
    /// One package's report with its listing. If the package cannot be read, the findings say why.
    pub fn open(&self, package: &Package, control: &Control) -> Result<Report, Error> {
        match self.run_alone(package.size(), control, |meter| self.listing(package, meter)) {
            Ok(ListedPackage { report, listing, catalogue_entry }) => {
                self.store_in_catalogue(catalogue_entry.as_slice());
                Ok(Report { listing: Some(Arc::new(listing)), ..report })
            }
            Err(fault) if fault.is_cancelled() => Err(fault.into()),
            Err(fault) => Ok(package.unread_report(fault)),
        }
    }
}
