//! The resolver is given lists and a way to look for a file, and sees nothing else.

use crate::{model::MemberPath, standard::Claim};

/// A checksum list, and where it lies in the tree of names.
pub struct ListInTree<'a> {
    pub path: &'a MemberPath,
    /// The folder that the list's paths should start in.
    pub folder: &'a MemberPath,
    /// The name of that folder. The top of a package goes by the package's name.
    pub folder_name: &'a [u8],
    /// The folders above `folder` in which the paths may start instead, nearest first.
    pub above: Vec<MemberPath>,
    pub claims: &'a [Claim],
}

/// Looks for a file. It is given the index of a list, a folder, and a path from that folder as the list
/// spells it.
pub type Find<'a, F> = &'a dyn Fn(usize, &MemberPath, &[u8]) -> Option<F>;
