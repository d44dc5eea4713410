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

#[derive(Clone)]
pub struct Anchor {
    base: MemberPath,
    /// The start that all paths share, and that is left out.
    start: MemberPath,
    /// The base is the folder above the list's own.
    pub is_above: bool,
    /// Some of the files that it names are there.
    pub is_found: bool,
}

impl Anchor {
    /// The reading of the paths under which most of them exist.
    pub fn find(folder: &Path, claims: &[Claim], exists: impl Fn(&Path) -> bool) -> Self {
        let base = MemberPath::new(folder.as_os_str().as_bytes());
        let as_written = Self { base, start: MemberPath::default(), is_above: false, is_found: false };
        let is_absolute =
            claims.iter().all(|claim| leaves_package(&claim.name) && !claim.name.starts_with(b".."));
        let mut starts = shared_starts(claims);
        let deepest = starts.last().cloned();
        // Likeliest is that the list names its own folder.
        let is_own = |start: &MemberPath| folder.ends_with(start.as_path());
        starts.sort_by_key(|start| !is_own(start));
        let without = |start: &MemberPath| Self { start: start.clone(), ..as_written.clone() };
        let here = (!is_absolute).then(|| as_written.clone()).into_iter().chain(starts.iter().map(without));
        // An absolute path that still exists is where this copy was taken from, so it is tried last.
        let elsewhere = Self { base: as_written.base.parent(), is_above: !is_absolute, ..as_written.clone() };

        let sample: Vec<&Claim> = claims.iter().step_by(claims.len().div_ceil(SAMPLE).max(1)).collect();
        let mut best = (0, None);
        for (is_last_resort, anchor) in here.map(|anchor| (false, anchor)).chain([(true, elsewhere)]) {
            if best.0 == sample.len() || (is_last_resort && best.0 > 0) {
                break;
            }
            let found =
                sample.iter().filter_map(|claim| anchor.place(claim)).filter(|path| exists(path)).count();
            if found > best.0 {
                best = (found, Some(Self { is_found: true, ..anchor }));
            }
        }
        let likeliest = || {
            starts
                .first()
                .filter(|start| is_own(start))
                .or(deepest.as_ref().filter(|_| is_absolute))
                .map(without)
        };
        best.1.or_else(likeliest).unwrap_or(as_written)
    }

    /// The absolute path that a claim means.
    pub fn place(&self, claim: &Claim) -> Option<PathBuf> {
        let named = claimed_path(claim);
        let is_absolute = claim.name.starts_with(b"/") && self.start.is_top();
        let path = if is_absolute { named } else { self.base.join(named.seen_from(&self.start).bytes()) };
        Some(Path::new("/").join(path.resolved()?.as_path()))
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
