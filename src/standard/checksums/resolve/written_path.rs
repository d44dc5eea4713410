//! A line may give its path from a folder that we do not have, as in `/mnt/old/scans/a.tif`. Such a path
//! must lose some leading folders before it can be found. The types here hold a line's path and the
//! folders that it could lose. They look up no file.

use crate::{
    model::MemberPath,
    standard::{Claim, leaves_package, undecorated},
};

/// No real path is this deep. The limit keeps the work for one line constant.
pub const MOST_FOLDERS: usize = 32;
/// The list of an Archivematica transfer may start its paths so, also after bagging has moved the files.
pub const TRANSFER_OBJECTS: &[u8] = b"../objects";

/// Returns a claim's name with plain slashes, and without what editors leave around it.
pub fn claimed_path(claim: &Claim) -> MemberPath {
    MemberPath::new(plain_name(claim))
}

fn plain_name(claim: &Claim) -> Vec<u8> {
    let mut name = undecorated(&claim.name);
    for byte in &mut name {
        *byte = if *byte == b'\\' { b'/' } else { *byte };
    }
    name
}

/// The path that one line gives.
pub struct WrittenPath<'a> {
    pub claim: &'a Claim,
    /// An absolute path has lost its leading slash here.
    pub path: MemberPath,
    pub is_absolute: bool,
    pub climbs: bool,
}

/// Some leading folders of a line's path. The default is no folders of a relative path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LeadingFolders {
    pub is_absolute: bool,
    pub folders: MemberPath,
}

impl<'a> WrittenPath<'a> {
    pub fn of(claim: &'a Claim) -> Self {
        let name = plain_name(claim);
        let path = MemberPath::new(&name);
        let climbs = path.climbs();
        // A name that leaves the package without climbing can only be absolute.
        let is_absolute = !climbs && leaves_package(&name);
        Self { claim, path, is_absolute, climbs }
    }

    /// Returns what the path could lose: first no folder, then one, and so on. A path that climbs can lose
    /// only [`TRANSFER_OBJECTS`].
    pub fn ancestors(&self) -> impl Iterator<Item = &[u8]> {
        let ancestors = self.path.ancestors().take(MOST_FOLDERS);
        ancestors.filter(|folders| !self.climbs || matches!(*folders, b"" | TRANSFER_OBJECTS))
    }

    pub fn leading_folders(&self) -> impl Iterator<Item = LeadingFolders> {
        self.ancestors().map(|folders| self.losing(folders))
    }

    pub fn losing(&self, folders: &[u8]) -> LeadingFolders {
        LeadingFolders { is_absolute: self.is_absolute, folders: MemberPath::new(folders) }
    }
}

/// Returns the deepest folder that all these paths lie in.
pub fn shared_folder<'a>(mut paths: impl Iterator<Item = WrittenPath<'a>>) -> MemberPath {
    let Some(first) = paths.next() else { return MemberPath::default() };
    let mut shared = first.path.parent();
    while !shared.is_top() {
        let Some(written) = paths.next() else { break };
        // Every path lies inside the top, so this loop ends.
        while written.path.inside(&shared).is_none() {
            shared = shared.parent();
        }
    }
    shared
}
