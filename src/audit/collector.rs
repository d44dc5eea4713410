//! The visitor behind every reading: it hashes members, keeps records, and feeds a consumer.

use std::io::Read;

use super::{guess::Guess, hash_workers::HashWorkers, incidental::Head, survey::Extent};
use crate::{
    container::{Content, Visitor, Want},
    model::{Algorithms, Digests, Fault, Kind, Member, MemberPath, limits, padded_start},
    standard::{self, Allowance, Record, Standard},
};

/// How much of a stream is held for a chooser, to spare a second reading.
const CANDIDATE_BYTES: u64 = 48 * limits::MIB;

/// Takes members' bytes as they are read. Whether they were right is known only afterwards.
pub trait Consumer {
    fn begin(&mut self, member: &Member) -> Result<(), Fault>;
    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault>;
    fn end(&mut self) -> Result<(), Fault>;

    /// Whether it has more use for spare cores than hashing has.
    fn needs_cores(&self) -> bool {
        false
    }
}

pub enum Plan<'a> {
    /// Keeps the records, and what `candidates` picks. Hashes nothing.
    Index { candidates: Option<&'a (dyn Fn(&MemberPath) -> bool + Sync)> },
    /// Keeps the records, and hashes everything before they can say how.
    Guess(Guess),
    /// Hashes each member with these algorithms, by ordinal.
    Exact(&'a [Algorithms]),
}

/// What a collector has gathered, by ordinal.
#[derive(Default)]
pub struct Harvest {
    pub extents: Vec<(usize, Extent, Head)>,
    pub digests: Vec<(usize, Digests)>,
    pub kept: Vec<(usize, Record)>,
}

pub struct Collector<'a, 'c> {
    plan: Plan<'a>,
    sink: Sink<'a, 'c>,
    harvest: Harvest,
    allowance: Allowance,
    candidate_bytes: u64,
}

struct Sink<'a, 'c> {
    /// The current member's first bytes.
    head: Vec<u8>,
    hash_workers: HashWorkers,
    consumer: Option<&'a mut (dyn Consumer + 'c)>,
}

impl Sink<'_, '_> {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.head.extend(bytes.iter().take(size_of::<Head>() - self.head.len()));
        self.hash_workers.feed(bytes);
        self.consumer.as_mut().map_or(Ok(()), |consumer| consumer.data(bytes))
    }
}

/// Lets a parser pull the bytes that the sink must see too.
struct Tee<'t, 'i, 'a, 'c> {
    content: &'t mut Content<'i>,
    sink: &'t mut Sink<'a, 'c>,
    outcome: Result<(), Fault>,
}

impl Read for Tee<'_, '_, '_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.outcome.clone()?;
        let mut bytes = self.content.next_up_to(buffer.len()).unwrap_or_default();
        self.outcome = self.sink.take(bytes);
        bytes.read(buffer)
    }
}

pub fn standard_of(member: &Member) -> Option<&'static dyn Standard> {
    standard::role_of(member.path.name()).filter(|_| member.kind.is_file()).map(|(standard, _)| standard)
}

