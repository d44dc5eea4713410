//! Some standards have rules on what a package holds, beyond what their records list. They ask the index
//! here, which is sorted only if one of them does.

use std::{cell::OnceCell, collections::BTreeSet};

use bstr::ByteSlice;

use crate::model::{Kind, Member, MemberPath};

/// The members of a container, by path.
#[derive(Default)]
pub struct MemberIndex<'a> {
    members: &'a [Member],
    /// These are indexes into `members`.
    in_path_order: OnceCell<Vec<usize>>,
}

/// A file or a folder that lies directly in a folder.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Child<'a> {
    pub name: &'a [u8],
    pub is_folder: bool,
}

impl<'a> MemberIndex<'a> {
    pub fn new(members: &'a [Member]) -> Self {
        Self { members, in_path_order: OnceCell::new() }
    }

    /// Returns the members at any depth below a folder, in the order of their paths' bytes.
    ///
    /// A container need not have a member for each folder, so a folder may show only in its members' paths.
    pub fn below(&self, folder: &MemberPath) -> impl Iterator<Item = &'a Member> + use<'a, '_> {
        let members = self.members;
        let path_at = |index: &usize| members[*index].path.bytes();
        let sorted = self.in_path_order.get_or_init(|| {
            let mut sorted: Vec<usize> =
                (0..members.len()).filter(|index| !path_at(index).is_empty()).collect();
            sorted.sort_by_key(path_at);
            sorted
        });
        let prefix = if folder.is_top() { Vec::new() } else { [folder.bytes(), b"/"].concat() };
        let first = sorted.partition_point(|index| path_at(index) < prefix.as_slice());
        let count = sorted[first..].partition_point(|index| path_at(index).starts_with(&prefix));
        sorted[first..first + count].iter().map(move |&index| &members[index])
    }

    /// Returns what lies directly in a folder, in the order of the names. A folder counts even if only its
    /// members show it.
    pub fn children(&self, folder: &MemberPath) -> Vec<Child<'a>> {
        let mut children = BTreeSet::new();
        for member in self.below(folder) {
            let Some(rest) = member.path.inside(folder) else { continue };
            children.insert(match rest.split_once_str("/") {
                Some((name, _)) => Child { name, is_folder: true },
                None => Child { name: rest, is_folder: member.kind == Kind::Folder },
            });
        }
        children.into_iter().collect()
    }

    /// Returns the folders at any depth below a folder that hold nothing.
    pub fn empty_folders(&self, folder: &MemberPath) -> impl Iterator<Item = &'a MemberPath> + use<'a, '_> {
        let folders = self.below(folder).filter(|member| member.kind == Kind::Folder);
        folders.map(|member| &member.path).filter(|path| self.below(path).next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_has_neither_itself_nor_its_namesakes_below_it() {
        let paths = ["bag2/x", "bag/b/c", "bag", "bag.txt", "bag/a"];
        let members = paths.map(|path| Member { path: MemberPath::new(path), ..Member::default() });
        let index = MemberIndex::new(&members);
        let below: Vec<_> = index.below(&MemberPath::new("bag")).map(|member| member.path.text()).collect();
        assert_eq!(below, ["bag/a", "bag/b/c"]);
        assert_eq!(index.below(&MemberPath::default()).count(), paths.len());
    }

    #[test]
    fn a_folder_is_a_child_once_whether_or_not_it_is_a_member() {
        let members = ["p/a/", "p/a.txt", "p/a/x", "p/b/c/x", "p/b/d/"].map(|path| {
            let kind = if path.ends_with('/') { Kind::Folder } else { Kind::File };
            Member { path: MemberPath::new(path), kind, ..Member::default() }
        });
        let (index, top) = (MemberIndex::new(&members), MemberPath::new("p"));
        let child = |name: &'static str, is_folder| Child { name: name.as_bytes(), is_folder };
        assert_eq!(index.children(&top), [child("a", true), child("a.txt", false), child("b", true)]);
        assert_eq!(index.empty_folders(&top).collect::<Vec<_>>(), [&MemberPath::new("p/b/d")]);
    }
}
