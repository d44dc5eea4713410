//! Holds a search against the ledger and the records: what is there to be read, and what should be there and is not.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    collection::{Absentee, Collection, Form, Package, Role, Root, UntiedList},
    engine::{Engine, Error, item::Item, knowledge::Knowledge, schedule::LastAudit},
    judge::{self, Expectation, Purpose},
    ledger::{Fate, PackageState},
    model::{Digest, Map, Set, file_name},
    standard::Check,
    store::Location,
    threads::{Control, Cores, Meter},
};

/// Something that is there.
pub struct Entry<'c> {
    pub item: Item<'c>,
    /// None if it is new to the ledger.
    pub last: Option<LastAudit>,
}

/// Something that should be there, and is not.
pub struct Gone {
    /// With the lines that name it.
    pub package: Package,
    pub expectation: Expectation,
    pub last: Option<LastAudit>,
    /// The files that its record means if they have its digest.
    pub namesakes: Arc<[PathBuf]>,
}

/// A known loose file whose folder has become a package.
pub struct Enclosed<'c> {
    pub state: PackageState,
    pub file: Package,
    pub around: &'c Package,
}

#[derive(Default)]
pub struct Worklist<'c> {
    pub entries: Vec<Entry<'c>>,
    pub gone: Vec<Gone>,
    pub enclosed: Vec<Enclosed<'c>>,
    /// What was never seen, and is called for no more.
    pub released: Vec<PathBuf>,
    /// Vacated paths that a list names, and its digests. They are kept, so that the list may be added to later.
    pub excused: Vec<(PathBuf, Vec<Digest>)>,
    /// Known unpacked packages that have lost their marks and now hold other packages.
    pub dissolved: Vec<Package>,
    /// The lists of which nothing is there or was ever known.
    pub untied_lists: Vec<&'c UntiedList>,
}

struct Builder<'a, 'c> {
    collection: &'c Collection,
    knowledge: &'a Knowledge,
    purpose: Purpose,
    packages: Map<&'c Path, usize>,
    list: Worklist<'c>,
    /// The paths that are among the entries or the gone, other than those that the search found.
    expected: Set<PathBuf>,
    /// Those that have only ever been missing, and that are not yet known to be called for still.
    never_seen: Map<PathBuf, PackageState>,
    /// The names and digests that lines without a file have, and the known paths that had them and are gone.
    departed: Map<(Vec<u8>, Digest), Vec<PathBuf>>,
}

/// The roots that lie in no other.
pub fn outermost(roots: &[Root]) -> Vec<&Root> {
    let mut sorted: Vec<&Root> = roots.iter().collect();
    sorted.sort_by_key(|root| &root.key);
    sorted.dedup_by(|inner, outer| inner.key.starts_with(&outer.key));
    sorted
}

fn form_of(state: &PackageState) -> Form {
    if state.is_loose { Form::Loose } else { Form::Package }
}

fn all_absentees(collection: &Collection) -> impl Iterator<Item = &Absentee> {
    collection.absentees.iter().chain(collection.untied_lists.iter().flat_map(|list| &list.absentees))
}

impl Engine {
    pub(in crate::engine) fn worklist<'c>(
        &self,
        collection: &'c Collection,
        knowledge: &mut Knowledge,
        purpose: Purpose,
        control: &Control,
    ) -> Result<Worklist<'c>, Error> {
        let mut builder = Builder::new(collection, knowledge, purpose);
        builder.add_known()?;
        let Builder { packages, list, expected, never_seen, departed, .. } = builder;
        let newcomers = list.entries.iter().filter(|entry| entry.last.is_none() && entry.item.is_content());
        self.meet_newcomers(knowledge, collection, newcomers.map(|entry| &entry.item).collect(), control)?;
        let mut builder =
            Builder { collection, knowledge, purpose, packages, list, expected, never_seen, departed };
        builder.add_named()?;
        builder.add_relocated()?;
        builder.add_never_seen(&Meter::new(&control.without_progress(), &Cores::new(1), 0));
        builder.add_packages_around_roots()?;
        builder.drop_what_needs_no_reading(self.settings.ledger.is_some());
        Ok(builder.list)
    }
}

