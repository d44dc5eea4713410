//! Ties the lines of checksum lists to files, inside a package and outside one.
//!
//! A list may have been made in another folder, or on another machine, so its paths may have to lose
//! leading folders and start somewhere else. This module is pure: it sees lists and a way to look up
//! a name, and counts nothing. `docs/standards.md` gives its rules under "Which file a line means".

use std::hash::Hash;

use bstr::ByteSlice;

use super::ListName;
use crate::{
    model::{Map, MemberPath},
    standard::{Claim, leaves_package, undecorated},
};

/// No real path is this deep. The limit keeps the work for one line constant.
const MOST_FOLDERS: usize = 32;

/// A list, by its place in the tree of names.
pub struct List<'a> {
    pub path: &'a MemberPath,
    /// The folder that its paths should start in.
    pub folder: &'a MemberPath,
    /// What that folder is called. The top of a package goes by the package's name.
    pub folder_name: &'a [u8],
    /// The folders above that one where they may start instead, nearest first.
    pub above: Vec<MemberPath>,
    pub claims: &'a [Claim],
}

/// What one line means.
#[derive(Clone, Debug, PartialEq)]
pub enum Tie<F> {
    /// This file, whether or not the digest matches.
    File(F),
    /// A file that should be at this path, and is not.
    Absent(MemberPath),
    /// A path that climbs out of the tree.
    Nowhere,
}

/// How the lines of one list are read.
pub struct Resolution<F> {
    /// By claim.
    pub ties: Vec<Tie<F>>,
    /// The leading folders that were left out, if the paths do not simply start in the list's folder.
    pub left_out: Option<MemberPath>,
    /// The list has one relative name, and that was found only in another folder. Its own file may just
    /// as well be lost, and this one a namesake.
    pub is_doubtful: bool,
}

/// Looks up a name, as a line of the list of this index spells it, from a folder.
pub type Find<'a, F> = &'a dyn Fn(usize, &MemberPath, &[u8]) -> Option<F>;

/// A claim's name with plain slashes, and without what editors leave around it.
pub fn claimed_path(claim: &Claim) -> MemberPath {
    MemberPath::new(undecorated(&claim.name).replace("\\", "/"))
}

/// Whether a folder of this name is a place for records, which then speak of what lies beside it.
pub fn is_folder_of_records(name: &[u8]) -> bool {
    let others = ["admin", "logs", "manifests", "metadata", "pointers"];
    ListName::of(name).is_some() || others.iter().any(|other| name.eq_ignore_ascii_case(other.as_bytes()))
}

/// The leading folders of a line's path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Prefix {
    is_absolute: bool,
    folders: MemberPath,
}

/// One way to read a path: it loses a prefix, and starts in a folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    /// An index of [`Reader::bases`]. An earlier folder wins, and then a shorter prefix.
    base: usize,
    prefix: Prefix,
}

struct Line<'a> {
    claim: &'a Claim,
    path: MemberPath,
    is_absolute: bool,
}

impl<'a> Line<'a> {
    fn of(claim: &'a Claim) -> Self {
        let path = claimed_path(claim);
        let is_absolute = !path.climbs() && leaves_package(&undecorated(&claim.name));
        Self { claim, path, is_absolute }
    }

    /// What it could lose, starting with nothing.
    fn prefixes(&self) -> impl Iterator<Item = Prefix> {
        let most = if self.path.climbs() { 1 } else { MOST_FOLDERS };
        let folders = self.path.ancestors().take(most).map(MemberPath::new);
        folders.map(|folders| Prefix { is_absolute: self.is_absolute, folders })
    }
}

/// Reads the lines of one list.
struct Reader<'a, F> {
    index: usize,
    list: &'a List<'a>,
    find: Find<'a, F>,
    /// The list's own folder, those beside it, and those above it.
    bases: Vec<MemberPath>,
    /// The index of the first of those above.
    first_above: usize,
    /// The folder that all relative paths lie in. They lose no more than this, or a file that was moved
    /// up would pass.
    shared: MemberPath,
    /// For each prefix with which some line finds a file, the best folder in which one does.
    starts: Map<Prefix, usize>,
}

impl<'a, F> Reader<'a, F> {
    fn new(index: usize, list: &'a List<'a>, find: Find<'a, F>) -> Self {
        let mut bases = vec![list.folder.clone()];
        // `x.md5` may list the folder `x`, and Archivematica keeps the list of `objects` in `metadata`.
        bases.extend(ListName::of(list.path.name()).and_then(|name| Some(list.folder.join(name.subject?))));
        if list.folder.name() == b"metadata" {
            bases.push(list.folder.parent().join("objects"));
        }
        let first_above = bases.len();
        bases.extend(list.above.iter().take(MOST_FOLDERS).cloned());
        let lines = list.claims.iter().map(Line::of);
        let shared = shared_folder(lines.filter(|line| !line.is_absolute && !line.path.climbs()));
        let mut reader = Self { index, list, find, bases, first_above, shared, starts: Map::default() };
        for line in list.claims.iter().map(Line::of) {
            reader.learn_from(&line);
        }
        reader
    }

