//! A worklist sorts everything that an audit must deal with by what the audit has to do about it. The types
//! here only hold that result.

use std::{path::PathBuf, sync::Arc};

use crate::{
    collection::{Package, UntiedList},
    engine::{schedule::LastAudit, target::AuditTarget},
    judge::Expectation,
    ledger::PackageState,
    model::Digest,
};

#[derive(Default)]
pub struct Worklist<'c> {
    pub present: Vec<PresentTarget<'c>>,
    pub gone: Vec<GoneTarget>,
    pub enclosed: Vec<EnclosedFile<'c>>,
    /// The paths at which nothing was ever seen, and at which nothing calls for a file any longer.
    pub released: Vec<PathBuf>,
    pub excused: Vec<ExcusedPath>,
    /// The known unpacked packages that no longer look like packages, and hold other packages instead.
    pub dissolved: Vec<Package>,
    /// The lists that name only files which are not there and were never known.
    pub untied_lists: Vec<&'c UntiedList>,
}

/// A package or a loose file that is there.
pub struct PresentTarget<'c> {
    pub target: AuditTarget<'c>,
    pub last_audit: Option<LastAudit>,
}

impl PresentTarget<'_> {
    /// Whether the ledger did not know the target when the job began.
    pub fn is_new(&self) -> bool {
        self.last_audit.is_none()
    }

    /// Whether the target is new, and is of a kind that gets a baseline.
    pub fn is_new_content(&self) -> bool {
        self.is_new() && self.target.is_content()
    }
}

/// A package or a loose file that should be there, and is not.
pub struct GoneTarget {
    /// The place where it should be, with the lines of lists that name it.
    pub package: Package,
    pub expectation: Expectation,
    pub last_audit: Option<LastAudit>,
    /// The files of its name under other folders. Its record means such a file if that has the right digest.
    pub namesakes: Arc<[PathBuf]>,
}

impl GoneTarget {
    /// Makes a target without namesakes.
    pub fn new(package: Package, expectation: Expectation, last_audit: Option<LastAudit>) -> Self {
        Self { package, expectation, last_audit, namesakes: Arc::default() }
    }

    /// Makes a target that was seen at its path, and whose state there is `state`.
    pub fn known(package: Package, state: &PackageState) -> Self {
        Self::new(package, Expectation::Known, Some(LastAudit::of(state)))
    }

    pub fn was_seen_at_its_path(&self) -> bool {
        matches!(self.expectation, Expectation::Known)
    }

    /// Returns the target's state in the old folder, if it is expected because of a relocation.
    pub fn state_in_old_folder(&self) -> Option<&PackageState> {
        match &self.expectation {
            Expectation::Relocated(old) => Some(old),
            Expectation::Known | Expectation::Named | Expectation::NamedBefore => None,
        }
    }
}

/// A known loose file whose folder has become a package.
pub struct EnclosedFile<'c> {
    pub state: PackageState,
    pub file: Package,
    pub package: &'c Package,
}

/// A vacated path that a list names. The ledger keeps the list's digests, so that the path stays excused when
/// the list is added to later.
pub struct ExcusedPath {
    pub key: PathBuf,
    pub digests: Vec<Digest>,
}
