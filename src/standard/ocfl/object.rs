//! One object is read here: its root inventory, the inventory of each version and of a mutable head, and then
//! its layout. Only the root inventory and one other are parsed at any time.

use std::cell::OnceCell;

use encoding_rs::UTF_8;

use super::{
    claims::Claims,
    declaration,
    edition::Editions,
    history::History,
    inventory::{Inventory, Position},
    json_value::JsonValue,
    layout, mutable_head,
    names::INVENTORY,
    reporter::{Reporter, report_member, report_missing},
    sidecar, storage_root,
};
use crate::{
    model::{Description, MemberPath},
    standard::{ParsedRecords, Root, json, lines},
};

pub fn parse(root: &Root, parsed: &mut ParsedRecords) {
    let editions = Editions::new(declaration::read(root, parsed));
    let record = root.folder.join(INVENTORY);
    if root.find(INVENTORY).is_none() {
        report_missing(parsed, "E063", &record, "the object has no inventory");
    }
    with_inventory(root, &root.folder, Position::Root, parsed, |inventory, parsed| {
        describe(root, inventory, parsed);
        // The root inventory comes first, so that its manifest has every claim and can seal the content.
        let mut claims = Claims::new(root);
        let manifest_index = claims.add(&record, inventory, parsed);
        Object { root, inventory, manifest_index, claims, history: OnceCell::new(), editions }.check(parsed);
    });
}

/// Reads the inventory in a folder with its sidecars, and lends it to `then`. An inventory that is absent or
/// cannot be parsed is lent as one that says nothing.
fn with_inventory(
    root: &Root,
    folder: &MemberPath,
    position: Position,
    parsed: &mut ParsedRecords,
    then: impl FnOnce(&Inventory, &mut ParsedRecords),
) {
    let record = folder.join(INVENTORY);
    let text = root.open(&record, parsed).map(|bytes| lines::decode(bytes, UTF_8));
    let tree = text.as_ref().map(|text| json::parse_lent::<JsonValue>(&record, text, "E033", root.budget));
    let inventory = match &tree {
        Some(Ok((value, _loan))) => Inventory::read(value, position, &mut Reporter::new(&record, parsed)),
        Some(Err(finding)) => {
            parsed.add_finding(*finding.clone());
            Inventory::default()
        }
        None => Inventory::default(),
    };
    sidecar::read_all(root, folder, inventory.algorithm, parsed);
    then(&inventory, parsed);
}

fn describe(root: &Root, inventory: &Inventory, parsed: &mut ParsedRecords) {
    let mut description = inventory.describe(&root.folder.join(INVENTORY));
    // A storage root must not take the identifier of the first among its objects.
    if parsed.roots.len() > 1 && storage_root::is_around(root) {
        let fields = description.id.map(|id| ("Object".into(), id)).into_iter().collect();
        description = Description { fields, descriptors: description.descriptors, ..Description::default() };
    }
    parsed.description.absorb(description);
}

/// An object whose root inventory has been read.
struct Object<'a> {
    root: &'a Root<'a>,
    inventory: &'a Inventory<'a>,
    /// The index of the claims that the root inventory's manifest gave.
    manifest_index: Option<usize>,
    claims: Claims<'a>,
    history: OnceCell<History<'a>>,
    editions: Editions,
}

impl Object<'_> {
    fn check(mut self, parsed: &mut ParsedRecords) {
        let top = layout::children(self.root, &self.root.folder);
        let version_folders = layout::version_folders(&top);
        for name in &version_folders {
            self.check_version(name, parsed);
        }
        let record = self.root.folder.join(INVENTORY);
        self.editions.check_root(self.inventory.edition, &mut Reporter::new(&record, parsed));
        if !self.inventory.versions.is_empty() {
            layout::check_versions(self.root, self.inventory, &version_folders, parsed);
        }
        for path in mutable_head::find_all(self.root) {
            self.check_mutable_head(path, parsed);
        }
        layout::check_top(self.root, &top, parsed);
        layout::check_kinds(self.root, parsed);
    }

    fn check_version(&mut self, name: &[u8], parsed: &mut ParsedRecords) {
        let folder = self.root.folder.join(name);
        let record = folder.join(INVENTORY);
        let is_latest = self.inventory.versions.last().is_some_and(|latest| latest.name.as_bytes() == name);
        if is_latest && self.check_copy_of_root_inventory(&record, parsed) {
            sidecar::read_all(self.root, &folder, self.inventory.algorithm, parsed);
        } else {
            with_inventory(self.root, &folder, Position::Version(name), parsed, |inventory, parsed| {
                self.add_inventory(&record, inventory, parsed);
                self.editions.check_next(inventory.edition, &mut Reporter::new(&record, parsed));
            });
        }
        // If the root inventory lacks the version, one finding says so, and not one for each file.
        let manifest_index = self.inventory.version(name).and(self.manifest_index);
        layout::check_version_folder(self.root, &folder, self.inventory, manifest_index, parsed);
        layout::check_empty_folders(self.root, &folder, self.inventory, parsed);
    }

    /// If the latest version has an inventory, it must be the same as the root's (section 3.7). Says whether
    /// it is, since it then need not be read again.
    fn check_copy_of_root_inventory(&self, record: &MemberPath, parsed: &mut ParsedRecords) -> bool {
        let Some(bytes) = self.root.open(record, parsed) else { return false };
        let original = self.root.folder.join(INVENTORY);
        let is_copy = bytes == self.root.peek(&original);
        if !is_copy {
            report_member(
                parsed,
                "E064",
                record,
                "the latest version's inventory differs from the root inventory",
            );
        }
        is_copy
    }

    /// Some releases of ocfl-java leave empty folders in a mutable head, so those are not looked for.
    fn check_mutable_head(&mut self, path: &str, parsed: &mut ParsedRecords) {
        let folder = self.root.folder.join(path);
        let record = folder.join(INVENTORY);
        with_inventory(self.root, &folder, Position::MutableHead(path), parsed, |head, parsed| {
            let manifest_index = self.add_inventory(&record, head, parsed);
            mutable_head::check_number(head, self.inventory, &mut Reporter::new(&record, parsed));
            layout::check_version_folder(self.root, &folder, head, manifest_index, parsed);
        });
        mutable_head::check_files(self.root, &folder, self.inventory.algorithm, parsed);
    }

    /// Holds a further inventory against the root's, and adds its claims. Returns the index of its manifest's.
    fn add_inventory(
        &mut self,
        record: &MemberPath,
        inventory: &Inventory,
        parsed: &mut ParsedRecords,
    ) -> Option<usize> {
        let history = self.history.get_or_init(|| History::new(self.inventory));
        history.compare(inventory, &mut Reporter::new(record, parsed));
        self.claims.add(record, inventory, parsed)
    }
}