    fn file_at(&self, start: &Start, line: &Line) -> Option<F> {
        let base = &self.bases[start.base];
        match start.prefix.folders.is_top() {
            true => (self.find)(self.index, base, &line.claim.name),
            false => (self.find)(self.index, base, line.path.inside(&start.prefix.folders)?),
        }
    }

    fn may_lose(&self, prefix: &Prefix) -> bool {
        prefix.is_absolute || prefix.folders == self.shared || self.shared.inside(&prefix.folders).is_some()
    }

    /// Notes the best start from which this line finds a file, unless a known one does that already.
    fn learn_from(&mut self, line: &Line) {
        if let Some(known) = self.start_of(line)
            && (known.base == 0 && known.prefix == Prefix::default() || self.file_at(&known, line).is_some())
        {
            return;
        }
        for base in 0..self.bases.len() {
            let mut starts =
                line.prefixes().filter(|prefix| self.may_lose(prefix)).map(|prefix| Start { base, prefix });
            let found = starts.find(|start| self.file_at(start, line).is_some());
            drop(starts);
            if let Some(start) = found {
                let best = self.starts.entry(start.prefix).or_insert(base);
                *best = base.min(*best);
                return;
            }
        }
    }

    /// The best of the known starts that fit this line.
    fn start_of(&self, line: &Line) -> Option<Start> {
        line.prefixes().filter_map(|prefix| Some(Start { base: *self.starts.get(&prefix)?, prefix })).min()
    }

    /// The leading folders of a path that was written from above the list's folder, up to that folder.
    fn prefix_through_own_folder(&self, line: &Line) -> Option<Prefix> {
        let own = self.list.folder_name;
        let named = line
            .prefixes()
            .filter(|prefix| !own.is_empty() && prefix.folders.name() == own && self.may_lose(prefix));
        named.last()
    }

    /// Whether the list's own place or paths point to this start, rather than only the files found there.
    fn is_evident(&self, start: &Start, line: &Line) -> bool {
        if start.base >= self.first_above {
            let below_base = self.list.folder.seen_from(&self.bases[start.base]);
            return below_base.bytes().split_str("/").next().is_some_and(is_folder_of_records);
        }
        if start.prefix.folders.is_top() {
            return true;
        }
        match self.prefix_through_own_folder(line) {
            Some(_) => start.prefix.folders.name() == self.list.folder_name,
            None => line.is_absolute,
        }
    }

    /// Where the file of a line should be, from this start or else from the likeliest.
    fn absence(&self, start: Option<&Start>, line: &Line, shared_absolute: &MemberPath) -> Tie<F> {
        let (base, prefix) = match (start, self.prefix_through_own_folder(line)) {
            (Some(start), _) => (&self.bases[start.base], start.prefix.folders.clone()),
            (None, Some(prefix)) => (self.list.folder, prefix.folders),
            (None, None) if line.is_absolute => (self.list.folder, shared_absolute.clone()),
            (None, None) => (self.list.folder, MemberPath::default()),
        };
        let mut rest = line.path.seen_from(&prefix);
        // What lies there belongs to another line.
        if (self.find)(self.index, base, rest.bytes()).is_some() {
            rest = line.path.clone();
        }
        base.join(rest.bytes()).resolved().map_or(Tie::Nowhere, Tie::Absent)
    }
}

fn shared_folder<'a>(mut lines: impl Iterator<Item = Line<'a>>) -> MemberPath {
    let mut shared = lines.next().map(|line| line.path.parent()).unwrap_or_default();
    while !shared.is_top()
        && let Some(line) = lines.next()
    {
        while line.path.inside(&shared).is_none() {
            shared = shared.parent();
        }
    }
    shared
}

/// How a line came to a file.
#[derive(Clone, PartialEq)]
struct Route {
    prefix: Prefix,
    is_evident: bool,
}

impl Route {
    /// Whether a line that came this way owns the file, and one that came the other way does not.
    fn outranks(&self, other: &Self) -> bool {
        let (own, others) = (&self.prefix, &other.prefix);
        let loses_less = own.is_absolute == others.is_absolute
            && own.folders != others.folders
            && others.folders.inside(&own.folders).is_some();
        match other.is_evident {
            false => self.is_evident || loses_less,
            // Of `/mnt/a` and `/mnt/k/a`, only the first can mean `a`.
            true => loses_less && others.is_absolute && !own.folders.is_top(),
        }
    }
}

