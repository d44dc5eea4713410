//! Describes packages without verifying them, from the catalogue where it is current.

use std::{path::Path, sync::Arc};

use super::{
    Collection, Engine, Error, Package, Sink, deliver,
    discover::{nothing_found, require_packages, require_paths},
};
use crate::{
    audit::{self, Depth, Listing},
    judge::Judgement,
    ledger::{Entry, Query},
    model::{Fault, Map, Set},
    report::{Action, Report, Summary},
    store::Location,
    threads::{Control, Meter},
};

impl Package {
    pub(super) fn unread_report(&self, fault: Fault) -> Report {
        self.blank_report().with(Judgement::without_verdict(vec![fault.into()]))
    }
}

impl Engine {
    /// The package's report and listing. A listing that was not cached comes with its entry.
    pub(super) fn listing(
        &self,
        package: &Package,
        meter: &Meter,
    ) -> Result<(Report, Listing, Option<Entry>), Fault> {
        let status = Location::of(&package.path).stat().ok().filter(|status| status.is_file());
        match status.and_then(|status| self.catalogue()?.listing(&package.key, status.version)) {
            Some((heading, listing)) => Ok((package.report_from(heading), listing, None)),
            None => self.read_listing(package, meter),
        }
    }

    fn read_listing(
        &self,
        package: &Package,
        meter: &Meter,
    ) -> Result<(Report, Listing, Option<Entry>), Fault> {
        Ok(self.describe(
            package,
            audit::examine(&package.subject()?, self.plain_options(), Depth::Describe, meter)?,
        ))
    }

    pub(super) fn cache(&self, entries: &[Entry]) {
        if let Some(catalogue) = self.catalogue() {
            catalogue.store(entries);
        }
    }

    /// Reports each package from its descriptor; with a query, only those that match and those that cannot be read.
    pub fn list(
        &self,
        collection: &Collection,
        query: Option<&Query>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        require_packages(collection)?;
        let (mut headings, mut candidates) = (Map::default(), Some(Set::default()));
        // A catalogue that does not exist yet is made while the workers read.
        let exists =
            self.settings.ledger.as_deref().is_some_and(|ledger| {
                Location::of(&crate::ledger::Catalogue::path_beside(ledger)).is_taken()
            });
        for (catalogue, root) in exists
            .then(|| self.catalogue())
            .flatten()
            .into_iter()
            .flat_map(|catalogue| collection.roots.iter().map(move |root| (catalogue, &root.key)))
        {
            catalogue.headings_under(root, &mut headings);
            if let Some(query) = query {
                candidates = candidates
                    .zip(catalogue.candidates(root, query))
                    .map(|(known, more)| known.into_iter().chain(more).collect());
            }
        }
        let mut summary = Summary {
            passed_over: collection.all_but_packages(),
            excluded: collection.excluded,
            ..Summary::default()
        };
        let (mut cached, mut queue) = (Vec::new(), Vec::new());
        for (rank, package) in collection.packages.iter().enumerate() {
            match (
                headings.remove(&package.key).filter(|heading| {
                    package.status().is_some_and(|status| status.version == heading.version)
                }),
                query,
            ) {
                (Some(heading), None) => cached.push(Report { rank, ..package.report_from(heading) }),
                (Some(_), Some(_))
                    if candidates.as_ref().is_some_and(|candidates| !candidates.contains(&package.key)) => {}
                (heading, _) => queue.push((rank, package, heading.is_some())),
            }
        }
        deliver(cached, &mut summary, sink);
        let read = |&(_, package, is_cached): &(usize, &Package, bool), meter: &Meter| {
            let (mut report, listing, entry) =
                if is_cached { self.listing(package, meter) } else { self.read_listing(package, meter) }?;
            let found = query.map(|query| query.search(&listing));
            let is_wanted = !matches!(found, Some(None)) || !report.findings.is_empty();
            if let Some(indices) = found.flatten() {
                let paths =
                    indices.into_iter().map(|index| listing.members[index].path.seen_from(&listing.root));
                report.action = Action::Matched(paths.collect());
            }
            Ok((is_wanted.then_some(report), entry))
        };
        let left_over = self.workers(control).run(
            &queue,
            |(_, package, _)| package.size(),
            read,
            |batch| {
                let (mut reports, mut entries) = (Vec::new(), Vec::new());
                for (&(rank, package, _), result) in batch {
                    let (found, entry) =
                        result.unwrap_or_else(|fault| (Some(package.unread_report(fault)), None));
                    reports.extend(found.map(|found| Report { rank, ..found }));
                    entries.extend(entry);
                }
                deliver(reports, &mut summary, sink);
                self.cache(&entries);
                Ok(())
            },
        )?;
        Ok(Summary { left_over: left_over as u64, interrupted: control.is_cancelled(), ..summary })
    }

    /// The package that `path` is, with the records beside it.
    pub fn package(&self, path: &Path, control: &Control) -> Result<Package, Error> {
        let mut collection = self.discover(&[path.into()], control, &mut |_| ())?;
        require_paths(&collection)?;
        match collection.packages.pop() {
            Some(package) if package.was_named() => Ok(package),
            Some(_) => Err(Error::about(path, "it is a folder of packages; name one of them")),
            None => Err(nothing_found(&collection)),
        }
    }

    /// One package's report with its listing. If it cannot be read, the findings say why.
    pub fn open(&self, package: &Package, control: &Control) -> Result<Report, Error> {
        match self.alone(package.size(), control, |meter| self.listing(package, meter)) {
            Ok((report, listing, entry)) => {
                self.cache(entry.as_slice());
                Ok(Report { listing: Some(Arc::new(listing)), ..report })
            }
            Err(fault) if fault.is_cancelled() => Err(fault.into()),
            Err(fault) => Ok(package.unread_report(fault)),
        }
    }

    /// At most `most` bytes from the start of the member of this index in the listing. They are not verified.
    pub fn peek(
        &self,
        package: &Package,
        member: usize,
        most: usize,
        control: &Control,
    ) -> Result<Vec<u8>, Error> {
        Ok(self.alone(package.size(), control, |meter| {
            audit::peek(&package.path, package.is_folder(), member, most, meter)
        })?)
    }
}
