//! Each PATH of a job is judged on its own. A move within one PATH settles itself, while any other move has
//! to be accepted, so many questions turn on whether two paths lie under the same PATH.

use std::path::{Path, PathBuf};

use crate::{collection::SearchRoot, model::Set};

/// The keys of a job's PATHs.
pub struct JobRoots(Set<PathBuf>);

impl JobRoots {
    pub fn new(roots: &[SearchRoot]) -> Self {
        Self(roots.iter().map(|root| root.key.clone()).collect())
    }

    /// Whether the path lies at or below one of the PATHs.
    pub fn cover(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.0.contains(folder))
    }

    /// Whether both paths lie at or below the same PATH.
    pub fn one_covers_both(&self, one: &Path, other: &Path) -> bool {
        one.ancestors().any(|folder| self.0.contains(folder) && other.starts_with(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_paths_of_one_job_may_lie_under_different_roots() {
        let roots = JobRoots::new(&["/a", "/b"].map(|key| SearchRoot { path: key.into(), key: key.into() }));
        let cases = [
            ("/a/1", "/a/x/2", true),
            ("/a", "/a/1", true),
            ("/a/1", "/b/1", false),
            ("/c/1", "/c/2", false),
        ];
        for (one, other, expected) in cases {
            assert_eq!(roots.one_covers_both(Path::new(one), Path::new(other)), expected, "{one} {other}");
        }
    }
}
