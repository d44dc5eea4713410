//! A manifest holds the claims of one record, and says how the names in them are to be matched with
//! members. A manifest may also stem from a record outside the package, and then points to that record.

use std::{path::PathBuf, sync::Arc};

use jiff::Timestamp;

use super::{claim::Claim, spelling::Spelling};
use crate::model::{Finding, MemberPath};

/// The claims of one record.
///
/// A standard starts with [`Manifest::new`], pushes its claims, and passes the manifest to
/// `ParsedRecords::add_manifest`. Most standards need no other field, except perhaps `base` or `spellings`.
#[derive(Clone, Default)]
pub struct Manifest {
    /// The file that makes the claims.
    pub record: MemberPath,
    /// The folder that the names in the claims are relative to.
    pub base: MemberPath,
    pub claims: Vec<Claim>,
    /// The other ways in which this record may have spelled a name, in the order in which they are tried.
    pub spellings: Vec<Spelling>,
    /// The names may be relative to another folder, such as one on the machine that wrote the record.
    /// If a name is not found, the record is then read by the rules of [`resolve`](super::resolve).
    pub relocatable: bool,
    /// The record does not name its algorithm, which was taken from the length of its digests.
    pub algorithm_is_guessed: bool,
    /// The record is a checksum list below the root. It is mere payload if another manifest has its digest.
    pub nested: bool,
    /// The record is an export of DROID or the like, which may be a report on some other folder.
    pub is_export: bool,
    /// A receipt records a symbolic link by its target's name, where other records mean the file behind
    /// the link.
    pub is_receipt: bool,
    /// The names of this outside record start at the archive's top, even if one folder holds all members.
    pub starts_at_top: bool,
    /// The standard's code for the rule that a claim breaks if its file is absent or differs.
    pub rule_for_claims: Option<&'static str>,
    /// The standard's code for the rule that a file breaks if this manifest should list it and does not.
    pub rule_for_unlisted: Option<&'static str>,
    /// The record that the claims stem from, if that record lies outside the package.
    pub outside: Option<Arc<OutsideRecord>>,
}

impl Manifest {
    /// Starts a manifest without claims, whose names are relative to the record's own folder.
    pub fn new(record: &MemberPath) -> Self {
        Self { record: record.clone(), base: record.parent(), ..Self::default() }
    }
}

/// A checksum list, an OPEX record, a pointer file or a receipt that lies outside any package. `outside.rs` reads these.
pub struct OutsideRecord {
    /// The record's absolute path.
    pub key: PathBuf,
    pub modified: Option<Timestamp>,
    /// The record is a checksum list or an OPEX record, and not a pointer file or a receipt.
    pub is_list: bool,
    pub manifest: Manifest,
    /// For the OPEX record of a file: the claims on that file's members, should it be an archive.
    pub opex_members: Option<Box<[Claim]>>,
    /// What is wrong with the record itself.
    pub findings: Vec<Finding>,
}
