//! Two copies of a package may be wrapped in different folders. So the members of each come with the folders at
//! which their content could start, and the choice with the fewest differences counts.

use crate::{
    audit::is_named_by_archiver,
    model::{Difference, Inventory, InventoryItem, Kind, MemberPath},
};

/// Besides the deepest folder that holds everything, this many folders around it are tried as the start.
const OUTER_WRAPPERS: usize = 3;

/// The members of one side, or of a baseline.
pub struct ComparedMembers {
    inventory: Inventory,
    /// The folders that the content could start at, likeliest first.
    roots: Vec<MemberPath>,
}

/// The folders at which two sets of members are most alike, and how they differ from there.
#[derive(Default)]
pub struct Alignment {
    pub own_root: MemberPath,
    pub other_root: MemberPath,
    pub differences: Vec<Difference>,
}

impl ComparedMembers {
    pub fn new(inventory: Inventory, roots: Vec<MemberPath>) -> Self {
        Self { inventory, roots }
    }

    /// The ledger does not keep a baseline's root, so any folder that holds everything may be that.
    pub fn of_baseline(inventory: Inventory) -> Self {
        let files = inventory.items().filter(|item| item.kind != Kind::Folder).map(|item| item.path);
        let files: Vec<MemberPath> = files.filter(|path| !is_named_by_archiver(path)).collect();
        let roots = Self::roots_down_to(MemberPath::common_folder(files.iter()));
        Self { inventory, roots }
    }

    /// Returns the top, and the folders from there down to `common`, which holds everything.
    pub fn roots_down_to(common: MemberPath) -> Vec<MemberPath> {
        let mut roots: Vec<MemberPath> =
            common.ancestors().take(1 + OUTER_WRAPPERS).map(MemberPath::new).collect();
        if !common.is_top() {
            roots.push(common);
        }
        roots
    }

    pub fn rename(&mut self, new_name: impl Fn(&MemberPath) -> MemberPath) {
        self.roots = self.roots.iter().map(&new_name).collect();
        let members: Vec<InventoryItem> = self
            .inventory
            .items()
            .map(|member| InventoryItem { path: new_name(&member.path), ..member })
            .collect();
        let rows = members.iter().map(|member| (&member.path, member.kind, member.size, member.blake3));
        self.inventory = Inventory::new(rows.collect());
    }

    /// Returns the members with their paths as seen from `root`, and without the folder `root` itself.
    fn seen_from(&self, root: &MemberPath) -> impl Iterator<Item = InventoryItem> {
        let members = self.inventory.items();
        let members = members.filter(move |member| !(member.kind == Kind::Folder && member.path == *root));
        members.map(|member| InventoryItem { path: member.path.seen_from(root), ..member })
    }

    /// Returns the members as seen from the deepest folder that the content could start at.
    pub fn unwrapped(&self) -> impl Iterator<Item = InventoryItem> {
        let deepest_root = self.roots.iter().max_by_key(|root| root.bytes().len());
        deepest_root.into_iter().flat_map(|root| self.seen_from(root))
    }

    /// Finds the choice of wrapper folders that gives the fewest differences from `other`.
    pub fn align_with(&self, other: &Self) -> Alignment {
        if self.inventory == other.inventory {
            return Alignment::default();
        }
        self.align_at_any_of(&self.roots, other)
    }

    /// Returns the fewest differences from `other` that these members have as seen from `root`.
    pub fn differences_at(&self, root: &MemberPath, other: &Self) -> Vec<Difference> {
        self.align_at_any_of(std::slice::from_ref(root), other).differences
    }

    fn align_at_any_of(&self, own_roots: &[MemberPath], other: &Self) -> Alignment {
        let mut best: Option<Alignment> = None;
        for own_root in own_roots {
            for other_root in &other.roots {
                let differences = Difference::between(self.seen_from(own_root), other.seen_from(other_root));
                let found =
                    Alignment { own_root: own_root.clone(), other_root: other_root.clone(), differences };
                if found.differences.is_empty() {
                    return found;
                }
                if best.as_ref().is_none_or(|best| found.differences.len() < best.differences.len()) {
                    best = Some(found);
                }
            }
        }
        best.unwrap_or_default()
    }
}
