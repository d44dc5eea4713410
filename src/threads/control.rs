//! A job and whoever watches it share a [`Control`]. The job reports its progress there, and learns there
//! that it should stop. Every read of a package is counted through a [`Meter`], which keeps the total of
//! bytes from falling behind the bytes that are done, and holds the job to its limit on bandwidth.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{Cores, ending};
use crate::model::Fault;

/// Under a limit on bandwidth, a job that has paused may catch up on at most this much time.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(200);
/// A thread that sleeps looks this often whether the job was cancelled.
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(100);
const NO_BANDWIDTH_LIMIT: u64 = 0;

/// The handle through which a job is watched and cancelled. Clones refer to the same job.
#[derive(Clone, Default)]
pub struct Control {
    cancel: Arc<AtomicBool>,
    counters: Arc<Counters>,
    bandwidth: Arc<Bandwidth>,
}

#[derive(Default)]
struct Counters {
    bytes_done: AtomicU64,
    bytes_total: AtomicU64,
    packages_done: AtomicU64,
    packages_total: AtomicU64,
}

#[derive(Default)]
struct Bandwidth {
    /// The limit is in bytes per second, or is [`NO_BANDWIDTH_LIMIT`].
    limit: AtomicU64,
    /// At the limit, the bytes that were read so far would have taken until this time.
    reads_due_at: Mutex<Option<Instant>>,
}

/// How far a job has come. The total grows when a package has to be read again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The job has read this many bytes from storage.
    pub bytes_done: u64,
    /// The job expects to read this many bytes in all.
    pub bytes_total: u64,
    /// The job has finished this many packages.
    pub packages_done: u64,
    /// The job has this many packages in all.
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

    /// Returns the flag behind [`Self::cancel`], for a signal handler to set.
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        self.cancel.clone()
    }

    /// Keeps the job's reads under this many bytes per second.
    pub fn limit_bandwidth(&self, bytes_per_second: u64) {
        self.bandwidth.limit.store(bytes_per_second, Relaxed);
    }

    /// Returns the counters as they stand.
    pub fn progress(&self) -> Progress {
        Progress {
            bytes_done: self.counters.bytes_done.load(Relaxed),
            bytes_total: self.counters.bytes_total.load(Relaxed),
            packages_done: self.counters.packages_done.load(Relaxed),
            packages_total: self.counters.packages_total.load(Relaxed),
        }
    }

    /// Returns a handle that is cancelled with this one and shares its bandwidth, but has counters of its own.
    pub(crate) fn without_progress(&self) -> Self {
        Self { counters: Arc::default(), ..self.clone() }
    }

    /// Adds to the totals.
    pub(crate) fn add_to_totals(&self, packages: usize, bytes: u64) {
        self.counters.packages_total.fetch_add(packages as u64, Relaxed);
        self.counters.bytes_total.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn package_done(&self) {
        self.counters.packages_done.fetch_add(1, Relaxed);
    }

    /// Fails if the job was asked to stop.
    pub(crate) fn check(&self) -> Result<(), Fault> {
        if self.is_cancelled() { Err(Fault::cancelled()) } else { Ok(()) }
    }

    /// Sleeps until the limit on bandwidth allows for these bytes, or until the job is cancelled.
    pub(crate) fn wait_for_bandwidth(&self, bytes: u64) {
        let bytes_per_second = self.bandwidth.limit.load(Relaxed);
        if bytes_per_second == NO_BANDWIDTH_LIMIT {
            return;
        }
        self.sleep_until(self.schedule_read(Duration::from_secs_f64(bytes as f64 / bytes_per_second as f64)));
    }

    /// How many bytes the limit on bandwidth lets the job read in this time.
    pub(crate) fn bytes_allowed_in(&self, time: Duration) -> u64 {
        match self.bandwidth.limit.load(Relaxed) {
            NO_BANDWIDTH_LIMIT => u64::MAX,
            bytes_per_second => (bytes_per_second as f64 * time.as_secs_f64()) as u64,
        }
    }

    /// Sleeps until this time, or until the job is cancelled or the process is ending.
    pub(crate) fn sleep_until(&self, end: Instant) {
        while !self.is_cancelled() && !ending::has_begun() {
            let Some(time_left) = end.checked_duration_since(Instant::now()) else { break };
            std::thread::sleep(time_left.min(CANCEL_CHECK_INTERVAL));
        }
    }

    /// Puts a read of this duration after the earlier reads of all threads, and returns the time of its end.
    fn schedule_read(&self, duration: Duration) -> Instant {
        let mut reads_due_at = self.bandwidth.reads_due_at.lock();
        let now = Instant::now();
        // Time spent hashing counts as waiting, but a long pause must not allow a burst.
        let earliest_start = now.checked_sub(LONGEST_CATCH_UP).unwrap_or(now);
        let start = match *reads_due_at {
            Some(end_of_earlier_reads) => end_of_earlier_reads.max(earliest_start),
            None => now,
        };
        let end = start + duration;
        *reads_due_at = Some(end);
        end
    }
}

/// One package's share of a job: its part of the progress, and its access to spare cores.
pub struct Meter {
    pub control: Control,
    pub cores: Cores,
    /// The job's total includes this many bytes of the package that are still to be read.
    unread_bytes: AtomicU64,
}

impl Meter {
    /// The job's total must include `expected_bytes` already.
    pub fn new(control: &Control, cores: &Cores, expected_bytes: u64) -> Self {
        Self { control: control.clone(), cores: cores.clone(), unread_bytes: expected_bytes.into() }
    }

    /// Makes sure that the job's total allows for this many more bytes of the package.
    pub fn expect_bytes(&self, bytes: u64) {
        let unread_before = self.unread_bytes.fetch_max(bytes, Relaxed);
        self.add_to_total(bytes.saturating_sub(unread_before));
    }

    /// Counts bytes that were read, and waits if the job is over its limit on bandwidth.
    pub fn count(&self, bytes: u64) {
        self.count_without_waiting(bytes);
        self.control.wait_for_bandwidth(bytes);
    }

    /// Counts bytes that have been held to the limit on bandwidth already.
    pub fn count_without_waiting(&self, bytes: u64) {
        let unread_before = self.unread_bytes.update(Relaxed, Relaxed, |unread| unread.saturating_sub(bytes));
        if bytes > unread_before {
            self.add_to_total(bytes - unread_before);
        }
        self.control.counters.bytes_done.fetch_add(bytes, Relaxed);
    }

    fn add_to_total(&self, bytes: u64) {
        self.control.counters.bytes_total.fetch_add(bytes, Relaxed);
    }
}

impl Drop for Meter {
    /// Counts the bytes that were expected but never read as done, so that the progress reaches its total.
    fn drop(&mut self) {
        self.control.counters.bytes_done.fetch_add(*self.unread_bytes.get_mut(), Relaxed);
    }
}
