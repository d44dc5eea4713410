//! One thread decodes a row of members, and [`HashWorkers`] shares their hashing between that thread and
//! helper threads on spare cores. Each algorithm of each member goes to the thread that would finish it
//! first. A hasher gets all of its member's bytes in order, so the digests do not depend on who helped.
//!
//! The two simpler designs are slower. Measured on two cores, hashing on the decoder's thread takes 50 to 75%
//! longer, and hashing on one fixed helper thread takes about 30% longer.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use crossbeam_channel::{Receiver, Sender};

use crate::{
    audit::request::Consumer,
    container::{Archive, Stream},
    model::{Algorithm, Algorithms, Digests, Hasher},
    threads::Cores,
};

/// A batch is sent to its helper before it grows past this many bytes.
const BATCH_BYTES: usize = 256 << 10;
/// A batch is also sent once it has more commands than this, as it does with many tiny members.
const BATCH_COMMANDS: usize = 1024;
/// The reading thread waits while a helper has this many batches in its queue.
const QUEUED_BATCHES: usize = 32;
const MOST_HELPERS: usize = 8;
/// Fewer bytes than this are not worth a thread.
const WARM_UP_BYTES: u64 = 1 << 20;
/// A helper gets work until it is this far behind the reading thread, so that it never runs dry.
const LEAD_NANOSECONDS: u64 = 2_000_000;
/// A helper with less work than this in its queue keeps up with ease.
const IDLE_NANOSECONDS: u64 = LEAD_NANOSECONDS / 4;
/// Reading costs the reading thread at least this many nanoseconds per KiB, like [`Algorithm::cost`].
const READ_COST: u64 = 300;
/// Within a long member, the work is shared anew after this many bytes.
const REBALANCE_BYTES: usize = 4 << 20;

/// The digests that one thread computed for one member.
pub struct MemberDigests {
    pub ordinal: usize,
    pub digests: Digests,
}

/// Hashes members one after another. Each member takes one `begin`, any number of `feed`s, and one `end`.
pub struct HashWorkers {
    /// This is `None` if no helper may be started.
    cores: Option<Cores>,
    helpers: Vec<HashHelper>,
    /// The hashers of the current member that run on the reading thread.
    own_hashers: Vec<Hasher>,
    /// The sum of the sizes of all members so far, with the current one.
    bytes_begun: u64,
    bytes_since_rebalance: usize,
    own_results: Vec<MemberDigests>,
}

impl HashWorkers {
    /// Never starts a helper. This suits small jobs, and jobs whose spare cores have better things to do.
    pub fn on_this_thread() -> Self {
        Self {
            cores: None,
            helpers: Vec::new(),
            own_hashers: Vec::new(),
            bytes_begun: 0,
            bytes_since_rebalance: 0,
            own_results: Vec::new(),
        }
    }

    /// Starts helpers when there is enough work and a core is spare.
    pub fn with_spare_cores(cores: &Cores) -> Self {
        Self { cores: Some(cores.clone()), ..Self::on_this_thread() }
    }

    /// Hashing gets the spare cores only if neither the decoder nor the consumer has more use for them.
    pub fn beside(archive: &Archive, stream: Option<&dyn Stream>, consumer: Option<&dyn Consumer>) -> Self {
        if stream.is_some_and(Stream::needs_cores) || consumer.is_some_and(Consumer::needs_cores) {
            Self::on_this_thread()
        } else {
            Self::with_spare_cores(&archive.meter.cores)
        }
    }

