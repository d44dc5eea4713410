//! A claim that failed, in the form in which the ledger keeps it until it passes.

use std::path::{Path, PathBuf};

use crate::model::{Digest, MemberPath};

/// "This file should have this digest or size", apart from the record that said so.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Check {
    /// From the top of the container. None for the package's own file.
    pub member: Option<MemberPath>,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
    /// The record's name, for messages.
    pub record: MemberPath,
    /// None if the record lies in the package.
    pub outside: Option<OutsideLine>,
}

/// Where a check stands in a record outside its package.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OutsideLine {
    /// The record's absolute path.
    pub file: PathBuf,
    /// The name that the line gives.
    pub name: Vec<u8>,
    /// The path that the line names as it is written, if nothing was there. Once something is, the line
    /// means that, and never meant this package.
    pub vacant: Option<PathBuf>,
}

impl Check {
    /// The same check on a package that has gone from one path to another with its folder, and so with its record.
    pub fn carried(&self, old: &Path, new: &Path) -> Self {
        let (mut old, mut new) = (old, new);
        while old.file_name() == new.file_name()
            && let Some(parents) = old.parent().zip(new.parent())
        {
            (old, new) = parents;
        }
        let carry = |path: &Path| path.strip_prefix(old).map_or_else(|_| path.into(), |rest| new.join(rest));
        let outside = self.outside.as_ref().map(|line| OutsideLine {
            file: carry(&line.file),
            name: line.name.clone(),
            vacant: line.vacant.as_deref().map(carry),
        });
        Self { outside, ..self.clone() }
    }

    /// What tells two checks apart, whichever records they came from.
    pub fn demand(&self) -> (Option<&MemberPath>, Option<&Digest>, Option<u64>) {
        (self.member.as_ref(), self.digest.as_ref(), self.size)
    }
}
