//! A [`Collector`] is the visitor that a container gives its members to. It hashes each member, passes the
//! bytes on to a consumer, and holds in memory the members that may be records.
//!
//! The hashes and the consumer see every byte of a member exactly once and in order, even where a parser
//! reads the same bytes. A member that the container finds fault with never serves as a record.

use std::{io::Read, sync::Arc};

use super::{
    guess::AlgorithmGuess,
    hash_workers::{HashWorkers, MemberDigests},
};
use crate::{
    audit::{
        non_content::FirstBytes,
        request::{CandidateFilter, Consumer, Observer},
        survey::{ReadStatus, Survey},
    },
    container::{Content, Visitor, Want},
    model::{Algorithms, Fault, Kind, Map, Member, limits, padded_start},
    standard::{self, Record, RecordAllowance, Standard, any_name, export},
};

/// This much of a stream is held for a chooser, to spare a second pass.
const CANDIDATE_BYTES: u64 = 48 * limits::MIB;
/// A member's declared size may be false, so no more than this is reserved before its bytes have come.
const RESERVED_BYTES: u64 = 64 * limits::MIB;

/// What a pass hashes, and which members it holds.
pub enum HashPlan<'a> {
    /// Hashes nothing. Holds the records, and the members that `candidates` accepts.
    Nothing { candidates: Option<CandidateFilter<'a>> },
    /// Hashes every member before the records can say how. Holds the records.
    Guess(AlgorithmGuess),
    /// Hashes each member with the algorithms at its ordinal. Holds nothing.
    Exact(&'a [Algorithms]),
}

/// What a collector gathered in one pass.
#[derive(Default)]
pub struct Collected {
    visits: Vec<MemberVisit>,
    digests: Vec<MemberDigests>,
    held_by_ordinal: Map<usize, Record>,
}

struct MemberVisit {
    ordinal: usize,
    status: ReadStatus,
    first_bytes: FirstBytes,
}

impl Collected {
    /// The ordinal of each member that was hashed, and how its reading went.
    pub fn statuses(&self) -> impl Iterator<Item = (usize, ReadStatus)> {
        self.visits.iter().map(|visit| (visit.ordinal, visit.status))
    }

    /// The members that were held, with their ordinals.
    pub fn held(&self) -> impl Iterator<Item = (usize, &Record)> {
        self.held_by_ordinal.iter().map(|(&ordinal, record)| (ordinal, record))
    }

    /// Takes over what another collector has gathered.
    pub fn append(&mut self, other: Self) {
        self.visits.extend(other.visits);
        self.digests.extend(other.digests);
        self.held_by_ordinal.extend(other.held_by_ordinal);
    }

    /// Adds the digests and the status of each member to the survey. Returns the held members by ordinal.
    pub fn add_to(self, survey: &mut Survey) -> Map<usize, Record> {
        for MemberDigests { ordinal, digests } in self.digests {
            if let Some(reading) = survey.readings.get_mut(ordinal) {
                reading.digests.merge(digests);
            }
        }
        for visit in self.visits {
            if let Some(reading) = survey.readings.get_mut(visit.ordinal) {
                reading.status = reading.status.max(visit.status);
                reading.first_bytes = visit.first_bytes;
            }
        }
        self.held_by_ordinal
    }
}

/// The standard that may need this member as a record, going by the member's name.
pub fn standard_of(member: &Member) -> Option<&'static dyn Standard> {
    let (standard, _role) = standard::role_of(member.path.name())?;
    if member.kind.is_file() { Some(standard) } else { None }
}

/// Whether only the member's start can tell if it is a record. Such a member has no role, because nearly
/// every file of such a name is content.
pub fn may_be_export(member: &Member) -> bool {
    member.kind == Kind::File && export::may_have_name(member.path.name()) && standard_of(member).is_none()
}

pub struct Collector<'a, 'c> {
    plan: HashPlan<'a>,
    receivers: ByteReceivers<'a, 'c>,
    collected: Collected,
    /// How much of their limits the records have used.
    allowance: Arc<RecordAllowance>,
    /// How much of [`CANDIDATE_BYTES`] the candidates have used.
    candidate_bytes: u64,
    /// How much of as many bytes again the XML files have used.
    xml_bytes: u64,
    /// Only a stream cannot give a further record later.
    holds_xml: bool,
}

