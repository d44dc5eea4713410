//! Holds two packages, or two collections, against each other by their content.

use std::{os::unix::ffi::OsStrExt, path::PathBuf};

use super::{Collection, Engine, Error, Package, reading::whole_inventory};
use crate::{
    audit::Depth,
    container::Container,
    model::{
        Difference, Fault, Fingerprint, Inventory, Item, Kind, Map, MemberPath, Set, Severity, Verdict,
        file_name,
    },
    report::{Comparison, Likeness, Side},
    threads::{Control, Meter},
};

struct Read {
    side: Side,
    inventory: Option<Inventory>,
    /// The folders that its content could start at, likeliest first.
    roots: Vec<MemberPath>,
}

impl Read {
    fn items(&self, root: &MemberPath) -> impl Iterator<Item = Item> {
        let items = self
            .inventory
            .iter()
            .flat_map(Inventory::items)
            .filter(move |item| !(item.kind == Kind::Folder && item.path == *root));
        items.map(|item| Item { path: item.path.seen_from(root), ..item })
    }

    /// Equal for equal content, whatever folder it is wrapped in.
    fn fingerprint(&self) -> Option<Fingerprint> {
        let (root, mut hasher) = (
            self.inventory.as_ref().and(self.roots.iter().max_by_key(|root| root.bytes().len()))?,
            blake3::Hasher::new(),
        );
        hasher.update(&[u8::from(self.side.is_damaged())]);
        for item in self.items(root) {
            hasher.update(&[item.kind as u8]).update(&item.blake3).update(item.path.bytes()).update(b"\0");
        }
        Some(hasher.finalize().into())
    }
}

fn renamed(inventory: &Inventory, rename: impl Fn(&MemberPath) -> MemberPath) -> Inventory {
    let items: Vec<Item> = inventory.items().map(|item| Item { path: rename(&item.path), ..item }).collect();
    Inventory::new(items.iter().map(|item| (&item.path, item.kind, item.size, item.blake3)).collect())
}

/// The package's path below its collection, without its container's extension.
fn stem(package: &Package) -> PathBuf {
    let relative = package.relative();
    let name = file_name(&relative);
    relative.with_file_name(std::ffi::OsStr::from_bytes(if package.is_folder() {
        name
    } else {
        Container::stem(name)
    }))
}

type Pair<'a> = [Option<&'a Package>; 2];

/// Pairs by name, or else by stem. A tar and its zip on one side are both held against the other's copy.
fn pair_up<'a>(a: &'a Collection, b: &'a Collection) -> Vec<Pair<'a>> {
    if let ([a], [b]) = (&a.packages[..], &b.packages[..])
        && (a.was_named() || b.was_named())
    {
        return vec![[Some(a), Some(b)]];
    }
    let partners = |from: &'a Collection, among: &'a Collection| {
        let by_name: Map<PathBuf, &Package> =
            among.packages.iter().map(|package| (package.relative(), package)).collect();
        let by_stem: Map<PathBuf, &Package> =
            among.packages.iter().map(|package| (stem(package), package)).collect();
        from.packages.iter().map(move |package| {
            (package, by_name.get(&package.relative()).or_else(|| by_stem.get(&stem(package))).copied())
        })
    };
    let mut pairs: Vec<Pair> = partners(a, b).map(|(a, b)| [Some(a), b]).collect();
    let taken: Set<&PathBuf> = pairs.iter().filter_map(|pair| Some(&pair[1]?.key)).collect();
    pairs.extend(partners(b, a).filter(|(b, _)| !taken.contains(&b.key)).map(|(b, a)| [a, Some(b)]));
    pairs
}

fn judge(a: Side, b: Side, mut result: Likeness, differences: Vec<Difference>) -> Comparison {
    // Equal members do not make a copy that other tools would refuse as good as a sound one.
    let only_one_is_damaged = result == Likeness::Same && a.is_damaged() != b.is_damaged();
    if only_one_is_damaged {
        result = Likeness::Different;
    }
    let vouches = |side: &Side, other: &Side| {
        side.verdict == Verdict::Intact && matches!(other.verdict, Verdict::Damaged | Verdict::Invalid)
            || (only_one_is_damaged && other.is_damaged())
    };
    let good = vouches(&a, &b).then_some("a").or(vouches(&b, &a).then_some("b"));
    Comparison { a: Some(a), b: Some(b), result, good, differences }
}

