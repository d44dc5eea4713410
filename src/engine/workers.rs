//! Runs one piece of work per package on all cores, and gathers the results in batches.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use super::Error;
use crate::{
    model::{Fault, FaultKind},
    threads::{Control, Cores, Meter},
};

/// Results gather for this long, so that one commit serves many packages.
const LINGER: Duration = Duration::from_millis(60);
const QUEUE: usize = 4096;

/// A fault of ours in one package must not end the batch.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Fault::new(
            FaultKind::Internal,
            format!("fonds failed on it: {}", message.unwrap_or("no message")),
        ))
    })
}

pub struct Workers<'a> {
    pub cores: Cores,
    pub control: &'a Control,
    /// No work is started after this.
    pub deadline: Option<Instant>,
    /// The work waits for the disk, so more threads than cores take turns.
    pub overlaps_waits: bool,
}

impl Workers<'_> {
    /// Works through `items` in their order. Returns how many were left over: not started, or cancelled.
    pub fn run<I: Sync, T: Send>(
        &self,
        items: &[I],
        size: impl Fn(&I) -> u64 + Sync,
        work: impl Fn(&I, &Meter) -> Result<T, Fault> + Sync,
        mut settle: impl FnMut(Vec<(&I, Result<T, Fault>)>) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        self.run_streaming(items, size, work, |results| settle(results.take(QUEUE).collect()))
    }

    /// Like [`Self::run`], but a batch goes on for as long as results are waiting and `settle` takes them.
    pub fn run_streaming<'i, I: Sync, T: Send>(
        &self,
        items: &'i [I],
        size: impl Fn(&I) -> u64 + Sync,
        work: impl Fn(&I, &Meter) -> Result<T, Fault> + Sync,
        mut settle: impl FnMut(&mut dyn Iterator<Item = (&'i I, Result<T, Fault>)>) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        if items.is_empty() {
            return Ok(0);
        }
        self.control.expect(items.len(), items.iter().map(&size).fold(0, u64::saturating_add));
        let (next, abandoned) = (AtomicUsize::new(0), AtomicBool::new(false));
        let (results, arrivals) = crossbeam_channel::bounded(QUEUE);
        let (alive, all_done) = crossbeam_channel::bounded::<()>(0);
        let may_start = || {
            !self.control.is_cancelled()
                && !abandoned.load(Relaxed)
                && self.deadline.is_none_or(|deadline| Instant::now() < deadline)
        };
        let worker = |results: crossbeam_channel::Sender<_>, core: Option<_>| {
            let _core = core.unwrap_or_else(|| self.cores.acquire());
            while may_start()
                && let Some(item) = items.get(next.fetch_add(1, Relaxed))
            {
                let result = guarded(|| work(item, &Meter::new(self.control, &self.cores, size(item))));
                // After a cancellation, a fault may be nothing but its echo.
                if result.is_ok() || !self.control.is_cancelled() {
                    self.control.package_done();
                    let _ = results.send((item, result));
                }
            }
        };
        std::thread::scope(|scope| {
            let threads =
                self.cores.total() + if self.overlaps_waits { self.cores.total().max(4) } else { 0 };
            // Taken before any work starts, or the first package would borrow the others' cores for good.
            let cores: Vec<_> = (0..threads.min(items.len())).map(|_| self.cores.spare()).collect();
            for (index, core) in cores.into_iter().enumerate() {
                let (results, alive) = (results.clone(), alive.clone());
                let spawned =
                    std::thread::Builder::new().spawn_scoped(scope, || (worker(results, core), drop(alive)));
                if let (Err(error), 0) = (spawned, index) {
                    return Err(Fault::io(error).into());
                }
            }
            drop((results, alive));
            let (arrivals, mut left) = (arrivals, items.len());
            let mut settle = |batch: &mut dyn Iterator<Item = _>| {
                settle(batch).inspect_err(|_| abandoned.store(true, Relaxed))
            };
            // An empty batch lets the ledger and the catalogue be made while the first packages are read.
            settle(&mut std::iter::empty())?;
            while let Ok(first) = arrivals.recv() {
                let _ =
                    all_done.recv_timeout(if arrivals.len() < QUEUE / 4 { LINGER } else { Duration::ZERO });
                settle(&mut std::iter::once(first).chain(arrivals.try_iter()).inspect(|_| left -= 1))?;
            }
            Ok(left)
        })
    }
}

/// Moves the few packages that would otherwise finish last and alone to the front.
pub fn dominant_first<I>(items: &mut [I], size: impl Fn(&I) -> u64, cores: &Cores) {
    let share = items.iter().map(&size).fold(0, u64::saturating_add) / (4 * cores.total() as u64);
    items.sort_by_key(|item| {
        std::cmp::Reverse(Some(size(item)).filter(|&size| size > share && size > 16 << 20))
    });
}
