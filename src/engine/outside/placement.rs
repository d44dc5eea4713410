//! Ties each line of an outside record to what it speaks of: an archive, a member of an unpacked package,
//! a loose file, or something that is gone.

use std::{
    collections::BTreeMap,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Found,
    anchor::Anchor,
    index::{Index, zip_of},
    names_archive,
};
use crate::{
    container::Container,
    engine::{Collection, Package, collection::is_gone},
    migrate::partial_path,
    model::{Code, Fault, Finding, Map, MemberPath, Set, Verdict, file_name},
    report::PassedOver,
    standard::{
        Claim, Place, Witness,
        beside::{self, Beside, Outside},
    },
};

#[derive(Clone, PartialEq)]
enum Target {
    Archive(usize),
    Member(usize, MemberPath),
    Loose(PathBuf),
    Gone(PathBuf),
    Unknown,
}

#[derive(Default)]
pub struct Placement {
    /// By the package's index.
    besides: Map<usize, Beside>,
    /// By key.
    loose: BTreeMap<PathBuf, (Package, Beside)>,
    absent: BTreeMap<PathBuf, Package>,
    passed_over: Vec<PassedOver>,
}

impl Found {
    /// The path and the depth that the search would give this key, if it lies in the searched folder.
    fn locate(&self, key: &Path) -> Option<(PathBuf, usize)> {
        let [path, root] = [&self.path, &self.key].map(|path| path.ancestors().nth(self.depth));
        let relative = key.strip_prefix(root?).ok().filter(|_| self.depth > 0)?;
        Some((path?.join(relative), relative.components().count()))
    }

    /// The folder below which a base name is sought. Lists in a folder of their own speak of the folders beside it.
    fn reach(&self) -> &Path {
        let (folder, name) = (self.folder(), file_name(self.folder()));
        folder.parent().filter(|_| beside::may_be_record(name) || name == b"manifests").unwrap_or(folder)
    }

    fn targets(&self, claims: &[Claim], anchor: &Anchor, index: &Index) -> Vec<Target> {
        let mut spellings: Map<Vec<u8>, Set<MemberPath>> = Map::default();
        for path in claims.iter().map(beside::claimed_path) {
            spellings.entry(path.name().into()).or_default().insert(path);
        }
        let target = |claim: &Claim| {
            let key = anchor.place(claim).filter(|key| *key != self.key)?;
            if let Some(archive) = index.archive(&key) {
                return Some(Target::Archive(archive));
            }
            if let Some((package, member)) = index.folder_around(&key) {
                return Some(Target::Member(package, member));
            }
            let folded = |path: &Path| index.folded(path.as_os_str().as_bytes());
            let alike = index.named(file_name(&key), self.reach());
            let mut respelled =
                alike.iter().filter(|&&archive| folded(&index.package(archive).key) == folded(&key));
            let is_unique =
                alike.len() == 1 && spellings.get(file_name(&key)).is_none_or(|paths| paths.len() == 1);
            let stand_in = respelled
                .next()
                .filter(|_| respelled.next().is_none())
                .or(alike.first().filter(|_| is_unique));
            let is_in_scope = self.locate(&key).is_some();
            match stand_in {
                // An absolute path that still exists is where this copy was taken from.
                Some(&archive)
                    if (claim.name.starts_with(b"/") && !key.starts_with(self.folder())) || !key.exists() =>
                {
                    Some(Target::Archive(archive))
                }
                _ if !is_in_scope => None,
                _ if key.is_file() => Some(Target::Loose(key)),
                // It may be any of them.
                _ if !alike.is_empty() && !anchor.is_found => None,
                _ => is_gone(&key).then_some(Target::Gone(key)),
            }
        };
        claims.iter().map(|claim| target(claim).unwrap_or(Target::Unknown)).collect()
    }
}

impl Placement {
    pub fn blame_folder(&mut self, index: &Index, folder: &Path, error: &io::Error) {
        let fault =
            Fault::io(format!("its folder cannot be searched for checksum lists and receipts: {error}"));
        for &package in
            index.below(folder).iter().filter(|&&package| index.package(package).key.parent() == Some(folder))
        {
            self.besides.entry(package).or_default().findings.push(fault.clone().into());
        }
    }

    pub fn place(&mut self, index: &Index, found: &Found) {
        let is_used = match &found.record {
            Some(record) => self.place_record(index, found, record),
            None => self.place_receipt(index, found),
        };
        if !is_used {
            self.pass_over(found, "a record that names no package here");
        }
    }

