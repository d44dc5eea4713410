//! The resolver in `standard::resolve` decides which file each line of a list means, but knows no files. Here
//! it is run on the outside lists, with a way to look names up among what the search has met.

use std::cell::OnceCell;

use bstr::ByteSlice;

use super::{
    found_record::FoundList,
    index::{LineTarget, SearchIndex},
    paths::{key_at, tree_path},
};
use crate::{
    model::{MemberPath, Set, file_name},
    standard::{
        Spelling,
        outside::OutsideRecord,
        resolve::{self, ListInTree, Resolution, Tie, claimed_path},
        undecorated,
    },
};

/// A list's own path and that of its folder, as the resolver takes them.
struct TreePaths {
    list: MemberPath,
    folder: MemberPath,
}

/// Gives one resolution for each list, in the same order.
pub fn resolve_lists(lists: &[FoundList], index: &SearchIndex) -> Vec<Resolution<LineTarget>> {
    let tree_paths: Vec<TreePaths> = lists
        .iter()
        .map(|list| TreePaths { list: tree_path(&list.found.key), folder: tree_path(list.found.folder()) })
        .collect();

    let mut to_resolve = Vec::with_capacity(lists.len());
    for (list, paths) in lists.iter().zip(&tree_paths) {
        let mut above: Vec<MemberPath> = list.found.folders_above().map(tree_path).collect();
        // An absolute path that still exists is often where this copy was taken from. So the top of the file
        // system is the last folder in which a path may start.
        above.push(MemberPath::default());
        to_resolve.push(ListInTree {
            path: &paths.list,
            folder: &paths.folder,
            folder_name: paths.folder.name(),
            above,
            claims: list.record.claims(),
        });
    }

    let lookup = NameLookup { index, lists, file_names: vec![OnceCell::new(); lists.len()] };
    let find = |list_index: usize, base: &MemberPath, name: &[u8]| {
        lookup
            .find(list_index, base, name)
            .or_else(|| lookup.find_without_mode_letter(list_index, base, name))
    };
    let is_owned_by_other_record = |_: &LineTarget| false;
    resolve::resolve(&to_resolve, &find, &is_owned_by_other_record)
}

struct NameLookup<'a, 'collection> {
    index: &'a SearchIndex<'collection>,
    lists: &'a [FoundList<'a>],
    /// For each list, the file names in its lines. They are collected on first use.
    file_names: Vec<OnceCell<Set<Vec<u8>>>>,
}

impl NameLookup<'_, '_> {
    /// Looks a name up from a folder: as it is written, then with plain slashes and without what editors
    /// leave around it, and then in another case or Unicode form.
    fn find(&self, list_index: usize, base: &MemberPath, name: &[u8]) -> Option<LineTarget> {
        let as_written = base.join(name).resolved().and_then(|path| self.index.at(&key_at(&path)));
        // Any name in an unpacked package passes for a member. It counts only if its tidied form is a path
        // too.
        if as_written.is_some() && !matches!(as_written, Some(LineTarget::Member { .. })) {
            return as_written;
        }
        let tidied = base.join(undecorated(name).replace("\\", "/")).resolved()?;
        if as_written.is_some() {
            return as_written;
        }
        if let Some(target) = self.index.at(&key_at(&tidied)) {
            return Some(target);
        }

        let respelled = self.index.respelled(&tidied)?;
        let respelled_name = file_name(&respelled);
        // A list that has both `A.tar` and `a.tar` means two files.
        if respelled_name != tidied.name() && self.has_line_for(list_index, respelled_name) {
            return None;
        }
        self.index.at(&respelled)
    }

    fn find_without_mode_letter(
        &self,
        list_index: usize,
        base: &MemberPath,
        name: &[u8],
    ) -> Option<LineTarget> {
        let spellings = &self.lists[list_index].record.manifest.spellings;
        if !spellings.iter().any(|spelling| matches!(spelling, Spelling::ModeLetter)) {
            return None;
        }
        self.find(list_index, base, name.strip_prefix(b"U")?)
    }

    fn has_line_for(&self, list_index: usize, name: &[u8]) -> bool {
        let file_names = self.file_names[list_index].get_or_init(|| {
            let claims = self.lists[list_index].record.claims();
            claims.iter().map(|claim| claimed_path(claim).name().to_vec()).collect()
        });
        file_names.contains(name)
    }
}

/// Whether the line has found a file.
pub fn has_file(tie: &Tie<LineTarget>) -> bool {
    matches!(tie, Tie::File(_))
}

/// Unties a list whose only name was found in another folder, and returns the file that was found. That file
/// may be a mere namesake, while the list's own file is lost.
pub fn untie_doubtful(list: FoundList, ties: &mut [Tie<LineTarget>]) -> Option<LineTarget> {
    let Some(Tie::File(target)) = ties.first() else { return None };
    if !target.is_audited_file() {
        return None;
    }
    let namesake = target.clone();
    let written = claimed_path(list.record.claims().first()?);
    let expected_at = tree_path(list.found.folder()).join(written.bytes()).resolved()?;
    ties.fill(Tie::Absent(expected_at));
    Some(namesake)
}

/// A list that was made right here may also name files on other disks. So once one absolute path has found
/// its file as it is written, the absolute paths that have no file are taken as they are written too.
pub fn take_absolute_paths_as_written(
    record: &OutsideRecord,
    ties: &mut [Tie<LineTarget>],
    index: &SearchIndex,
) {
    if ties.iter().all(has_file) || !has_absolute_path_that_holds(record, ties, index) {
        return;
    }
    for (claim, tie) in record.claims().iter().zip(ties) {
        if claim.name.starts_with(b"/") && matches!(tie, Tie::Absent(_)) {
            let written = claimed_path(claim);
            *tie = match index.at(&key_at(&written)) {
                Some(target) => Tie::File(target),
                None => Tie::Absent(written),
            };
        }
    }
}

fn has_absolute_path_that_holds(
    record: &OutsideRecord,
    ties: &[Tie<LineTarget>],
    index: &SearchIndex,
) -> bool {
    for (claim, tie) in record.claims().iter().zip(ties) {
        if let Tie::File(target) = tie
            && claim.name.starts_with(b"/")
            && index.key_of(target) == key_at(&claimed_path(claim))
        {
            return true;
        }
    }
    false
}
