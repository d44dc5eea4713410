//! The copies of a content are the PATHs that hold a good copy of it on files of their own. So twins under one
//! PATH count once, and so does a file that several PATHs reach.

use super::{holdings::Holding, same_content::ContentGroups};
use crate::{model::Set, store::FileId};

/// A good copy under one PATH.
#[derive(Clone, Copy)]
struct HeldCopy<'h, File> {
    named_path: usize,
    files: &'h [File],
}

/// Returns the number of copies for each holding, or `None` for a holding whose content is not known.
pub fn count(holdings: &[Holding], groups: &ContentGroups) -> Vec<Option<usize>> {
    let group_of_holding: Vec<Option<usize>> =
        holdings.iter().map(|holding| groups.group_of(holding.content?)).collect();
    let mut good_copies: Vec<Vec<HeldCopy<FileId>>> = vec![Vec::new(); groups.limit()];
    for (holding, group) in holdings.iter().zip(&group_of_holding) {
        if let Some(group) = *group
            && holding.evidence.is_good_copy()
        {
            for &named_path in &holding.named_paths {
                good_copies[group].push(HeldCopy { named_path, files: &holding.files });
            }
        }
    }
    let counts: Vec<usize> = good_copies.into_iter().map(independent_paths).collect();
    group_of_holding.into_iter().map(|group| Some(counts[group?])).collect()
}

/// Counts each PATH that has a copy which shares no file with the PATHs before it. The PATHs with the fewest
/// copies go first, so that a PATH with a link to another's file still counts for a file of its own.
fn independent_paths<File: Copy + Eq + std::hash::Hash>(mut copies: Vec<HeldCopy<File>>) -> usize {
    copies.sort_unstable_by_key(|copy| copy.named_path);
    let mut by_path: Vec<&[HeldCopy<File>]> = copies.chunk_by(|a, b| a.named_path == b.named_path).collect();
    by_path.sort_by_key(|of_path| of_path.len());
    let mut reached: Set<File> = Set::default();
    let mut count = 0;
    for of_path in by_path {
        if of_path.iter().any(|copy| copy.files.iter().all(|file| !reached.contains(file))) {
            count += 1;
            reached.extend(of_path.iter().flat_map(|copy| copy.files));
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_counts_only_for_files_of_its_own() {
        // Each copy is a PATH, and a letter for each of its files.
        let cases: [(&[(usize, &str)], usize); _] = [
            (&[], 0),
            (&[(0, "x"), (1, "y"), (2, "z")], 3),
            (&[(0, "x"), (0, "y")], 1),
            (&[(0, "x"), (1, "x")], 1),
            (&[(0, "x"), (0, "y"), (1, "x"), (1, "y")], 1),
            (&[(0, "x"), (0, "y"), (1, "x")], 2),
            (&[(0, "x"), (0, "y"), (1, "x"), (2, "y")], 2),
            (&[(0, "ax"), (1, "bx")], 1),
        ];
        for (copies, expected) in cases {
            let held =
                copies.iter().map(|&(named_path, files)| HeldCopy { named_path, files: files.as_bytes() });
            assert_eq!(independent_paths(held.collect()), expected, "{copies:?}");
        }
    }
}
