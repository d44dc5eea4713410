//! The passes over a package: one that lists it and finds its records, and those that fill in what is still needed.

use super::{
    Consumer, Depth, Options,
    collector::{Collector, Harvest, Plan, standard_of},
    guess::Guess,
    hash_workers::HashWorkers,
    survey::{Extent, Survey},
};
use crate::{
    container::{Access, Archive, Content, Indexed, Stream, Visitor, Want},
    model::{Algorithms, Fault, Finding, Kind, Map, Member, limits::MIB},
    standard::{Allowance, Record, Records, Standard},
};

/// A member of this size is a unit of work by itself, and may get help with its hashing.
const LARGE: u64 = 4 * MIB;
/// What opening a member costs, as bytes.
const PER_MEMBER: u64 = 2048;

enum Way<'a> {
    Indexed(Box<dyn Indexed + 'a>),
    Stream(Box<dyn Stream + 'a>),
}

pub struct Reader<'a> {
    archive: &'a Archive<'a>,
    way: Way<'a>,
    pub records: Records,
    /// The ordinal behind each record, whose bytes then need no second reading.
    held: Map<usize, crate::model::MemberPath>,
    candidates: Map<usize, Record>,
}

/// Passes on only the members with these ordinals, which are sorted.
struct Only<'a>(&'a [usize], &'a mut dyn Visitor);

impl Visitor for Only<'_> {
    fn want(&self, member: &Member) -> Want {
        match self.0.binary_search(&member.ordinal) {
            Ok(_) => Want::Read,
            Err(next) if next == self.0.len() => Want::Stop,
            Err(_) => Want::Skip,
        }
    }

    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        self.1.visit(member, content)
    }
}

impl<'a> Reader<'a> {
    /// Lists the members and keeps the records. A stream that is to be verified is hashed on the way.
    pub fn list(archive: &'a Archive, options: &Options, depth: &mut Depth) -> Result<(Self, Survey), Fault> {
        let (way, contents, harvest) = match archive.access(matches!(depth, Depth::Copy(_)))? {
            Access::Indexed(indexed, mut contents) => {
                let mut collector =
                    Collector::new(Plan::Index { candidates: None }, HashWorkers::new(None), None);
                let records: Vec<&Member> = contents
                    .members
                    .iter()
                    .filter(|member| member.kind == Kind::File && standard_of(member).is_some())
                    .collect();
                let findings = indexed.read(&records, &mut collector)?;
                contents.findings.extend(findings);
                (Way::Indexed(indexed), contents, collector.finish())
            }
            Access::Stream(stream) => {
                let guess = || Plan::Guess(Guess::new(archive, &*stream, options));
                let cores = Some(&archive.meter.cores).filter(|_| !stream.needs_cores());
                let mut collector = match depth {
                    Depth::Describe => {
                        Collector::new(Plan::Index { candidates: None }, HashWorkers::new(None), None)
                    }
                    Depth::Choose { candidates, .. } => Collector::new(
                        Plan::Index { candidates: Some(*candidates) },
                        HashWorkers::new(None),
                        None,
                    ),
                    Depth::Verify => Collector::new(guess(), HashWorkers::new(cores), None),
                    Depth::Copy(consumer) => Collector::new(
                        guess(),
                        HashWorkers::new(cores.filter(|_| !consumer.needs_cores())),
                        Some(*consumer),
                    ),
                };
                let contents = stream.walk(&mut collector)?;
                (Way::Stream(stream), contents, collector.finish())
            }
        };
        let mut survey = Survey::new(archive.container, archive.status(), contents);
        let mut reader = Self {
            archive,
            way,
            records: Records::default(),
            held: Map::default(),
            candidates: Map::default(),
        };
        reader.candidates = store(&mut survey, harvest).into_iter().collect();
        reader.gather_records(&survey)?;
        Ok((reader, survey))
    }

    /// Files the kept records under their names, where the last of one name counts.
    fn gather_records(&mut self, survey: &Survey) -> Result<(), Fault> {
        let (mut current, mut links) = (Map::default(), Vec::new());
        for member in survey.members().iter().filter(|member| standard_of(member).is_some()) {
            let record = self.candidates.remove(&member.ordinal).unwrap_or(Record::Broken);
            self.held.insert(member.ordinal, member.path.clone());
            current.insert(&member.path, member.ordinal).and_then(|earlier| self.held.remove(&earlier));
            self.records.0.insert(member.path.clone(), record);
            links.extend(Some(member).filter(|member| survey.origin(member.ordinal) != member.ordinal));
        }
        links.retain(|link| self.held.contains_key(&link.ordinal));
        self.read_linked_records(survey, &links)
    }

