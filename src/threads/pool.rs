//! Jobs that run on whichever cores are spare, and whose results come back in order.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, Sender};

use super::Cores;

type Job = Box<dyn FnOnce() + Send>;

/// The owner submits while there [is room](Self::has_room) and runs jobs itself while it waits,
/// so the pool also works with no spare core at all.
pub struct OrderedPool<T> {
    cores: Cores,
    queue: (Sender<Job>, Receiver<Job>),
    results: VecDeque<Receiver<T>>,
    /// Each helper holds a clone.
    helpers: Arc<()>,
}

impl<T: Send + 'static> OrderedPool<T> {
    pub fn new(cores: &Cores) -> Self {
        Self {
            cores: cores.clone(),
            queue: crossbeam_channel::unbounded(),
            results: VecDeque::new(),
            helpers: Arc::new(()),
        }
    }

    /// Two jobs a thread, and one more, keep the helpers busy while the owner runs one.
    pub fn has_room(&self) -> bool {
        let helpers = Arc::strong_count(&self.helpers) - 1;
        self.results.len() < 2 + 3 * helpers.min(1) + 2 * helpers.saturating_sub(1)
    }

    pub fn submit(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        self.results.push_back(receiver);
        let _ = self.queue.0.send(Box::new(move || _ = sender.send(job())));
        if self.queue.1.len() > 1 {
            self.recruit();
        }
    }

    fn recruit(&self) {
        let Some(core) = self.cores.spare() else { return };
        let (jobs, cores, counted) = (self.queue.1.clone(), self.cores.clone(), self.helpers.clone());
        // Without a thread the owner does the work.
        let _ = std::thread::Builder::new().spawn(move || {
            let _held = (core, counted);
            while !cores.are_wanted()
                && let Ok(job) = jobs.recv_timeout(Duration::from_millis(20))
            {
                job();
            }
        });
    }

    /// The oldest job's result, or `None` if there is no job.
    pub fn take(&mut self) -> Option<T> {
        let oldest = self.results.pop_front()?;
        while oldest.is_empty()
            && let Ok(job) = self.queue.1.try_recv()
        {
            job();
        }
        // A helper that panicked must not look like the end of the data.
        Some(oldest.recv().unwrap_or_else(|_| std::panic::resume_unwind(Box::new("a helper thread failed"))))
    }
}

impl<T> Drop for OrderedPool<T> {
    fn drop(&mut self) {
        self.queue.1.try_iter().for_each(drop);
    }
}
