//! The resolver ties the lines of checksum lists to files, inside a package and outside one.
//!
//! A list may have been made in another folder, or on another machine, so its paths may have to lose
//! leading folders and start somewhere else. The resolver is pure: it sees lists and a way to look up a
//! name, and never counts how many files are left. `docs/standards/checksum-lists.md` gives its rules under "Which file
//! a line means".

mod input;
mod route;
mod starts;
mod written_path;

use std::{collections::BTreeSet, hash::Hash};

pub use self::{
    input::{Find, ListInTree},
    starts::is_folder_of_records,
    written_path::{MOST_FOLDERS, claimed_path},
};
use self::{
    route::Route,
    starts::{ListStarts, PathStart},
    written_path::{WrittenPath, shared_folder},
};
use crate::model::{Map, MemberPath};

/// What one line means. `F` is whatever the caller knows a file by.
#[derive(Clone, Debug, PartialEq)]
pub enum Tie<F> {
    /// The line means this file, whether or not the digest matches.
    File(F),
    /// The line means a file that should be at this path, and is not.
    Absent(MemberPath),
    /// The line's path climbs out of the tree.
    Nowhere,
}

/// What the lines of one list mean.
pub struct Resolution<F> {
    /// Each claim of the list has the tie at its own index.
    pub ties: Vec<Tie<F>>,
    /// The leading folders that were left out, if the paths do not simply start in the list's folder. This
    /// is the empty path if they lose nothing but start in another folder.
    pub left_out: Option<MemberPath>,
    /// The list has one relative name, and that name was found only in another folder. The list's own file
    /// may just as well be lost, and the file that was found may be a namesake.
    pub is_doubtful: bool,
}

/// Ties every line of these lists. `is_owned` says whether a record of another kind names a file.
pub fn resolve<F: Clone + Eq + Hash>(
    lists: &[ListInTree],
    find: Find<F>,
    is_owned: &dyn Fn(&F) -> bool,
) -> Vec<Resolution<F>> {
    let mut starts_by_list = Vec::with_capacity(lists.len());
    for (index, list) in lists.iter().enumerate() {
        starts_by_list.push(ListStarts::learn(index, list, find));
    }
    let rivals = Rivals::among(&starts_by_list, is_owned);
    starts_by_list.iter().map(|starts| resolve_list(starts, &rivals)).collect()
}

/// Returns the folder that a list's paths start in. That is the list's own folder, unless the paths find
/// files only from another. Returns `None` if they find no file.
pub fn base_of<F>(list: &ListInTree, find: Find<F>) -> Option<MemberPath> {
    ListStarts::best_base(list, find)
}

/// A file that a line has found, and how the line came to it.
struct FoundFile<F> {
    file: F,
    start: PathStart,
    route: Route,
}

/// Follows a line from the best of the starts that its list has shown to work.
fn follow<F>(starts: &ListStarts<F>, written: &WrittenPath) -> Option<FoundFile<F>> {
    let start = starts.best_for(written)?;
    let file = starts.file_at(&start, written)?;
    let route = Route { lost: start.lost.clone(), is_evident: starts.is_evident(&start, written) };
    Some(FoundFile { file, start, route })
}

/// The lines and the other records that may have a better right to a file than a given line has.
struct Rivals<'a, F> {
    /// For each file, this has the different routes by which lines come to it.
    routes: Map<F, Vec<Route>>,
    is_owned: &'a dyn Fn(&F) -> bool,
}

impl<'a, F: Eq + Hash> Rivals<'a, F> {
    fn among(starts_by_list: &[ListStarts<F>], is_owned: &'a dyn Fn(&F) -> bool) -> Self {
        let mut rivals = Self { routes: Map::default(), is_owned };
        // Only a line that loses folders or starts elsewhere can be outranked.
        if starts_by_list.iter().all(ListStarts::are_all_direct) {
            return rivals;
        }
        for starts in starts_by_list {
            for claim in starts.list.claims {
                if let Some(found) = follow(starts, &WrittenPath::of(claim)) {
                    rivals.add(found);
                }
            }
        }
        rivals
    }

    fn add(&mut self, found: FoundFile<F>) {
        // Nearly every file has one route, and there can be millions of files.
        let routes = self.routes.entry(found.file).or_insert_with(|| Vec::with_capacity(1));
        if !routes.contains(&found.route) {
            routes.push(found.route);
        }
    }

    fn outrank(&self, found: &FoundFile<F>) -> bool {
        if (self.is_owned)(&found.file) && Route::direct().outranks(&found.route) {
            return true;
        }
        let Some(routes) = self.routes.get(&found.file) else { return false };
        routes.iter().any(|other| other.outranks(&found.route))
    }
}

fn resolve_list<F: Eq + Hash>(starts: &ListStarts<F>, rivals: &Rivals<F>) -> Resolution<F> {
    let claims = starts.list.claims;
    let has_one_name = claims.windows(2).all(|pair| pair[0].name == pair[1].name);
    let mut resolution =
        Resolution { ties: Vec::with_capacity(claims.len()), left_out: None, is_doubtful: false };
    let mut proven_starts = BTreeSet::new();
    for claim in claims {
        let written = WrittenPath::of(claim);
        let found = match follow(starts, &written) {
            Some(found) if !rivals.outrank(&found) => found,
            _ => {
                // `place_absent_files` replaces this tie, once all other lines are known.
                resolution.ties.push(Tie::Nowhere);
                continue;
            }
        };
        if resolution.left_out.is_none() && !found.start.is_direct() {
            resolution.left_out = Some(found.start.lost.folders.clone());
        }
        resolution.is_doubtful = has_one_name && !found.route.is_evident && !written.is_absolute;
        resolution.ties.push(Tie::File(found.file));
        proven_starts.insert(found.start);
    }
    place_absent_files(starts, &proven_starts, &mut resolution.ties);
    resolution
}

/// Says for each line without a file where that file should be.
///
/// A start is proven if a line of this list got its own file from there. A start that led only to the
/// files of other lines says nothing of where the rest should be.
fn place_absent_files<F>(starts: &ListStarts<F>, proven_starts: &BTreeSet<PathStart>, ties: &mut [Tie<F>]) {
    if ties.iter().all(|tie| matches!(tie, Tie::File(_))) {
        return;
    }
    let claims = starts.list.claims;
    let absolute_paths = claims.iter().map(WrittenPath::of).filter(|written| written.is_absolute);
    let shared_by_absolute = shared_folder(absolute_paths);
    for (tie, claim) in ties.iter_mut().zip(claims) {
        if matches!(tie, Tie::File(_)) {
            continue;
        }
        let written = WrittenPath::of(claim);
        let expected = match starts.best_for(&written) {
            Some(start) if proven_starts.contains(&start) => starts.expected_path(&start, &written),
            _ => starts.expected_path(&starts.likeliest_for(&written, &shared_by_absolute), &written),
        };
        *tie = match expected {
            Some(path) => Tie::Absent(path),
            None => Tie::Nowhere,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::standard::Claim;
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
        let lists: Vec<ListInTree> = parsed
            .iter()
            .map(|(path, folder, claims)| {
                let mut above: Vec<_> = folder.ancestors().skip(1).map(MemberPath::new).collect();
                above.reverse();
                ListInTree { path, folder, folder_name: folder.name(), above, claims }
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