impl<'a, 'c> Collector<'a, 'c> {
    pub fn new(
        plan: Plan<'a>,
        hash_workers: HashWorkers,
        consumer: Option<&'a mut (dyn Consumer + 'c)>,
    ) -> Self {
        Self {
            plan,
            sink: Sink { head: Vec::new(), hash_workers, consumer },
            harvest: Harvest::default(),
            allowance: Allowance::default(),
            candidate_bytes: 0,
        }
    }

    pub fn finish(self) -> Harvest {
        Harvest { digests: self.sink.hash_workers.finish(), ..self.harvest }
    }

    fn is_candidate(&self, member: &Member) -> bool {
        let fits =
            member.kind == Kind::File && self.candidate_bytes.saturating_add(member.size) <= CANDIDATE_BYTES;
        fits && matches!(self.plan, Plan::Index { candidates: Some(picks) } if picks(&member.path))
    }

    /// Reads as much of the content as the record needs.
    fn keep(&mut self, member: &Member, content: &mut Content) -> Result<Option<Record>, Fault> {
        let standard =
            standard_of(member).filter(|_| member.kind == Kind::File && !matches!(self.plan, Plan::Exact(_)));
        let parser = standard.and_then(Standard::stream_parser);
        if standard.is_none() {
            if !self.is_candidate(member) {
                return Ok(None);
            }
            self.candidate_bytes += member.size;
        }
        let mut tee = Tee { content, sink: &mut self.sink, outcome: Ok(()) };
        let mut bytes = Vec::new();
        if let Some(standard) =
            standard.filter(|_| parser.is_none() && member.size > limits::RECORD_HEAD_BYTES)
        {
            tee.by_ref().take(limits::RECORD_HEAD_BYTES).read_to_end(&mut bytes)?;
            if !standard.may_start_record(&member.path, &bytes) {
                return tee.outcome.map(|()| None);
            }
        }
        let mut hold = |tee: &mut Tee| {
            bytes.reserve_exact(member.size.min(64 * limits::MIB) as usize - bytes.len());
            tee.read_to_end(&mut bytes)?;
            Ok(Record::Bytes(std::mem::take(&mut bytes)))
        };
        let record = match parser {
            _ if standard.is_none() => hold(&mut tee),
            Some(_) if member.size > limits::XML_BYTES => Err(Allowance::too_large(limits::XML_BYTES)),
            Some(parser) => {
                let record = self.allowance.parse(parser, &member.path, &mut tee);
                Ok(self.allowance.admit(record))
            }
            None => self
                .allowance
                .take_bytes(member.size)
                .and_then(|()| hold(&mut tee))
                .map(|record| self.allowance.admit(record)),
        }
        .unwrap_or_else(Record::Refused);
        tee.outcome?;
        if let Plan::Guess(guess) = &mut self.plan {
            guess.learn(&member.path, &record);
        }
        Ok(Some(record))
    }

    /// Hashes and copies a member whose bytes were kept from an earlier reading.
    pub fn replay(&mut self, member: &Member, bytes: &[u8]) -> Result<(), Fault> {
        self.begin(member)?;
        self.sink.take(bytes)?;
        self.end(member, Extent::Sound)
    }

    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        let algorithms = match &self.plan {
            _ if !matches!(member.kind, Kind::File | Kind::Symlink) || member.link().is_some() => {
                Algorithms::NONE
            }
            Plan::Index { .. } => Algorithms::NONE,
            Plan::Guess(guess) => guess.algorithms(),
            Plan::Exact(needs) => needs.get(member.ordinal).copied().unwrap_or_default(),
        };
        self.sink.head.clear();
        self.sink.hash_workers.begin(member.size, algorithms);
        self.sink.consumer.as_mut().map_or(Ok(()), |consumer| consumer.begin(member))
    }

    fn end(&mut self, member: &Member, extent: Extent) -> Result<(), Fault> {
        self.sink.hash_workers.end(member.ordinal);
        if !matches!(self.plan, Plan::Index { .. }) && member.link().is_none() {
            self.harvest.extents.push((member.ordinal, extent, padded_start(&self.sink.head)));
        }
        self.sink.consumer.as_mut().map_or(Ok(()), |consumer| consumer.end())
    }
}

impl Visitor for Collector<'_, '_> {
    fn want(&self, member: &Member) -> Want {
        let skips = matches!(self.plan, Plan::Index { .. })
            && standard_of(member).is_none()
            && !self.is_candidate(member);
        if skips { Want::Skip } else { Want::Read }
    }

    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        self.begin(member)?;
        let record = self.keep(member, content)?;
        while let Some(bytes) = content.next_piece() {
            self.sink.take(bytes)?;
        }
        let extent = match content.finish() {
            Ok(()) => Extent::Sound,
            Err(_) if content.delivered() == member.size => Extent::Faulty,
            Err(_) => Extent::Partial,
        };
        self.harvest.kept.extend(
            record.map(|record| {
                (member.ordinal, if extent == Extent::Sound { record } else { Record::Broken })
            }),
        );
        self.end(member, extent)
    }
}
