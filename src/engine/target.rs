//! An audit reads packages and loose files alike. An [`AuditTarget`] stands for either, and borrows from the
//! collection where it can, because a collection may hold millions of loose files.

use std::{borrow::Cow, path::Path};

use crate::{
    collection::{AuditedAs, Collection, LooseFile, Package},
    ledger::PackageState,
};

/// Something that is there to be read.
pub enum AuditTarget<'c> {
    Package(&'c Package),
    Loose(&'c LooseFile),
    /// The ledger or a record expects this, and it is there, though the search did not list it as such. An
    /// example is a bag that has lost its records, or a path that passes through a link.
    Recalled(Box<Package>),
}

impl AuditTarget<'_> {
    pub fn key(&self) -> &Path {
        match self {
            Self::Package(package) => &package.key,
            Self::Loose(file) => &file.key,
            Self::Recalled(package) => &package.key,
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Package(package) => package.size(),
            Self::Loose(file) => file.size,
            Self::Recalled(package) => package.size(),
        }
    }

    pub fn is_package(&self) -> bool {
        match self {
            Self::Package(package) => package.form == AuditedAs::Package,
            Self::Loose(_) => false,
            Self::Recalled(package) => package.form == AuditedAs::Package,
        }
    }

    /// Whether the target gets a baseline at first sight.
    pub fn is_content(&self) -> bool {
        match self {
            Self::Loose(file) => file.is_content(),
            Self::Package(_) | Self::Recalled(_) => true,
        }
    }

    /// Whether a line of a list, whose own path leads to no file, may mean this target.
    pub fn is_sought(&self) -> bool {
        match self {
            Self::Package(package) => !package.outside_claims().sought.is_empty(),
            Self::Loose(file) => file.outside_claims.as_ref().is_some_and(|beside| !beside.sought.is_empty()),
            Self::Recalled(package) => !package.outside_claims().sought.is_empty(),
        }
    }

    /// Returns the target in the form in which it is read. A loose file passes for a package meanwhile.
    pub fn package(&self, collection: &Collection) -> Cow<'_, Package> {
        match self {
            Self::Package(package) => Cow::Borrowed(package),
            Self::Loose(file) => Cow::Owned(collection.as_package(file)),
            Self::Recalled(package) => Cow::Borrowed(package),
        }
    }
}

pub fn packages_of(collection: &Collection) -> impl Iterator<Item = AuditTarget<'_>> {
    collection.packages.iter().map(AuditTarget::Package)
}

/// Returns the packages of a collection, and then the loose files that get a baseline.
pub fn content_of(collection: &Collection) -> impl Iterator<Item = AuditTarget<'_>> {
    let loose = collection.loose.iter().map(AuditTarget::Loose).filter(AuditTarget::is_content);
    packages_of(collection).chain(loose)
}

/// Says whether the ledger knows a path as a package or as a loose file.
pub fn form_of(state: &PackageState) -> AuditedAs {
    if state.is_loose { AuditedAs::Loose } else { AuditedAs::Package }
}