    /// Starts a member, and gives each of its algorithms to a thread.
    pub fn begin(&mut self, size: u64, algorithms: Algorithms) {
        self.bytes_begun = self.bytes_begun.saturating_add(size);
        let mut own_cost = READ_COST;
        for algorithm in algorithms.iter() {
            self.start_helper_if_useful();
            let hasher = Hasher::new(algorithm);
            let own_time = LEAD_NANOSECONDS.saturating_add(nanoseconds(size, own_cost));
            // Copying a byte to a helper costs more than its CRC does.
            let is_worth_copying = algorithm != Algorithm::Crc32;
            let quickest = self.helpers.iter_mut().min_by_key(|helper| helper.time_to_finish(size));
            match quickest {
                Some(helper) if is_worth_copying && helper.time_to_finish(size) < own_time => {
                    helper.take_over(hasher);
                }
                _ => {
                    own_cost += algorithm.cost();
                    self.own_hashers.push(hasher);
                }
            }
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for helper in &mut self.helpers {
            if helper.has_hashers() {
                helper.feed(bytes);
            }
        }
        Hasher::update_each(&mut self.own_hashers, bytes);
        self.bytes_since_rebalance += bytes.len();
        if self.bytes_since_rebalance >= REBALANCE_BYTES && !self.own_hashers.is_empty() {
            self.rebalance();
        }
    }

    pub fn end(&mut self, ordinal: usize) {
        self.bytes_since_rebalance = 0;
        for helper in &mut self.helpers {
            if helper.has_hashers() {
                helper.end_member(ordinal);
            }
        }
        if !self.own_hashers.is_empty() {
            let digests = Hasher::finish(self.own_hashers.drain(..));
            self.own_results.push(MemberDigests { ordinal, digests });
        }
    }

    /// Waits for the helpers, and returns all digests. A member appears once for each thread that hashed it.
    pub fn finish(self) -> Vec<MemberDigests> {
        let mut results = self.own_results;
        for helper in self.helpers {
            results.extend(helper.finish());
        }
        results
    }

    fn start_helper_if_useful(&mut self) {
        let Some(cores) = &self.cores else { return };
        let is_useful = self.bytes_begun >= WARM_UP_BYTES
            && self.helpers.len() < MOST_HELPERS
            && self.helpers.iter().all(HashHelper::is_busy);
        if is_useful && let Some(helper) = HashHelper::start(cores) {
            self.helpers.push(helper);
        }
    }

    /// Moves one of this thread's hashers to an idle helper, in the middle of a member. The caller has made
    /// sure that this thread has a hasher.
    fn rebalance(&mut self) {
        self.bytes_since_rebalance = 0;
        self.start_helper_if_useful();
        if let Some(helper) = self.helpers.iter_mut().find(|helper| helper.is_idle()) {
            helper.take_over(self.own_hashers.remove(0));
        }
    }
}

/// The estimated time for so many bytes, at a cost in nanoseconds per KiB.
fn nanoseconds(bytes: u64, cost: u64) -> u64 {
    bytes.saturating_mul(cost) / 1024
}

enum HashCommand {
    /// Adds a hasher for the current member. The hasher may have seen the member's start already.
    TakeOver(Hasher),
    /// Feeds the next so many bytes of the batch to every hasher.
    Feed { length: usize },
    /// Finishes every hasher, and files the digests under this ordinal.
    EndMember { ordinal: usize },
}

/// Work is sent to a helper in batches, so that a small member costs no message of its own.
#[derive(Default)]
struct HashBatch {
    bytes: Vec<u8>,
    commands: Vec<HashCommand>,
    /// The estimated time that the batch will take.
    nanoseconds: u64,
}

/// The reading thread's handle on one helper thread.
struct HashHelper {
    /// The batch that is being filled.
    batch: HashBatch,
    full_batches: Sender<HashBatch>,
    /// The helper sends its batches back, so that their memory is used again.
    empty_batches: Receiver<HashBatch>,
    /// The estimated time of the batches that are sent and not yet done.
    queued_nanoseconds: Arc<AtomicU64>,
    /// The summed cost of the helper's algorithms for the current member, in nanoseconds per KiB.
    member_cost: u64,
    thread: JoinHandle<Vec<MemberDigests>>,
}

impl HashHelper {
    /// Gives `None` if no core is spare, or if no thread can be started.
    fn start(cores: &Cores) -> Option<Self> {
        let core = cores.spare()?;
        let (full_batches, inbox) = crossbeam_channel::bounded(QUEUED_BATCHES);
        let (outbox, empty_batches) = crossbeam_channel::unbounded();
        let queued_nanoseconds = Arc::new(AtomicU64::new(0));
        let queued = Arc::clone(&queued_nanoseconds);
        let work = move || {
            let results = hash_batches(&inbox, &outbox, &queued);
            drop(core);
            results
        };
        let thread = std::thread::Builder::new().spawn(work).ok()?;
        let batch = HashBatch::default();
        Some(Self { batch, full_batches, empty_batches, queued_nanoseconds, member_cost: 0, thread })
    }

