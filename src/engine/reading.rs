//! From a package that was found to its reading and its report, for every job that opens one.

use std::sync::Arc;

use super::{Engine, knowledge::Knowledge};
use crate::{
    audit::{self, Depth, Examined, Listing, Options},
    collection::{Form, Package},
    judge::{Content, Judgement, Reading},
    ledger::{Entry, Heading},
    model::{Algorithms, Code, Fault, Stamp, Verdict},
    report::{Coverage, Identity, Report},
    standard::Check,
    store::FileId,
    threads::Meter,
};

/// A package that has been read, and is yet to be judged.
pub struct Read {
    pub reading: Reading,
    /// Without a verdict or findings.
    pub report: Report,
    /// For the catalogue.
    pub entry: Option<Entry>,
    pub file: Option<FileId>,
}

/// What is known before a package is read.
pub struct Attempt<'a> {
    pub package: &'a Package,
    knowledge: &'a Knowledge,
    begun: Reading,
    /// The checks that it has failed before.
    checks: Vec<Check>,
    /// What its records needed when it was last read.
    algorithms: Option<Algorithms>,
}

impl<'a> Attempt<'a> {
    pub fn new(package: &'a Package, knowledge: &'a Knowledge, algorithms: Option<Algorithms>) -> Self {
        Self {
            package,
            knowledge,
            begun: Reading::begin(package),
            checks: knowledge.open_checks(package),
            algorithms,
        }
    }

    /// Whether a record outside it or an earlier failure has anything to say.
    pub fn has_outside_checks(&self) -> bool {
        !self.checks.is_empty() || self.package.beside().records().next().is_some()
    }

    /// The digests that the earlier failures need: of members, and of the whole file.
    fn algorithms_to_repeat(&self) -> (Algorithms, Algorithms) {
        let (mut of_members, mut of_whole_file) = (Algorithms::NONE, Algorithms::NONE);
        for check in &self.checks {
            match (&check.member, &check.digest) {
                (Some(_), Some(digest)) => of_members = of_members | digest.algorithm,
                (None, Some(digest)) => of_whole_file = of_whole_file | digest.algorithm.and_lookalikes(),
                (_, None) => {}
            }
        }
        (of_members, of_whole_file)
    }

    /// A reading that has yet to be given its content.
    pub fn begun(&self) -> Reading {
        self.begun.clone()
    }

    pub fn reading_of(&self, examined: &Examined, meter: &Meter) -> Reading {
        let survey = &examined.survey;
        let inventory = examined.whole_inventory();
        let mut reading = Reading {
            size: survey.size(),
            stamp: Some(
                survey.status.map_or_else(|| Stamp::of_members(survey.members()), |status| status.stamp()),
            ),
            algorithms: examined.algorithms(),
            root: examined.root().clone(),
            audit: examined.audit.clone(),
            content: inventory
                .map_or(Content::Unknown, |members| Content::Members(members.fingerprint(), members)),
            ..self.begun()
        };
        self.knowledge.add_rechecks(&mut reading, &self.checks, examined.recheck(&self.checks), meter);
        reading
    }

    /// For a package of whose members nothing can be said.
    pub fn ended_by(&self, fault: Fault) -> Read {
        Read::without_members(self.package, self.begun().ended_by(fault))
    }
}

impl Read {
    pub fn without_members(package: &Package, reading: Reading) -> Self {
        Self {
            reading,
            report: package.blank_report(),
            entry: None,
            file: package.status().map(|status| status.id),
        }
    }
}

impl Package {
    /// A report of what is known without opening it.
    pub fn blank_report(&self) -> Report {
        let size =
            self.status().filter(|_| !self.is_folder() && !self.is_blocked()).map(|status| status.size);
        let identity = Identity { container: self.container, size, ..Identity::default() };
        Report { path: self.path.clone(), identity, ..Report::default() }
    }

    pub(super) fn report_from(&self, heading: Heading) -> Report {
        let Heading { size, container, mut standards, id, name, title, keywords, members, bytes, .. } =
            heading;
        if self.beside().has_list && standards.iter().all(|standard| standard != "checksums") {
            standards.push("checksums".into());
        }
        let identity = Identity {
            container: Some(container),
            standards,
            id,
            name,
            title,
            keywords,
            size: Some(size),
            members: Some(members),
            bytes: Some(bytes),
        };
        Report { identity, ..self.blank_report() }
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

impl Engine {
    pub(super) fn plain_options(&self) -> Options<'_> {
        Options {
            name_encoding: self.settings.name_encoding,
            schema: self.settings.schema.as_deref(),
            aip_profile: self.settings.aip_profile,
            likely_algorithms: *self.recent_algorithms.lock(),
            ..Options::default()
        }
    }

    pub(super) fn options(&self, attempt: &Attempt) -> Options<'_> {
        let (of_members, of_whole_file) = attempt.algorithms_to_repeat();
        Options { known_algorithms: attempt.algorithms, of_members, of_whole_file, ..self.plain_options() }
    }

    pub(super) fn examine(&self, attempt: &Attempt, depth: Depth, meter: &Meter) -> Result<Examined, Fault> {
        audit::examine(&attempt.package.subject()?, self.options(attempt), depth, meter)
    }

    /// Reads every byte of a package or a loose file. It fails only if it is cancelled.
    pub(super) fn read(&self, attempt: &Attempt, meter: &Meter) -> Result<Read, Fault> {
        let read = match attempt.package.form {
            Form::Package => self.examine(attempt, Depth::Verify, meter).map(|examined| {
                self.finish_reading(attempt.package, attempt.reading_of(&examined, meter), examined)
            }),
            Form::Loose | Form::Incidental => read_loose(attempt, meter),
        };
        // After a cancellation, a fault may be nothing but its echo.
        read.or_else(|fault| meter.control.check().map(|()| attempt.ended_by(fault)))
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
        (package.report_from(heading).with(Judgement::without_verdict(audit.findings)), listing, entry)
    }

    pub(super) fn finish_reading(&self, package: &Package, reading: Reading, examined: Examined) -> Read {
        if !reading.algorithms.is_empty() {
            *self.recent_algorithms.lock() = reading.algorithms;
        }
        let file = examined.survey.status.or(package.status()).map(|status| status.id);
        let (mut report, listing, entry) = self.describe(package, examined);
        report.audit.coverage =
            Some(Coverage { content: reading.audit.content, verified: reading.audit.verified });
        // A tar and its zip may differ in their wrapper folder, and still be the same package.
        let inventory = reading.inventory().filter(|_| report.identity.id.is_some());
        report.audit.fingerprint = inventory.map(|inventory| inventory.fingerprint_from(&reading.root));
        report.listing = self.settings.keep_listings.then(|| Arc::new(listing));
        Read { reading, report, entry, file }
    }
}

fn read_loose(attempt: &Attempt, meter: &Meter) -> Result<Read, Fault> {
    let subject = attempt.package.subject()?;
    let examined =
        audit::examine_loose(subject.path, subject.beside, attempt.algorithms_to_repeat().1, meter)?;
    let results = attempt.checks.iter().map(|check| examined.recheck(check)).collect();
    let status = examined.status;
    let mut reading = Reading {
        size: status.size,
        stamp: Some(status.stamp()),
        content: examined.digests.blake3().map_or(Content::Unknown, Content::Fingerprint),
        audit: examined.audit,
        ..attempt.begun()
    };
    attempt.knowledge.add_rechecks(&mut reading, &attempt.checks, results, meter);
    let mut report = attempt.package.blank_report();
    report.identity.size = Some(status.size);
    Ok(Read { reading, report, entry: None, file: Some(status.id) })
}
