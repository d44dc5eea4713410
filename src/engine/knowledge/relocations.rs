//! Baselines follow a collection. A folder continues another if it holds packages of that one, which has vanished,
//! or if a link that led there now leads here. The old folder's paths are never retired by that.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::{
    collection::{Root, is_litter},
    engine::Error,
    ledger::{Fate, Ledger, LedgerFault, PackageState, Relocation, Transaction},
    model::{Kind, Map, Set},
    store::Location,
};

#[derive(Clone, Default)]
pub struct Relocations {
    /// By their new folder, oldest first.
    by_new: Map<PathBuf, Vec<Relocation>>,
    /// Those of earlier jobs, by their old folder.
    by_old: Map<PathBuf, Vec<Relocation>>,
    /// When this job began.
    started: Timestamp,
    /// By their new folder.
    suggested: Map<PathBuf, Vec<Relocation>>,
    unsaved: Vec<Relocation>,
    unsaved_links: Vec<(PathBuf, PathBuf)>,
    /// For an old and a new folder that hold one package, the relocation that this would show.
    proposals: Map<(PathBuf, PathBuf), Option<Relocation>>,
}

/// Whether a folder is gone, or is as empty as a mount point without its disk.
pub fn has_vanished(folder: &Path) -> bool {
    let is_nothing = |name: &std::ffi::OsString| is_litter(name.as_encoded_bytes()) || name == "lost+found";
    match Location::of(folder).names() {
        Ok(names) => names.iter().all(is_nothing),
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}

/// The path at the same place under another folder.
fn carried(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
}

/// Whether a path of the old folder was expected there when the relocation was found.
fn was_expected(old: &PackageState, relocation: &Relocation) -> bool {
    let has_moved_since = old.fate == Fate::Moved && old.last_event() > relocation.time;
    let is_something = !old.was_never_seen() || old.baseline.is_some() || !old.failed.is_empty();
    (old.is_expected() || has_moved_since) && is_something && old.first_seen < relocation.time
}

/// Where a package of the old folder has turned up. A twin that was found elsewhere while the folder was still
/// there does not count, as it excused nothing then.
fn destination<'a>(old: &'a PackageState, relocation: &Relocation) -> Option<&'a PathBuf> {
    if old.fate == Fate::Moved {
        return old.successor.as_ref();
    }
    let counts = |path: &&PathBuf| {
        old.found > Some(relocation.time)
            || path.starts_with(&relocation.old)
            || path.starts_with(&relocation.new)
    };
    let is_still_gone = old.found > Some(old.last_seen);
    old.found_at.as_ref().filter(|path| is_still_gone && counts(path))
}

/// Whether a path has been put to another use since the relocation.
fn was_vacated_since(state: &PackageState, relocation: &Relocation) -> bool {
    !matches!(state.fate, Fate::Present | Fate::Released) && state.last_event() > relocation.time
}

impl Relocations {
    pub fn load(
        ledger: Option<&Transaction>,
        roots: &[Root],
        started: Timestamp,
    ) -> Result<Self, LedgerFault> {
        let mut relocations = Self { started, ..Self::default() };
        for relocation in ledger.map(Transaction::relocations).transpose()?.unwrap_or_default() {
            relocations.by_old.entry(relocation.old.clone()).or_default().push(relocation.clone());
            relocations.suppose(relocation);
        }
        let absolute: Vec<PathBuf> = roots.iter().map(|root| Location::of(&root.path).absolute()).collect();
        let folders: Set<&Path> = absolute.iter().flat_map(|path| path.ancestors()).collect();
        for folder in folders {
            relocations.follow_link(ledger, folder)?;
        }
        Ok(relocations)
    }

