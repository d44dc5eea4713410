//! The Members tab shows a package's members as a tree that can be folded and filtered.
//!
//! The nodes lie in one vector, in the byte order of their paths, so each folder is followed by all that it
//! holds. Every folder that a path implies gets a node, whether or not the container lists that folder.

use std::ops::Range;

use super::{cursor::Cursor, fuzzy_filter::FuzzyFilter, health::Health, radix_sort::sorted_indices};
use crate::{
    audit::{Listed, Listing, MemberState},
    model::{Finding, Kind, Map, MemberPath, text},
};

/// What an audit found of a member. The variants are in order, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemberVerdict {
    Failed(Health),
    NoChecksum,
    Verified,
    NotContent,
    Unknown,
}

impl MemberVerdict {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed(_))
    }
}

impl From<MemberState> for MemberVerdict {
    fn from(state: MemberState) -> Self {
        match state {
            MemberState::Unknown => Self::Unknown,
            MemberState::Verified => Self::Verified,
            MemberState::Unchecked => Self::NoChecksum,
            MemberState::Damaged => Self::Failed(Health::Damaged),
            MemberState::NotContent => Self::NotContent,
        }
    }
}

pub struct TreeNode {
    /// The member's index in the listing. A folder has none.
    member: Option<u32>,
    /// How many folders lie above this node.
    pub depth: u32,
    /// A folder has the worst failure inside it.
    pub verdict: MemberVerdict,
    /// A folder has the size of all that is inside it.
    pub size: u64,
    pub is_folded: bool,
    /// Where the node's path lies in the tree's `paths`.
    path: Range<usize>,
    /// The index of the first later node that is not inside this one.
    end: u32,
}

impl TreeNode {
    /// Returns the member's index in the listing. A folder has none.
    pub fn member(&self) -> Option<usize> {
        self.member.map(|member| member as usize)
    }

    pub fn is_folder(&self) -> bool {
        self.member.is_none()
    }

    /// Whether the node with this index, which must come after this node, lies inside it.
    fn holds(&self, later_index: usize) -> bool {
        later_index < self.end as usize
    }
}

#[derive(Default)]
pub struct MemberTree {
    pub nodes: Vec<TreeNode>,
    /// The members' paths from the package's root, end to end.
    paths: Vec<u8>,
    /// The filter has an item for each node. The item of a folder is empty.
    filter: FuzzyFilter,
    /// The indices of the nodes that are shown, in rising order.
    pub shown: Vec<u32>,
    pub cursor: Cursor,
}

impl MemberTree {
    /// Builds the tree of a listing. The members get their verdicts from `states` and `findings`. The states
    /// in the listing itself are not used, because they may come from the catalogue, and so from any time.
    pub fn new(listing: &Listing, states: &[MemberState], findings: &[Finding]) -> Self {
        let failures = worst_failure_by_path(findings);
        let mut tree = Self { nodes: Vec::with_capacity(listing.members.len()), ..Self::default() };
        let path_ranges: Vec<Range<usize>> =
            listing.members.iter().map(|member| tree.store_path(member, &listing.root)).collect();

        // These are the nodes of the folders that hold the member at hand, outermost first.
        let mut open_folders = Vec::new();
        for index in tree.order_of_paths(&path_ranges) {
            let member = &listing.members[index as usize];
            let path = path_ranges[index as usize].clone();
            tree.leave_folders(&mut open_folders, &path);
            tree.enter_folders(&mut open_folders, &path);
            if member.kind != Kind::Folder {
                let verdict = match failures.get(&tree.paths[path.clone()]) {
                    Some(&failure) => failure,
                    None => MemberVerdict::from(states.get(index as usize).copied().unwrap_or_default()),
                };
                tree.add_file(index, path, member.size, verdict, &open_folders);
            }
            for &folder in &open_folders {
                tree.nodes[folder].end = tree.nodes.len() as u32;
            }
        }
        tree.refresh();
        tree
    }

    /// Appends a member's path from the package's root to `paths`, and returns where it lies. A folder's path
    /// ends in a slash. The root and the folders around the root get empty paths, and so get no nodes.
    fn store_path(&mut self, member: &Listed, root: &MemberPath) -> Range<usize> {
        let start = self.paths.len();
        let is_folder = member.kind == Kind::Folder;
        if is_folder && (*root == member.path || root.inside(&member.path).is_some()) {
            return start..start;
        }
        self.paths.extend(member.path.inside(root).unwrap_or(member.path.bytes()));
        if is_folder {
            self.paths.push(b'/');
        }
        start..self.paths.len()
    }

    fn order_of_paths(&self, path_ranges: &[Range<usize>]) -> Vec<u32> {
        let paths: Vec<&[u8]> = path_ranges.iter().map(|range| &self.paths[range.clone()]).collect();
        sorted_indices(&paths)
    }

    /// Removes from `open_folders` the folders that do not hold this path.
    fn leave_folders(&self, open_folders: &mut Vec<usize>, path: &Range<usize>) {
        let path = &self.paths[path.clone()];
        while let Some(&innermost) = open_folders.last() {
            let rest = path.strip_prefix(self.path(innermost));
            if rest.is_some_and(|rest| rest.starts_with(b"/")) {
                return;
            }
            open_folders.pop();
        }
    }

