//! The search reads each checksum list and pointer file as it meets it. A record that cannot be read is kept
//! with its fault, so that it is not taken for an ordinary file. A receipt is only noted, since it can be
//! large, and is read with its zip.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::paths::key_at;
use crate::{
    model::{Fault, Kind, MemberPath, file_name, limits},
    standard::{
        any_name::FoundMets,
        export,
        outside::{self, OutsideRecord},
        receipt,
    },
    store::{Extent, Location, Source},
    threads::Meter,
};

/// An outside record, and where the search found it.
pub struct FoundRecord {
    pub path: PathBuf,
    pub key: PathBuf,
    /// How many components of the key lie below the PATH. It is zero for a record that lies only beside a
    /// PATH.
    pub depth: usize,
    /// The folder that a list is about. Each folder above the list asks for it, and it costs many lookups.
    pub(super) described_folder: OnceCell<Option<PathBuf>>,
    kind: FoundKind,
}

enum FoundKind {
    /// A checksum list, an OPEX record or a pointer file.
    List(Arc<OutsideRecord>),
    Receipt,
}

/// A found record whose lines have been read: any but a receipt. `OutsideRecord::is_list` is narrower, and
/// also leaves out pointer files.
#[derive(Clone, Copy)]
pub struct FoundList<'a> {
    pub found: &'a FoundRecord,
    pub record: &'a Arc<OutsideRecord>,
}

impl FoundRecord {
    /// Returns `None` if the file is no record.
    pub fn read(path: &Path, key: &Path, depth: usize, meter: &Meter) -> Option<Self> {
        let kind = if file_name(key).ends_with(receipt::SUFFIX.as_bytes()) {
            FoundKind::Receipt
        } else {
            FoundKind::List(Arc::new(read_record(key, meter)?))
        };
        Some(Self { path: path.into(), key: key.into(), depth, described_folder: OnceCell::new(), kind })
    }

    /// Returns `None` if the METS has no checksum of any file around it.
    pub fn of_mets(path: &Path, key: &Path, depth: usize, mets: FoundMets) -> Option<Self> {
        let mut record = OutsideRecord::of_mets(key, mets, &kind_on_disk)?;
        record.modified = Location::of(key).stat().ok().and_then(|status| status.modified);
        let kind = FoundKind::List(Arc::new(record));
        Some(Self { path: path.into(), key: key.into(), depth, described_folder: OnceCell::new(), kind })
    }

    pub fn as_list(&self) -> Option<FoundList<'_>> {
        match &self.kind {
            FoundKind::List(record) => Some(FoundList { found: self, record }),
            FoundKind::Receipt => None,
        }
    }

    pub fn is_receipt(&self) -> bool {
        matches!(self.kind, FoundKind::Receipt)
    }

    /// Whether the record is part of this job. One that lies only beside a PATH is used to check that PATH,
    /// but what else it names is never reported as missing.
    pub fn is_under_a_root(&self) -> bool {
        self.depth > 0
    }

    pub fn folder(&self) -> &Path {
        self.key.parent().unwrap_or(&self.key)
    }

    /// The folders above the record's own, nearest first, as far as the PATH that it was found under.
    pub fn folders_above(&self) -> impl Iterator<Item = &Path> {
        self.folder().ancestors().take(self.depth).skip(1)
    }
}

/// Reads any record but a receipt. Returns `None` if the file is no such record.
pub fn read_record(key: &Path, meter: &Meter) -> Option<OutsideRecord> {
    if !outside::may_be_record(file_name(key)) && !is_export(key, meter) {
        return None;
    }
    match try_read_record(key, meter) {
        Ok(record) => record,
        Err(fault) => Some(OutsideRecord::unreadable(key, fault)),
    }
}

/// A file that cannot be read is not taken for an export, since its name is that of ordinary content.
fn is_export(key: &Path, meter: &Meter) -> bool {
    if !export::may_have_name(file_name(key)) {
        return false;
    }
    let Ok(source) = Source::open(key, Extent::Parts, meter) else { return false };
    source.read_range(0, export::HEAD_BYTES).is_ok_and(|head| export::is_start(&head))
}

/// What lies at a path from the top of the file system.
pub fn kind_on_disk(path: &MemberPath) -> Option<Kind> {
    Location::of(&key_at(path)).stat_name().ok().map(|status| status.kind)
}

/// A large file is read whole only if its start shows it to be a record.
fn try_read_record(key: &Path, meter: &Meter) -> Result<Option<OutsideRecord>, Fault> {
    let source = Source::open(key, Extent::Parts, meter)?;
    let head = source.read_range(0, limits::RECORD_HEAD_BYTES as usize)?;
    let mut record = OutsideRecord::read(key, &head, &kind_on_disk);
    let is_longer_than_head = source.size() > head.len() as u64;
    if record.is_some() && is_longer_than_head {
        let bytes = Source::read_all(key, limits::RECORD_BYTES, meter)?;
        record = OutsideRecord::read(key, &bytes, &kind_on_disk);
    }
    if let Some(record) = &mut record {
        record.modified = source.status.modified;
    }
    Ok(record)
}
