//! A METS can have any name, so the first pass does not take every record. The few XML files that may be
//! further records are read here, once the members are known: those at the package's top, and then those that
//! a METS points to. A stream's first pass has held the likely ones, which spares it a second pass.

use std::io::{self, Read};

use super::{
    OpenContainer, PackageReader,
    selection::{OnlyStart, ignore_early_end, read_start},
};
use crate::{
    audit::survey::Survey,
    container::Content,
    model::{Fault, Map, Member, MemberPath, Set, limits},
    standard::{Record, RecordAllowance, any_name},
};

/// A chain of METS files of unusual names is followed for so many steps. Any beyond them stay content.
const MOST_STEPS: usize = 8;

impl PackageReader<'_> {
    pub(super) fn read_further_records(&mut self, survey: &Survey) -> Result<(), Fault> {
        let allowance = RecordAllowance::default();
        let mut looked_at = Set::default();
        let mut members = any_name::files_at_top(survey.members());
        for _ in 0..MOST_STEPS {
            members.extend(self.members_pointed_to(survey));
            members.retain(|member| {
                !self.held.records.0.contains_key(&member.path) && looked_at.insert(member.ordinal)
            });
            if members.is_empty() {
                break;
            }
            self.add_records(survey, &std::mem::take(&mut members), &allowance)?;
        }
        Ok(())
    }

    fn members_pointed_to<'s>(&self, survey: &'s Survey) -> Vec<&'s Member> {
        let paths = any_name::files_pointed_to(&self.held.records);
        if paths.is_empty() {
            return Vec::new();
        }
        survey
            .members()
            .iter()
            .filter(|member| member.kind.is_file() && paths.contains(&member.path))
            .collect()
    }

    fn add_records(
        &mut self,
        survey: &Survey,
        members: &[&Member],
        allowance: &RecordAllowance,
    ) -> Result<(), Fault> {
        // A hard link has the bytes of its origin.
        let mut unread: Map<usize, &MemberPath> = Map::default();
        let mut records = Vec::new();
        for member in members {
            let origin = survey.origin(member.ordinal);
            if let Some(mut bytes) = self.held.bytes(origin) {
                let record = allowance.parse(any_name::parse, &member.path, &mut bytes);
                records.push((&member.path, allowance.admit(record)));
            } else if !self.held.is_ruled_out(origin) {
                unread.insert(origin, &member.path);
            }
        }

        let mut ordinals: Vec<usize> = unread.keys().copied().collect();
        ordinals.sort_unstable();
        self.read_starts(survey, &ordinals, |member, content| {
            if let Some(&path) = unread.get(&member.ordinal)
                && let Some(record) = read_record(path, member, content, allowance)
            {
                records.push((path, record));
            }
        })?;
        // Of several members with one path, the last counts.
        self.held.records.0.extend(records.into_iter().map(|(path, record)| (path.clone(), record)));
        Ok(())
    }

    /// Gives these members to `read`. An indexed container is kept from reading what `read` leaves of them.
    fn read_starts(
        &self,
        survey: &Survey,
        ordinals: &[usize],
        mut read: impl FnMut(&Member, &mut Content),
    ) -> Result<(), Fault> {
        let mut visitor = |member: &Member, content: &mut Content| {
            read(member, content);
            Ok(())
        };
        let OpenContainer::Indexed(indexed) = &self.container else {
            return self.read_again(survey, ordinals, &mut visitor);
        };
        for &ordinal in ordinals {
            let result = indexed.read(&[&survey.members()[ordinal]], &mut OnlyStart(&mut visitor));
            ignore_early_end(result, &self.archive.meter.control)?;
        }
        Ok(())
    }
}

/// Gives `None` for mere content, and for a METS that the container finds fault with. That fault is reported
/// when the member is hashed.
fn read_record(
    path: &MemberPath,
    member: &Member,
    content: &mut Content,
    allowance: &RecordAllowance,
) -> Option<Record> {
    let mut head = Vec::new();
    read_start(content, any_name::HEAD_BYTES, &mut head);
    if !any_name::may_be_of_use(&head) {
        return None;
    }
    let is_mets = any_name::starts_mets(&head);
    if is_mets && member.size > limits::XML_BYTES {
        return Some(Record::Refused(RecordAllowance::too_large(limits::XML_BYTES)));
    }
    let record = allowance.parse(any_name::parse, path, &mut head.as_slice().chain(RestOfMember(content)));
    if is_mets && content.finish().is_err() {
        return None;
    }
    Some(allowance.admit(record))
}

struct RestOfMember<'r, 'c>(&'r mut Content<'c>);

impl Read for RestOfMember<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.next_up_to(buffer.len()).unwrap_or_default().read(buffer)
    }
}
