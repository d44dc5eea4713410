//! Where the paths in a list start. It may have been made in another folder, or on another machine.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    model::MemberPath,
    standard::{Claim, beside::claimed_path, leaves_package},
};

const SAMPLE: usize = 32;
const DEEPEST_START: usize = 64;

/// Whether a claim, read from a base, finds its file at this path.
pub type IsThere<'a> = &'a dyn Fn(&Claim, &Path, &Path) -> bool;

pub struct Anchor {
    pub base: PathBuf,
    /// The start that all paths share, and that is left out.
    start: MemberPath,
    /// The share of the files that are there, in percent.
    pub found: usize,
}

impl Anchor {
    /// The reading of the paths under which most of them exist: in `folder`, or else in the first of `others` that has half.
    pub fn find(
        folder: &Path,
        others: impl Iterator<Item = PathBuf>,
        claims: &[Claim],
        is_there: IsThere,
    ) -> Self {
        let is_absolute =
            claims.iter().all(|claim| leaves_package(&claim.name) && !claim.name.starts_with(b".."));
        let mut starts = shared_starts(claims);
        let deepest = starts.last().cloned().filter(|_| is_absolute);
        // Likeliest is that the list names its own folder.
        let is_own = |start: &MemberPath| folder.ends_with(start.as_path());
        starts.sort_by_key(|start| !is_own(start));
        let likeliest = starts.first().filter(|start| is_own(start)).cloned().or(deepest);
        starts.splice(..0, (!is_absolute).then(MemberPath::default));

        let sample: Vec<&Claim> = claims.iter().step_by(claims.len().div_ceil(SAMPLE).max(1)).collect();
        let tried = |base: &Path, start: &MemberPath| {
            let anchor = Self { base: base.into(), start: start.clone(), found: 0 };
            let there = sample.iter().filter(|claim| {
                let exists = &|path: &Path| is_there(claim, base, path);
                anchor.place(claim, exists).is_some_and(|path| exists(&path))
            });
            Self { found: 100 * there.count() / sample.len().max(1), ..anchor }
        };
        for base in std::iter::once(folder.into()).chain(others) {
            let mut best = Self { base: base.clone(), start: MemberPath::default(), found: 0 };
            for start in &starts {
                best = std::cmp::max_by_key(tried(&base, start), best, |anchor| anchor.found);
                if best.found == 100 {
                    break;
                }
            }
            // Away from the list, one README that happens to be there says little.
            if best.found >= if base == folder { 1 } else { 50 } {
                return best;
            }
        }
        // An absolute path that still exists is usually where this copy was taken from, so it comes last.
        let as_written = tried(folder, &MemberPath::default());
        match likeliest {
            Some(start) if as_written.found == 0 => Self { start, ..as_written },
            _ => as_written,
        }
    }

    /// The absolute path that a claim means: by its exact bytes if that exists.
    pub fn place(&self, claim: &Claim, exists: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let is_absolute = claim.name.starts_with(b"/") && self.start.is_top();
        let base = MemberPath::new(if is_absolute { b"" } else { self.base.as_os_str().as_bytes() });
        let place = |named: &MemberPath| {
            Some(Path::new("/").join(base.join(named.seen_from(&self.start).bytes()).resolved()?.as_path()))
        };
        let (exact, tidied) = (MemberPath::new(&claim.name), claimed_path(claim));
        (exact != tidied)
            .then(|| place(&exact))
            .flatten()
            .filter(|path| exists(path))
            .or_else(|| place(&tidied))
    }
}

/// The folders that every path lies in, from the top down.
fn shared_starts(claims: &[Claim]) -> Vec<MemberPath> {
    let mut names = claims.iter().map(claimed_path);
    let first = names.next().unwrap_or_default();
    let mut starts: Vec<MemberPath> =
        first.ancestors().skip(1).take(DEEPEST_START).map(MemberPath::new).collect();
    while let (false, Some(name)) = (starts.is_empty(), names.next()) {
        while starts.pop_if(|start| name.inside(start).is_none()).is_some() {}
    }
    starts
}
