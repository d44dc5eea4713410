//! Every pass over a package's members goes through a [`PackageReader`]. The first pass lists the members
//! and holds the records. Later passes compute the digests that are still lacking.
//!
//! An *indexed* container (a zip, a plain tar or a folder) gives any member at any time, so it is hashed only
//! once its records have said how, and on several threads. A *stream* gives its members only from start to
//! end, so the first pass does as much as it can, and a second pass is made only if something is lacking.
//! On a remote store an indexed container may be read like that too; see [`first_pass`].

mod collector;
mod first_pass;
mod further_records;
mod guess;
mod hash_workers;
mod held_members;
mod selection;
mod sizes;
mod unchecked;
mod work_units;

pub use selection::read_start;
pub use unchecked::{peek, stamp_of_folder};

use self::{
    collector::{Collector, HashPlan},
    first_pass::FirstPass,
    guess::AlgorithmGuess,
    hash_workers::HashWorkers,
    held_members::HeldMembers,
    selection::SelectedMembers,
    work_units::Pass,
};
use super::{
    request::{AuditOptions, Consumer, Depth, Observer},
    survey::{ReadStatus, Survey},
};
use crate::{
    container::{Archive, Attributes, Content, Indexed, MemberAccess, Stream, Visitor},
    model::{Algorithms, Fault, Finding, Map, Member, Verdict},
    standard::Records,
};

/// An opened package, which can be read as often as the audit needs.
pub struct PackageReader<'a> {
    archive: &'a Archive<'a>,
    container: OpenContainer<'a>,
    held: HeldMembers,
    observer: Option<&'a dyn Observer>,
    /// The first pass has given every member to the consumer.
    pub has_copied: bool,
}

