//! Workers run one piece of work for each package, on all cores. The calling thread gathers the results, and
//! settles them in batches.
//!
//! A panic in one package becomes that package's fault, and the others go on. Once the job is cancelled, a
//! batch cannot be settled or the deadline has passed, no further package is started.

use std::{
    any::Any,
    cmp::Reverse,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender};

use super::error::Error;
use crate::{
    model::{Fault, FaultKind},
    store::Location,
    threads::{Control, Cores, Meter},
};

/// Results gather for this long, so that one commit serves many packages.
const GATHERING_TIME: Duration = Duration::from_millis(60);
/// When this many results are waiting to be settled, the workers pause.
const MOST_WAITING_RESULTS: usize = 4096;
/// When this many results are waiting, they are settled without gathering more.
const ENOUGH_WAITING_RESULTS: usize = MOST_WAITING_RESULTS / 4;
/// Work that waits for the disk gets one extra thread for each core, and at least this many.
const FEWEST_EXTRA_THREADS: usize = 4;
/// A package is dominant only if it is larger than one core's share of all bytes, divided by this.
const DOMINANT_SHARE_DIVISOR: u64 = 4;
/// A package is dominant only if it is larger than this.
const DOMINANT_BYTES: u64 = 16 * 1024 * 1024;
/// Up to this size, a remote file costs more in round trips than in computing.
const WAITED_FOR_BYTES: u64 = 16 * 1024 * 1024;

/// The threads of one job.
///
/// Three things here are more than a plain pool would do. Their gains were measured on two cores:
///
/// - Results are settled in batches. A ledger commit for each package takes 3 to 4 times as long.
/// - Callers order their work with [`dominant_first`]. Starting with the dominant package gains 8%.
/// - `overlaps_waits` adds threads. The extra threads for waits make a batch 2.4 times as fast on a disk
///   whose sync takes 5 ms.
pub struct Workers<'a> {
    pub cores: Cores,
    /// So many further threads take the tasks that mostly wait. See [`Load`].
    pub waiting_threads: usize,
    pub control: &'a Control,
    /// No work is started after this time.
    pub deadline: Option<Instant>,
    /// The work waits for the disk, so more threads than cores take turns.
    pub overlaps_waits: bool,
}

/// One task, with what came of the work on it.
pub struct FinishedTask<'t, Task, Output> {
    pub task: &'t Task,
    pub result: Result<Output, Fault>,
}

/// What a task will cost.
#[derive(Clone, Copy)]
pub struct Load {
    pub bytes: u64,
    /// The task mostly waits for a remote store, so it takes none of the job's cores.
    pub mostly_waits: bool,
}

impl Load {
    /// The load of reading so many bytes from these places. A large file is fetched ahead and keeps a core busy, wherever it lies.
    /// Its decoder may also need much memory, which many threads would multiply.
    pub fn at<'p>(places: impl IntoIterator<Item = &'p Path>, bytes: u64) -> Self {
        let is_remote = places.into_iter().any(|place| Location::of(place).is_remote());
        Self { bytes, mostly_waits: is_remote && bytes <= WAITED_FOR_BYTES }
    }
}

impl From<u64> for Load {
    fn from(bytes: u64) -> Self {
        Self { bytes, mostly_waits: false }
    }
}

/// The tasks that some threads share out among themselves, in order.
struct TaskQueue<'t, Task> {
    tasks: Vec<&'t Task>,
    cores: Cores,
    threads: usize,
    next: AtomicUsize,
    /// A batch could not be settled, so further results would be of no use.
    is_abandoned: AtomicBool,
}

impl<'t, Task> TaskQueue<'t, Task> {
    fn new(tasks: Vec<&'t Task>, cores: Cores, threads: usize) -> Self {
        let threads = threads.min(tasks.len());
        Self { tasks, cores, threads, next: AtomicUsize::new(0), is_abandoned: AtomicBool::new(false) }
    }
}