    /// Whether the helper has a share in the current member.
    fn has_hashers(&self) -> bool {
        self.member_cost > 0
    }

    fn is_busy(&self) -> bool {
        self.has_hashers() || self.nanoseconds_behind() > LEAD_NANOSECONDS
    }

    fn is_idle(&self) -> bool {
        self.queued_nanoseconds.load(Relaxed) < IDLE_NANOSECONDS
    }

    fn nanoseconds_behind(&self) -> u64 {
        self.queued_nanoseconds.load(Relaxed) + self.batch.nanoseconds
    }

    /// The nanoseconds that the helper needs to catch up and to run its present hashers over a member.
    fn time_to_finish(&self, member_size: u64) -> u64 {
        self.nanoseconds_behind().saturating_add(nanoseconds(member_size, self.member_cost))
    }

    fn take_over(&mut self, hasher: Hasher) {
        self.member_cost += hasher.algorithm().cost();
        self.batch.commands.push(HashCommand::TakeOver(hasher));
    }

    fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(BATCH_BYTES) {
            if self.batch.bytes.len() + piece.len() > BATCH_BYTES {
                self.send_batch();
            }
            self.batch.bytes.reserve_exact(BATCH_BYTES - self.batch.bytes.len());
            self.batch.bytes.extend_from_slice(piece);
            self.batch.commands.push(HashCommand::Feed { length: piece.len() });
            self.batch.nanoseconds += nanoseconds(piece.len() as u64, self.member_cost);
        }
    }

    fn end_member(&mut self, ordinal: usize) {
        self.member_cost = 0;
        self.batch.commands.push(HashCommand::EndMember { ordinal });
        if self.batch.commands.len() > BATCH_COMMANDS {
            self.send_batch();
        }
    }

    fn send_batch(&mut self) {
        self.queued_nanoseconds.fetch_add(self.batch.nanoseconds, Relaxed);
        let empty = self.empty_batches.try_recv().unwrap_or_default();
        let full = std::mem::replace(&mut self.batch, empty);
        // Sending fails only if the helper has panicked, and `finish` passes that panic on.
        let _ = self.full_batches.send(full);
    }

    fn finish(mut self) -> Vec<MemberDigests> {
        self.send_batch();
        // Closing the channel ends the helper's loop.
        drop(self.full_batches);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// The loop of a helper thread, which runs until `inbox` is closed.
fn hash_batches(
    inbox: &Receiver<HashBatch>,
    outbox: &Sender<HashBatch>,
    queued_nanoseconds: &AtomicU64,
) -> Vec<MemberDigests> {
    let mut hashers = Vec::new();
    let mut results = Vec::new();
    for mut batch in inbox {
        let mut unhashed = &batch.bytes[..];
        for command in batch.commands.drain(..) {
            match command {
                HashCommand::TakeOver(hasher) => hashers.push(hasher),
                HashCommand::Feed { length } => {
                    let (piece, rest) = unhashed.split_at(length);
                    Hasher::update_each(&mut hashers, piece);
                    unhashed = rest;
                }
                HashCommand::EndMember { ordinal } => {
                    results.push(MemberDigests { ordinal, digests: Hasher::finish(hashers.drain(..)) });
                }
            }
        }
        queued_nanoseconds.fetch_sub(batch.nanoseconds, Relaxed);
        batch.nanoseconds = 0;
        batch.bytes.clear();
        // Sending fails only if the reading thread has given up, and then nobody needs the batch.
        let _ = outbox.send(batch);
    }
    results
}
