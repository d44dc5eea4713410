//! Shares the hashing of one stream of members between the reading thread and spare cores.
//!
//! Each algorithm of each member goes to whichever thread would finish it first.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use crossbeam_channel::{Receiver, Sender};

use crate::{
    model::{Algorithm, Algorithms, Digests, Hasher},
    threads::Cores,
};

const BATCH_BYTES: usize = 256 << 10;
const QUEUED_BATCHES: usize = 32;
const MOST_HELPERS: usize = 8;
/// Less than this is not worth a thread.
const WARM_UP_BYTES: u64 = 1 << 20;
/// In nanoseconds: a helper gets work until it is this far behind, so that it never runs dry.
const LEAD: u64 = 2_000_000;
/// What reading costs this thread at the least, in the unit of [`Algorithm::cost`].
const READ_COST: u64 = 300;
const REBALANCE_BYTES: usize = 4 << 20;

enum Step {
    Adopt(Hasher),
    Feed(usize),
    Finish(usize),
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    steps: Vec<Step>,
    cost: u64,
}

struct Helper {
    batch: Batch,
    queue: Sender<Batch>,
    spent: Receiver<Batch>,
    /// Nanoseconds of work that is queued.
    backlog: Arc<AtomicU64>,
    /// The cost of its algorithms for the current member; zero if it has none.
    rate: u64,
    thread: JoinHandle<Vec<(usize, Digests)>>,
}

pub struct HashWorkers {
    /// None where the spare cores have better things to do.
    cores: Option<Cores>,
    helpers: Vec<Helper>,
    own: Vec<Hasher>,
    seen: u64,
    since_rebalance: usize,
    finished: Vec<(usize, Digests)>,
}

fn nanoseconds(bytes: u64, cost: u64) -> u64 {
    bytes.saturating_mul(cost) / 1024
}

impl Helper {
    fn start(cores: &Cores) -> Option<Self> {
        let core = cores.spare()?;
        let (queue, batches) = crossbeam_channel::bounded::<Batch>(QUEUED_BATCHES);
        let (recycle, spent) = crossbeam_channel::unbounded();
        let backlog = Arc::new(AtomicU64::new(0));
        let remaining = backlog.clone();
        let work = move || {
            let (_core, mut hashers, mut finished) = (core, Vec::<Hasher>::new(), Vec::new());
            for mut batch in batches {
                let mut bytes = &batch.bytes[..];
                for step in batch.steps.drain(..) {
                    match step {
                        Step::Adopt(hasher) => hashers.push(hasher),
                        Step::Feed(length) => {
                            hashers.iter_mut().for_each(|hasher| hasher.update(&bytes[..length]));
                            bytes = &bytes[length..];
                        }
                        Step::Finish(ordinal) => finished.push((ordinal, Hasher::finish(hashers.drain(..)))),
                    }
                }
                remaining.fetch_sub(std::mem::take(&mut batch.cost), Relaxed);
                batch.bytes.clear();
                let _ = recycle.send(batch);
            }
            finished
        };
        let thread = std::thread::Builder::new().spawn(work).ok()?;
        Some(Self { batch: Batch::default(), queue, spent, backlog, rate: 0, thread })
    }

    fn behind(&self) -> u64 {
        self.backlog.load(Relaxed) + self.batch.cost
    }

    fn adopt(&mut self, hasher: Hasher) {
        self.rate += hasher.algorithm().cost();
        self.batch.steps.push(Step::Adopt(hasher));
    }

    fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(BATCH_BYTES) {
            if self.batch.bytes.len() + piece.len() > BATCH_BYTES {
                self.send();
            }
            self.batch.bytes.reserve_exact(BATCH_BYTES - self.batch.bytes.len());
            self.batch.bytes.extend_from_slice(piece);
            self.batch.steps.push(Step::Feed(piece.len()));
            self.batch.cost += nanoseconds(piece.len() as u64, self.rate);
        }
    }

    fn send(&mut self) {
        self.backlog.fetch_add(self.batch.cost, Relaxed);
        let full = std::mem::replace(&mut self.batch, self.spent.try_recv().unwrap_or_default());
        // If the helper is gone, joining it says why.
        let _ = self.queue.send(full);
    }
}

impl HashWorkers {
    pub fn new(cores: Option<&Cores>) -> Self {
        Self {
            cores: cores.cloned(),
            helpers: Vec::new(),
            own: Vec::new(),
            seen: 0,
            since_rebalance: 0,
            finished: Vec::new(),
        }
    }

    fn recruit(&mut self) {
        let all_busy = self.helpers.iter().all(|helper| helper.rate > 0 || helper.behind() > LEAD);
        if all_busy && self.helpers.len() < MOST_HELPERS && self.seen >= WARM_UP_BYTES {
            self.helpers.extend(self.cores.as_ref().and_then(Helper::start));
        }
    }

    pub fn begin(&mut self, size: u64, algorithms: Algorithms) {
        self.seen = self.seen.saturating_add(size);
        let mut own_rate = READ_COST;
        for algorithm in algorithms.iter() {
            self.recruit();
            let finish = |helper: &Helper| helper.behind().saturating_add(nanoseconds(size, helper.rate));
            let own_finish = LEAD.saturating_add(nanoseconds(size, own_rate));
            // Copying a byte to a helper costs more than its CRC.
            let best = self
                .helpers
                .iter_mut()
                .min_by_key(|helper| finish(helper))
                .filter(|_| algorithm != Algorithm::Crc32);
            match best.filter(|helper| finish(helper) < own_finish) {
                Some(helper) => helper.adopt(Hasher::new(algorithm)),
                None => {
                    own_rate += algorithm.cost();
                    self.own.push(Hasher::new(algorithm));
                }
            }
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.helpers.iter_mut().filter(|helper| helper.rate > 0).for_each(|helper| helper.feed(bytes));
        self.own.iter_mut().for_each(|hasher| hasher.update(bytes));
        self.since_rebalance += bytes.len();
        if self.since_rebalance >= REBALANCE_BYTES && !self.own.is_empty() {
            self.since_rebalance = 0;
            self.recruit();
            // In a long member, a helper that keeps up with ease can take more.
            if let Some(idle) = self.helpers.iter_mut().find(|helper| helper.backlog.load(Relaxed) < LEAD / 4)
            {
                idle.adopt(self.own.remove(0));
            }
        }
    }

    pub fn end(&mut self, ordinal: usize) {
        self.since_rebalance = 0;
        for helper in self.helpers.iter_mut().filter(|helper| helper.rate > 0) {
            helper.rate = 0;
            helper.batch.steps.push(Step::Finish(ordinal));
            if helper.batch.steps.len() > 1024 {
                helper.send();
            }
        }
        if !self.own.is_empty() {
            self.finished.push((ordinal, Hasher::finish(self.own.drain(..))));
        }
    }

    /// Every member's digests. One member's may come in several parts.
    pub fn finish(mut self) -> Vec<(usize, Digests)> {
        for mut helper in self.helpers {
            helper.send();
            drop(helper.queue);
            self.finished
                .extend(helper.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        self.finished
    }
}