    /// Adds a node for each folder of this path that is not open yet, and opens that folder.
    fn enter_folders(&mut self, open_folders: &mut Vec<usize>, path: &Range<usize>) {
        let open_length = match open_folders.last() {
            Some(&innermost) => self.path(innermost).len() + 1,
            None => 0,
        };
        for offset in path.start + open_length..path.end {
            if self.paths[offset] == b'/' {
                let folder = self.add_folder(path.start..offset, open_folders.len());
                open_folders.push(folder);
            }
        }
    }

    /// Adds the node of a folder that is still empty, and returns its index.
    fn add_folder(&mut self, path: Range<usize>, depth: usize) -> usize {
        let index = self.nodes.len();
        self.filter.set_item(index, &[]);
        self.nodes.push(TreeNode {
            member: None,
            depth: depth as u32,
            verdict: MemberVerdict::Unknown,
            size: 0,
            is_folded: false,
            path,
            end: index as u32 + 1,
        });
        index
    }

    /// Adds the node of a member that is no folder, and counts it in the folders that hold it.
    fn add_file(
        &mut self,
        member: u32,
        path: Range<usize>,
        size: u64,
        verdict: MemberVerdict,
        folders: &[usize],
    ) {
        for &folder in folders {
            let folder = &mut self.nodes[folder];
            folder.size = folder.size.saturating_add(size);
            if verdict.is_failure() {
                folder.verdict = folder.verdict.min(verdict);
            }
        }
        let index = self.nodes.len();
        let path_text = text::from_bytes(&self.paths[path.clone()]);
        self.filter.set_item(index, &[path_text.as_bytes()]);
        self.nodes.push(TreeNode {
            member: Some(member),
            depth: folders.len() as u32,
            verdict,
            size,
            is_folded: false,
            path,
            end: index as u32 + 1,
        });
    }

    /// Returns a node's path from the package's root.
    pub fn path(&self, index: usize) -> &[u8] {
        &self.paths[self.nodes[index].path.clone()]
    }

    /// Returns the index of the node that is shown at this position.
    pub fn index_at(&self, position: usize) -> usize {
        self.shown[position] as usize
    }

    /// Returns the index of the node under the cursor.
    pub fn current_index(&self) -> Option<usize> {
        self.shown.get(self.cursor.position).map(|&index| index as usize)
    }

    /// Returns the listing's index of the member under the cursor, unless the cursor is on a folder.
    pub fn current_member(&self) -> Option<usize> {
        self.nodes[self.current_index()?].member()
    }

    /// Works out which nodes are shown. The cursor stays on its node, or goes to the nearest before that
    /// node.
    fn refresh(&mut self) {
        let current = self.current_index().unwrap_or(0);
        self.shown.clear();
        if self.is_filtered() {
            self.show_files_that_pass();
        } else {
            self.show_all_but_the_folded();
        }
        let shown_up_to_current = self.shown.partition_point(|&index| index as usize <= current);
        self.cursor.position = shown_up_to_current.saturating_sub(1);
    }

    fn show_files_that_pass(&mut self) {
        for (index, node) in self.nodes.iter().enumerate() {
            if self.filter.passes(index) && !node.is_folder() {
                self.shown.push(index as u32);
            }
        }
    }

    fn show_all_but_the_folded(&mut self) {
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            self.shown.push(index as u32);
            index = if node.is_folded { node.end as usize } else { index + 1 };
        }
    }

    pub fn query(&self) -> &str {
        self.filter.query()
    }

    pub fn is_filtered(&self) -> bool {
        !self.query().is_empty()
    }

    pub fn set_query(&mut self, query: &str) {
        self.filter.set_query(query);
        self.refresh();
        if !query.is_empty() {
            self.cursor.position = 0;
        }
    }

    pub fn fold(&mut self, index: usize) {
        self.nodes[index].is_folded = true;
        self.refresh();
    }

    pub fn unfold(&mut self, index: usize) {
        self.nodes[index].is_folded = false;
        self.refresh();
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.nodes[..index].iter().rposition(|earlier| earlier.holds(index))
    }

    /// Returns the index of the last node with this path.
    pub fn find(&self, path: &MemberPath) -> Option<usize> {
        (0..self.nodes.len()).rfind(|&index| self.path(index) == path.bytes())
    }

    /// Puts the cursor on a node. It clears the filter and unfolds the folders above, which could hide the
    /// node.
    pub fn reveal(&mut self, index: usize) {
        for earlier in &mut self.nodes[..index] {
            if earlier.holds(index) {
                earlier.is_folded = false;
            }
        }
        self.set_query("");
        self.cursor.position = self.shown.partition_point(|&shown| (shown as usize) < index);
    }

    /// Takes over the folds, the filter and the cursor of an earlier tree, if that tree has the same members.
    pub fn take_over_from(&mut self, earlier: &mut Self) {
        if self.paths != earlier.paths {
            return;
        }
        for (node, earlier_node) in self.nodes.iter_mut().zip(&earlier.nodes) {
            node.is_folded = earlier_node.is_folded;
        }
        std::mem::swap(&mut self.filter, &mut earlier.filter);
        std::mem::swap(&mut self.shown, &mut earlier.shown);
        self.cursor = earlier.cursor;
    }
}

fn worst_failure_by_path(findings: &[Finding]) -> Map<&[u8], MemberVerdict> {
    let mut failures: Map<&[u8], MemberVerdict> = Map::default();
    for finding in findings.iter().filter(|finding| finding.verdict().is_failure()) {
        let Some(member) = &finding.member else { continue };
        let failure = MemberVerdict::Failed(Health::from(finding.verdict()));
        let worst = failures.entry(member.bytes()).or_insert(failure);
        *worst = failure.min(*worst);
    }
    failures
}
