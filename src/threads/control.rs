//! The handle on a running job: progress out, cancellation in.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::Cores;
use crate::model::Fault;

/// Shared between a job and whoever watches it. Clones refer to the same job.
#[derive(Clone, Default)]
pub struct Control {
    cancel: Arc<AtomicBool>,
    counters: Arc<Counters>,
}

#[derive(Default)]
struct Counters {
    bytes_done: AtomicU64,
    bytes_total: AtomicU64,
    packages_done: AtomicU64,
    packages_total: AtomicU64,
    /// Bytes per second; zero for no limit.
    bandwidth: AtomicU64,
    paid_until: Mutex<Option<Instant>>,
}

/// How far a job has come. The total grows when a package has to be read again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Bytes read from storage.
    pub bytes_done: u64,
    /// Bytes to read.
    pub bytes_total: u64,
    /// Packages finished.
    pub packages_done: u64,
    /// Packages to do.
    pub packages_total: u64,
}

impl Control {
    /// Asks the job to stop. What it has finished stays finished.
    pub fn cancel(&self) {
        self.cancel.store(true, Relaxed);
    }

    /// Whether the job was asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Relaxed)
    }

    /// The flag behind [`Self::cancel`], for a signal handler to set.
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        self.cancel.clone()
    }

    /// Keeps the job's reads under this many bytes per second.
    pub fn limit_bandwidth(&self, bytes_per_second: u64) {
        self.counters.bandwidth.store(bytes_per_second, Relaxed);
    }

    /// The counters as they stand.
    pub fn progress(&self) -> Progress {
        Progress {
            bytes_done: self.counters.bytes_done.load(Relaxed),
            bytes_total: self.counters.bytes_total.load(Relaxed),
            packages_done: self.counters.packages_done.load(Relaxed),
            packages_total: self.counters.packages_total.load(Relaxed),
        }
    }

    /// A handle that is cancelled with this one, but counts for itself.
    pub(crate) fn without_progress(&self) -> Self {
        Self { cancel: self.cancel.clone(), counters: Arc::default() }
    }

    pub(crate) fn expect(&self, packages: usize, bytes: u64) {
        self.counters.packages_total.fetch_add(packages as u64, Relaxed);
        self.counters.bytes_total.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn package_done(&self) {
        self.counters.packages_done.fetch_add(1, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        if self.is_cancelled() { Err(Fault::cancelled()) } else { Ok(()) }
    }

    fn pay_for(&self, bytes: u64) {
        let rate = self.counters.bandwidth.load(Relaxed);
        if rate == 0 {
            return;
        }
        let until = {
            let mut paid = self.counters.paid_until.lock();
            // Time spent hashing counts as waiting, but a long pause buys no burst.
            let now = Instant::now();
            let earliest = now.checked_sub(Duration::from_millis(200)).unwrap_or(now);
            let start = paid.map_or(now, |paid| paid.max(earliest));
            *paid.insert(start + Duration::from_secs_f64(bytes as f64 / rate as f64))
        };
        while !self.is_cancelled()
            && let Some(left) = until.checked_duration_since(Instant::now())
        {
            std::thread::sleep(left.min(Duration::from_millis(100)));
        }
    }
}

/// One package's share of a job: its part of the progress, and its access to spare cores.
pub struct Meter {
    pub control: Control,
    pub cores: Cores,
    /// Bytes that the job's total includes and that are still to be read.
    credit: AtomicU64,
}

impl Meter {
    pub fn new(control: &Control, cores: &Cores, expected_bytes: u64) -> Self {
        Self { control: control.clone(), cores: cores.clone(), credit: expected_bytes.into() }
    }

    /// Makes sure that the total allows for this many more bytes.
    pub fn expect(&self, bytes: u64) {
        let credit = self.credit.fetch_max(bytes, Relaxed);
        self.control.expect(0, bytes.saturating_sub(credit));
    }

    pub fn count(&self, bytes: u64) {
        let credit = self.credit.update(Relaxed, Relaxed, |credit| credit.saturating_sub(bytes));
        if bytes > credit {
            self.control.expect(0, bytes - credit);
        }
        self.control.counters.bytes_done.fetch_add(bytes, Relaxed);
        self.control.pay_for(bytes);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.control.counters.bytes_done.fetch_add(*self.credit.get_mut(), Relaxed);
    }
}
