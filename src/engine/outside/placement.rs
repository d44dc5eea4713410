//! Hands the claims and faults of outside records to what they speak of.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Found,
    index::{Index, without_extension, zip_of},
    targets::{self, Target, Targets},
};
use crate::{
    container::Container,
    engine::{
        Collection, Package,
        collection::{Mention, is_gone},
    },
    model::{Code, Fault, Finding, Map, MemberPath, Set, Verdict, file_name, limits},
    report::PassedOver,
    standard::{
        Claim, Place,
        beside::{self, Beside, Outside},
        receipt::{self, Receipt},
    },
    store::Source,
    store::partial_path,
    threads::Meter,
};

/// More faults, or more faulty lists in one folder, would tell a package nothing new.
const MOST_SHARED: usize = 3;

const NAMES_NOTHING: &str = "a record that names no package here";

#[derive(Default)]
pub struct Placed {
    /// By the package's index.
    besides: Map<usize, Beside>,
    /// By key.
    loose: BTreeMap<PathBuf, (Package, Beside)>,
    absent: BTreeMap<PathBuf, Package>,
    passed_over: Vec<PassedOver>,
}

impl Placed {
    pub fn enter(self, collection: &mut Collection) {
        for (index, beside) in self.besides {
            collection.packages[index].beside = Some(Arc::new(beside));
        }
        let with_claims = |(package, beside)| Package { beside: Some(Arc::new(beside)), ..package };
        collection.named_loose = self.loose.into_values().map(with_claims).collect();
        collection.named_absent = self.absent.into_values().collect();
        let gone = collection.named_absent.iter().map(|package| PassedOver {
            path: package.path.clone(),
            reason: "what a record names, and is not there",
        });
        collection.passed_over.extend(gone.chain(self.passed_over));
    }
}

pub struct Placement<'a, 'c> {
    index: &'a Index<'c>,
    meter: &'a Meter,
    faulty_lists: Map<(PathBuf, bool), usize>,
    pub placed: Placed,
}

impl<'a, 'c> Placement<'a, 'c> {
    pub fn new(index: &'a Index<'c>, meter: &'a Meter) -> Self {
        Self { index, meter, faulty_lists: Map::default(), placed: Placed::default() }
    }

    fn of_package(&mut self, package: usize) -> &mut Beside {
        self.placed.besides.entry(package).or_default()
    }

    pub fn blame_folder(&mut self, folder: &Path, error: &io::Error) {
        let fault =
            Fault::io(format!("its folder cannot be searched for checksum lists and receipts: {error}"));
        for (package, _) in
            self.index.packages_below(folder).filter(|(_, package)| package.key.parent() == Some(folder))
        {
            self.of_package(package).findings.push(fault.clone().into());
        }
    }

    pub fn place(&mut self, found: &Found) {
        let reason = match &found.record {
            Some(record) => self.place_record(found, record),
            None => self.place_receipt(found),
        };
        let passed =
            reason.filter(|_| found.depth > 0).map(|reason| PassedOver { path: found.path.clone(), reason });
        self.placed.passed_over.extend(passed);
    }

    /// Where the claims on a whole file go.
    fn beside(&mut self, found: &Found, target: &Target) -> Option<&mut Beside> {
        match target {
            Target::Archive(archive) => Some(self.of_package(*archive)),
            Target::Loose(key) => {
                let (path, depth) = found.locate(key, self.index)?;
                let package = || {
                    (
                        Package::new(path, key.clone(), depth, crate::store::Location::of(key).stat()),
                        Beside::default(),
                    )
                };
                Some(&mut self.placed.loose.entry(key.clone()).or_insert_with(package).1)
            }
            _ => None,
        }
    }

    fn expect(&mut self, found: &Found, key: &Path, place: Place) {
        let Some((path, depth)) = found.locate(key, self.index) else { return };
        let record = MemberPath::new(file_name(&found.key));
        let finding =
            || place.finding(&record, Code::PackageMissing, "a record names it, and it is not there");
        let mention = || Mention { finding: finding(), reach: found.reach(self.index).into() };
        let package =
            || Package { named_by: Some(Arc::new(mention())), ..Package::absent(path, key.into(), depth) };
        self.placed.absent.entry(key.into()).or_insert_with(package);
    }