    /// A record that is a hard link has no bytes of its own in the tar. One reading serves them all.
    fn read_linked_records(&mut self, survey: &Survey, links: &[&Member]) -> Result<(), Fault> {
        let mut allowance = Allowance::default();
        links.iter().try_for_each(|link| {
            allowance.take_bytes(link.size).map_err(|fault| fault.in_member(&link.path))
        })?;
        let mut unheld: Vec<usize> = links
            .iter()
            .map(|link| survey.origin(link.ordinal))
            .filter(|&origin| self.held_bytes(origin).is_none())
            .collect();
        unheld.sort_unstable();
        unheld.dedup();
        let mut read = Map::default();
        self.revisit(survey, &unheld, &mut |member: &Member, content: &mut Content| {
            let mut bytes = Vec::new();
            while let Some(piece) = content.next_piece() {
                bytes.extend_from_slice(piece);
            }
            read.extend(content.finish().ok().map(|()| (member.ordinal, bytes)));
            Ok(())
        })?;
        for link in links {
            let origin = survey.origin(link.ordinal);
            let Some(mut bytes) = self.held_bytes(origin).or(read.get(&origin).map(Vec::as_slice)) else {
                continue;
            };
            let record = match standard_of(link).and_then(Standard::stream_parser) {
                Some(parser) => allowance.parse(parser, &link.path, &mut bytes),
                None => Record::Bytes(bytes.into()),
            };
            self.records.0.insert(link.path.clone(), allowance.admit(record));
        }
        Ok(())
    }

    fn held_bytes(&self, ordinal: usize) -> Option<&[u8]> {
        match self.candidates.get(&ordinal).or_else(|| self.records.0.get(self.held.get(&ordinal)?))? {
            Record::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.way, Way::Stream(_))
    }

    pub fn check_unchanged(&self) -> Result<(), Fault> {
        if let Way::Indexed(indexed) = &self.way { indexed.check_unchanged() } else { Ok(()) }
    }

    /// Reads these members again, in the order of their ordinals, which are sorted.
    pub fn revisit(
        &self,
        survey: &Survey,
        ordinals: &[usize],
        visitor: &mut dyn Visitor,
    ) -> Result<Vec<Finding>, Fault> {
        match &self.way {
            _ if ordinals.is_empty() => Ok(Vec::new()),
            Way::Indexed(indexed) => indexed.read(
                &ordinals.iter().map(|&ordinal| &survey.members()[ordinal]).collect::<Vec<_>>(),
                visitor,
            ),
            Way::Stream(stream) => {
                self.archive.meter.expect(survey.size());
                Ok(stream.walk(&mut Only(ordinals, visitor))?.findings)
            }
        }
    }

    /// Reads whatever in `scope` is unread or lacks a needed digest. A consumer gets all of `scope`.
    pub fn complete(
        &self,
        survey: &mut Survey,
        scope: &[usize],
        needs: &[Algorithms],
        consumer: Option<&mut dyn Consumer>,
    ) -> Result<(), Fault> {
        let lacking: Vec<Algorithms> = needs
            .iter()
            .zip(&survey.readings)
            .map(|(needs, reading)| needs.without(reading.digests.algorithms()))
            .collect();
        let is_due = |&ordinal: &usize| match survey.readings[ordinal].extent {
            Extent::Unread => {
                survey.members()[ordinal].link().is_none()
                    && (!self.is_stream() || !lacking[ordinal].is_empty())
            }
            Extent::Partial => false,
            _ => !lacking[ordinal].is_empty(),
        };
        let due: Vec<usize> =
            scope.iter().copied().filter(|ordinal| consumer.is_some() || is_due(ordinal)).collect();
        // A consumer needs its members in order, so it gets either all from memory or none.
        let all_held = due.iter().all(|&ordinal| self.held_bytes(ordinal).is_some());
        let from_memory = self.is_stream() && (all_held || consumer.is_none());
        let (held, unheld): (Vec<usize>, Vec<usize>) =
            due.iter().partition(|&&ordinal| from_memory && self.held_bytes(ordinal).is_some());
        let gathered = match (&self.way, consumer) {
            (Way::Indexed(indexed), None) => self.read_in_parallel(&**indexed, survey, &unheld, &lacking)?,
            (_, consumer) => {
                let are_needed = consumer.as_ref().is_some_and(|consumer| consumer.needs_cores())
                    || matches!(&self.way, Way::Stream(stream) if stream.needs_cores());
                let cores = Some(&self.archive.meter.cores).filter(|_| !are_needed);
                let mut collector = Collector::new(Plan::Exact(&lacking), HashWorkers::new(cores), consumer);
                for ordinal in held {
                    collector
                        .replay(&survey.members()[ordinal], self.held_bytes(ordinal).unwrap_or_default())?;
                }
                let findings = self.revisit(survey, &unheld, &mut collector)?;
                vec![(findings, collector.finish())]
            }
        };
        for (findings, harvest) in gathered {
            survey.contents.findings.extend(findings);
            store(survey, harvest);
        }
        Ok(())
    }