enum OpenContainer<'a> {
    Indexed(Box<dyn Indexed + 'a>),
    Stream(Box<dyn Stream + 'a>),
}

impl<'a> PackageReader<'a> {
    /// Lists the members and holds the records. A stream that is to be checked is hashed on the way.
    pub fn list(
        archive: &'a Archive,
        options: &AuditOptions<'a>,
        depth: &mut Depth,
    ) -> Result<(Self, Survey), Fault> {
        let attributes = if matches!(depth, Depth::Copy(_)) { Attributes::Keep } else { Attributes::Omit };
        let (container, contents, first_pass) = match archive.access(attributes)? {
            MemberAccess::Indexed(indexed, mut contents) => {
                let first_pass = first_pass::read(archive, &*indexed, &mut contents, options, depth)?;
                (OpenContainer::Indexed(indexed), contents, first_pass)
            }
            MemberAccess::Stream(stream) => {
                let mut collector =
                    collector_for_first_pass(archive, &*stream, options, depth).observed_by(options.observer);
                let contents = stream.walk(&mut collector)?;
                let collected = collector.finish();
                let has_copied = matches!(depth, Depth::Copy(_));
                (OpenContainer::Stream(stream), contents, FirstPass { collected, has_copied })
            }
        };
        let mut survey = Survey::new(archive.container, archive.status(), contents);
        let held_by_ordinal = first_pass.collected.add_to(&mut survey);
        let held = HeldMembers::new(&survey, held_by_ordinal);
        let mut reader =
            Self { archive, container, held, observer: options.observer, has_copied: first_pass.has_copied };
        reader.read_linked_records(&survey)?;
        reader.read_further_records(&survey)?;
        Ok((reader, survey))
    }

    /// A record that is a hard link has no bytes of its own in the tar, so it gets those of its origin.
    /// One pass fetches all the origins that are not held.
    fn read_linked_records(&mut self, survey: &Survey) -> Result<(), Fault> {
        let links = self.held.linked_records(survey)?;
        let unheld = self.held.unheld_origins(survey, &links);
        let mut fetched = Map::default();
        self.read_again(survey, &unheld, &mut |member: &Member, content: &mut Content| {
            let mut bytes = Vec::new();
            while let Some(piece) = content.next_piece() {
                bytes.extend_from_slice(piece);
            }
            if content.finish().is_ok() {
                fetched.insert(member.ordinal, bytes);
            }
            Ok(())
        })?;
        self.held.fill_linked_records(survey, links, &fetched);
        Ok(())
    }

    /// The members that may be records, for the standards to parse.
    pub fn records_mut(&mut self) -> &mut Records {
        &mut self.held.records
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.container, OpenContainer::Stream(_))
    }

    /// Fails if the members are no longer those that were listed.
    pub fn check_unchanged(&self) -> Result<(), Fault> {
        match &self.container {
            OpenContainer::Indexed(indexed) => indexed.check_unchanged(),
            OpenContainer::Stream(_) => Ok(()),
        }
    }

    /// Gives these members to the visitor once more. The ordinals must be sorted, and the members come in
    /// that order.
    ///
    /// This fails if a member has become unreadable since the survey, because the part of it that the visitor
    /// got would pass for damage.
    pub fn read_again(
        &self,
        survey: &Survey,
        ordinals: &[usize],
        visitor: &mut dyn Visitor,
    ) -> Result<(), Fault> {
        for finding in self.visit_members(survey, ordinals, visitor)? {
            if finding.verdict() == Verdict::Unreadable && !survey.contents.findings.contains(&finding) {
                return Err(finding.to_read_fault());
            }
        }
        Ok(())
    }

    /// Gives these members to the visitor, and returns what the container found wrong with them.
    fn visit_members(
        &self,
        survey: &Survey,
        ordinals: &[usize],
        visitor: &mut dyn Visitor,
    ) -> Result<Vec<Finding>, Fault> {
        if ordinals.is_empty() {
            return Ok(Vec::new());
        }
        match &self.container {
            OpenContainer::Indexed(indexed) => indexed.read(&members_at(survey, ordinals), visitor),
            OpenContainer::Stream(stream) => {
                self.archive.meter.expect_bytes(survey.size());
                let contents = stream.walk(&mut SelectedMembers { ordinals, visitor })?;
                Ok(contents.findings)
            }
        }
    }

    /// Reads each member in `scope` that is unread or lacks a needed digest, and adds the results to the
    /// survey. A consumer gets every member in `scope`. `needed` is indexed by ordinal.
    pub fn read_lacking(
        &self,
        survey: &mut Survey,
        scope: &[usize],
        needed: &[Algorithms],
        consumer: Option<&mut dyn Consumer>,
    ) -> Result<(), Fault> {
        let lacking: Vec<Algorithms> = needed
            .iter()
            .zip(&survey.readings)
            .map(|(needed, reading)| needed.without(reading.digests.algorithms()))
            .collect();
        let mut due = scope.to_vec();
        if consumer.is_none() {
            due.retain(|&ordinal| self.needs_reading(survey, ordinal, lacking[ordinal]));
        }
        let passes = match (&self.container, consumer) {
            (OpenContainer::Indexed(indexed), None) => {
                let passes = self.read_in_parallel(&**indexed, survey, &due, &lacking)?;
                self.repeat_with_true_sizes(&**indexed, survey, passes, &lacking)?
            }
            (OpenContainer::Indexed(indexed), consumer) => {
                sizes::correct_doubted(&**indexed, &mut survey.contents, &due)?;
                vec![self.read_in_order(survey, &due, &lacking, consumer)?]
            }
            (OpenContainer::Stream(_), consumer) => {
                vec![self.read_in_order(survey, &due, &lacking, consumer)?]
            }
        };
        for pass in passes {
            survey.contents.findings.extend(pass.findings);
            pass.collected.add_to(survey);
        }
        Ok(())
    }

    /// Measures the members that have failed, and repeats each pass in which one of them had a wrong size.
    fn repeat_with_true_sizes(
        &self,
        indexed: &dyn Indexed,
        survey: &mut Survey,
        passes: Vec<Pass>,
        lacking: &[Algorithms],
    ) -> Result<Vec<Pass>, Fault> {
        let mut kept = Vec::new();
        let mut due_again = Vec::new();
        for pass in passes {
            let mut had_wrong_size = false;
            for (ordinal, status) in pass.collected.statuses() {
                if status != ReadStatus::Sound {
                    had_wrong_size |= sizes::correct(indexed, &mut survey.contents, ordinal)?;
                }
            }
            if had_wrong_size {
                due_again.extend(pass.collected.statuses().map(|(ordinal, _)| ordinal));
            } else {
                kept.push(pass);
            }
        }
        if !due_again.is_empty() {
            kept.extend(self.read_in_parallel(indexed, survey, &due_again, lacking)?);
        }
        Ok(kept)
    }

    fn needs_reading(&self, survey: &Survey, ordinal: usize, lacking: Algorithms) -> bool {
        match survey.readings[ordinal].status {
            ReadStatus::Unread => {
                let is_hard_link = survey.members()[ordinal].link().is_some();
                // An indexed container checks a member only when it is read, so there even a member that
                // needs no digest is read once.
                !is_hard_link && (!self.is_stream() || !lacking.is_empty())
            }
            ReadStatus::Sound | ReadStatus::Faulty => !lacking.is_empty(),
            // The digests of a part of a member would say nothing.
            ReadStatus::Partial => false,
        }
    }

    /// Reads the members on this thread. Those of a stream come from memory where that is possible.
    fn read_in_order(
        &self,
        survey: &Survey,
        ordinals: &[usize],
        lacking: &[Algorithms],
        consumer: Option<&mut dyn Consumer>,
    ) -> Result<Pass, Fault> {
        // A consumer needs its members in order, so it gets either all of them from memory or none.
        let are_all_held = ordinals.iter().all(|&ordinal| self.held.bytes(ordinal).is_some());
        let may_use_memory = self.is_stream() && (are_all_held || consumer.is_none());

        let stream = match &self.container {
            OpenContainer::Stream(stream) => Some(&**stream),
            OpenContainer::Indexed(_) => None,
        };
        let workers = HashWorkers::beside(self.archive, stream, consumer.as_deref());
        let mut collector = Collector::new(HashPlan::Exact(lacking), workers, consumer);
        let mut from_container = Vec::new();
        for &ordinal in ordinals {
            match self.held.bytes(ordinal) {
                Some(bytes) if may_use_memory => collector.visit_held(&survey.members()[ordinal], bytes)?,
                _ => from_container.push(ordinal),
            }
        }
        let findings = self.visit_members(survey, &from_container, &mut collector)?;
        Ok(Pass { findings, collected: collector.finish() })
    }

    /// Shares the members of an indexed container between this thread and the spare cores.
    fn read_in_parallel(
        &self,
        indexed: &dyn Indexed,
        survey: &Survey,
        ordinals: &[usize],
        lacking: &[Algorithms],
    ) -> Result<Vec<Pass>, Fault> {
        let observer = self.observer;
        let new_collector =
            |workers| Collector::new(HashPlan::Exact(lacking), workers, None).observed_by(observer);
        work_units::read_in_parallel(self.archive, indexed, members_at(survey, ordinals), new_collector)
    }
}