impl<'a, 'c> Builder<'a, 'c> {
    fn new(collection: &'c Collection, knowledge: &'a Knowledge, purpose: Purpose) -> Self {
        let items =
            collection.packages.iter().map(Item::Package).chain(collection.loose.iter().map(Item::Loose));
        let lines = all_absentees(collection).flat_map(|absentee| {
            let digests = absentee.package.beside().whole.iter().filter_map(|claim| claim.digest());
            digests.map(|digest| ((file_name(&absentee.package.key).to_vec(), digest.clone()), Vec::new()))
        });
        Self {
            collection,
            knowledge,
            purpose,
            packages: collection
                .packages
                .iter()
                .enumerate()
                .map(|(index, package)| (&*package.key, index))
                .collect(),
            list: Worklist {
                entries: items.map(|item| Entry { item, last: None }).collect(),
                ..Worklist::default()
            },
            expected: Set::default(),
            never_seen: Map::default(),
            departed: lines.collect(),
        }
    }

    /// The position among the entries of what the search found at this key.
    fn found(&self, key: &Path) -> Option<usize> {
        let loose = || Some(self.collection.packages.len() + self.collection.find_loose(key)?);
        self.packages.get(key).copied().or_else(loose)
    }

    fn found_package_around(&self, key: &Path) -> Option<&'c Package> {
        let index = key.ancestors().skip(1).find_map(|folder| self.packages.get(folder))?;
        Some(&self.collection.packages[*index]).filter(|package| package.is_folder() && !package.is_blocked())
    }

    /// What should be at a key under a root, unless that is excluded.
    fn place(&self, root: &Root, state: &PackageState, key: &Path) -> Option<Package> {
        let package = Package::expected(root, key, form_of(state))?;
        let may_be_folder = package.form == Form::Package && package.container.is_none();
        (!self.collection.exclusions.covers(key, package.depth, may_be_folder)).then_some(package)
    }

    /// Takes something that the search did not find, as an entry if it is there after all.
    fn expect(&mut self, gone: Gone) {
        if !self.expected.insert(gone.package.key.clone()) {
            return;
        }
        if gone.package.is_gone() {
            self.list.gone.push(gone);
        } else {
            let item = Item::Recalled(Box::new(gone.package.refreshed()));
            self.list.entries.push(Entry {
                item,
                last: gone.last.filter(|_| matches!(gone.expectation, Expectation::Known)),
            });
        }
    }

    fn add_known(&mut self) -> Result<(), Error> {
        let Some(ledger) = self.knowledge.ledger.as_ref() else { return Ok(()) };
        let named: Map<&Path, &Absentee> =
            all_absentees(self.collection).map(|absentee| (&*absentee.package.key, absentee)).collect();
        for root in outermost(&self.collection.roots) {
            ledger.for_each_state_under(&root.key, |state| {
                match self.found(&state.path) {
                    Some(index) if state.is_known() => self.note_found(index, &state),
                    Some(_) => {}
                    None => self.note_not_found(root, named.get(&*state.path).copied(), state),
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(())
    }

    fn note_found(&mut self, index: usize, state: &PackageState) {
        let entry = &mut self.list.entries[index];
        entry.last = Some(LastAudit::of(state));
        // An archive without an extension no longer looks like one once its first bytes are lost.
        if let (Item::Loose(file), Form::Package) = (&entry.item, form_of(state)) {
            let package = Package { form: Form::Package, ..self.collection.as_package(file) };
            entry.item = Item::Recalled(Box::new(package.refreshed()));
        }
    }

    fn note_not_found(&mut self, root: &Root, absentee: Option<&Absentee>, state: PackageState) {
        if absentee.is_none() && !self.departed.is_empty() {
            self.note_departure(&state);
        }
        let Some(mut package) = self.place(root, &state, &state.path).filter(|_| state.is_expected()) else {
            return;
        };
        package.beside = absentee.and_then(|absentee| absentee.package.beside.clone());
        if state.was_never_seen() {
            self.never_seen.insert(state.path.clone(), state);
        } else if let Some(around) = self.found_package_around(&state.path).filter(|_| state.is_loose) {
            self.list.enclosed.push(Enclosed { state, file: package, around });
        } else {
            let last = Some(LastAudit::of(&state));
            self.expect(Gone { package, expectation: Expectation::Known, last, namesakes: Arc::default() });
        }
    }

    /// A list may name it by an older path.
    fn note_departure(&mut self, state: &PackageState) {
        for digest in &state.checksums {
            if let Some(paths) = self.departed.get_mut(&(file_name(&state.path).to_vec(), digest.clone())) {
                paths.push(state.path.clone());
            }
        }
    }

    fn add_named(&mut self) -> Result<(), Error> {
        let collection = self.collection;
        collection.absentees.iter().try_for_each(|absentee| self.add_absentee(absentee))?;
        for list in &collection.untied_lists {
            let mut is_tied = false;
            for absentee in &list.absentees {
                let state = self.knowledge.ask(|ledger| ledger.state(&absentee.package.key))?;
                is_tied |= state.is_some_and(|state| state.fate != Fate::Released)
                    || !absentee.package.is_gone()
                    || self.is_accounted_for(absentee)?;
            }
            match is_tied {
                true => list.absentees.iter().try_for_each(|absentee| self.add_absentee(absentee))?,
                false => self.list.untied_lists.push(list),
            }
        }
        Ok(())
    }

    fn add_absentee(&mut self, absentee: &Absentee) -> Result<(), Error> {
        if absentee.package.is_gone() && self.is_accounted_for(absentee)? {
            return self.note_excuse(absentee);
        }
        let last = self.never_seen.remove(&absentee.package.key).map(|state| LastAudit::of(&state));
        let (package, mut namesakes) = (absentee.package.clone(), absentee.namesakes.clone());
        // The line may mean what has moved away from its path, which was never held against it.
        let heir = self.knowledge.ask(|ledger| match ledger.state(&package.key)? {
            Some(state) if state.fate == Fate::Moved => self.knowledge.last_found(ledger, &state),
            _ => Ok(None),
        })?;
        if let Some(heir) = heir {
            namesakes = namesakes.iter().cloned().chain([heir.path]).collect();
        }
        self.expect(Gone { package, expectation: Expectation::Named, last, namesakes });
        Ok(())
    }

    fn note_excuse(&mut self, absentee: &Absentee) -> Result<(), Error> {
        let is_only_named = |state: &PackageState| state.predecessor.is_none();
        if self.never_seen.get(&absentee.package.key).is_some_and(is_only_named) {
            self.never_seen.remove(&absentee.package.key);
            self.list.released.push(absentee.package.key.clone());
        }
        let claims = &absentee.package.beside().whole;
        let digests: Vec<Digest> = claims.iter().filter_map(|claim| claim.digest().cloned()).collect();
        let is_news = |state: PackageState| {
            !state.is_expected() && state.checksums.is_empty() && judge::is_excused(&state, claims)
        };
        if !digests.is_empty()
            && self.knowledge.ask(|ledger| ledger.state(&absentee.package.key))?.is_some_and(is_news)
        {
            self.list.excused.push((absentee.package.key.clone(), digests));
        }
        Ok(())
    }

    /// Whether the ledger knows what became of what a line names, or reports its loss under another path.
    fn is_accounted_for(&self, absentee: &Absentee) -> Result<bool, Error> {
        let Package { key, depth, .. } = &absentee.package;
        let claims = &absentee.package.beside().whole;
        let has_departed = |digest: &Digest| {
            let paths = self.departed.get(&(file_name(key).to_vec(), digest.clone()));
            paths.is_some_and(|paths| paths.iter().any(|path| path.starts_with(&absentee.reach)))
        };
        if claims.iter().filter_map(|claim| claim.digest()).any(has_departed) {
            return Ok(true);
        }
        self.knowledge.ask(|ledger| {
            if ledger.state(key)?.is_some_and(|state| !state.is_known() && judge::is_excused(&state, claims))
            {
                return Ok(true);
            }
            for old in self.knowledge.old_paths_of(key).iter().filter(|old| Location::of(old).is_gone()) {
                if ledger
                    .state(old)?
                    .is_some_and(|state| state.is_known() || judge::is_excused(&state, claims))
                {
                    return Ok(true);
                }
            }
            // The row of an unpacked package stands for its members.
            for folder in key.ancestors().skip(1).take(*depth) {
                let stands_for_it = |state: PackageState| {
                    !state.is_loose && (state.is_known() || judge::is_excused(&state, claims))
                };
                if ledger.state(folder)?.is_some_and(stands_for_it) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn add_relocated(&mut self) -> Result<(), Error> {
        for gone in relocated(self.collection, self.knowledge)? {
            let key = &gone.package.key;
            let last = self.never_seen.remove(key).map(|state| LastAudit::of(&state));
            if self.found_package_around(key).is_none() && !is_reported_at_old_path(&gone, self.knowledge) {
                self.expect(Gone { last, ..gone });
            }
        }
        Ok(())
    }

    /// What a list named stays missing until that is corrected. Losing the list too is no correction.
    fn add_never_seen(&mut self, meter: &Meter) {
        for (key, state) in std::mem::take(&mut self.never_seen) {
            let is_named_by_record = !state.failed.is_empty() && state.predecessor.is_none();
            let is_withdrawn = !is_named_by_record
                || state.failed.iter().all(|check| self.knowledge.is_withdrawn(check, meter));
            let package = self.collection.roots.iter().find_map(|root| self.place(root, &state, &key));
            // What the user accepts by name is retired, and so stays excused.
            match package
                .filter(|package| !is_withdrawn || (self.purpose != Purpose::Audit && package.was_named()))
            {
                Some(package) => {
                    let last = Some(LastAudit::of(&state));
                    self.expect(Gone {
                        package,
                        expectation: Expectation::NamedBefore,
                        last,
                        namesakes: Arc::default(),
                    });
                }
                None => self.list.released.push(key),
            }
        }
    }

    /// A folder inside a known package has no baselines of its own, so the package is audited in its place.
    fn add_packages_around_roots(&mut self) -> Result<(), Error> {
        for root in outermost(&self.collection.roots) {
            let holds_package =
                || self.collection.packages.iter().any(|package| package.key.starts_with(&root.key));
            if self.found(&root.key).is_some() || Location::of(&root.key).is_gone() || holds_package() {
                continue;
            }
            for folder in root.key.ancestors().skip(1) {
                let state = self.knowledge.ask(|ledger| ledger.state(folder))?;
                if let Some(state) =
                    state.filter(|state| state.is_known() && !state.is_loose && state.baseline.is_some())
                {
                    let (package, last) = (Package::at(folder), Some(LastAudit::of(&state)));
                    self.expect(Gone {
                        package,
                        expectation: Expectation::Known,
                        last,
                        namesakes: Arc::default(),
                    });
                    break;
                }
            }
        }
        Ok(())
    }

    fn drop_what_needs_no_reading(&mut self, has_ledger: bool) {
        let is_recalled_folder =
            |entry: &Entry| matches!(&entry.item, Item::Recalled(package) if package.is_folder());
        if self.purpose != Purpose::Audit {
            let packages = &self.collection.packages;
            let holds_package =
                |entry: &Entry| packages.iter().any(|package| package.key.starts_with(entry.item.key()));
            let dissolved =
                self.list.entries.extract_if(.., |entry| is_recalled_folder(entry) && holds_package(entry));
            self.list.dissolved =
                dissolved.map(|entry| entry.item.package(self.collection).into_owned()).collect();
        }
        let folders: Set<PathBuf> = self
            .list
            .entries
            .iter()
            .filter(|entry| is_recalled_folder(entry))
            .map(|entry| entry.item.key().into())
            .collect();
        self.list.entries.retain(|entry| match entry.item {
            Item::Loose(file) if file.role == Role::Ours => false,
            Item::Loose(file) if entry.last.is_none() && !file.is_listed() => {
                let is_member =
                    !folders.is_empty() && file.key.ancestors().any(|folder| folders.contains(folder));
                has_ledger && file.is_content() && !is_member
            }
            _ => true,
        });
    }
}

/// What should have come along with its folder to one of the collection's PATHs, and is not in the search.
pub fn relocated(collection: &Collection, knowledge: &Knowledge) -> Result<Vec<Gone>, Error> {
    let (mut all, meter) = (Vec::new(), Meter::new(&Control::default(), &Cores::new(1), 0));
    let packages =
        std::cell::LazyCell::new(|| Set::from_iter(collection.packages.iter().map(|package| &*package.key)));
    let is_found = |key: &Path| collection.find_loose(key).is_some() || packages.contains(key);
    for root in outermost(&collection.roots).into_iter().filter(|_| knowledge.number_of_relocations() > 0) {
        for (key, old) in knowledge.expected_by_relocation(&root.key, &is_found)? {
            let is_only_named = old.was_never_seen() && old.baseline.is_none();
            let is_withdrawn =
                |check: &Check| knowledge.is_withdrawn(&check.carried(&old.path, &key), &meter);
            if is_only_named && old.failed.iter().all(is_withdrawn) {
                continue;
            }
            let package = Package::expected(root, &key, form_of(&old));
            let is_excluded = |package: &Package| {
                collection.exclusions.covers(
                    &key,
                    package.depth,
                    package.container.is_none() && !old.is_loose,
                )
            };
            if let Some(package) = package.filter(|package| !is_excluded(package)) {
                all.push(Gone {
                    package,
                    expectation: Expectation::Relocated(Box::new(old)),
                    last: None,
                    namesakes: Arc::default(),
                });
            }
        }
    }
    Ok(all)
}

/// One loss gets one row, so where the old folder lies under the same PATH, it is the old path's.
pub fn is_reported_at_old_path(gone: &Gone, knowledge: &Knowledge) -> bool {
    matches!(&gone.expectation, Expectation::Relocated(old) if knowledge.share_a_root(&old.path, &gone.package.key))
        && gone.package.is_gone()
}