impl Workers<'_> {
    /// Works through `tasks` in their order, and gives the results to `settle` in batches. Returns how many
    /// tasks were left over, because they were not started or were cancelled.
    pub fn run<Task: Sync, Output: Send, L: Into<Load>>(
        &self,
        tasks: &[Task],
        load: impl Fn(&Task) -> L + Sync,
        work: impl Fn(&Task, &Meter) -> Result<Output, Fault> + Sync,
        mut settle: impl FnMut(Vec<FinishedTask<Task, Output>>) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        self.run_streaming(tasks, load, work, |results| settle(results.take(MOST_WAITING_RESULTS).collect()))
    }

    /// Like [`Self::run`], but a batch goes on for as long as results are waiting and `settle` takes them.
    pub fn run_streaming<'t, Task: Sync, Output: Send, L: Into<Load>>(
        &self,
        tasks: &'t [Task],
        load: impl Fn(&Task) -> L + Sync,
        work: impl Fn(&Task, &Meter) -> Result<Output, Fault> + Sync,
        settle: impl FnMut(&mut dyn Iterator<Item = FinishedTask<'t, Task, Output>>) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        if tasks.is_empty() {
            return Ok(0);
        }
        let size = |task: &Task| load(task).into().bytes;
        self.control.add_to_totals(tasks.len(), total_size(tasks, size));
        let (waiting, computing) = tasks.iter().partition(|task| load(task).into().mostly_waits);
        let queues = [
            TaskQueue::new(computing, self.cores.clone(), self.thread_count()),
            TaskQueue::new(waiting, Cores::new(self.waiting_threads), self.waiting_threads),
        ];
        let (result_sender, results) = crossbeam_channel::bounded(MOST_WAITING_RESULTS);
        // Nothing is sent on this channel. It closes when the last thread ends, which cuts the gathering
        // short.
        let (alive, all_done) = crossbeam_channel::bounded::<()>(0);
        let (size, work) = (&size, &work);
        std::thread::scope(|scope| {
            let mut start_threads = |queue| {
                let &TaskQueue { ref cores, threads, .. } = queue;
                // The cores are taken before any work starts, or the first package would borrow them all for
                // good.
                let taken: Vec<_> = (0..threads).map(|_| cores.spare()).collect();
                for (index, core) in taken.into_iter().enumerate() {
                    let (result_sender, alive) = (result_sender.clone(), alive.clone());
                    let spawned = std::thread::Builder::new().spawn_scoped(scope, move || {
                        let _alive = alive;
                        let _core = core.unwrap_or_else(|| cores.acquire());
                        self.work_through(queue, size, work, &result_sender);
                    });
                    // One thread is enough to finish a queue.
                    if let Err(error) = spawned
                        && index == 0
                    {
                        return Err(Error::from(Fault::io(error)));
                    }
                }
                Ok(())
            };
            let started = queues.iter().try_for_each(&mut start_threads);
            drop(result_sender);
            drop(alive);
            let settled = started.and_then(|()| settle_in_batches(&results, &all_done, settle));
            if settled.is_err() {
                queues.iter().for_each(|queue| queue.is_abandoned.store(true, Relaxed));
            }
            // This frees the threads that are waiting to send a result, so that the scope can end.
            drop(results);
            Ok(tasks.len() - settled?)
        })
    }

    fn thread_count(&self) -> usize {
        let cores = self.cores.total();
        if self.overlaps_waits { cores + cores.max(FEWEST_EXTRA_THREADS) } else { cores }
    }

    /// Takes tasks from the queue on one thread, until none is left or none may be started.
    fn work_through<'t, Task, Output>(
        &self,
        queue: &TaskQueue<'t, Task>,
        size: impl Fn(&Task) -> u64,
        work: impl Fn(&Task, &Meter) -> Result<Output, Fault>,
        results: &Sender<FinishedTask<'t, Task, Output>>,
    ) {
        while let Some(task) = self.next_task(queue) {
            let result = guarded(|| work(task, &Meter::new(self.control, &queue.cores, size(task))));
            // A fault after a cancellation may have been caused by the cancellation, so it is not reported.
            if result.is_err() && self.control.is_cancelled() {
                continue;
            }
            self.control.package_done();
            // Sending fails only when the job has been abandoned.
            let _ = results.send(FinishedTask { task, result });
        }
    }

    fn next_task<'t, Task>(&self, queue: &TaskQueue<'t, Task>) -> Option<&'t Task> {
        if self.control.is_cancelled() || queue.is_abandoned.load(Relaxed) {
            return None;
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return None;
        }
        queue.tasks.get(queue.next.fetch_add(1, Relaxed)).copied()
    }
}