impl<'a, 'c> Collector<'a, 'c> {
    pub fn new(
        plan: HashPlan<'a>,
        hash_workers: HashWorkers,
        consumer: Option<&'a mut (dyn Consumer + 'c)>,
    ) -> Self {
        Self {
            plan,
            receivers: ByteReceivers { first_bytes: Vec::new(), hash_workers, consumer, observing: None },
            collected: Collected::default(),
            allowance: Arc::default(),
            candidate_bytes: 0,
            xml_bytes: 0,
            holds_xml: true,
        }
    }

    /// A collector that only holds the records, and the members that `candidates` accepts.
    pub fn without_hashing(candidates: Option<CandidateFilter<'a>>) -> Self {
        Self::new(HashPlan::Nothing { candidates }, HashWorkers::on_this_thread(), None)
    }

    /// Fits a collector to a part of an indexed container, while other threads may collect the rest.
    pub fn sharing(self, allowance: Arc<RecordAllowance>) -> Self {
        Self { allowance, holds_xml: false, ..self }
    }

    /// Also shows the bytes of each member to an observer.
    pub fn observed_by(mut self, observer: Option<&'a dyn Observer>) -> Self {
        self.receivers.observing = observer.map(Observer::consumer);
        self
    }

    /// Hashes and copies a member whose bytes were held in an earlier pass.
    pub fn visit_held(&mut self, member: &Member, bytes: &[u8]) -> Result<(), Fault> {
        self.begin_member(member)?;
        self.receivers.feed(bytes)?;
        self.end_member(member, ReadStatus::Sound)
    }

    /// Waits for the last digests, and returns all that was gathered.
    pub fn finish(self) -> Collected {
        Collected { digests: self.receivers.hash_workers.finish(), ..self.collected }
    }

    fn begin_member(&mut self, member: &Member) -> Result<(), Fault> {
        let algorithms = self.algorithms_for(member);
        self.receivers.first_bytes.clear();
        self.receivers.hash_workers.begin(member.size, algorithms);
        self.receivers.tell_consumers(|consumer| consumer.begin(member))
    }

    fn algorithms_for(&self, member: &Member) -> Algorithms {
        let has_own_bytes = matches!(member.kind, Kind::File | Kind::Symlink) && member.link().is_none();
        if !has_own_bytes {
            return Algorithms::NONE;
        }
        match &self.plan {
            HashPlan::Nothing { .. } => Algorithms::NONE,
            HashPlan::Guess(guess) => guess.algorithms(),
            HashPlan::Exact(by_ordinal) => by_ordinal.get(member.ordinal).copied().unwrap_or_default(),
        }
    }

    fn end_member(&mut self, member: &Member, status: ReadStatus) -> Result<(), Fault> {
        self.receivers.hash_workers.end(member.ordinal);
        // A member that was only held still counts as unread.
        if self.is_hashing() && member.link().is_none() {
            let first_bytes = padded_start(&self.receivers.first_bytes);
            self.collected.visits.push(MemberVisit { ordinal: member.ordinal, status, first_bytes });
        }
        self.receivers.tell_consumers(|consumer| consumer.end())
    }

    fn is_hashing(&self) -> bool {
        !matches!(self.plan, HashPlan::Nothing { .. })
    }

    /// Whether a chooser may pick this member, and there is still room to hold it.
    fn is_candidate(&self, member: &Member) -> bool {
        let HashPlan::Nothing { candidates: Some(accepts) } = self.plan else { return false };
        let fits = self.candidate_bytes.saturating_add(member.size) <= CANDIDATE_BYTES;
        member.kind == Kind::File && fits && accepts(&member.path)
    }

    /// Reads a member into memory if it may be a record or is a candidate. Some content may be left unread.
    fn hold_if_wanted(&mut self, member: &Member, content: &mut Content) -> Result<Option<Record>, Fault> {
        if member.kind != Kind::File || matches!(self.plan, HashPlan::Exact(_)) {
            return Ok(None);
        }
        if let Some(standard) = standard_of(member) {
            return self.hold_record(standard, member, content);
        }
        if self.is_candidate(member) {
            return self.hold_candidate(member, content).map(Some);
        }
        if may_be_export(member) {
            return self.hold_export(member, content);
        }
        if self.holds_xml && any_name::is_xml(member.path.name()) {
            return self.hold_xml(member, content);
        }
        Ok(None)
    }

    fn hold_record(
        &mut self,
        standard: &dyn Standard,
        member: &Member,
        content: &mut Content,
    ) -> Result<Option<Record>, Fault> {
        let mut input = TeeReader::new(content, &mut self.receivers);
        let record = read_record(standard, member, &mut input, &self.allowance)?;
        input.finish()?;
        self.learn_from(member, record.as_ref());
        Ok(record)
    }

    fn hold_export(&mut self, member: &Member, content: &mut Content) -> Result<Option<Record>, Fault> {
        let mut input = TeeReader::new(content, &mut self.receivers);
        let mut start = Vec::with_capacity(export::HEAD_BYTES);
        input.by_ref().take(export::HEAD_BYTES as u64).read_to_end(&mut start)?;
        let record =
            export::is_start(&start).then(|| read_if_allowed(member, start, &mut input, &self.allowance));
        input.finish()?;
        self.learn_from(member, record.as_ref());
        Ok(record)
    }

    fn learn_from(&mut self, member: &Member, record: Option<&Record>) {
        if let Some(record) = record
            && let HashPlan::Guess(guess) = &mut self.plan
        {
            guess.learn(&member.path, record);
        }
    }

    /// Holds an XML file of a stream if it may prove to be a METS or a description. Any other is noted as
    /// broken, so that no second pass is made to look at it.
    fn hold_xml(&mut self, member: &Member, content: &mut Content) -> Result<Option<Record>, Fault> {
        let mut input = TeeReader::new(content, &mut self.receivers);
        let mut head = Vec::with_capacity(member.size.min(any_name::HEAD_BYTES as u64) as usize);
        input.by_ref().take(any_name::HEAD_BYTES as u64).read_to_end(&mut head)?;
        let record = if !any_name::may_be_of_use(&head) {
            Some(Record::Broken)
        } else if self.xml_bytes.saturating_add(member.size) <= CANDIDATE_BYTES {
            self.xml_bytes += member.size.max(any_name::HEAD_BYTES as u64);
            read_rest(member, head, &mut input).ok()
        } else {
            None
        };
        input.finish()?;
        Ok(record)
    }

    fn hold_candidate(&mut self, member: &Member, content: &mut Content) -> Result<Record, Fault> {
        self.candidate_bytes += member.size;
        let mut input = TeeReader::new(content, &mut self.receivers);
        let record = read_rest(member, Vec::new(), &mut input).unwrap_or_else(Record::Refused);
        input.finish()?;
        Ok(record)
    }
}

