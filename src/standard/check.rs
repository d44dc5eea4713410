//! A check is a claim that failed, in the form in which the ledger keeps it until it passes. It holds all
//! that is needed to try the claim again, even if the record that made the claim is gone.

use std::path::{Path, PathBuf};

use crate::model::{Digest, MemberPath};

/// The demand that a file have a digest or a size, kept apart from the record that made it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Check {
    /// The member's path from the top of the container, or `None` for the package's own file.
    pub member: Option<MemberPath>,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
    /// The record's name, for messages.
    pub record: MemberPath,
    /// This is `None` if the record lies in the package.
    pub outside: Option<OutsideLine>,
}

/// Where a check stands in a record outside its package.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OutsideLine {
    /// The record's absolute path.
    pub file: PathBuf,
    /// The name that the line gives.
    pub name: Vec<u8>,
    /// The path that the line names as it is written, if no file was there. Once a file appears at that
    /// path, the line means that file, and never meant this package.
    pub vacant: Option<PathBuf>,
}

impl Check {
    /// Returns this check for a package that has moved from `old` to `new`. The package is taken to have
    /// moved with its folder, so a record in that folder has moved too.
    pub fn carried(&self, old: &Path, new: &Path) -> Self {
        let moved = MovedFolder::between(old, new);
        let mut check = self.clone();
        if let Some(line) = &mut check.outside {
            moved.apply_to(&mut line.file);
            if let Some(vacant) = &mut line.vacant {
                moved.apply_to(vacant);
            }
        }
        check
    }

    /// Returns the member, the digest and the size. Two checks that agree in these demand the same,
    /// whichever records they came from.
    pub fn demand(&self) -> (Option<&MemberPath>, Option<&Digest>, Option<u64>) {
        (self.member.as_ref(), self.digest.as_ref(), self.size)
    }
}

struct MovedFolder<'a> {
    from: &'a Path,
    to: &'a Path,
}

impl<'a> MovedFolder<'a> {
    /// Leaves out the names in which both paths end. If `/a/box/p.zip` became `/b/box/p.zip`, then `/a`
    /// moved to `/b`.
    fn between(mut from: &'a Path, mut to: &'a Path) -> Self {
        while from.file_name() == to.file_name() {
            let (Some(from_parent), Some(to_parent)) = (from.parent(), to.parent()) else { break };
            from = from_parent;
            to = to_parent;
        }
        Self { from, to }
    }

    /// Changes a path that lay in the folder, and leaves any other as it is.
    fn apply_to(&self, path: &mut PathBuf) {
        if let Ok(rest) = path.strip_prefix(self.from) {
            *path = self.to.join(rest);
        }
    }
}
