//! Holds two packages, or two collections, against each other by their content.

use std::{os::unix::ffi::OsStrExt, path::PathBuf};

use super::{
    Collection, Engine, Error,
    discover::{nothing_found, require_paths},
    item::{self, Item as Found},
    knowledge::Knowledge,
    reading::Attempt,
};
use crate::{
    audit::{Depth, Examined},
    collection::Form,
    container::Container,
    model::{
        Difference, Fingerprint, Inventory, Item, Kind, Map, MemberPath, Set, Severity, Verdict, file_name,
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

/// The path below its collection. With `by_stem`, a package's is without its container's extension.
fn name_of(item: &Found, collection: &Collection, by_stem: bool) -> PathBuf {
    let package = item.package(collection);
    let relative = package.relative();
    match by_stem && !package.is_folder() {
        true => relative.with_file_name(std::ffi::OsStr::from_bytes(Container::stem(file_name(&relative)))),
        false => relative,
    }
}

/// One of the two collections, with what is compared of it.
struct Half<'a> {
    collection: &'a Collection,
    items: Vec<Found<'a>>,
    knowledge: Knowledge,
}

/// Positions among the items of each half.
type Pair = [Option<usize>; 2];

/// For each item of one half, the item of the other that has its name, or else a package of its stem.
fn partners(from: &Half, among: &Half) -> Vec<Option<usize>> {
    let index = |by_stem: bool| -> Map<PathBuf, usize> {
        let items = among.items.iter().enumerate().filter(|(_, item)| !by_stem || item.is_package());
        items.map(|(index, item)| (name_of(item, among.collection, by_stem), index)).collect()
    };
    let (by_name, by_stem) = (index(false), index(true));
    let partner = |item: &Found| {
        let of_its_stem = || by_stem.get(&name_of(item, from.collection, true)).filter(|_| item.is_package());
        by_name.get(&name_of(item, from.collection, false)).or_else(of_its_stem).copied()
    };
    from.items.iter().map(partner).collect()
}

/// A tar and its zip on one side are both held against the other's copy.
fn pair_up(a: &Half, b: &Half) -> Vec<Pair> {
    let is_one = |half: &Half| half.items.len() == 1 || half.collection.packages.len() == 1;
    let was_named = |half: &Half| half.items[0].package(half.collection).was_named();
    if is_one(a) && is_one(b) && (was_named(a) || was_named(b)) {
        return vec![[Some(0), Some(0)]];
    }
    let mut pairs: Vec<Pair> = partners(a, b).into_iter().enumerate().map(|(a, b)| [Some(a), b]).collect();
    let taken: Set<usize> = pairs.iter().filter_map(|pair| pair[1]).collect();
    let others = partners(b, a).into_iter().enumerate().filter(|(b, _)| !taken.contains(b));
    pairs.extend(others.map(|(b, a)| [a, Some(b)]));
    pairs
}

fn conclude(a: Side, b: Side, mut result: Likeness, differences: Vec<Difference>) -> Comparison {
    // Equal members do not make a copy that other tools would refuse as good as a sound one.
    let only_one_is_damaged = result == Likeness::Same && a.is_damaged() != b.is_damaged();
    if only_one_is_damaged {
        result = Likeness::Different;
    }
    let vouches = |side: &Side, other: &Side| {
        let is_sound = matches!(side.verdict, Verdict::Intact | Verdict::Unchanged);
        is_sound && matches!(other.verdict, Verdict::Damaged | Verdict::Changed | Verdict::Invalid)
            || (only_one_is_damaged && other.is_damaged())
    };
    let good = vouches(&a, &b).then_some("a").or(vouches(&b, &a).then_some("b"));
    Comparison { a: Some(a), b: Some(b), result, good, differences }
}

/// The fewest differences under any choice of wrapper folders.
fn differences(a: &Read, b: &Read) -> Vec<Difference> {
    let mut fewest: Option<Vec<Difference>> = (a.inventory == b.inventory).then(Vec::new);
    for (left, right) in a.roots.iter().flat_map(|left| b.roots.iter().map(move |right| (left, right))) {
        if fewest.as_ref().is_some_and(Vec::is_empty) {
            break;
        }
        let found = Difference::between(a.items(left), b.items(right));
        fewest = fewest.into_iter().chain([found]).min_by_key(Vec::len);
    }
    fewest.unwrap_or_default()
}

/// What has no partner comes with its fingerprint.
fn compare_pair(a: Option<Read>, b: Option<Read>) -> (Comparison, Option<Fingerprint>) {
    match (a, b) {
        (Some(a), Some(b)) if a.inventory.is_none() || b.inventory.is_none() => {
            (conclude(a.side, b.side, Likeness::Unknown, Vec::new()), None)
        }
        (Some(a), Some(b)) => {
            let mut differences = differences(&a, &b);
            let result = if differences.is_empty() { Likeness::Same } else { Likeness::Different };
            if a.side.is_loose || b.side.is_loose {
                differences.clear();
            }
            (conclude(a.side, b.side, result, differences), None)
        }
        (a, b) => {
            let fingerprint = a.as_ref().or(b.as_ref()).and_then(Read::fingerprint);
            let result = if a.is_some() { Likeness::Gone } else { Likeness::Added };
            let (a, b) = (a.map(|read| read.side), b.map(|read| read.side));
            (Comparison { a, b, result, good: None, differences: Vec::new() }, fingerprint)
        }
    }
}

/// The folders that a package's content could start at, likeliest first.
fn roots_of(examined: &Examined) -> Vec<MemberPath> {
    let common = examined.survey.common_folder();
    let mut roots = vec![examined.root().clone()];
    // Without a descriptor, any folder that holds everything may be a mere wrapper.
    if examined.root().is_top() && examined.description().descriptors.is_empty() && !common.is_top() {
        roots.extend(common.ancestors().skip(1).take(3).map(MemberPath::new).chain([common.clone()]));
    }
    roots
}

impl Engine {
    /// Reads both sides in full, packages and loose files, and also holds each against its own baseline.
    pub fn compare(
        &self,
        a: &Collection,
        b: &Collection,
        control: &Control,
    ) -> Result<Vec<Comparison>, Error> {
        let halves = [self.half(a, control)?, self.half(b, control)?];
        let (pairs, mut results) = (pair_up(&halves[0], &halves[1]), Vec::new());
        let size = |pair: &Pair| {
            pair.iter().zip(&halves).filter_map(|(index, half)| Some(half.items[(*index)?].size())).sum()
        };
        let compare = |pair: &Pair, meter: &Meter| {
            let read =
                |side: usize| pair[side].map(|index| self.read_side(&halves[side], index, meter)).transpose();
            Ok(read(0).and_then(|a| Ok(compare_pair(a, read(1)?))))
        };
        self.workers(control).run(&pairs, size, compare, |batch| {
            for (_, result) in batch {
                results.push(result??);
            }
            Ok(())
        })?;
        control.check()?;
        let path = |comparison: &Comparison| {
            [&comparison.a, &comparison.b]
                .map(|side| side.as_ref().map(|side| side.path.clone().into_os_string()))
        };
        results.sort_by_cached_key(|(comparison, _)| (comparison.a.is_none(), path(comparison)));
        Ok(join_renamed(results))
    }

    fn half<'a>(&self, collection: &'a Collection, control: &Control) -> Result<Half<'a>, Error> {
        require_paths(collection)?;
        let items: Vec<Found> = item::content_of(collection).collect();
        if items.is_empty() {
            return Err(nothing_found(collection));
        }
        let mut knowledge = self.knowledge_to_consult(collection)?;
        self.meet_items(&mut knowledge, collection, &items, control)?;
        Ok(Half { collection, items, knowledge })
    }

    fn read_side(&self, half: &Half, index: usize, meter: &Meter) -> Result<Read, Error> {
        let package = half.items[index].package(half.collection);
        let attempt = Attempt::new(&package, &half.knowledge, None);
        let mut roots = vec![MemberPath::default()];
        let read = match package.form {
            Form::Package => match self.examine(&attempt, Depth::Verify, meter) {
                Ok(examined) => {
                    roots = roots_of(&examined);
                    super::reading::Read::without_members(&package, attempt.reading_of(&examined, meter))
                }
                Err(fault) => attempt.ended_by(fault),
            },
            Form::Loose | Form::Incidental => self.read(&attempt, meter)?,
        };
        meter.control.check()?;
        let judgement = self.consult_judge(&half.knowledge, &read)?;
        // A loose file counts as one member without a name.
        let as_member =
            |blake3| Inventory::new(vec![(&MemberPath::default(), Kind::File, read.reading.size, blake3)]);
        let mut inventory =
            read.reading.inventory().cloned().or_else(|| read.reading.fingerprint().map(as_member));
        if let Some(encoding) = self.settings.name_encoding {
            let convert = |path: &MemberPath| encoding.convert(path).unwrap_or_else(|| path.clone());
            roots = roots.iter().map(convert).collect();
            inventory = inventory.map(|inventory| renamed(&inventory, convert));
        }
        let side = Side {
            path: package.path.clone(),
            verdict: judgement.verdict.unwrap_or(Verdict::Unreadable),
            findings: judgement
                .findings
                .into_iter()
                .filter(|finding| finding.severity == Severity::Error)
                .collect(),
            is_loose: package.form != Form::Package,
        };
        Ok(Read { side, inventory, roots })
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