/// Gives the results to `settle` until all threads have ended. Returns how many results `settle` took.
fn settle_in_batches<T>(
    results: &Receiver<T>,
    all_done: &Receiver<()>,
    mut settle: impl FnMut(&mut dyn Iterator<Item = T>) -> Result<(), Error>,
) -> Result<usize, Error> {
    // An empty batch lets the ledger and the catalogue be made while the first packages are read.
    settle(&mut std::iter::empty())?;
    let mut taken = 0;
    while let Ok(first) = results.recv() {
        if results.len() < ENOUGH_WAITING_RESULTS {
            let _ = all_done.recv_timeout(GATHERING_TIME);
        }
        let batch = std::iter::once(first).chain(results.try_iter());
        settle(&mut batch.inspect(|_| taken += 1))?;
    }
    Ok(taken)
}

fn total_size<Task>(tasks: &[Task], size: impl Fn(&Task) -> u64) -> u64 {
    tasks.iter().map(size).fold(0, u64::saturating_add)
}

/// Moves the few packages that would otherwise finish last and alone to the front, largest first. The others
/// keep their order.
pub fn dominant_first<Task>(tasks: &mut [Task], size: impl Fn(&Task) -> u64, cores: &Cores) {
    let share = total_size(tasks, &size) / (DOMINANT_SHARE_DIVISOR * cores.total() as u64);
    let threshold = share.max(DOMINANT_BYTES);
    tasks.sort_by_key(|task| {
        let size = size(task);
        Reverse(if size > threshold { Some(size) } else { None })
    });
}

/// Turns a panic in `work` into a fault, because a bug of ours in one package must not end the batch.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(panic) => {
            let message = format!("fonds failed on it: {}", message_of(panic.as_ref()));
            Err(Fault::new(FaultKind::Internal, message))
        }
    }
}

fn message_of(panic: &(dyn Any + Send)) -> &str {
    if let Some(message) = panic.downcast_ref::<String>() {
        return message;
    }
    panic.downcast_ref::<&str>().copied().unwrap_or("no message")
}

/// Makes a meter for reading on the side. Such a reading is cancelled with the job, but uses one core and is
/// no part of the job's progress.
pub fn uncounted_meter(control: &Control) -> Meter {
    Meter::new(&control.without_progress(), &Cores::new(1), 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dominant_packages_move_to_the_front() {
        // The sizes are in MiB, before and after.
        let cases: [(&[u64], &[u64]); 4] = [
            (&[1, 2, 16], &[1, 2, 16]),
            (&[1, 2, 17], &[17, 1, 2]),
            (&[1, 400, 20, 600, 2], &[600, 400, 1, 20, 2]),
            (&[20, 21, 20, 21, 20, 21, 20, 21, 20], &[20, 21, 20, 21, 20, 21, 20, 21, 20]),
        ];
        for (before, after) in cases {
            let mut sizes = before.to_vec();
            dominant_first(&mut sizes, |size| size * 1024 * 1024, &Cores::new(2));
            assert_eq!(sizes, after);
        }
    }

    #[test]
    fn only_small_remote_files_are_read_outside_the_cores() {
        let control = Control::default();
        let workers = Workers {
            cores: Cores::new(2),
            waiting_threads: 24,
            control: &control,
            deadline: None,
            overlaps_waits: false,
        };
        // Each task has a path, a size, and the number of threads that it should share.
        let tasks = [("/disk/a", 1, 2), ("/s3:/bucket/a", 1, 24), ("/s3:/bucket/b", 1 << 30, 2)];
        let left_over = workers.run(
            &tasks,
            |&(path, size, _)| Load::at([Path::new(path)], size),
            |_, meter| Ok(meter.cores.total()),
            |batch| {
                for FinishedTask { task, result } in batch {
                    assert_eq!(result.unwrap(), task.2, "{}", task.0);
                }
                Ok(())
            },
        );
        assert_eq!(left_over.unwrap(), 0);
    }

    #[test]
    fn a_panic_becomes_a_fault_with_its_message() {
        let literal = guarded::<()>(|| panic!("a literal")).unwrap_err();
        let owned = guarded::<()>(|| std::panic::panic_any(String::from("a string"))).unwrap_err();
        assert!(literal.to_string().contains("fonds failed on it: a literal"));
        assert!(owned.to_string().contains("fonds failed on it: a string"));
    }
}
