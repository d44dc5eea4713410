//! The records that a reading kept, and a standard's view of them.

use std::{collections::BTreeMap, io::Read};

use super::{
    ParsedRecords, Schema, StreamParser,
    budget::{BYTES_PER_FILE, MemoryBudget},
    role_of,
};
use crate::model::{Algorithms, Fault, Finding, MemberPath, Set, limits, memory, text};

pub enum Record {
    Bytes(Vec<u8>),
    Parsed(Box<ParsedRecords>),
    /// The container has reported why.
    Broken,
    /// It is past a limit, which matters only if a standard asks for it.
    Refused(Fault),
}

#[derive(Default)]
pub struct Records(pub BTreeMap<MemberPath, Record>);

/// How much of their limits the records of one package have used.
#[derive(Default)]
pub struct Allowance {
    bytes: u64,
    entries: u64,
    lines: u64,
    streamed: MemoryBudget,
}

impl Allowance {
    /// Asked before a record is read.
    pub fn take_bytes(&mut self, size: u64) -> Result<(), Fault> {
        let total = self.bytes.saturating_add(size);
        self.bytes = Some(total)
            .filter(|&total| total <= limits::RECORD_BYTES)
            .ok_or_else(|| Self::too_large(limits::RECORD_BYTES))?;
        Ok(())
    }

    /// Parses a record as it streams by.
    pub fn parse(&self, parser: StreamParser, path: &MemberPath, input: &mut dyn Read) -> Record {
        Record::Parsed(Box::new(parser(path, input, &self.streamed)))
    }

    /// The record, unless it has too many entries to be parsed or held.
    pub fn admit(&mut self, record: Record) -> Record {
        let total = self.entries + record.entries();
        if total > limits::RECORD_ENTRIES {
            let message = format!("its records have more than {} lines and values", limits::RECORD_ENTRIES);
            return Record::Refused(Fault::limit(message));
        }
        let lines = self.lines + record.lines();
        if let Err(fault) = memory::check_room(lines * BYTES_PER_FILE, "the lines of its records") {
            return Record::Refused(fault);
        }
        self.entries = total;
        self.lines = lines;
        record
    }

    pub fn too_large(limit: u64) -> Fault {
        Fault::limit(format!("its records are larger than {}", text::size(limit)))
    }
}

impl Records {
    /// The shallowest folders that hold a marker, in path order.
    pub(super) fn roots(&self) -> Vec<MemberPath> {
        let markers = self.0.iter().filter(|(path, record)| {
            role_of(path.name()).is_some_and(|(_, role)| role.marks_root(|| record.bytes()))
        });
        let folders: Set<MemberPath> = markers.map(|(path, _)| path.parent()).collect();
        let is_nested =
            |folder: &MemberPath| !folder.is_top() && folder.ancestors().any(|above| folders.contains(above));
        let mut roots: Vec<_> = folders.iter().filter(|folder| !is_nested(folder)).cloned().collect();
        roots.sort();
        roots
    }
}

impl Record {
    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    /// About how many things it gives to hold: the claims of one that is parsed, and otherwise its separators.
    fn entries(&self) -> u64 {
        let is_separator =
            |byte: u8| (byte == b'\n') | (byte == b'\r') | (byte == b',') | (byte == b'[') | (byte == b'{');
        // Counting in bytes lets the compiler take many at once.
        let count =
            |piece: &[u8]| u64::from(piece.iter().map(|&byte| u8::from(is_separator(byte))).sum::<u8>());
        match self {
            Self::Parsed(parsed) => {
                parsed.manifests.iter().map(|manifest| manifest.claims.len() as u64).sum()
            }
            _ => self.bytes().chunks(128).map(count).sum(),
        }
    }

    /// In a manifest or a list, each line is an entry. In JSON the lines mean nothing, so they do not count.
    fn lines(&self) -> u64 {
        let bytes = self.bytes();
        if bytes.trim_ascii_start().starts_with(b"{") {
            return 0;
        }
        let count = |line_end| memchr::memchr_iter(line_end, bytes).count() as u64;
        count(b'\n').max(count(b'\r'))
    }

    pub fn likely_algorithms(&self) -> Algorithms {
        let Self::Parsed(parsed) = self else { return super::algorithms_in(self.bytes()) };
        let claims = parsed.manifests.iter().flat_map(|manifest| &manifest.claims);
        claims.filter_map(|claim| Some(claim.digest.as_ref()?.algorithm)).collect()
    }
}

pub struct Root<'a> {
    pub folder: MemberPath,
    pub(super) records: &'a mut Records,
    /// The user's own Data Package profile.
    pub schema: Option<&'a Schema>,
    pub(super) budget: &'a MemoryBudget,
}

impl Root<'_> {
    /// The path of every record at any depth.
    pub fn records(&self) -> impl Iterator<Item = &MemberPath> {
        let from_here = self.records.0.range(self.folder.clone()..).map(|(path, _)| path);
        from_here
            .take_while(|path| path.bytes().starts_with(self.folder.bytes()))
            .filter(|path| path.inside(&self.folder).is_some())
    }

    /// The path of every record directly in the root.
    pub fn top_records(&self) -> impl Iterator<Item = &MemberPath> {
        self.records().filter(|path| path.parent() == self.folder)
    }

    /// The whole path of a record that exists.
    pub fn find(&self, relative: impl AsRef<[u8]>) -> Option<MemberPath> {
        Some(self.folder.join(relative)).filter(|path| self.records.0.contains_key(path))
    }

    pub fn is_refused(&self, path: &MemberPath) -> bool {
        matches!(self.records.0.get(path), Some(Record::Refused(_)))
    }

    /// A record's bytes, without making it one.
    pub fn peek(&self, path: &MemberPath) -> &[u8] {
        self.records.0.get(path).map_or(&[], Record::bytes)
    }

    /// Uses a file as a record, so that it is no longer content. `None` if it cannot be read.
    pub fn open(&self, path: &MemberPath, parsed: &mut ParsedRecords) -> Option<&[u8]> {
        let record = self.records.0.get(path)?;
        parsed.records.insert(path.clone());
        match record {
            Record::Bytes(bytes) => return Some(bytes),
            Record::Refused(fault) => parsed.findings.push(Finding::from(fault.clone()).about(path)),
            Record::Parsed(_) | Record::Broken => {}
        }
        None
    }

    /// Like [`Self::open`], for a record that was parsed as it streamed by. Gives it only once.
    pub fn take_parsed(&mut self, path: &MemberPath, parsed: &mut ParsedRecords) -> Option<ParsedRecords> {
        self.open(path, parsed);
        match self.records.0.get_mut(path)? {
            Record::Parsed(parsed) => Some(std::mem::take(parsed)),
            _ => None,
        }
    }
}
