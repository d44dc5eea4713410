//! A listing gives a package's members and description without verifying them. It comes from the catalogue if
//! the file has not been written to since, and otherwise from the package.
//!
//! A report from the catalogue has no findings, so a package whose listing shows a fault is never put there.

use super::{instance::Engine, workers::Load};
use crate::{
    audit::{self, Depth, Examined, Listing},
    collection::Package,
    container::Container,
    judge::Judgement,
    ledger::{CatalogueEntry, CatalogueHeading},
    model::{Code, Fault, FileTotals, Verdict, search},
    report::{AuditResult, Identity, Report},
    store::Location,
    threads::Meter,
};

/// A package that has been listed.
pub struct ListedPackage {
    /// The report has no verdict.
    pub report: Report,
    pub listing: Listing,
    /// What the caller should store in the catalogue, if anything.
    pub catalogue_entry: Option<CatalogueEntry>,
}

impl Package {
    /// A report of what is known without opening the package.
    pub fn blank_report(&self) -> Report {
        let mut identity = Identity { container: self.container, ..Identity::default() };
        if !self.is_folder() && !self.is_blocked() {
            identity.size = self.status().map(|status| status.size);
        }
        let audit = AuditResult { key: Some(self.key.clone()), ..AuditResult::default() };
        Report { path: self.path.clone(), identity, audit, ..Report::default() }
    }

    /// Of a zip only the directory and the records are read, however large it is.
    pub(super) fn listing_load(&self) -> Load {
        let load = Load::at([self.key.as_path()], self.size());
        let is_remote_zip = self.container == Some(Container::Zip) && Location::of(&self.key).is_remote();
        Load { mostly_waits: load.mostly_waits || is_remote_zip, ..load }
    }

    /// Makes the report of a package that could not be listed.
    pub(super) fn unread_report(&self, fault: Fault) -> Report {
        self.blank_report().with(Judgement::without_verdict(vec![fault.into()]))
    }

    pub(super) fn report_from(&self, heading: CatalogueHeading) -> Report {
        let mut standards = heading.standards;
        for &standard in &self.outside_claims().standards {
            if !standards.iter().any(|known| known == standard) {
                standards.push(standard.into());
            }
        }
        let identity = Identity {
            container: Some(heading.container),
            standards,
            id: heading.id,
            name: heading.name,
            title: heading.title,
            keywords: heading.keywords,
            prose: heading.prose,
            size: Some(heading.size),
            members: Some(heading.members),
            bytes: Some(heading.bytes),
        };
        Report { identity, ..self.blank_report() }
    }
}

impl Engine {
    /// Lists a package, from the catalogue if that is current.
    pub(super) fn listing(&self, package: &Package, meter: &Meter) -> Result<ListedPackage, Fault> {
        if let Ok(status) = Location::of(&package.path).stat()
            && status.is_file()
            && let Some(catalogue) = self.catalogue()
            && let Some((heading, listing)) = catalogue.listing(&package.key, status.version)
        {
            return Ok(ListedPackage {
                report: package.report_from(heading),
                listing,
                catalogue_entry: None,
            });
        }
        self.read_listing(package, meter)
    }

    /// Lists a package without asking the catalogue.
    pub(super) fn read_listing(&self, package: &Package, meter: &Meter) -> Result<ListedPackage, Fault> {
        let examined = audit::examine(&package.subject()?, self.audit_options(), Depth::Describe, meter)?;
        Ok(self.listing_from(package, examined))
    }

    /// Lists a package that has just been examined.
    pub(super) fn listing_from(&self, package: &Package, examined: Examined) -> ListedPackage {
        let heading = heading_of(&examined);
        let belongs_in_catalogue =
            lists_without_fault(&examined) && !package.is_folder() && self.settings.ledger.is_some();
        let (audit, listing) = examined.into_parts();
        let catalogue_entry =
            belongs_in_catalogue.then(|| CatalogueEntry::new(&package.key, &heading, &listing));
        let report = package.report_from(heading).with(Judgement::without_verdict(audit.findings));
        ListedPackage { report, listing, catalogue_entry }
    }
}

/// Whether a listing of this package has no fault to report.
fn lists_without_fault(examined: &Examined) -> bool {
    let container_findings = &examined.survey.contents.findings;
    container_findings.iter().all(|finding| finding.verdict() > Verdict::Damaged)
        && !examined.audit.has(Code::RecordMalformed)
        && !examined.audit.has(Code::LimitExceeded)
}

fn heading_of(examined: &Examined) -> CatalogueHeading {
    let description = examined.description();
    let FileTotals { files: members, bytes } = examined.survey.file_totals();
    CatalogueHeading {
        version: examined.survey.status.map(|status| status.version).unwrap_or_default(),
        size: examined.survey.size(),
        container: examined.survey.container,
        standards: description.standards.clone(),
        id: description.id.clone(),
        name: description.name.clone(),
        title: description.title.clone(),
        keywords: description.keywords.clone(),
        prose: search::prose_of(description),
        members,
        bytes,
    }
}
