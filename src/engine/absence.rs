//! Packages that the ledger knows or a record names, and that a search did not find.

use std::{borrow::Cow, collections::BTreeSet, path::Path};

use jiff::Timestamp;

use super::{
    Collection, Engine, Error, Package,
    bookkeeping::Bookkeeper,
    collection::{Mention, is_gone},
    reading::whole_inventory,
    verify::{Standings, is_unexpected},
};
use crate::{
    audit::Depth,
    ledger::{Fate, Standing},
    model::{Code, Finding, Fingerprint, Map, Set, Verdict, file_name},
    report::{Report, Summary},
    threads::Control,
};

/// Adds the known packages that are still there but no longer look like one, such as a bag that has lost
/// its records. Returns also those that are gone. What only a record ever named is gone for as long as one
/// does; `is_accepting` takes it in anyway, to be retired.
pub(super) fn with_expected<'c>(
    collection: &'c Collection,
    standings: &Standings,
    is_accepting: bool,
) -> (Cow<'c, Collection>, Vec<Package>) {
    let found: Set<&Path> =
        collection.packages.iter().filter(|_| !standings.is_empty()).map(|package| &*package.key).collect();
    let (mut completed, mut absent) = (Cow::Borrowed(collection), Vec::new());
    for standing in standings
        .values()
        .filter(|standing| standing.fate == Fate::Present && !found.contains(&*standing.path))
    {
        if standing.was_never_seen() && !(is_accepting && is_gone(&standing.path)) {
            continue;
        }
        let below = collection
            .roots
            .iter()
            .find_map(|(root, key)| Some((root, standing.path.strip_prefix(key).ok()?)));
        let Some((root, relative)) = below else { continue };
        let path = if relative.as_os_str().is_empty() { root.clone() } else { root.join(relative) };
        let (key, depth) = (standing.path.clone(), relative.components().count());
        if is_gone(&key) {
            absent.push(Package::absent(path, key, depth));
        } else {
            completed.to_mut().passed_over.retain(|item| !item.path.starts_with(&path));
            completed.to_mut().packages.push(Package::new(
                path,
                key,
                depth,
                crate::store::Location::of(&standing.path).stat(),
            ));
        }
    }
    let covered = add_named(&mut absent, &collection.named_absent, standings, is_accepting);
    if !absent.is_empty() {
        let paths: Set<&Path> = absent.iter().map(|package| &*package.path).chain(covered).collect();
        completed.to_mut().passed_over.retain(|item| !paths.contains(&*item.path));
    }
    (completed, absent)
}

/// Adds what only records miss. Where the ledger knows a package, it tells best whether that was moved, migrated
/// or given up. Returns the paths that the row of a folder stands for.
fn add_named<'c>(
    absent: &mut Vec<Package>,
    named: &'c [Package],
    standings: &Standings,
    is_accepting: bool,
) -> Vec<&'c Path> {
    let is_known =
        |standing: &Standing| standing.fate != Fate::Present || !standing.was_never_seen() || is_accepting;
    let named_keys: Set<&Path> = named.iter().map(|package| &*package.key).collect();
    let names: Set<&[u8]> = named.iter().map(|package| file_name(&package.key)).collect();
    // Known packages that are gone, and that a record may name by an older path.
    let mut departed: Map<&[u8], BTreeSet<&Path>> = Map::default();
    for standing in standings.values().filter(|standing| names.contains(file_name(&standing.path))) {
        if !standing.was_never_seen() && !named_keys.contains(&*standing.path) && is_gone(&standing.path) {
            departed.entry(file_name(&standing.path)).or_default().insert(&standing.path);
        }
    }
    let (mut rows, mut covered) = (Set::<&Path>::default(), Vec::new());
    for package in named {
        let gone: Vec<&Path> = package.key.ancestors().take_while(|path| is_gone(path)).collect();
        let has_departed = |mention: &Mention| {
            let mut alike = departed
                .get(file_name(&package.key))
                .into_iter()
                .flat_map(|alike| alike.range(&*mention.reach..));
            alike.next().is_some_and(|path| path.starts_with(&mention.reach))
        };
        if package.container.is_none() && gone.iter().any(|folder| rows.contains(folder)) {
            covered.push(&*package.path);
        } else if !gone.iter().filter_map(|path| standings.get(*path)).any(is_known)
            && !package.named_by.as_deref().is_some_and(has_departed)
        {
            rows.insert(&package.key);
            absent.push(package.clone());
        }
    }
    covered
}

