//! What each line of an outside record speaks of.

use std::path::{Path, PathBuf};

use super::{Found, index::Index, names_archive};
use crate::{
    container::Container,
    engine::collection::is_gone,
    model::{Map, MemberPath, Set},
    standard::{
        Claim,
        beside::{Outside, claimed_path},
    },
};

#[derive(Clone, PartialEq)]
pub enum Target {
    /// A package's index.
    Archive(usize),
    /// In an unpacked package.
    Member(usize, MemberPath),
    Loose(PathBuf),
    Gone(PathBuf),
    /// The record itself, or an unpacked package as a whole.
    Nothing,
    /// Outside what was searched, or one of several files.
    Unknown,
}

impl Target {
    pub fn package(&self) -> Option<usize> {
        match self {
            Self::Archive(package) | Self::Member(package, _) => Some(*package),
            _ => None,
        }
    }

    /// Whether there is a file or a package to hold the line against.
    pub fn can_be_checked(&self) -> bool {
        matches!(self, Self::Archive(_) | Self::Member(..) | Self::Loose(_))
    }
}

pub struct Targets {
    /// The file that the record is named after.
    pub subject: Option<Target>,
    /// By claim; `None` if they are the members of the subject.
    pub lines: Option<Vec<Target>>,
}

struct Resolver<'a, 'c> {
    found: &'a Found,
    record: &'a Outside,
    index: &'a Index<'c>,
    reach: &'a Path,
}

pub fn of(found: &Found, record: &Outside, index: &Index) -> Targets {
    Resolver { found, record, index, reach: found.reach(index) }.resolve()
}

impl Resolver<'_, '_> {
    fn exists(&self, key: &Path) -> bool {
        self.index.is_package(key)
            || key.exists()
            || self.index.respelled(key).is_some_and(|key| key.exists())
    }

    /// What is at exactly this path.
    fn at(&self, key: &Path) -> Target {
        match (self.index.archive(key), self.index.folder_around(key)) {
            (Some(archive), _) => Target::Archive(archive),
            (_, Some((package, member))) => Target::Member(package, member),
            _ if key == self.found.key || self.index.is_package(key) => Target::Nothing,
            _ if self.found.locate(key, self.index).is_none() => Target::Unknown,
            _ if key.symlink_metadata().is_ok() => Target::Loose(key.into()),
            _ if is_gone(key) => Target::Gone(key.into()),
            _ => Target::Unknown,
        }
    }

    fn resolve(&self) -> Targets {
        let claims = &self.record.witness.claims;
        let anchor = self
            .found
            .anchor(claims, &|claim, base, key| self.exists(key) && self.may_mean(claim, base, key));
        let by_path = |claim| anchor.place(claim, &|key| self.exists(key));
        let keys: Vec<Option<PathBuf>> = claims.iter().map(by_path).collect();
        let mut lines: Vec<Target> =
            keys.iter().map(|key| key.as_ref().map_or(Target::Unknown, |key| self.at(key))).collect();
        let archives = lines.iter().filter(|target| matches!(target, Target::Archive(_))).count();
        self.seek_the_rest(&keys, anchor.found, &mut lines);
        self.settle(lines, archives, anchor.found)
    }

    /// Decides what the record as a whole is about. `archives` of its lines found one by their paths.
    fn settle(&self, mut lines: Vec<Target>, archives: usize, found: usize) -> Targets {
        let claims = &self.record.witness.claims;
        let only = claims.first().filter(|first| claims.iter().all(|claim| claim.name == first.name));
        let is_lone =
            only.is_some_and(|claim| self.record.subject.as_deref() == Some(claimed_path(claim).name()));
        let namesake = self
            .record
            .subject
            .as_ref()
            .map(|subject| self.found.folder().join(MemberPath::new(subject).as_path()));
        let mut subject = namesake.as_deref().and_then(|namesake| self.subject(namesake));
        match &subject {
            Some((_, subject)) if lines.contains(subject) => {}
            Some((key, subject)) if is_lone || only.is_some_and(|claim| was_renamed(claim, key)) => {
                lines.fill(subject.clone())
            }
            // A stem that they share says less than the list's own lines do.
            Some((key, _))
                if key.file_name() != namesake.as_deref().and_then(Path::file_name)
                    && (found >= 50 || only.is_some_and(names_archive)) =>
            {
                subject = None
            }
            Some((_, subject @ Target::Archive(_))) if 2 * archives <= claims.len() => {
                return Targets { subject: Some(subject.clone()), lines: None };
            }
            // Whatever its lines call it, the archive that it is named after is gone.
            None if !lines.iter().any(Target::can_be_checked)
                && !lines.contains(&Target::Unknown)
                && let Some(namesake) =
                    namesake.filter(|namesake| Container::promised_by(namesake).is_some()) =>
            {
                return Targets { subject: None, lines: Some(vec![self.at(&namesake); claims.len().min(1)]) };
            }
            _ => {}
        }
        let names_package = lines.iter().any(|target| target.package().is_some());
        let lists_this_folder = names_package
            || found >= 50
            || claims.iter().all(names_archive)
            || (is_lone && claims[0].name.contains(&b'.'))
            || subject.as_ref().is_some_and(|(_, subject)| lines.contains(subject))
            || (self.record.is_list && self.index.packages_below(self.reach).next().is_none());
        // Otherwise it lists the members of some package, and a file of a listed name is there by chance.
        if !lists_this_folder {
            lines.fill(Target::Unknown);
        }
        Targets { subject: subject.map(|(_, subject)| subject), lines: Some(lines) }
    }

