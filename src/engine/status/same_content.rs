//! Copies have the same content, whatever their containers. Most have the same baseline too. The groups here
//! also join the baselines that differ only in their names: those of a source and of the zip that was made of
//! it, and those that differ by a wrapper folder, as `compare` allows.

use super::holdings::{Content, Holding};
use crate::{
    audit::is_named_by_archiver,
    engine::{error::Error, knowledge::Knowledge, remembered::StatesUnderRoot},
    model::{Fingerprint, Inventory, InventoryItem, Kind, Map, MemberPath, Verdict},
    threads::Control,
};

/// This many inventories are read in one transaction. Between two, other processes get their turn.
const INVENTORIES_PER_TRANSACTION: usize = 256;

/// Each baseline has a number, and each group is known by the number of one of its baselines.
#[derive(Default)]
pub struct ContentGroups {
    numbers: Map<Content, usize>,
    /// For each number, a lower one of the same group. The lowest of a group has its own.
    joined_to: Vec<usize>,
}

impl ContentGroups {
    /// Groups the baselines of the holdings by the migrations that are on record.
    pub fn new(holdings: &[Holding], remembered: &[StatesUnderRoot]) -> Self {
        let mut groups = Self::default();
        for content in holdings.iter().filter_map(|holding| holding.content) {
            groups.numbers.entry(content).or_insert_with(|| {
                groups.joined_to.push(groups.joined_to.len());
                groups.joined_to.len() - 1
            });
        }
        for source in remembered.iter().flat_map(|under_root| &under_root.states) {
            // The zip of an invalid source may lack one of two members of the same name.
            if let Some(fingerprint) = source.zip_content
                && source.verdict != Some(Verdict::Invalid)
                && let Some(of_source) = Content::of(source).and_then(|content| groups.group_of(content))
                && let Some(of_zip) = groups.group_of(Content { fingerprint, is_loose: false })
            {
                groups.join(of_source, of_zip);
            }
        }
        groups
    }

    /// Every group has a number below this.
    pub fn limit(&self) -> usize {
        self.joined_to.len()
    }

    pub fn group_of(&self, content: Content) -> Option<usize> {
        self.numbers.get(&content).map(|&number| self.lowest(number))
    }

    fn lowest(&self, mut number: usize) -> usize {
        while self.joined_to[number] != number {
            number = self.joined_to[number];
        }
        number
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.lowest(one), self.lowest(other));
        self.joined_to[one.max(other)] = one.min(other);
    }

    /// Joins the packages whose members differ only by the folders that hold them all.
    pub fn join_across_wrappers(&mut self, knowledge: &Knowledge, control: &Control) -> Result<(), Error> {
        let of_packages = self.numbers.iter().filter(|(content, _)| !content.is_loose);
        let mut baselines: Vec<(usize, Fingerprint)> =
            of_packages.map(|(content, &number)| (number, content.fingerprint)).collect();
        // This is roughly the order in which the inventories were stored.
        baselines.sort_unstable();
        let mut first_of_content: Map<Fingerprint, usize> = Map::default();
        for page in baselines.chunks(INVENTORIES_PER_TRANSACTION) {
            control.check()?;
            let unwrapped: Vec<Fingerprint> = knowledge.ask(|ledger| {
                page.iter()
                    .map(|(_, baseline)| Ok(without_wrapper(&ledger.inventory(baseline)?, baseline)))
                    .collect()
            })?;
            for (&(number, _), content) in page.iter().zip(unwrapped) {
                let first = *first_of_content.entry(content).or_insert(number);
                self.join(first, number);
            }
        }
        Ok(())
    }
}

/// The fingerprint that a baseline would have without the folders that hold all its files.
fn without_wrapper(inventory: &Inventory, baseline: &Fingerprint) -> Fingerprint {
    let is_content = |item: &InventoryItem| item.kind != Kind::Folder && !is_named_by_archiver(&item.path);
    // Most packages have a file at their top, which spares them the rest.
    if inventory.items().any(|item| is_content(&item) && item.path.parent().is_top()) {
        return *baseline;
    }
    let items: Vec<InventoryItem> = inventory.items().collect();
    let wrapper =
        MemberPath::common_folder(items.iter().filter(|item| is_content(item)).map(|item| &item.path));
    let paths: Vec<MemberPath> = items.iter().map(|item| item.path.seen_from(&wrapper)).collect();
    let members = paths.iter().zip(&items).map(|(path, item)| (path, item.kind, item.size, item.blake3));
    Inventory::new(members.collect()).fingerprint()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unwrapped(names: &[&str]) -> Fingerprint {
        let paths: Vec<MemberPath> = names.iter().map(MemberPath::new).collect();
        let inventory = Inventory::new(paths.iter().map(|path| (path, Kind::File, 1, [7; 32])).collect());
        without_wrapper(&inventory, &inventory.fingerprint())
    }

    #[test]
    fn only_the_folders_around_everything_are_ignored() {
        let plain = unwrapped(&["a", "data/b"]);
        assert_eq!(unwrapped(&["x/a", "x/data/b"]), plain);
        assert_eq!(unwrapped(&["y/z/a", "y/z/data/b"]), plain);
        assert_ne!(unwrapped(&["x/a", "y/data/b"]), plain);
        assert_ne!(unwrapped(&["x/a", "x/b"]), plain);
        assert_eq!(unwrapped(&["._x", "x/a"]), unwrapped(&["._x", "a"]));
    }
}
