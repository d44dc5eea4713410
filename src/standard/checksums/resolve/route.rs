//! Two lines can come to the same file, one of them only by losing folders or starting elsewhere. That
//! line's own file may be lost, and another line's file must not stand in for it. The ranking here says
//! which of two lines has the file (rule 5 of "Which file a line means" in `docs/standards/checksum-lists.md`).

use super::written_path::LeadingFolders;

/// How a line came to a file.
#[derive(Clone, PartialEq)]
pub struct Route {
    /// The folders that the line's path had to lose.
    pub lost: LeadingFolders,
    /// The list's own place or paths point to this route, and not only the fact that a file was found.
    pub is_evident: bool,
}

impl Route {
    /// Returns the route of a relative path that finds its file just as it is written.
    pub fn direct() -> Self {
        Self { lost: LeadingFolders::default(), is_evident: true }
    }

    /// Says whether a line that came by this route takes the file from a line that came by the other.
    pub fn outranks(&self, other: &Self) -> bool {
        if !other.is_evident {
            return self.is_evident || self.loses_less_than(other);
        }
        // An evident route may share its file. But of `/mnt/a` and `/mnt/k/a`, only the first can mean `a`.
        self.loses_less_than(other) && other.lost.is_absolute && !self.lost.folders.is_top()
    }

    /// Says whether the other route loses the same folders as this one, and then more.
    fn loses_less_than(&self, other: &Self) -> bool {
        self.lost.is_absolute == other.lost.is_absolute
            && self.lost.folders != other.lost.folders
            && other.lost.folders.inside(&self.lost.folders).is_some()
    }
}
