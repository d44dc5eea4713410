//! A loose file is a regular file that belongs to no package. A collection can have millions, so a
//! [`LooseFile`] holds little, and is turned into a [`Package`] only while it is audited.

use std::{path::Path, sync::Arc};

use super::{
    package::{AuditedAs, Package, Presence},
    root::SearchRoot,
};
use crate::{
    model::Stamp,
    standard::outside::{FileClaim, OutsideClaims},
};

#[derive(Clone)]
pub struct LooseFile {
    pub key: Box<Path>,
    /// The index of the PATH that the file was found under.
    pub root: usize,
    pub size: u64,
    pub stamp: Stamp,
    pub role: LooseFileRole,
    /// What the file is, such as "a document in zip form".
    pub description: &'static str,
    /// The claims of the outside records that name the file.
    pub claims: Box<[FileClaim]>,
    /// Whatever else records say of the file, which is seldom anything.
    pub outside_claims: Option<Box<OutsideClaims>>,
}

/// What a loose file is to its collection. Only content gets a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LooseFileRole {
    Content,
    /// An archive whose members cannot be read. It counts as content.
    OtherArchive,
    /// A hidden or temporary file.
    HiddenOrTemporary,
    /// A checksum list, a pointer file or a receipt.
    Record,
    /// A ledger, or a file that this very command writes to.
    Ours,
}

impl LooseFile {
    /// Whether the file gets a baseline at first sight.
    pub fn is_content(&self) -> bool {
        matches!(self.role, LooseFileRole::Content | LooseFileRole::OtherArchive)
    }

    /// Whether a list has a line for the file, or may have one.
    pub fn is_listed(&self) -> bool {
        !self.claims.is_empty() || self.outside_claims.is_some()
    }

    /// `root` is the PATH that the file was found under.
    pub(super) fn to_package(&self, root: &SearchRoot) -> Package {
        let (path, depth) = root.locate(&self.key).unwrap_or_else(|| (self.key.to_path_buf(), 0));
        Package {
            path,
            container: None,
            key: self.key.to_path_buf(),
            depth,
            form: if self.is_content() { AuditedAs::Loose } else { AuditedAs::Incidental },
            presence: Presence::Listed,
            outside_claims: self.outside_claims(),
        }
    }

    /// All that outside records say of the file, in the form that a package has it.
    fn outside_claims(&self) -> Option<Arc<OutsideClaims>> {
        if !self.is_listed() {
            return None;
        }
        let mut all = self.outside_claims.as_deref().cloned().unwrap_or_default();
        for claim in &self.claims {
            all.add_claim(claim.clone());
        }
        Some(Arc::new(all))
    }
}
