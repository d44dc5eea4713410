//! From a package that was found to its report, for every job that opens one.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use jiff::Timestamp;

use super::{Engine, Package};
use crate::{
    audit::{self, Depth, Examined, Listing, Options, Subject},
    ledger::{Entry, Heading, Standing},
    model::{Algorithms, Code, Fault, Finding, Fingerprint, Inventory, MemberPath, Verdict},
    report::Report,
    standard::beside::Beside,
    threads::Meter,
};

/// An audit, with what the ledger and the catalogue need of it.
pub struct Reading {
    pub report: Report,
    pub key: PathBuf,
    /// Its members, if all were read.
    pub inventory: Option<(Fingerprint, Inventory)>,
    pub can_be_baseline: bool,
    pub root: MemberPath,
    pub algorithms: Algorithms,
    pub entry: Option<Entry>,
}

impl Package {
    pub(super) fn subject(&self) -> Result<Subject<'_>, Fault> {
        static NOTHING: LazyLock<Beside> = LazyLock::new(Beside::default);
        let subject = Subject {
            path: &self.path,
            is_folder: self.is_folder(),
            beside: self.beside.as_deref().unwrap_or(&NOTHING),
        };
        self.obstacle.clone().map_or(Ok(subject), Err)
    }

    /// A report of what is known without opening it.
    pub fn blank_report(&self) -> Report {
        let size = Some(self.size()).filter(|_| !self.is_folder() && self.obstacle.is_none());
        Report { path: self.path.clone(), container: self.container, size, ..Report::default() }
    }

    pub(super) fn report_from(&self, heading: Heading) -> Report {
        let Heading { size, container, mut standards, id, name, title, keywords, members, bytes, .. } =
            heading;
        if self.beside.as_ref().is_some_and(|beside| beside.has_list)
            && standards.iter().all(|standard| standard != "checksums")
        {
            standards.push("checksums".into());
        }
        Report {
            container: Some(container),
            standards,
            id,
            name,
            title,
            keywords,
            size: Some(size),
            members: Some(members),
            bytes: Some(bytes),
            ..self.blank_report()
        }
    }

    /// For a package of whose members nothing can be said.
    pub(super) fn failed_reading(&self, fault: Fault) -> Reading {
        let finding = Finding::from(fault);
        let report = Report {
            verdict: Some(finding.verdict().min(Verdict::Unverified)),
            audited: Some(Timestamp::now()),
            findings: vec![finding],
            ..self.blank_report()
        };
        self.reading_of(report)
    }

    /// Wraps a report that rests on no reading of its members.
    pub(super) fn reading_of(&self, report: Report) -> Reading {
        Reading {
            report,
            key: self.key.clone(),
            inventory: None,
            can_be_baseline: false,
            root: MemberPath::default(),
            algorithms: Algorithms::NONE,
            entry: None,
        }
    }
}

fn heading_of(examined: &Examined) -> Heading {
    let (description, (members, bytes)) = (examined.description(), examined.survey.files());
    Heading {
        version: examined.survey.status.map(|status| status.version).unwrap_or_default(),
        size: examined.survey.size(),
        container: examined.survey.container,
        standards: description.standards.clone(),
        id: description.id.clone(),
        name: description.name.clone(),
        title: description.title.clone(),
        keywords: description.keywords.clone(),
        members,
        bytes,
    }
}

/// Every member, unless some were not read.
pub fn whole_inventory(examined: &Examined) -> Option<Inventory> {
    let is_whole = !examined.survey.contents.broken_off
        && examined.audit.verdict > Verdict::Unreadable
        && !examined.audit.has(Code::NotReached);
    is_whole.then(|| examined.survey.inventory())
}

impl Engine {
    pub(super) fn options(&self, standing: Option<&Standing>) -> Options<'_> {
        Options {
            name_encoding: self.settings.name_encoding,
            schema: self.settings.schema.as_deref(),
            aip_profile: self.settings.aip_profile,
            known_algorithms: standing
                .filter(|standing| standing.baseline.is_some())
                .map(|standing| standing.algorithms),
            likely_algorithms: *self.recent_algorithms.lock(),
            ..Options::default()
        }
    }

    pub(super) fn examine(
        &self,
        package: &Package,
        standing: Option<&Standing>,
        depth: Depth,
        meter: &Meter,
    ) -> Result<Examined, Fault> {
        audit::examine(&package.subject()?, self.options(standing), depth, meter)
    }

    /// The report and the listing, and the catalogue's entry unless a listing should report a fault.
    pub(super) fn describe(&self, package: &Package, examined: Examined) -> (Report, Listing, Option<Entry>) {
        let heading = heading_of(&examined);
        let is_clean =
            examined.survey.contents.findings.iter().all(|finding| finding.verdict() > Verdict::Damaged)
                && !examined.audit.has(Code::RecordMalformed)
                && !examined.audit.has(Code::LimitExceeded);
        let (audit, listing) = examined.into_parts();
        let is_cached = is_clean && !package.is_folder() && self.settings.ledger.is_some();
        let entry = is_cached.then(|| Entry::new(&package.key, &heading, &listing));
        (Report { findings: audit.findings, ..package.report_from(heading) }, listing, entry)
    }

    pub(super) fn reading(&self, package: &Package, examined: Examined) -> Reading {
        let (root, algorithms, can_be_baseline) =
            (examined.root().clone(), examined.algorithms(), examined.audit.can_be_baseline());
        if !algorithms.is_empty() {
            *self.recent_algorithms.lock() = algorithms;
        }
        let inventory = whole_inventory(&examined).map(|inventory| (inventory.fingerprint(), inventory));
        let audit::Audit { verdict, content, verified, .. } = examined.audit;
        let (mut report, listing, entry) = self.describe(package, examined);
        (report.verdict, report.audited) = (Some(verdict), Some(Timestamp::now()));
        (report.content, report.verified) = (Some(content), Some(verified));
        // A tar and its zip may differ in their wrapper folder, and still be the same package.
        let from_root = |(_, inventory): &(_, Inventory)| inventory.fingerprint_from(&root);
        report.fingerprint = inventory.as_ref().filter(|_| report.id.is_some()).map(from_root);
        report.listing = self.settings.keep_listings.then(|| Arc::new(listing));
        Reading { report, key: package.key.clone(), inventory, can_be_baseline, root, algorithms, entry }
    }
}