    /// Whether a zip that was migrated from an archive of this name lies at its place, or is the only one in reach.
    fn is_replaced(&self, found: &Found, key: &Path) -> bool {
        let beside = without_extension(key).with_added_extension("zip");
        let zip = match self.index.named(&beside, found.reach(self.index)) {
            [only] => only,
            _ => &*beside,
        };
        let source = || {
            let bytes = Source::read_all(&receipt::path_for(zip), limits::RECEIPT_BYTES, self.meter).ok()?;
            Some(Receipt::parse(&bytes).ok()?.source.file.name.to_vec())
        };
        // A zip whose own source a line names by its path does not stand for a second one.
        let is_taken = zip != beside
            && !self.index.claims_on(&zip.with_file_name(key.file_name().unwrap_or_default())).is_empty();
        self.index.is_migrated(zip) && !is_taken && source().as_deref() == Some(file_name(key))
    }

    /// Returns why it is passed over, if it is.
    fn place_receipt(&mut self, found: &Found) -> Option<&'static str> {
        let zip = zip_of(&found.key);
        if let Some(archive) = self.index.archive(&zip) {
            self.of_package(archive).receipt = Some(found.path.clone());
            return None;
        }
        // A migration names its receipt just before its zip.
        if Container::promised_by(&zip).is_some() && is_gone(&zip) && is_gone(&partial_path(&zip)) {
            self.expect(found, &zip, Place::Unknown);
        }
        Some(NAMES_NOTHING)
    }

    /// Returns why it, or a part of it, is passed over.
    fn place_record(&mut self, found: &Found, record: &Outside) -> Option<&'static str> {
        let Targets { subject, lines } = targets::of(found, record, self.index);
        if let Some(beside) = subject.as_ref().and_then(|subject| self.beside(found, subject)) {
            beside.has_list = true;
            beside.findings.extend(record.findings.iter().cloned());
            beside.witnesses.extend(lines.is_none().then(|| record.witness.clone()));
        }
        let lines = lines?;
        let mut members: BTreeMap<usize, Vec<Claim>> = BTreeMap::new();
        for (claim, target) in record.witness.claims.iter().zip(&lines) {
            match target {
                Target::Member(package, member) => members
                    .entry(*package)
                    .or_default()
                    .push(Claim { name: member.bytes().into(), ..claim.clone() }),
                Target::Gone(key) if !self.is_replaced(found, key) => {
                    // One row stands for the files of a folder that is gone.
                    let folder = key
                        .parent()
                        .filter(|folder| Container::promised_by(key).is_none() && is_gone(folder));
                    self.expect(found, folder.unwrap_or(key), claim.place);
                }
                target => {
                    self.beside(found, target).into_iter().for_each(|beside| beside.add_claim(record, claim))
                }
            }
        }
        for (package, claims) in members {
            self.of_package(package).add_member_claims(record, claims);
        }
        if subject.is_none() && self.share_faults(found, record, &lines) {
            Some("a record with parts that cannot be read")
        } else if subject.is_none() && !lines.iter().any(Target::can_be_checked) {
            Some(NAMES_NOTHING)
        } else {
            lines.contains(&Target::Unknown).then_some("a record with lines that name nothing here")
        }
    }

    /// A line that cannot be read may have been meant for any package in reach that no other line names.
    /// Returns whether there is such a line.
    fn share_faults(&mut self, found: &Found, record: &Outside, lines: &[Target]) -> bool {
        let faults: Vec<Finding> = record
            .findings
            .iter()
            .filter(|finding| finding.verdict().is_failure())
            .take(MOST_SHARED)
            .cloned()
            .collect();
        if faults.is_empty() {
            return false;
        }
        let named: Set<usize> = lines.iter().filter_map(Target::package).collect();
        named.iter().for_each(|&package| {
            self.of_package(package).findings.extend(faults.iter().map(Finding::as_warning))
        });

        let is_here =
            |package: &Package| package.key.parent() == Some(found.folder()) && !package.is_folder();
        let is_lost = lines.is_empty() && record.subject.as_deref().is_none_or(beside::may_be_record);
        let goes_deeper =
            record.is_list && (is_lost || named.iter().any(|&package| !is_here(self.index.package(package))));
        let earlier = self.faulty_lists.entry((found.folder().into(), goes_deeper)).or_default();
        *earlier += 1;
        if *earlier <= MOST_SHARED
            && (record.is_list || faults.iter().any(|fault| fault.verdict() == Verdict::Unreadable))
        {
            for (package, _) in self
                .index
                .packages_below(found.reach(self.index))
                .filter(|(index, package)| !named.contains(index) && (goes_deeper || is_here(package)))
            {
                self.of_package(package).findings.extend(faults.iter().cloned());
            }
        }
        true
    }
}
