//! [`Hits`] are the files of one package that a search has found so far, whether they come from a listing or from a
//! reading. A loose file counts as a package with one file, whose path is empty.

use crate::{
    audit::{Listing, MemberState},
    collection::{AuditedAs, Package},
    engine::name_glob::NameGlob,
    model::{Algorithm, Digest, Kind, MemberPath, Set},
    report::FoundFile,
};

pub type Blake3 = [u8; 32];

/// Which members of a package are wanted, as far as a listing can tell.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub glob: Option<&'a NameGlob>,
    pub sizes: Option<&'a Set<u64>>,
}

impl Selection<'_> {
    pub fn takes(&self, path: &MemberPath, root: &MemberPath, kind: Kind, size: u64) -> bool {
        kind.is_file()
            && self.sizes.is_none_or(|sizes| sizes.contains(&size))
            && self.glob.is_none_or(|glob| glob.matches_member(path, root))
    }

    pub fn takes_every_file(&self) -> bool {
        self.glob.is_none() && self.sizes.is_none()
    }
}

pub struct Hit {
    /// The path from the top of the container.
    pub path: MemberPath,
    /// The ordinal of the member that holds the bytes, which hard links share.
    pub origin: usize,
    pub size: u64,
    pub blake3: Option<Blake3>,
}

#[derive(Default)]
pub struct Hits {
    pub root: MemberPath,
    pub files: Vec<Hit>,
}

impl Hits {
    pub fn of_loose_file(size: u64, blake3: Option<Blake3>) -> Self {
        let file = Hit { path: MemberPath::default(), origin: 0, size, blake3 };
        Self { root: MemberPath::default(), files: vec![file] }
    }

    pub fn of_listing(listing: Listing, selection: Selection) -> Self {
        let Listing { root, members, .. } = listing;
        let mut files = Vec::new();
        for member in members {
            if !selection.takes(&member.path, &root, member.kind, member.size) {
                continue;
            }
            let blake3 = if member.state == MemberState::Damaged { None } else { member.blake3() };
            files.push(Hit { path: member.path, origin: member.origin, size: member.size, blake3 });
        }
        Self { root, files }
    }

    pub fn forget_digests(&mut self) {
        for hit in &mut self.files {
            hit.blake3 = None;
        }
    }

    /// Makes the row of one of these hits.
    pub fn row(&self, hit: &Hit, package: &Package) -> FoundFile {
        FoundFile {
            path: package.path.clone(),
            member: (package.form == AuditedAs::Package).then(|| hit.path.seen_from(&self.root)),
            size: hit.size,
            digest: hit.blake3.map(|blake3| Digest::new(Algorithm::Blake3, &blake3).to_string()),
            group: None,
        }
    }
}