    /// Notes where a folder in a PATH leads, if it is a link or once was.
    fn follow_link(&mut self, ledger: Option<&Transaction>, folder: &Path) -> Result<(), LedgerFault> {
        let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else { return Ok(()) };
        if !Location::of(folder).stat().is_ok_and(|status| status.is_folder()) {
            return Ok(());
        }
        let (link, target) = (Location::of(parent).key().join(name), Location::of(folder).key());
        let before = ledger.map(|ledger| ledger.link_target(&link)).transpose()?.flatten();
        let is_link = Location::of(folder).stat_name().is_ok_and(|status| status.kind == Kind::Symlink);
        match before {
            Some(old) if old != target => {
                self.add(Relocation { new: target.clone(), old, time: self.started, by_link: true })
            }
            None if is_link => {}
            _ => return Ok(()),
        }
        self.unsaved_links.push((link, target));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.by_new.values().map(Vec::len).sum()
    }

    pub fn suppose(&mut self, relocation: Relocation) {
        self.by_new.entry(relocation.new.clone()).or_default().push(relocation);
    }

    /// It replaces those that were just found inside it, which were only moves within the collection.
    pub fn add(&mut self, relocation: Relocation) {
        if self.has(&relocation) {
            return;
        }
        let is_inside = |other: &mut Relocation| {
            other.new.starts_with(&relocation.new) && other.old.starts_with(&relocation.old)
        };
        for narrower in self.unsaved.extract_if(.., is_inside) {
            self.by_new.entry(narrower.new.clone()).or_default().retain(|other| *other != narrower);
        }
        self.unsaved.push(relocation.clone());
        self.suppose(relocation);
    }

    fn has(&self, relocation: &Relocation) -> bool {
        self.by_new.get(&relocation.new).is_some_and(|known| known.contains(relocation))
    }

    pub fn save(&mut self, ledger: &Transaction) -> Result<(), LedgerFault> {
        self.unsaved.drain(..).try_for_each(|relocation| ledger.note_relocation(&relocation))?;
        self.unsaved_links
            .drain(..)
            .try_for_each(|(link, target)| ledger.note_link(&link, &target, self.started))
    }

