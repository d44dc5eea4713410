//! Something to read: a package, a loose file, or what is expected and there though the search did not list it.

use std::{borrow::Cow, path::Path};

use crate::collection::{Collection, Form, LooseFile, Package};

pub enum Item<'c> {
    Package(&'c Package),
    Loose(&'c LooseFile),
    /// Such as a bag that has lost its records, or a path that passes through a link.
    Recalled(Box<Package>),
}

impl Item<'_> {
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
            Self::Package(package) => package.form == Form::Package,
            Self::Loose(_) => false,
            Self::Recalled(package) => package.form == Form::Package,
        }
    }

    /// Whether it gets a baseline at first sight.
    pub fn is_content(&self) -> bool {
        !matches!(self, Self::Loose(file) if !file.is_content())
    }

    /// Whether a line that has no file may mean it.
    pub fn is_sought(&self) -> bool {
        match self {
            Self::Package(package) => !package.beside().sought.is_empty(),
            Self::Loose(file) => file.beside.as_ref().is_some_and(|beside| !beside.sought.is_empty()),
            Self::Recalled(package) => !package.beside().sought.is_empty(),
        }
    }

    pub fn package(&self, collection: &Collection) -> Cow<'_, Package> {
        match self {
            Self::Package(package) => Cow::Borrowed(package),
            Self::Loose(file) => Cow::Owned(collection.as_package(file)),
            Self::Recalled(package) => Cow::Borrowed(package),
        }
    }
}

/// The packages of a collection, and the loose files that get a baseline.
pub fn content_of(collection: &Collection) -> impl Iterator<Item = Item<'_>> {
    let loose = collection.loose.iter().map(Item::Loose).filter(Item::is_content);
    collection.packages.iter().map(Item::Package).chain(loose)
}
