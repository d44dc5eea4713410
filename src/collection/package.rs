//! A [`Package`] is an archive file or an unpacked package as a search finds it, before it is opened. It
//! knows where it lies, and what the records outside it say of it. A path that is absent or cannot be opened
//! is a `Package` too, so that it gets a row in the report.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use super::root::{SearchRoot, path_below_root};
use crate::{
    audit::Subject,
    container::Container,
    model::Fault,
    standard::{outside::OutsideClaims, receipt},
    store::{Location, Status},
};

/// An archive file or an unpacked package, found but not yet opened.
#[derive(Clone)]
pub struct Package {
    /// The path as it was found.
    pub path: PathBuf,
    /// The container that the package's name or its first bytes promise.
    pub container: Option<Container>,
    /// The absolute path by which the ledger knows the package.
    pub(crate) key: PathBuf,
    /// How many of the path's last components lie below the PATH that was searched.
    pub(crate) depth: usize,
    pub(crate) form: AuditedAs,
    pub(crate) presence: Presence,
    /// What the records outside the package say of it.
    pub(crate) outside_claims: Option<Arc<OutsideClaims>>,
}

/// What a search has found at a package's path.
#[derive(Clone)]
pub enum Presence {
    /// A file or a folder is there.
    Found(Status),
    /// A loose file is there. Its status is not kept, since there can be millions.
    Listed,
    /// Nothing was found, but the ledger or a record expects something there.
    Expected,
    /// A file is there that cannot be opened, or a folder that cannot be searched.
    Blocked { fault: Fault, status: Option<Status> },
}

/// How something is read and remembered. While it is audited, a loose file passes for a package.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AuditedAs {
    /// A package, which is read member by member.
    #[default]
    Package,
    /// A loose file, which is read as a whole.
    Loose,
    /// A loose file that is held to the lists that name it, and gets no baseline.
    Incidental,
}

impl Package {
    pub(crate) fn new(path: PathBuf, key: PathBuf, depth: usize, status: io::Result<Status>) -> Self {
        let is_folder = status.as_ref().is_ok_and(Status::is_folder);
        let container = if is_folder { Some(Container::Folder) } else { Container::promised_by(&path) };
        let presence = match status {
            Ok(status) => Presence::Found(status),
            Err(error) => Presence::Blocked { fault: Fault::io(error), status: None },
        };
        Self { path, container, key, depth, form: AuditedAs::Package, presence, outside_claims: None }
    }

    /// Whatever is at this path, without the records around it.
    pub(crate) fn at(path: &Path) -> Self {
        Self::new(path.into(), Location::of(path).key(), 0, Location::of(path).stat())
    }

    /// A package that should be at this key. Returns `None` if the key does not lie under the root.
    pub(crate) fn expected(root: &SearchRoot, key: &Path, form: AuditedAs) -> Option<Self> {
        let (path, depth) = root.locate(key)?;
        let container = match form {
            AuditedAs::Package => Container::promised_by(&path),
            AuditedAs::Loose | AuditedAs::Incidental => None,
        };
        Some(Self {
            path,
            container,
            key: key.into(),
            depth,
            form,
            presence: Presence::Expected,
            outside_claims: None,
        })
    }

    pub(crate) fn blocked_by(self, fault: Fault) -> Self {
        Self { presence: Presence::Blocked { fault, status: self.status() }, ..self }
    }

    /// Gives the package its receipt, if one lies beside it, and no other outside record.
    pub(crate) fn with_its_receipt(self) -> Self {
        let mut beside = OutsideClaims::default();
        let receipt = receipt::path_for(&self.key);
        if Location::of(&receipt).is_taken() {
            beside.receipt = Some(receipt);
        }
        Self { outside_claims: Some(Arc::new(beside)), ..self }
    }

    /// Looks at the path again. The package may have been replaced, made readable or put back since it was
    /// found.
    pub(crate) fn refreshed(self) -> Self {
        let status = Location::of(&self.path).stat();
        let now = Self::new(self.path, self.key, self.depth, status);
        let container = if self.form != AuditedAs::Package {
            None
        } else if now.is_folder() {
            Some(Container::Folder)
        } else if self.container == Some(Container::Folder) {
            // Something else has taken the folder's place.
            None
        } else {
            self.container
        };
        Self { container, form: self.form, outside_claims: self.outside_claims, ..now }
    }

    /// What the store said of the package when it was found.
    pub(crate) fn status(&self) -> Option<Status> {
        match self.presence {
            Presence::Found(status) => Some(status),
            Presence::Blocked { status, .. } => status,
            Presence::Listed | Presence::Expected => None,
        }
    }

    /// The package's size on disk. That is zero for a folder, whose size is known only once it is read.
    pub fn size(&self) -> u64 {
        match self.status() {
            Some(status) if !status.is_folder() => status.size,
            _ => 0,
        }
    }

    pub(crate) fn is_blocked(&self) -> bool {
        matches!(self.presence, Presence::Blocked { .. })
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.container == Some(Container::Folder)
    }

    /// Asks the store whether nothing is at the package's path at this moment.
    pub(crate) fn is_gone(&self) -> bool {
        Location::of(&self.key).is_gone()
    }

    /// The package's path from the folder that was searched, or its name if it is a PATH itself.
    pub(crate) fn relative(&self) -> PathBuf {
        path_below_root(&self.key, self.depth)
    }

    /// Whether the package is itself a PATH of the command.
    pub(crate) fn was_named(&self) -> bool {
        self.depth == 0
    }

    pub(crate) fn outside_claims(&self) -> &OutsideClaims {
        static NOTHING: LazyLock<OutsideClaims> = LazyLock::new(OutsideClaims::default);
        self.outside_claims.as_deref().unwrap_or(&NOTHING)
    }

    /// What an audit needs to open the package. Fails if the package is blocked.
    pub(crate) fn subject(&self) -> Result<Subject<'_>, Fault> {
        if let Presence::Blocked { fault, .. } = &self.presence {
            return Err(fault.clone());
        }
        Ok(Subject { path: &self.path, is_folder: self.is_folder(), outside_claims: self.outside_claims() })
    }
}