    /// The relocations that a path lies in, innermost and latest first, each with the old path.
    fn around<'a>(&'a self, key: &'a Path) -> impl Iterator<Item = (&'a Relocation, PathBuf)> {
        let folders = key.ancestors().take(if self.by_new.is_empty() { 0 } else { usize::MAX });
        let relocations =
            folders.filter_map(|folder| self.by_new.get(folder)).flat_map(|all| all.iter().rev());
        relocations
            .filter_map(move |relocation| Some((relocation, carried(key, &relocation.new, &relocation.old)?)))
    }

    pub fn is_new_place_of(&self, key: &Path, old: &Path) -> bool {
        self.around(key)
            .any(|(relocation, _)| relocation.time == self.started && old.starts_with(&relocation.old))
    }

    /// The paths at the same place in the folders that its own continues, and in those that they continue.
    pub fn old_paths_of(&self, key: &Path) -> Vec<PathBuf> {
        let mut paths: Vec<(PathBuf, Timestamp)> =
            self.around(key).map(|(relocation, old)| (old, relocation.time)).collect();
        let mut next = 0;
        while let Some((path, time)) = paths.get(next).cloned() {
            for (relocation, old) in self.around(&path).filter(|(relocation, _)| relocation.time < time) {
                if paths.iter().all(|(known, _)| *known != old) {
                    paths.push((old, relocation.time));
                }
            }
            next += 1;
        }
        paths.into_iter().map(|(path, _)| path).collect()
    }

    /// Whether a lost package was continued in the folder around `key`, or in one that has vanished in its turn.
    /// It is then followed from there, since that knows what has become of it.
    pub fn has_moved_on(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<bool, LedgerFault> {
        let concerns =
            |relocation: &&Relocation| key.starts_with(&relocation.new) || has_vanished(&relocation.new);
        for relocation in self.since_last_seen(lost).filter(concerns) {
            let there = carried(&lost.path, &relocation.old, &relocation.new)
                .map(|path| ledger.state(&path))
                .transpose()?
                .flatten();
            if there.is_some_and(|there| !there.was_never_seen() || there.fate == Fate::Removed) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The relocations of a lost package's folder that earlier jobs have found since it was last seen.
    fn since_last_seen<'a>(&'a self, lost: &'a PackageState) -> impl Iterator<Item = &'a Relocation> {
        let relocations = lost.path.ancestors().filter_map(|folder| self.by_old.get(folder)).flatten();
        relocations.filter(|relocation| lost.last_seen < relocation.time)
    }

    /// The package at the same place in the old folder, if this path is yet to be held to its baseline.
    pub fn predecessor(
        &self,
        ledger: &Transaction,
        key: &Path,
        own: Option<&PackageState>,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let mut latest: Option<PackageState> = None;
        for (relocation, path) in self.around(key) {
            let Some(old) = ledger.state(&path)?.filter(|old| was_expected(old, relocation)) else {
                continue;
            };
            // Years later, a new file may take the name of one that went elsewhere.
            let is_still_sought = destination(&old, relocation).is_none() || relocation.time == self.started;
            let is_open = match own {
                Some(own) if own.is_known() => {
                    yields_to(own, &old, relocation) && !ledger.was_vacated_after(key, relocation.time)?
                }
                Some(own) if own.is_expected() => own.predecessor.is_none(),
                Some(own) => !was_vacated_since(own, relocation),
                None => true,
            };
            if is_still_sought && is_open && (relocation.by_link || Location::of(&path).is_gone()) {
                latest = latest.filter(|other| other.last_event() > old.last_event()).or(Some(old));
            }
        }
        Ok(latest)
    }

    /// The relocation around a path that continues the folder of a lost package.
    fn continuing<'a>(&'a self, lost: &PackageState, key: &'a Path) -> Option<&'a Relocation> {
        let mut relocations = self.around(key).map(|(relocation, _)| relocation);
        relocations
            .find(|relocation| lost.path.starts_with(&relocation.old) && lost.first_seen < relocation.time)
    }

    /// Packages of one content cannot be told apart, so those that should have come along are counted. Returns
    /// how many too few the new folder has, and the paths of those that it has.
    pub fn count_twins(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<Option<(usize, Vec<PathBuf>)>, LedgerFault> {
        let Some((relocation, content)) = self.continuing(lost, key).zip(lost.baseline) else {
            return Ok(None);
        };
        let twins = ledger.all_with_baseline(&content)?;
        let has_arrived = |twin: &&PackageState| {
            twin.path.starts_with(&relocation.new) && twin.is_known() && Location::of(&twin.path).is_taken()
        };
        let found: Vec<PathBuf> = twins.iter().filter(has_arrived).map(|twin| twin.path.clone()).collect();
        Ok(Some((self.twins_expected(&twins, relocation).saturating_sub(found.len()), found)))
    }

    /// How many of these packages of one content the old folder should have had.
    fn twins_expected(&self, twins: &[PackageState], relocation: &Relocation) -> usize {
        let is_due = |twin: &&PackageState| {
            let has_moved_within =
                destination(twin, relocation).is_some_and(|path| path.starts_with(&relocation.old));
            twin.path.starts_with(&relocation.old)
                && !twin.path.starts_with(&relocation.new)
                && was_expected(twin, relocation)
                && !has_moved_within
        };
        let (unseen, seen): (Vec<_>, Vec<_>) =
            twins.iter().filter(is_due).partition(|twin| twin.was_never_seen());
        // Those that never arrived in the old folder are counted in the folder before that.
        let earlier = unseen.iter().find_map(|twin| {
            let mut around = self.around(&twin.path).map(|(earlier, _)| earlier);
            around.find(|earlier| earlier.time < relocation.time)
        });
        let all = seen.len() + unseen.len();
        earlier.map_or(all, |earlier| self.twins_expected(twins, earlier).clamp(seen.len(), all))
    }

    /// Adds the relocation that is shown by a lost package which has turned up at `key`.
    pub fn discover(
        &mut self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<(), LedgerFault> {
        let mut suggested = key.ancestors().filter_map(|folder| self.suggested.get(folder)).flatten();
        let relocation = match suggested.find(|relocation| lost.path.starts_with(&relocation.old)).cloned() {
            Some(relocation) if self.continuing(lost, key).is_none() => Some(relocation),
            _ => self.propose(ledger, lost, key)?,
        };
        relocation.into_iter().for_each(|relocation| self.add(relocation));
        Ok(())
    }

    /// Keeps a relocation that only a name speaks for, in case some package's content bears it out.
    pub fn suggest(&mut self, relocation: Relocation) {
        let suggested = self.suggested.entry(relocation.new.clone()).or_default();
        if !suggested.contains(&relocation) {
            suggested.push(relocation);
        }
    }

    /// The relocation that it would show if `key` had the content of `lost`, unless that is known.
    pub fn propose(
        &mut self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<Option<Relocation>, LedgerFault> {
        let Some(folders) = lost.path.parent().zip(key.parent()) else { return Ok(None) };
        let has_left_twice = || self.since_last_seen(lost).any(|relocation| has_vanished(&relocation.new));
        if self.continuing(lost, key).is_some() || has_left_twice() {
            return Ok(None);
        }
        let pair = (folders.0.to_path_buf(), folders.1.to_path_buf());
        if !self.proposals.contains_key(&pair) {
            let widest = self.widest(ledger, lost, folders)?;
            self.proposals.insert(pair.clone(), widest);
        }
        Ok(self.proposals[&pair].clone())
    }

    /// Goes up from both folders while their names agree, the old one has vanished and the new one was unknown.
    fn widest(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        mut folders: (&Path, &Path),
    ) -> Result<Option<Relocation>, LedgerFault> {
        let mut widest = None;
        while has_vanished(folders.0) && !self.was_known(ledger, lost, folders)? {
            let (old, new) = folders;
            widest =
                Some(Relocation { new: new.into(), old: old.into(), time: self.started, by_link: false });
            match old.parent().zip(new.parent()).filter(|_| old.file_name() == new.file_name()) {
                Some(parents) => folders = parents,
                None => break,
            }
        }
        Ok(widest)
    }

    /// Whether the ledger knew anything in the new folder, other than what has come there from the old one.
    fn was_known(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        (old, new): (&Path, &Path),
    ) -> Result<bool, LedgerFault> {
        ledger.any_under(new, |state| {
            if !state.is_known() || state.first_seen >= self.started {
                return Ok(false);
            }
            let counterpart =
                carried(&state.path, new, old).map(|path| ledger.state(&path)).transpose()?.flatten();
            let has_come =
                counterpart.is_some() || state.predecessor.as_ref().is_some_and(|path| path.starts_with(old));
            Ok(state.first_seen <= lost.last_seen || !has_come)
        })
    }

    /// What should have come along to a path under `root`, and of which nothing is known there yet.
    pub fn expected_under(
        &self,
        ledger: &Ledger,
        root: &Path,
        is_found: &dyn Fn(&Path) -> bool,
    ) -> Result<Map<PathBuf, PackageState>, Error> {
        let mut by_old: Map<&Path, Vec<&Relocation>> = Map::default();
        for relocation in self.by_new.values().flatten() {
            by_old.entry(&relocation.old).or_default().push(relocation);
        }
        let mut expected = Map::default();
        for (old, mut all) in by_old {
            let concerns = |relocation: &&Relocation| {
                relocation.new.starts_with(root) || root.starts_with(&relocation.new)
            };
            if all.iter().any(concerns) {
                all.sort_by_key(|relocation| (relocation.time, &relocation.new));
                Successors::new(ledger, old, all)?.add_expected(ledger, root, is_found, &mut expected)?;
            }
        }
        Ok(expected)
    }
}

/// Whether a path's own baseline gives way to that of the old folder. It does if it was only taken because the
/// relocation had not been found yet, or if a link has made this the collection.
fn yields_to(own: &PackageState, old: &PackageState, relocation: &Relocation) -> bool {
    let has_news =
        old.baseline.is_some_and(|baseline| own.baseline != Some(baseline)) || !old.failed.is_empty();
    let is_weaker = match relocation.by_link {
        true => own.settled.is_none_or(|settled| settled < relocation.time),
        false => own.settled.is_none() && own.first_seen > old.last_seen,
    };
    has_news && is_weaker
}

/// The folders that continue one old folder. They have either shared it out, or are replicas of it.
struct Successors<'a> {
    old: &'a Path,
    relocations: Vec<&'a Relocation>,
    by_new: Map<&'a Path, usize>,
    /// For each, the others that hold some of the same packages.
    replicas: Vec<Set<usize>>,
}

impl<'a> Successors<'a> {
    fn new(ledger: &Ledger, old: &'a Path, relocations: Vec<&'a Relocation>) -> Result<Self, Error> {
        let mut replicas = vec![Set::default(); relocations.len()];
        // One that has vanished in its turn was an earlier stage of the same collection.
        let may_be_replica =
            |(_, relocation): &(usize, &&Relocation)| relocations.len() > 1 && !has_vanished(&relocation.new);
        let mut first_holders: Map<PathBuf, usize> = Map::default();
        for (index, relocation) in relocations.iter().enumerate().filter(may_be_replica) {
            ledger.for_each_state_under(&relocation.new, |state| {
                let Some(path) = carried(&state.path, &relocation.new, old).filter(|_| state.is_known())
                else {
                    return Ok(());
                };
                if ledger
                    .read(|ledger| ledger.state(&path))?
                    .is_some_and(|before| before.baseline == state.baseline)
                {
                    let first = *first_holders.entry(path).or_insert(index);
                    if relocations[first].new != relocation.new {
                        replicas[first].insert(index);
                        replicas[index].insert(first);
                    }
                }
                Ok::<_, Error>(())
            })?;
        }
        let by_new =
            relocations.iter().enumerate().map(|(index, relocation)| (&*relocation.new, index)).collect();
        Ok(Self { old, relocations, by_new, replicas })
    }

    /// Those in which a package of the old folder should be. What has turned up is expected only in the replicas
    /// of the folder that it is in.
    fn expecting(&self, old: &PackageState) -> Vec<usize> {
        let mut indices: Vec<usize> = match destination(old, self.relocations[0]) {
            Some(path) => {
                let holder = path.ancestors().find_map(|folder| self.by_new.get(folder));
                holder.into_iter().flat_map(|&holder| self.replicas[holder].iter().copied()).collect()
            }
            None => (0..self.relocations.len()).collect(),
        };
        indices.retain(|&index| was_expected(old, self.relocations[index]));
        indices.sort_unstable();
        indices
    }

    fn add_expected(
        &self,
        ledger: &Ledger,
        root: &Path,
        is_found: &dyn Fn(&Path) -> bool,
        expected: &mut Map<PathBuf, PackageState>,
    ) -> Result<(), Error> {
        ledger.for_each_state_under(self.old, |old| {
            let (mut open, mut accounted_for) = (Vec::new(), Vec::new());
            for index in self.expecting(&old) {
                let relocation = self.relocations[index];
                let Some(path) = carried(&old.path, self.old, &relocation.new) else { continue };
                if is_found(&path) {
                    accounted_for.push(index);
                    continue;
                }
                match ledger.read(|ledger| ledger.state(&path))? {
                    Some(state) if state.is_known() || was_vacated_since(&state, relocation) => {
                        accounted_for.push(index)
                    }
                    _ if path.starts_with(root)
                        && (relocation.by_link || Location::of(&old.path).is_gone()) =>
                    {
                        open.push((index, path))
                    }
                    _ => {}
                }
            }
            // One loss gets one row, unless each replica should have had its own.
            for (index, path) in open {
                if accounted_for.iter().all(|other| self.replicas[index].contains(other)) {
                    accounted_for.push(index);
                    expected.insert(path, old.clone());
                }
            }
            Ok(())
        })
    }
}