    pub fn finish(self, collection: &mut Collection) {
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

    fn pass_over(&mut self, found: &Found, reason: &'static str) {
        self.passed_over.extend((found.depth > 0).then(|| PassedOver { path: found.path.clone(), reason }));
    }

    /// Where the claims on a whole file go.
    fn beside(&mut self, found: &Found, target: &Target) -> Option<&mut Beside> {
        match target {
            Target::Archive(archive) => Some(self.besides.entry(*archive).or_default()),
            Target::Loose(key) => {
                let (path, depth) = found.locate(key)?;
                let package = || (Package::new(path, key.clone(), depth, key.metadata()), Beside::default());
                Some(&mut self.loose.entry(key.clone()).or_insert_with(package).1)
            }
            _ => None,
        }
    }

    fn expect(&mut self, found: &Found, key: &Path, place: Place) {
        let Some((path, depth)) = found.locate(key) else { return };
        let record = MemberPath::new(file_name(&found.key));
        let finding =
            || place.finding(&record, Code::PackageMissing, "a record names it, and it is not there");
        let package =
            || Package { named_by: Some(Arc::new(finding())), ..Package::absent(path, key.into(), depth) };
        self.absent.entry(key.into()).or_insert_with(package);
    }

    /// Returns whether its zip is there.
    fn place_receipt(&mut self, index: &Index, found: &Found) -> bool {
        let zip = zip_of(&found.key);
        if let Some(archive) = index.archive(&zip) {
            self.besides.entry(archive).or_default().receipt = Some(found.path.clone());
            return true;
        }
        // A migration names its receipt just before its zip.
        if Container::promised_by(&zip).is_some() && is_gone(&zip) && is_gone(&partial_path(&zip)) {
            self.expect(found, &zip, Place::Unknown);
        }
        false
    }

    /// Returns whether it speaks of anything that is there.
    fn place_record(&mut self, index: &Index, found: &Found, record: &Outside) -> bool {
        let claims = &record.witness.claims;
        let anchor =
            Anchor::find(found.folder(), claims, |path| index.archive(path).is_some() || path.exists());
        let mut targets = found.targets(claims, &anchor, index);
        let names_archives = targets.iter().any(|target| matches!(target, Target::Archive(_)));
        let has_one_name = !claims.is_empty() && claims.iter().all(|claim| claim.name == claims[0].name);
        let names_one_archive = has_one_name && names_archive(&claims[0]);

        let namesake =
            record.subject.as_ref().map(|subject| found.folder().join(MemberPath::new(subject).as_path()));
        let by_stem = |stem: &Path| {
            index.with_stem(stem).filter(|_| !names_archives && !anchor.is_found && !names_one_archive)
        };
        let subject = namesake.as_ref().and_then(|key| match index.archive(key).or_else(|| by_stem(key)) {
            Some(archive) => Some(Target::Archive(archive)),
            None => key.is_file().then(|| Target::Loose(key.clone())),
        });
        if let Some(subject) = &subject
            && let Some(beside) = self.beside(found, subject)
        {
            beside.has_list = true;
            beside.findings.extend(record.findings.iter().cloned());
            let is_lone_digest = has_one_name && record.subject.as_deref() == Some(&claims[0].name);
            // An archive may have been renamed together with its list.
            let is_renamed = names_one_archive && matches!(subject, Target::Archive(_));
            if !targets.contains(subject) && (is_lone_digest || is_renamed) {
                targets.fill(subject.clone());
            } else if !names_archives && matches!(subject, Target::Archive(_)) {
                beside.witnesses.push(Witness::clone(&record.witness));
                return true;
            }
        }

        let is_used = subject.is_some()
            || targets.iter().any(|target| !matches!(target, Target::Gone(_) | Target::Unknown));
        // Otherwise it may list the members of some package elsewhere.
        let lists_this_folder = is_used || claims.iter().all(names_archive);
        let mut members: BTreeMap<usize, Vec<Claim>> = BTreeMap::new();
        for (claim, target) in claims.iter().zip(&targets) {
            match target {
                Target::Member(package, member) => members
                    .entry(*package)
                    .or_default()
                    .push(Claim { name: member.bytes().into(), ..claim.clone() }),
                Target::Gone(key) if lists_this_folder && !index.is_replaced(key) => {
                    // One row stands for all the files of a folder that is gone.
                    let gone = key
                        .ancestors()
                        .take_while(|path| is_gone(path))
                        .last()
                        .filter(|_| !names_archive(claim));
                    self.expect(found, gone.unwrap_or(key), claim.place);
                }
                target => {
                    let Some(beside) = self.beside(found, target) else { continue };
                    beside.add_claim(record, claim);
                }
            }
        }
        for (package, claims) in members {
            let beside = self.besides.entry(package).or_default();
            beside.has_list |= record.is_list;
            beside.findings.extend(claims.iter().flat_map(|claim| record.findings_on(claim)).cloned());
            beside.witnesses.push(Witness {
                record: record.name.clone(),
                claims,
                guessed: record.witness.guessed,
                spellings: record.witness.spellings.clone(),
                ..Witness::default()
            });
        }
        if subject.is_none() {
            self.share_faults(index, found, record, &targets);
        }
        is_used
    }

    /// A line that cannot be read may have been meant for any package in reach that no other line names.
    fn share_faults(&mut self, index: &Index, found: &Found, record: &Outside, targets: &[Target]) {
        let faults: Vec<Finding> = record
            .findings
            .iter()
            .filter(|finding| finding.verdict().is_failure())
            .take(3)
            .cloned()
            .collect();
        if faults.is_empty() {
            return;
        }
        self.pass_over(found, "a record with parts that cannot be read");
        let named: Set<usize> = targets
            .iter()
            .filter_map(|target| match target {
                Target::Archive(package) | Target::Member(package, _) => Some(*package),
                _ => None,
            })
            .collect();
        let is_here = |package: usize| index.package(package).key.parent() == Some(found.folder());
        let is_for_one_file = record.subject.as_ref().is_some_and(|subject| subject.contains(&b'.'));
        let is_lost = targets.is_empty() && !is_for_one_file;
        let goes_deeper = record.is_list && (is_lost || !named.iter().all(|&package| is_here(package)));
        let is_unreadable = faults.iter().any(|fault| fault.verdict() < Verdict::Damaged);
        for &package in index.below(found.reach()) {
            let could_be_meant = goes_deeper
                || (is_here(package)
                    && !index.package(package).is_folder()
                    && (record.is_list || is_unreadable));
            if named.contains(&package) {
                self.besides
                    .entry(package)
                    .or_default()
                    .findings
                    .extend(faults.iter().map(Finding::as_warning));
            } else if could_be_meant {
                self.besides.entry(package).or_default().findings.extend(faults.iter().cloned());
            }
        }
    }
}