fn members_at<'s>(survey: &'s Survey, ordinals: &[usize]) -> Vec<&'s Member> {
    ordinals.iter().map(|&ordinal| &survey.members()[ordinal]).collect()
}

fn collector_for_first_pass<'a, 'c>(
    archive: &Archive,
    stream: &dyn Stream,
    options: &AuditOptions,
    depth: &'a mut Depth<'c>,
) -> Collector<'a, 'c> {
    let consumer = match depth {
        Depth::Describe => return Collector::without_hashing(None),
        Depth::Choose { candidates, .. } => return Collector::without_hashing(Some(*candidates)),
        Depth::Verify => None,
        Depth::Copy(consumer) => Some(&mut **consumer),
    };
    let guess = AlgorithmGuess::new(archive, stream, options);
    let workers = HashWorkers::beside(archive, Some(stream), consumer.as_deref());
    Collector::new(HashPlan::Guess(guess), workers, consumer)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{
        model::FaultKind,
        store::Extent,
        threads::{Control, Cores, Meter},
    };

    #[test]
    fn a_member_that_cannot_be_read_again_is_a_fault_of_the_storage() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("part.csv"), "id\n1\n").unwrap();
        let meter = Meter::new(&Control::default(), &Cores::new(1), 0);
        let archive = Archive::open(folder.path(), true, Algorithms::NONE, Extent::Whole, &meter).unwrap();
        let (reader, survey) =
            PackageReader::list(&archive, &AuditOptions::default(), &mut Depth::Verify).unwrap();
        let mut ignore = |_: &Member, _: &mut Content| Ok(());
        reader.read_again(&survey, &[0], &mut ignore).unwrap();

        fs::write(folder.path().join("part.csv"), "id\n").unwrap();
        assert_eq!(reader.read_again(&survey, &[0], &mut ignore).unwrap_err().kind, FaultKind::Unstable);
    }
}
