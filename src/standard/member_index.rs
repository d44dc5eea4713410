//! Some standards have rules on what a package holds, beyond what their records list. They ask the index
//! here, which is sorted only if one of them does.

use std::cell::OnceCell;

use crate::model::{Member, MemberPath};

/// The members of a container, by path.
#[derive(Default)]
pub struct MemberIndex<'a> {
    members: &'a [Member],
    /// These are indexes into `members`.
    in_path_order: OnceCell<Vec<usize>>,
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
}
