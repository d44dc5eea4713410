//! A package's members as a tree that can be folded and filtered.

use std::ops::Range;

use super::{Cursor, Health, fuzzy_filter::FuzzyFilter, sort::order_of};
use crate::{
    audit::{Listing, MemberState},
    model::{Finding, Kind, Map, MemberPath, text},
};

/// What an audit found of a member, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Failed(Health),
    NoChecksum,
    Verified,
    NotContent,
    Unknown,
}

impl From<MemberState> for Mark {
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

pub struct Node {
    /// Its index in the listing. A folder has none.
    pub member: Option<u32>,
    pub depth: u32,
    /// A folder has the worst failure inside it.
    pub mark: Mark,
    pub size: u64,
    pub is_folded: bool,
    path: Range<usize>,
    /// The first node that is not inside it.
    end: u32,
}

#[derive(Default)]
pub struct Tree {
    /// Each folder before what it holds.
    pub nodes: Vec<Node>,
    /// The paths from the package's root, end to end.
    paths: Vec<u8>,
    filter: FuzzyFilter,
    pub shown: Vec<u32>,
    pub cursor: Cursor,
}

impl Tree {
    /// The listing's own states are not used: they may come from the catalogue, and so from any time.
    pub fn new(listing: &Listing, states: &[MemberState], findings: &[Finding]) -> Self {
        let mut failures: Map<&[u8], Mark> = Map::default();
        for finding in findings.iter().filter(|finding| finding.verdict().is_failure()) {
            let Some(member) = &finding.member else { continue };
            let mark = Mark::Failed(finding.verdict().into());
            failures.entry(member.bytes()).and_modify(|worst| *worst = mark.min(*worst)).or_insert(mark);
        }
        let (mut paths, mut places) = (Vec::new(), Vec::with_capacity(listing.members.len()));
        for member in &listing.members {
            let start = paths.len();
            let is_wrapper = listing.root == member.path || listing.root.inside(&member.path).is_some();
            if member.kind != Kind::Folder || !is_wrapper {
                paths.extend(member.path.inside(&listing.root).unwrap_or(member.path.bytes()));
                paths.extend((member.kind == Kind::Folder).then_some(b'/'));
            }
            places.push(start..paths.len());
        }
        let order = order_of(&places.iter().map(|place| &paths[place.clone()]).collect::<Vec<_>>());
        let mut tree = Self { paths, nodes: Vec::with_capacity(order.len()), ..Self::default() };
        let mut folders = Vec::new();
        for index in order {
            let (member, place) = (&listing.members[index as usize], places[index as usize].clone());
            tree.enter_folders(&mut folders, &place);
            if member.kind != Kind::Folder {
                let state = states.get(index as usize).copied().unwrap_or_default();
                let mark = failures.get(&tree.paths[place.clone()]).copied().unwrap_or(state.into());
                for &folder in &folders {
                    let folder = &mut tree.nodes[folder];
                    folder.size = folder.size.saturating_add(member.size);
                    folder.mark =
                        if matches!(mark, Mark::Failed(_)) { mark.min(folder.mark) } else { folder.mark };
                }
                tree.push(Some(index), place, folders.len(), mark, member.size);
            }
            folders.iter().for_each(|&folder| tree.nodes[folder].end = tree.nodes.len() as u32);
        }
        tree.refresh();
        tree
    }

    /// Makes `folders` the nodes of the folders that hold this path, and adds those that are new.
    fn enter_folders(&mut self, folders: &mut Vec<usize>, place: &Range<usize>) {
        let holds = |folder: usize| {
            self.paths[place.clone()]
                .strip_prefix(self.path(folder))
                .is_some_and(|rest| rest.starts_with(b"/"))
        };
        while folders.pop_if(|folder| !holds(*folder)).is_some() {}
        let known = folders.last().map_or(0, |&folder| self.path(folder).len() + 1);
        for at in place.start + known..place.end {
            if self.paths[at] == b'/' {
                self.push(None, place.start..at, folders.len(), Mark::Unknown, 0);
                folders.push(self.nodes.len() - 1);
            }
        }
    }

    fn push(&mut self, member: Option<u32>, path: Range<usize>, depth: usize, mark: Mark, size: u64) {
        let name = member.map(|_| text::from_bytes(&self.paths[path.clone()]));
        self.filter.set(self.nodes.len(), name.as_deref());
        let end = self.nodes.len() as u32 + 1;
        self.nodes.push(Node { member, depth: depth as u32, mark, size, is_folded: false, path, end });
    }

    /// A node's path from the package's root.
    pub fn path(&self, node: usize) -> &[u8] {
        &self.paths[self.nodes[node].path.clone()]
    }

    pub fn current(&self) -> Option<usize> {
        self.shown.get(self.cursor.index).map(|&node| node as usize)
    }

    pub fn current_member(&self) -> Option<usize> {
        self.nodes[self.current()?].member.map(|member| member as usize)
    }

    /// With a filter, the files that pass it; otherwise all that is not inside a folded folder.
    fn refresh(&mut self) {
        let current = self.current().unwrap_or(0);
        let is_filtered = !self.query().is_empty();
        self.shown.clear();
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            if !is_filtered || (self.filter.passes(index) && node.member.is_some()) {
                self.shown.push(index as u32);
            }
            index = if node.is_folded && !is_filtered { node.end as usize } else { index + 1 };
        }
        self.cursor.index = self.shown.partition_point(|&node| node as usize <= current).saturating_sub(1);
    }

    pub fn query(&self) -> &str {
        self.filter.query()
    }

    pub fn set_query(&mut self, query: &str) {
        self.filter.set_query(query);
        self.refresh();
        if !query.is_empty() {
            self.cursor.index = 0;
        }
    }

    pub fn fold(&mut self, node: usize, is_folded: bool) {
        self.nodes[node].is_folded = is_folded;
        self.refresh();
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.nodes[..node].iter().rposition(|folder| folder.end as usize > node)
    }

    pub fn find(&self, path: &MemberPath) -> Option<usize> {
        (0..self.nodes.len()).rfind(|&node| self.path(node) == path.bytes())
    }

    /// Puts the cursor on a node, whatever hides it.
    pub fn reveal(&mut self, node: usize) {
        self.nodes[..node].iter_mut().for_each(|folder| folder.is_folded &= folder.end as usize <= node);
        self.set_query("");
        self.cursor.index = self.shown.partition_point(|&shown| (shown as usize) < node);
    }

    /// Takes over the folds, the filter and the cursor of an earlier tree of the same members.
    pub fn resume(&mut self, earlier: &mut Self) {
        if self.paths == earlier.paths {
            self.nodes.iter_mut().zip(&earlier.nodes).for_each(|(node, was)| node.is_folded = was.is_folded);
            std::mem::swap(&mut self.filter, &mut earlier.filter);
            std::mem::swap(&mut self.shown, &mut earlier.shown);
            self.cursor = earlier.cursor;
        }
    }
}