    /// Tries another spelling, and then a base name that is unique on both sides.
    fn seek_the_rest(&self, keys: &[Option<PathBuf>], found: usize, lines: &mut [Target]) {
        let claims = &self.record.witness.claims;
        let mut spellings: Option<Map<Vec<u8>, Set<MemberPath>>> = None;
        for ((claim, key), line) in claims.iter().zip(keys).zip(lines) {
            let (Some(key), Target::Gone(_) | Target::Unknown) = (key, &line) else { continue };
            let (respelled, alike) = (self.index.respelled(key), self.index.named(key, self.reach));
            // An absolute path that still exists is where this copy was taken from.
            let is_origin = claim.name.starts_with(b"/") && !key.starts_with(self.reach);
            if (respelled.is_none() && alike.is_empty()) || (!is_origin && key.exists()) {
                continue;
            }
            let spellings = spellings.get_or_insert_with(|| {
                let mut spellings: Map<_, Set<_>> = Map::default();
                claims
                    .iter()
                    .map(claimed_path)
                    .for_each(|path| _ = spellings.entry(path.name().into()).or_default().insert(path));
                spellings
            });
            match (respelled, alike) {
                (Some(key), _) => *line = self.at(&key),
                (_, [only])
                    if spellings[claimed_path(claim).name()].len() == 1 && self.is_free(only, claim) =>
                {
                    *line = self.at(only)
                }
                (_, [_, _, ..]) if found == 0 => *line = Target::Unknown,
                _ => {}
            }
        }
    }

    /// A file further up that has a record of its own is not what a list in a folder of backups means.
    fn may_mean(&self, claim: &Claim, base: &Path, key: &Path) -> bool {
        let is_as_written = self.found.folder().join(claimed_path(claim).as_path()) == key;
        is_as_written
            || if base.starts_with(self.reach) {
                !self.is_another(key, claim)
            } else {
                self.index.claims_on(key).is_empty()
            }
    }

    /// A copy that has a record of its own does not stand in for a lost one, unless this list lies apart from all files.
    fn is_free(&self, key: &Path, claim: &Claim) -> bool {
        if self.reach == self.found.folder() {
            self.index.claims_on(key).is_empty()
        } else {
            !self.is_another(key, claim)
        }
    }

    /// Whether the file's own record gives it another digest than this line does.
    fn is_another(&self, key: &Path, claim: &Claim) -> bool {
        let Some(wanted) = &claim.digest else { return false };
        let mut digests = self.index.claims_on(key).iter().filter_map(|own| own.digest.as_ref());
        digests.any(|own| own.algorithm == wanted.algorithm && own != wanted)
    }

    fn subject(&self, namesake: &Path) -> Option<(PathBuf, Target)> {
        let key: PathBuf = match self.index.archive(namesake).is_some() || namesake.is_file() {
            true => namesake.into(),
            false => match self.index.named(namesake, self.reach) {
                [only] if self.reach != self.found.folder() && only.is_file() => only.into(),
                _ => self.index.with_stem(namesake)?.into(),
            },
        };
        Some(self.at(&key))
            .filter(|target| matches!(target, Target::Archive(_) | Target::Loose(_)))
            .map(|target| (key, target))
    }
}

/// An archive may have been renamed together with its list.
fn was_renamed(claim: &Claim, subject: &Path) -> bool {
    let container = Container::promised_by(claimed_path(claim).as_path());
    container.is_some() && container == Container::promised_by(subject)
}