/// Ties every line of these lists. `is_owned` tells the files that a record of another kind names.
pub fn resolve<F: Clone + Eq + Hash>(
    lists: &[List],
    find: Find<F>,
    is_owned: &dyn Fn(&F) -> bool,
) -> Vec<Resolution<F>> {
    let readers: Vec<Reader<F>> =
        lists.iter().enumerate().map(|(index, list)| Reader::new(index, list, find)).collect();
    // Only a line that loses folders or starts elsewhere can be outranked.
    let is_plain =
        |reader: &Reader<F>| reader.starts.iter().all(|(prefix, &base)| base == 0 && prefix.folders.is_top());
    let routes = if readers.iter().all(is_plain) { Map::default() } else { routes_to_files(&readers) };
    let plain_route = Route { prefix: Prefix::default(), is_evident: true };
    let is_outranked = |file: &F, route: &Route| {
        (is_owned(file) && plain_route.outranks(route))
            || routes.get(file).is_some_and(|others| others.iter().any(|other| other.outranks(route)))
    };
    readers.iter().map(|reader| resolve_one(reader, &is_outranked)).collect()
}

/// The folder that a list's paths start in: its own, unless they find files only from another.
pub fn base_of<F>(list: &List, find: Find<F>) -> MemberPath {
    let reader = Reader::new(0, list, find);
    reader.bases[reader.starts.values().copied().min().unwrap_or(0)].clone()
}

fn follow<F>(reader: &Reader<F>, line: &Line) -> Option<(Start, Route, F)> {
    let start = reader.start_of(line)?;
    let file = reader.file_at(&start, line)?;
    let route = Route { prefix: start.prefix.clone(), is_evident: reader.is_evident(&start, line) };
    Some((start, route, file))
}

fn routes_to_files<F: Eq + Hash>(readers: &[Reader<F>]) -> Map<F, Vec<Route>> {
    let mut routes: Map<F, Vec<Route>> = Map::default();
    for reader in readers {
        for (_, route, file) in reader.list.claims.iter().filter_map(|claim| follow(reader, &Line::of(claim)))
        {
            let known = routes.entry(file).or_insert_with(|| Vec::with_capacity(1));
            if !known.contains(&route) {
                known.push(route);
            }
        }
    }
    routes
}