impl Package {
    fn missing_report(&self, rank: usize) -> Report {
        let by_ledger =
            || Finding::new(Code::PackageMissing, "the ledger knows a package here, and it is gone");
        Report {
            rank,
            size: None,
            verdict: Some(Verdict::Missing),
            audited: Some(Timestamp::now()),
            findings: vec![self.named_by.as_ref().map_or_else(by_ledger, |mention| mention.finding.clone())],
            ..self.blank_report()
        }
    }
}

impl Engine {
    /// Finds out what became of packages that are gone, and returns the reports of the missing.
    pub(super) fn settle_absent(
        &self,
        keeper: &Bookkeeper,
        absent: Vec<(usize, &Package)>,
        strangers: &[&Package],
        control: &Control,
        summary: &mut Summary,
    ) -> Result<Vec<Report>, Error> {
        let Some(ledger) = self.ledger()?.filter(|_| !absent.is_empty()) else {
            return Ok(absent.iter().map(|(rank, package)| package.missing_report(*rank)).collect());
        };
        let (named, absent): (Vec<_>, Vec<_>) =
            absent.into_iter().partition(|(_, package)| package.named_by.is_some());
        let (lost, unread) = ledger.write(&keeper.run, |book| {
            let mut lost = Vec::new();
            for (rank, package) in absent {
                match keeper.settle_absence(book, &package.key, &[])? {
                    Fate::Present => lost.extend(
                        book.standing(&package.key)?.map(|standing| (package.missing_report(rank), standing)),
                    ),
                    fate => summary.retired_as_migrated += u64::from(fate == Fate::Migrated),
                }
            }
            let unread = strangers.iter().filter(|_| !lost.is_empty()).filter_map(|package| {
                book.standing(&package.key)
                    .map(|known| is_unexpected(known.as_ref()).then_some(*package))
                    .transpose()
            });
            let unread = unread.collect::<Result<Vec<_>, _>>()?;
            Ok((lost, unread))
        })?;
        let whereabouts = self.fingerprints_of_lookalikes(
            &unread,
            lost.iter().map(|(_, standing)| standing.size).collect(),
            control,
        );
        if control.is_cancelled() {
            summary.interrupted = true;
            return Ok(Vec::new());
        }
        Ok(ledger.write(&keeper.run, |book| {
            let mut missing = Vec::new();
            for (mut report, standing) in lost {
                let found_at = standing
                    .baseline
                    .and_then(|content| whereabouts.get(&content))
                    .map_or(&[][..], Vec::as_slice);
                if keeper.settle_absence(book, &standing.path, found_at)? == Fate::Present {
                    keeper.enter_missing(book, &standing.path, &mut report)?;
                    missing.push(report);
                }
            }
            for (rank, package) in named {
                let mut report = package.missing_report(rank);
                keeper.enter_missing(book, &package.key, &mut report)?;
                missing.push(report);
            }
            Ok(missing)
        })?)
    }

    /// A package may have moved into another share, or be among those left over. Only one of its size can be it.
    fn fingerprints_of_lookalikes<'p>(
        &self,
        unread: &[&'p Package],
        sizes: Set<u64>,
        control: &Control,
    ) -> Map<Fingerprint, Vec<&'p Path>> {
        let mut found: Map<_, Vec<_>> = Map::default();
        for package in unread.iter().filter(|package| package.is_folder() || sizes.contains(&package.size()))
        {
            let read = |depth| {
                self.alone(package.size(), control, |meter| self.examine(package, None, depth, meter)).ok()
            };
            if !package.is_folder()
                || read(Depth::Describe).is_some_and(|listed| sizes.contains(&listed.survey.size()))
            {
                let inventory = read(Depth::Verify)
                    .filter(|examined| examined.audit.can_be_baseline())
                    .as_ref()
                    .and_then(whole_inventory);
                inventory.into_iter().for_each(|inventory| {
                    found.entry(inventory.fingerprint()).or_default().push(&*package.key)
                });
            }
        }
        found
    }
}