impl Engine {
    /// Reads both sides in full. The ledger plays no part.
    pub fn compare(
        &self,
        a: &Collection,
        b: &Collection,
        control: &Control,
    ) -> Result<Vec<Comparison>, Error> {
        if let Some(empty) = [a, b].into_iter().find(|collection| collection.packages.is_empty()) {
            return Err(empty.nothing_found());
        }
        let (pairs, mut results) = (pair_up(a, b), Vec::new());
        self.workers(control).run(
            &pairs,
            |pair| pair.iter().flatten().map(|package| package.size()).sum(),
            |pair, meter| self.compare_pair(pair, meter),
            |batch| {
                batch.into_iter().try_for_each(|(_, result)| {
                    results.push(result?);
                    Ok(())
                })
            },
        )?;
        control.check()?;
        let path = |comparison: &Comparison| {
            [&comparison.a, &comparison.b]
                .map(|side| side.as_ref().map(|side| side.path.clone().into_os_string()))
        };
        results.sort_by_cached_key(|(comparison, _)| (comparison.a.is_none(), path(comparison)));
        Ok(join_renamed(results))
    }

    /// A package without a partner comes with its fingerprint.
    fn compare_pair(&self, pair: &Pair, meter: &Meter) -> Result<(Comparison, Option<Fingerprint>), Fault> {
        let [a, b] = pair.map(|package| package.map(|package| self.read_side(package, meter)));
        meter.control.check()?;
        Ok(match (a, b) {
            (Some(a), Some(b)) if a.inventory.is_none() || b.inventory.is_none() => {
                (judge(a.side, b.side, Likeness::Unknown, Vec::new()), None)
            }
            (Some(a), Some(b)) => {
                let mut fewest: Option<Vec<Difference>> = (a.inventory == b.inventory).then(Vec::new);
                for (left, right) in
                    a.roots.iter().flat_map(|left| b.roots.iter().map(move |right| (left, right)))
                {
                    if fewest.as_ref().is_none_or(|fewest| !fewest.is_empty()) {
                        fewest = fewest
                            .into_iter()
                            .chain([Difference::between(a.items(left), b.items(right))])
                            .min_by_key(Vec::len);
                    }
                }
                let differences = fewest.unwrap_or_default();
                (
                    judge(
                        a.side,
                        b.side,
                        if differences.is_empty() { Likeness::Same } else { Likeness::Different },
                        differences,
                    ),
                    None,
                )
            }
            (a, b) => {
                let (fingerprint, result) = (
                    a.as_ref().or(b.as_ref()).and_then(Read::fingerprint),
                    if a.is_some() { Likeness::Gone } else { Likeness::Added },
                );
                (
                    Comparison {
                        a: a.map(|read| read.side),
                        b: b.map(|read| read.side),
                        result,
                        good: None,
                        differences: Vec::new(),
                    },
                    fingerprint,
                )
            }
        })
    }

    fn read_side(&self, package: &Package, meter: &Meter) -> Read {
        let path = package.path.clone();
        match self.examine(package, None, Depth::Verify, meter) {
            Ok(examined) => {
                let common = examined.survey.common_folder();
                let mut roots = vec![examined.root().clone()];
                // Without a descriptor, any folder that holds everything may be a mere wrapper.
                if examined.root().is_top()
                    && examined.description().descriptors.is_empty()
                    && !common.is_top()
                {
                    roots.extend(
                        common.ancestors().skip(1).take(3).map(MemberPath::new).chain([common.clone()]),
                    );
                }
                let mut inventory = whole_inventory(&examined);
                if let Some(encoding) = self.settings.name_encoding {
                    let convert = |path: &MemberPath| encoding.convert(path).unwrap_or_else(|| path.clone());
                    roots = roots.iter().map(convert).collect();
                    inventory = inventory.map(|inventory| renamed(&inventory, convert));
                }
                let findings = examined
                    .audit
                    .findings
                    .into_iter()
                    .filter(|finding| finding.severity == Severity::Error)
                    .collect();
                Read { side: Side { path, verdict: examined.audit.verdict, findings }, inventory, roots }
            }
            Err(fault) => {
                let report = package.failed_reading(fault).report;
                Read {
                    side: Side {
                        path,
                        verdict: report.verdict.unwrap_or(Verdict::Unreadable),
                        findings: report.findings,
                    },
                    inventory: None,
                    roots: Vec::new(),
                }
            }
        }
    }
}

/// Pairs what only one side has with what only the other has, where their content is the same.
fn join_renamed(results: Vec<(Comparison, Option<Fingerprint>)>) -> Vec<Comparison> {
    let mut gone: Map<Fingerprint, Vec<usize>> = Map::default();
    let mut comparisons: Vec<Comparison> = Vec::new();
    for (comparison, fingerprint) in results {
        match (comparison.result, fingerprint) {
            (Likeness::Gone, Some(fingerprint)) => {
                gone.entry(fingerprint).or_default().push(comparisons.len())
            }
            (Likeness::Added, Some(fingerprint)) => {
                if let Some(index) = gone.get_mut(&fingerprint).and_then(Vec::pop) {
                    (comparisons[index].b, comparisons[index].result) = (comparison.b, Likeness::Renamed);
                    continue;
                }
            }
            _ => {}
        }
        comparisons.push(comparison);
    }
    comparisons
}