impl Visitor for Collector<'_, '_> {
    fn want(&self, member: &Member) -> Want {
        let may_be_record =
            standard_of(member).is_some() || may_be_export(member) || any_name::is_xml(member.path.name());
        if self.is_hashing() || may_be_record || self.is_candidate(member) { Want::Read } else { Want::Skip }
    }

    fn visit(&mut self, member: &Member, content: &mut Content) -> Result<(), Fault> {
        self.begin_member(member)?;
        let held = self.hold_if_wanted(member, content)?;
        while let Some(bytes) = content.next_piece() {
            self.receivers.feed(bytes)?;
        }
        let status = match content.finish() {
            Ok(()) => ReadStatus::Sound,
            Err(_) if content.delivered() == member.size => ReadStatus::Faulty,
            Err(_) => ReadStatus::Partial,
        };
        if let Some(record) = held {
            let record = if status == ReadStatus::Sound { record } else { Record::Broken };
            self.collected.held_by_ordinal.insert(member.ordinal, record);
        }
        self.end_member(member, status)
    }
}

/// Reads a member whose name suggests a record. Gives `None` if the member's start shows that it is no record.
fn read_record(
    standard: &dyn Standard,
    member: &Member,
    input: &mut TeeReader,
    allowance: &RecordAllowance,
) -> Result<Option<Record>, Fault> {
    if let Some(parser) = standard.stream_parser() {
        if member.size > limits::XML_BYTES {
            return Ok(Some(Record::Refused(RecordAllowance::too_large(limits::XML_BYTES))));
        }
        let record = allowance.parse(parser, &member.path, input);
        return Ok(Some(allowance.admit(record)));
    }

    let mut start = Vec::new();
    if member.size > limits::RECORD_HEAD_BYTES {
        input.by_ref().take(limits::RECORD_HEAD_BYTES).read_to_end(&mut start)?;
        if !standard.may_start_record(&member.path, &start) {
            return Ok(None);
        }
    }
    Ok(Some(read_if_allowed(member, start, input, allowance)))
}