fn resolve_one<F>(reader: &Reader<F>, is_outranked: &dyn Fn(&F, &Route) -> bool) -> Resolution<F> {
    let claims = reader.list.claims;
    let has_one_name = claims.iter().all(|claim| claim.name == claims[0].name);
    let mut resolution =
        Resolution { ties: Vec::with_capacity(claims.len()), left_out: None, is_doubtful: false };
    let mut fruitful = std::collections::BTreeSet::new();
    for line in claims.iter().map(Line::of) {
        let Some((start, route, file)) =
            follow(reader, &line).filter(|(_, route, file)| !is_outranked(file, route))
        else {
            resolution.ties.push(Tie::Nowhere);
            continue;
        };
        if start.base > 0 || !start.prefix.folders.is_top() {
            resolution.left_out.get_or_insert_with(|| start.prefix.folders.clone());
        }
        resolution.is_doubtful = has_one_name && !route.is_evident && !line.is_absolute;
        resolution.ties.push(Tie::File(file));
        fruitful.insert(start);
    }
    // A start that led only to the files of other lines says nothing of where the rest should be.
    let shared_absolute = shared_folder(claims.iter().map(Line::of).filter(|line| line.is_absolute));
    for (tie, claim) in resolution.ties.iter_mut().zip(claims).filter(|(tie, _)| matches!(tie, Tie::Nowhere))
    {
        let line = Line::of(claim);
        let start = reader.start_of(&line).filter(|start| fruitful.contains(start));
        *tie = reader.absence(start.as_ref(), &line, &shared_absolute);
    }
    resolution
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::standard::Place;

    /// Each list is its path and then its lines. A result is a file, `-` and a path for an absence, and
    /// ends in `?` if it is doubtful.
    fn resolved(files: &str, lists: &[&str]) -> Vec<String> {
        let files: Vec<MemberPath> = files.split(' ').map(MemberPath::new).collect();
        let parsed: Vec<(MemberPath, MemberPath, Vec<Claim>)> = lists
            .iter()
            .map(|list| {
                let (path, lines) = list.split_once(": ").unwrap();
                let claims = lines.split(' ').map(|name| Claim::new(name, None, Place::Unknown)).collect();
                (MemberPath::new(path), MemberPath::new(path).parent(), claims)
            })
            .collect();
        let lists: Vec<List> = parsed
            .iter()
            .map(|(path, folder, claims)| {
                let mut above: Vec<_> = folder.ancestors().skip(1).map(MemberPath::new).collect();
                above.reverse();
                List { path, folder, folder_name: folder.name(), above, claims }
            })
            .collect();
        let find = |_, base: &MemberPath, name: &[u8]| {
            base.join(name).resolved().filter(|path| files.contains(path))
        };
        let shown = |resolution: Resolution<MemberPath>| {
            let ties = resolution.ties.iter().map(|tie| match tie {
                Tie::File(path) => path.text().into_owned(),
                Tie::Absent(path) => format!("-{}", path.text()),
                Tie::Nowhere => "nowhere".into(),
            });
            ties.collect::<Vec<_>>().join(" ") + if resolution.is_doubtful { "?" } else { "" }
        };
        resolve(&lists, &find, &|file| file.name() == b"owned").into_iter().map(shown).collect()
    }

    #[test]
    fn each_line_finds_its_file_or_its_absence() {
        let cases: &[(&str, &[&str], &[&str])] = &[
            // Paths start in the list's folder, however many of the files are left.
            ("c/a c/x/b", &["c/MD5SUMS: a x/b d"], &["c/a c/x/b -c/d"]),
            ("c/other", &["c/MD5SUMS: a x/b"], &["-c/a -c/x/b"]),
            ("c/u/b", &["c/s/MD5SUMS: ../u/b ../../../z"], &["c/u/b nowhere"]),
            // They may lose leading folders.
            ("c/x/a", &["c/MD5SUMS: /mnt/old/x/a /mnt/old/y/a"], &["c/x/a -c/y/a"]),
            ("c/x/a", &["c/MD5SUMS: D:\\out\\x\\a D:\\out\\b"], &["c/x/a -c/b"]),
            ("c/a", &["c/MD5SUMS: old/c/a old/c/b"], &["c/a -c/b"]),
            ("c/a", &["c/MD5SUMS: box/a box/b"], &["c/a -c/b"]),
            ("c/z", &["c/MD5SUMS: /mnt/c/x/a /mnt/c/x/b"], &["-c/x/a -c/x/b"]),
            ("c/z", &["c/MD5SUMS: /mnt/old/a /mnt/old/x/b"], &["-c/a -c/x/b"]),
            // One odd line does not spoil the others.
            ("c/a c/b", &["c/MD5SUMS: gone /in/a /in/b /other/d"], &["-c/gone c/a c/b -c/other/d"]),
            // A relative path loses only what all of them share.
            ("c/x/a c/b", &["c/MD5SUMS: x/a x/b"], &["c/x/a -c/x/b"]),
            ("c/a c/b", &["c/MD5SUMS: x/a y/b"], &["-c/x/a -c/y/b"]),
            // They may start beside the list, or above it.
            ("c/scans/a", &["c/scans.md5: a b"], &["c/scans/a -c/scans/b"]),
            ("c/objects/owned", &["c/metadata/checksum.md5: owned"], &["c/objects/owned"]),
            ("c/a", &["c/notes/all.md5: a b"], &["c/a -c/b"]),
            ("c/data/owned", &["c/logs/all.md5: data/owned"], &["c/data/owned"]),
            // A single name that is found only elsewhere may be a namesake.
            ("c/aip", &["c/MD5SUMS: 2019/aip"], &["c/aip?"]),
            ("c/aip", &["c/2019/MD5SUMS: aip"], &["c/aip?"]),
            ("c/2020/aip", &["c/MD5SUMS: 2019/aip"], &["-c/2019/aip"]),
            // A file that another line owns does not stand in for a lost one.
            ("p/a p/b", &["p/t.md5: a b", "p/k.md5: k/a k/b"], &["p/a p/b", "-p/k/a -p/k/b"]),
            ("p/a", &["p/t.md5: a", "p/k.md5: /w/p/k/a"], &["p/a", "-p/k/a"]),
            ("p/a", &["p/t.md5: /w/a", "p/k.md5: /w/k/a"], &["p/a", "-p/w/k/a"]),
            ("p/a", &["p/MD5SUMS: /w/k/a /w/a"], &["-p/k/a p/a"]),
            (
                "c/a c/b",
                &["c/MD5SUMS: a b", "c/backup/MD5SUMS: a b"],
                &["c/a c/b", "-c/backup/a -c/backup/b"],
            ),
            ("p/owned", &["p/k.md5: k/owned"], &["-p/k/owned"]),
            // Two lists of one folder may spell its path differently.
            ("p/a", &["p/MD5SUMS: a", "p/SHA1SUMS: /mnt/old/a", "p/b.md5: p/a"], &["p/a", "p/a", "p/a"]),
        ];
        for (files, lists, expected) in cases {
            assert_eq!(resolved(files, lists), *expected, "{files} with {lists:?}");
        }
    }
}
