//! The first pass holds some members in memory: those that may be records, and those that a chooser may pick.
//! [`HeldMembers`] files the records by path for the standards. It also gives any held bytes by ordinal, which
//! can spare a stream its second pass.

use super::collector::{may_be_export, standard_of};
use crate::{
    audit::survey::Survey,
    model::{Fault, Map, Member, MemberPath},
    standard::{Record, RecordAllowance, Records, Standard, export},
};

pub struct HeldMembers {
    /// The members that may be records. Of several members with one path, the last counts.
    pub records: Records,
    /// The ordinal of each member in `records`, with its path.
    record_paths: Map<usize, MemberPath>,
    /// The members that were held for a chooser or as possible further records, by ordinal.
    candidates: Map<usize, Record>,
}

/// The records that are hard links. They have an allowance of their own, as large as that of the others.
pub struct LinkedRecords<'s> {
    members: Vec<&'s Member>,
    allowance: RecordAllowance,
}

/// A member of such a name may also have been held for a chooser.
fn is_export(member: &Member, held: &Record) -> bool {
    may_be_export(member) && (matches!(held, Record::Refused(_)) || export::is_start(held.bytes()))
}

impl HeldMembers {
    /// Sorts what the first pass held into records and candidates. A record that was not held is broken.
    pub fn new(survey: &Survey, mut held_by_ordinal: Map<usize, Record>) -> Self {
        let mut records = Records::default();
        let mut record_paths = Map::default();
        let mut last_with_path = Map::default();
        for member in survey.members() {
            let is_export = held_by_ordinal.get(&member.ordinal).is_some_and(|held| is_export(member, held));
            if !is_export && standard_of(member).is_none() {
                continue;
            }
            let record = held_by_ordinal.remove(&member.ordinal).unwrap_or(Record::Broken);
            records.0.insert(member.path.clone(), record);
            record_paths.insert(member.ordinal, member.path.clone());
            if let Some(replaced) = last_with_path.insert(&member.path, member.ordinal) {
                record_paths.remove(&replaced);
            }
        }
        Self { records, record_paths, candidates: held_by_ordinal }
    }

    /// The bytes of a member, if they are in memory.
    pub fn bytes(&self, ordinal: usize) -> Option<&[u8]> {
        let record = match self.candidates.get(&ordinal) {
            Some(candidate) => candidate,
            None => self.records.0.get(self.record_paths.get(&ordinal)?)?,
        };
        match record {
            Record::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Whether the first pass has seen that a member cannot serve as a record.
    pub fn is_ruled_out(&self, ordinal: usize) -> bool {
        matches!(self.candidates.get(&ordinal), Some(Record::Broken))
    }

    /// Finds the records that are hard links. Fails if they are too large to be held.
    pub fn linked_records<'s>(&self, survey: &'s Survey) -> Result<LinkedRecords<'s>, Fault> {
        let mut ordinals: Vec<usize> =
            self.record_paths.keys().copied().filter(|&ordinal| survey.origin(ordinal) != ordinal).collect();
        ordinals.sort_unstable();
        let mut links = LinkedRecords { members: Vec::new(), allowance: RecordAllowance::default() };
        for ordinal in ordinals {
            let link = &survey.members()[ordinal];
            links.allowance.take_bytes(link.size).map_err(|fault| fault.in_member(&link.path))?;
            links.members.push(link);
        }
        Ok(links)
    }

    /// The sorted ordinals of those origins of the links whose bytes are not in memory.
    pub fn unheld_origins(&self, survey: &Survey, links: &LinkedRecords) -> Vec<usize> {
        let mut origins: Vec<usize> = links.members.iter().map(|link| survey.origin(link.ordinal)).collect();
        origins.retain(|&origin| self.bytes(origin).is_none());
        origins.sort_unstable();
        origins.dedup();
        origins
    }

    /// Gives each link the bytes of its origin, which are either held or in `fetched`. A link whose origin
    /// could not be read stays broken.
    pub fn fill_linked_records(
        &mut self,
        survey: &Survey,
        links: LinkedRecords,
        fetched: &Map<usize, Vec<u8>>,
    ) {
        let LinkedRecords { members, allowance } = links;
        for link in members {
            let origin = survey.origin(link.ordinal);
            let fetched_bytes = fetched.get(&origin).map(Vec::as_slice);
            let Some(mut bytes) = self.bytes(origin).or(fetched_bytes) else { continue };
            let record = match standard_of(link).and_then(Standard::stream_parser) {
                Some(parser) => allowance.parse(parser, &link.path, &mut bytes),
                None => Record::Bytes(bytes.into()),
            };
            self.records.0.insert(link.path.clone(), allowance.admit(record));
        }
    }
}