    fn read_in_parallel(
        &self,
        indexed: &dyn Indexed,
        survey: &Survey,
        ordinals: &[usize],
        needs: &[Algorithms],
    ) -> Result<Vec<(Vec<Finding>, Harvest)>, Fault> {
        let cores = &self.archive.meter.cores;
        let mut members: Vec<&Member> = ordinals.iter().map(|&ordinal| &survey.members()[ordinal]).collect();
        members.sort_by_key(|member| member.offset);
        let read = |gathered: &mut Vec<_>, unit: &&[&Member]| {
            let hash_workers = HashWorkers::new(Some(cores).filter(|_| unit[0].size >= LARGE));
            let mut collector = Collector::new(Plan::Exact(needs), hash_workers, None);
            gathered.push((indexed.read(unit, &mut collector)?, collector.finish()));
            Ok::<(), Fault>(())
        };
        Ok(cores.share(&units(&members, cores.total()), Vec::new, read)?.into_iter().flatten().collect())
    }
}

/// Runs of neighbours, in file order, after the large members, largest first.
fn units<'m>(members: &'m [&'m Member], threads: usize) -> Vec<&'m [&'m Member]> {
    let weight = |member: &Member| member.size.saturating_add(PER_MEMBER);
    let total = members.iter().fold(0u64, |sum, member| sum.saturating_add(weight(member)));
    let target = (total / (8 * threads as u64)).clamp(MIB, 2 * LARGE);
    let mut gathered = 0;
    let mut units: Vec<_> = members
        .chunk_by(|last, next| {
            gathered = weight(last).saturating_add(gathered);
            let goes_on = gathered < target && next.size < LARGE && last.size < LARGE;
            gathered *= u64::from(goes_on);
            goes_on
        })
        .collect();
    units.sort_by_key(|unit| std::cmp::Reverse(Some(unit[0].size).filter(|&size| size >= LARGE)));
    units
}

/// Adds a harvest to the survey, and returns what it kept.
fn store(survey: &mut Survey, harvest: Harvest) -> Vec<(usize, Record)> {
    for (ordinal, digests) in harvest.digests {
        if let Some(reading) = survey.readings.get_mut(ordinal) {
            reading.digests.merge(digests);
        }
    }
    for (ordinal, extent, head) in harvest.extents {
        if let Some(reading) = survey.readings.get_mut(ordinal) {
            (reading.extent, reading.head) = (reading.extent.max(extent), head);
        }
    }
    harvest.kept
}

pub fn peek(archive: &Archive, ordinal: usize, most: usize) -> Result<Vec<u8>, Fault> {
    let mut start = None;
    let mut take = |_: &Member, content: &mut Content| {
        let bytes: &mut Vec<u8> = start.insert(Vec::new());
        while bytes.len() < most
            && let Some(piece) = content.next_up_to(most - bytes.len())
        {
            bytes.extend_from_slice(piece);
        }
        // Ending the walk keeps it from draining the rest.
        if bytes.is_empty() { content.finish() } else { Ok(()) }.and(Err(Fault::cancelled()))
    };
    let walked = match archive.access(false)? {
        Access::Indexed(indexed, contents) => {
            indexed.read(&Vec::from_iter(contents.members.get(ordinal)), &mut take).map(drop)
        }
        Access::Stream(stream) => stream.walk(&mut Only(&[ordinal], &mut take)).map(drop),
    };
    archive.meter.control.check()?;
    match (walked, start) {
        (Err(fault), _) if !fault.is_cancelled() => Err(fault),
        (_, start) => start.ok_or_else(|| Fault::malformed("the member cannot be reached")),
    }
}