/// Reads the rest of a record, unless the record is past a limit.
fn read_if_allowed(
    member: &Member,
    start: Vec<u8>,
    input: &mut TeeReader,
    allowance: &RecordAllowance,
) -> Record {
    if let Err(fault) = allowance.take_bytes(member.size) {
        return Record::Refused(fault);
    }
    match read_rest(member, start, input) {
        Ok(record) => allowance.admit(record),
        Err(fault) => Record::Refused(fault),
    }
}

/// Reads a member to its end. `bytes` holds what has been read of the member so far.
fn read_rest(member: &Member, mut bytes: Vec<u8>, input: &mut TeeReader) -> Result<Record, Fault> {
    let expected_length = member.size.min(RESERVED_BYTES) as usize;
    bytes.reserve_exact(expected_length.saturating_sub(bytes.len()));
    input.read_to_end(&mut bytes)?;
    Ok(Record::Bytes(bytes))
}

/// Everything that must see each byte of a member.
struct ByteReceivers<'a, 'c> {
    /// The start of the current member, up to the length of [`FirstBytes`].
    first_bytes: Vec<u8>,
    hash_workers: HashWorkers,
    consumer: Option<&'a mut (dyn Consumer + 'c)>,
    /// The consumer that an [`Observer`] has made for this collector.
    observing: Option<Box<dyn Consumer + 'a>>,
}

impl ByteReceivers<'_, '_> {
    fn feed(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let room = size_of::<FirstBytes>() - self.first_bytes.len();
        self.first_bytes.extend(bytes.iter().take(room));
        self.hash_workers.feed(bytes);
        self.tell_consumers(|consumer| consumer.data(bytes))
    }

    fn tell_consumers(&mut self, tell: impl Fn(&mut dyn Consumer) -> Result<(), Fault>) -> Result<(), Fault> {
        if let Some(consumer) = &mut self.consumer {
            tell(&mut **consumer)?;
        }
        if let Some(observing) = &mut self.observing {
            tell(&mut **observing)?;
        }
        Ok(())
    }
}

/// Lets a parser read a member, and feeds the receivers with whatever the parser reads.
struct TeeReader<'t, 'i, 'a, 'c> {
    content: &'t mut Content<'i>,
    receivers: &'t mut ByteReceivers<'a, 'c>,
    /// A parser would take the consumer's fault for a fault in the record, so it is kept here too.
    consumer_fault: Option<Fault>,
}

impl<'t, 'i, 'a, 'c> TeeReader<'t, 'i, 'a, 'c> {
    fn new(content: &'t mut Content<'i>, receivers: &'t mut ByteReceivers<'a, 'c>) -> Self {
        Self { content, receivers, consumer_fault: None }
    }

    /// Fails if the consumer failed on any of the bytes.
    fn finish(self) -> Result<(), Fault> {
        match self.consumer_fault {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }
}

impl Read for TeeReader<'_, '_, '_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if let Some(fault) = &self.consumer_fault {
            return Err(fault.clone().into());
        }
        let mut bytes = self.content.next_up_to(buffer.len()).unwrap_or_default();
        self.consumer_fault = self.receivers.feed(bytes).err();
        bytes.read(buffer)
    }
}
