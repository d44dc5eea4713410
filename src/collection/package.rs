//! Packages and loose files as a search finds them, before any is opened.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use super::{Collection, Root};
use crate::{
    audit::Subject,
    container::Container,
    model::{Fault, Stamp},
    standard::{
        beside::{FileClaim, OutsideClaims},
        receipt,
    },
    store::{Location, Status},
};

/// An archive file or an unpacked package, found but not yet opened.
#[derive(Clone)]
pub struct Package {
    /// As it was found.
    pub path: PathBuf,
    /// What its name or its first bytes promise.
    pub container: Option<Container>,
    /// Its absolute path, by which the ledger knows it.
    pub(crate) key: PathBuf,
    /// How many of the path's last components lie below the PATH that was searched.
    pub(crate) depth: usize,
    pub(crate) form: Form,
    pub(crate) presence: Presence,
    pub(crate) beside: Option<Arc<OutsideClaims>>,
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
    /// It cannot be opened, or it is a folder that cannot be searched.
    Blocked { fault: Fault, status: Option<Status> },
}

/// How something is read and remembered. While it is audited, a loose file passes for a package.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Package,
    Loose,
    /// A loose file that is held to the lists that name it, and gets no baseline.
    Incidental,
}

/// A regular file that belongs to no package. There can be millions, so it holds little.
#[derive(Clone)]
pub struct LooseFile {
    pub key: Box<Path>,
    /// The index of the PATH that it was found under.
    pub root: usize,
    pub size: u64,
    pub stamp: Stamp,
    pub role: Role,
    /// What it is, such as "a document in zip form".
    pub description: &'static str,
    /// The lines that name it.
    pub claims: Box<[FileClaim]>,
    /// Whatever else records say of it, which is seldom anything.
    pub beside: Option<Box<OutsideClaims>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Content,
    /// Content too, and an archive whose members cannot be read.
    OtherArchive,
    /// A hidden or temporary file.
    Litter,
    /// A checksum list, a pointer file or a receipt.
    Record,
    /// A ledger, or a file that this very command writes to.
    Ours,
}

impl Package {
    pub(crate) fn new(path: PathBuf, key: PathBuf, depth: usize, status: io::Result<Status>) -> Self {
        let is_folder = status.as_ref().is_ok_and(Status::is_folder);
        Self {
            container: if is_folder { Some(Container::Folder) } else { Container::promised_by(&path) },
            path,
            key,
            depth,
            form: Form::Package,
            presence: match status {
                Ok(status) => Presence::Found(status),
                Err(error) => Presence::Blocked { fault: Fault::io(error), status: None },
            },
            beside: None,
        }
    }

    pub(crate) fn blocked_by(self, fault: Fault) -> Self {
        Self { presence: Presence::Blocked { fault, status: self.status() }, ..self }
    }

    /// What the store said of it when it was found.
    pub(crate) fn status(&self) -> Option<Status> {
        match self.presence {
            Presence::Found(status) => Some(status),
            Presence::Blocked { status, .. } => status,
            Presence::Listed | Presence::Expected => None,
        }
    }

    pub(crate) fn is_blocked(&self) -> bool {
        matches!(self.presence, Presence::Blocked { .. })
    }

    /// Whatever is at this path, without the records around it.
    pub(crate) fn at(path: &Path) -> Self {
        Self::new(path.into(), Location::of(path).key(), 0, Location::of(path).stat())
    }

    pub(crate) fn with_its_receipt(self) -> Self {
        let receipt = Some(receipt::path_for(&self.key)).filter(|receipt| Location::of(receipt).is_taken());
        Self { beside: Some(Arc::new(OutsideClaims { receipt, ..OutsideClaims::default() })), ..self }
    }

    /// One that should be at this key. None if that does not lie under the root.
    pub(crate) fn expected(root: &Root, key: &Path, form: Form) -> Option<Self> {
        let (path, depth) = root.locate(key)?;
        let container = Container::promised_by(&path).filter(|_| form == Form::Package);
        Some(Self {
            path,
            container,
            key: key.into(),
            depth,
            form,
            presence: Presence::Expected,
            beside: None,
        })
    }

    /// The same, as it is now. It may have been replaced, made readable or put back since it was found.
    pub(crate) fn refreshed(self) -> Self {
        let status = Location::of(&self.path).stat();
        let now = Self::new(self.path, self.key, self.depth, status);
        let container = match self.form {
            Form::Package if now.is_folder() => now.container,
            Form::Package => self.container.filter(|&container| container != Container::Folder),
            Form::Loose | Form::Incidental => None,
        };
        Self { container, form: self.form, beside: self.beside, ..now }
    }

    /// Its size on disk; zero for a folder, whose size is known only once it is read.
    pub fn size(&self) -> u64 {
        self.status().filter(|status| !status.is_folder()).map_or(0, |status| status.size)
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.container == Some(Container::Folder)
    }

    pub(crate) fn is_gone(&self) -> bool {
        Location::of(&self.key).is_gone()
    }

    /// Its path from the folder that was searched, or its name if it was named itself.
    pub(crate) fn relative(&self) -> PathBuf {
        last_components(&self.key, self.depth)
    }

    pub(crate) fn was_named(&self) -> bool {
        self.depth == 0
    }

    pub(crate) fn beside(&self) -> &OutsideClaims {
        static NOTHING: LazyLock<OutsideClaims> = LazyLock::new(OutsideClaims::default);
        self.beside.as_deref().unwrap_or(&NOTHING)
    }

    pub(crate) fn subject(&self) -> Result<Subject<'_>, Fault> {
        match &self.presence {
            Presence::Blocked { fault, .. } => Err(fault.clone()),
            _ => Ok(Subject { path: &self.path, is_folder: self.is_folder(), beside: self.beside() }),
        }
    }
}

pub(super) fn last_components(key: &Path, depth: usize) -> PathBuf {
    let components = key.components();
    components.clone().skip(components.count().saturating_sub(depth.max(1)).max(1)).collect()
}

impl LooseFile {
    /// Whether it gets a baseline at first sight.
    pub fn is_content(&self) -> bool {
        matches!(self.role, Role::Content | Role::OtherArchive)
    }

    /// Whether a list has a line for it, or may have.
    pub fn is_listed(&self) -> bool {
        !self.claims.is_empty() || self.beside.is_some()
    }
}

impl Collection {
    /// A loose file in the form in which it is audited.
    pub(crate) fn as_package(&self, file: &LooseFile) -> Package {
        let (path, depth) = self.roots[file.root].locate(&file.key).unwrap_or((file.key.to_path_buf(), 0));
        let beside = file.is_listed().then(|| {
            let mut beside = file.beside.as_deref().cloned().unwrap_or_default();
            file.claims.iter().for_each(|claim| beside.add_claim(claim.clone()));
            Arc::new(beside)
        });
        Package {
            path,
            container: None,
            key: file.key.to_path_buf(),
            depth,
            form: if file.is_content() { Form::Loose } else { Form::Incidental },
            presence: Presence::Listed,
            beside,
        }
    }
}
