//! `fonds list` describes packages without verifying them. A package is opened only if the catalogue has no
//! current entry for it.
//!
//! With a query, only the packages that match are reported, and those that have findings, since a package
//! that cannot be read might have matched.

use std::path::{Path, PathBuf};

use super::{
    error::Error,
    instance::Engine,
    listing::ListedPackage,
    preconditions::require_packages,
    sink::{Sink, deliver},
    workers::FinishedTask,
};
use crate::{
    collection::{Collection, Package},
    ledger::{Candidates, CatalogueEntry, CatalogueHeading, Query},
    model::{Fault, Map, search::searched_path},
    report::{Action, Report, Summary},
    threads::{Control, Meter},
};

/// What the catalogue knows of the packages of a collection.
struct CatalogueAnswer {
    headings: Map<PathBuf, CatalogueHeading>,
    /// The catalogued packages whose members may match the query. This is `None` if the catalogue cannot rule any out.
    candidates: Option<Candidates>,
}

impl CatalogueAnswer {
    /// Takes out a package's heading, if the file has not been written to since it was catalogued.
    fn take_current_heading(&mut self, package: &Package) -> Option<CatalogueHeading> {
        let heading = self.headings.remove(&package.key)?;
        if package.status()?.version == heading.version { Some(heading) } else { None }
    }

    fn may_match(&self, query: &Query, package: &Package, report: &Report, collection: &Collection) -> bool {
        let Some(candidates) = &self.candidates else { return true };
        let text = report.identity.searched_text(path_to_search(package, collection));
        query.may_match(&package.key, &text, candidates)
    }
}

fn path_to_search<'p>(package: &'p Package, collection: &Collection) -> &'p Path {
    match &collection.roots[..] {
        [only] => searched_path(&package.path, &only.path),
        _ => &package.path,
    }
}

/// A package whose listing a worker has to fetch.
struct ListTask<'c> {
    package: &'c Package,
    rank: usize,
    is_in_catalogue: bool,
}

struct ListResult {
    /// This is `None` if the package does not match the query.
    report: Option<Report>,
    catalogue_entry: Option<CatalogueEntry>,
}

impl Engine {
    /// Reports each package from its descriptor; with a query, only those that match and those that cannot be
    /// read.
    pub fn list(
        &self,
        collection: &Collection,
        query: Option<&Query>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        require_packages(collection)?;
        let mut catalogued = self.ask_catalogue(collection, query);
        let mut summary = Summary {
            passed_over: collection.all_but_packages(),
            excluded: collection.excluded,
            ..Summary::default()
        };
        let mut ready = Vec::new();
        let mut tasks = Vec::new();
        for (rank, package) in collection.packages.iter().enumerate() {
            let Some(heading) = catalogued.take_current_heading(package) else {
                tasks.push(ListTask { package, rank, is_in_catalogue: false });
                continue;
            };
            let report = package.report_from(heading);
            match query {
                None => ready.push(Report { rank, ..report }),
                Some(query) if catalogued.may_match(query, package, &report, collection) => {
                    tasks.push(ListTask { package, rank, is_in_catalogue: true });
                }
                Some(_) => {}
            }
        }
        deliver(ready, &mut summary, sink);
        let left_over = self.workers(control).run(
            &tasks,
            |task| task.package.listing_load(),
            |task, meter| self.list_one(task, query, collection, meter),
            |batch| {
                self.settle_listed(batch, &mut summary, sink);
                Ok(())
            },
        )?;
        summary.left_over += left_over as u64;
        Ok(Summary { interrupted: control.is_cancelled(), ..summary })
    }

    fn ask_catalogue(&self, collection: &Collection, query: Option<&Query>) -> CatalogueAnswer {
        let mut answer = CatalogueAnswer { headings: Map::default(), candidates: None };
        // A catalogue that does not exist yet is made later, while the workers read.
        let Some(catalogue) = self.existing_catalogue() else { return answer };
        let roots: Vec<&Path> = collection.roots.iter().map(|root| root.key.as_path()).collect();
        for root in &roots {
            catalogue.headings_under(root, &mut answer.headings);
        }
        answer.candidates = query.and_then(|query| catalogue.candidates(&roots, query));
        answer
    }

    fn list_one(
        &self,
        task: &ListTask,
        query: Option<&Query>,
        collection: &Collection,
        meter: &Meter,
    ) -> Result<ListResult, Fault> {
        let ListedPackage { mut report, listing, catalogue_entry } = if task.is_in_catalogue {
            self.listing(task.package, meter)?
        } else {
            self.read_listing(task.package, meter)?
        };
        if let Some(query) = query {
            let text = report.identity.searched_text(path_to_search(task.package, collection));
            if let Some(matching) = query.search(&text, &listing) {
                let paths =
                    matching.into_iter().map(|index| listing.members[index].path.seen_from(&listing.root));
                report.action = Action::Matched(paths.collect());
            } else if report.findings.is_empty() {
                return Ok(ListResult { report: None, catalogue_entry });
            }
        }
        Ok(ListResult { report: Some(report), catalogue_entry })
    }

    fn settle_listed(
        &self,
        batch: Vec<FinishedTask<ListTask, ListResult>>,
        summary: &mut Summary,
        sink: Sink,
    ) {
        let mut reports = Vec::new();
        let mut entries = Vec::new();
        for FinishedTask { task, result } in batch {
            let listed = result.unwrap_or_else(|fault| ListResult {
                report: Some(task.package.unread_report(fault)),
                catalogue_entry: None,
            });
            if let Some(report) = listed.report {
                reports.push(Report { rank: task.rank, ..report });
            }
            if let Some(entry) = listed.catalogue_entry {
                entries.push(entry);
            }
        }
        deliver(reports, summary, sink);
        self.store_in_catalogue(&entries);
    }
}
