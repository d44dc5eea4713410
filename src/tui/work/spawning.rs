//! Each piece of the explorer's work gets a thread of its own. Those threads run at a lower priority than the
//! thread that answers keys, and a panic on one of them ends only that piece of work.

use std::{
    io,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use parking_lot::Mutex;

use crate::{engine::Error, threads::Control};

/// Work that waits for its turn checks this often whether newer work has overtaken it.
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// How far each kind of work stands back, as a Unix nice value. Keys come first, and the scan comes last.
#[derive(Clone, Copy)]
pub enum Niceness {
    /// The user is waiting to see the result: the first rows, the current package or a preview.
    Awaited = 3,
    Job = 10,
    /// The scan reads the descriptors of all packages.
    Scan = 19,
}

impl Niceness {
    pub fn apply_to_this_thread(self) {
        crate::platform::lower_thread_priority(self as i32);
    }
}

pub fn spawn(niceness: Niceness, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().spawn(move || {
        niceness.apply_to_this_thread();
        work();
    })
}

/// Runs work for whose end nobody waits. If no thread can be started, the work is dropped.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = spawn(Niceness::Job, work);
}

/// Runs work, and turns its error or its panic into a text for the user. A bug of ours, or of a decoder's,
/// therefore ends that piece of work and nothing else.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, String> {
    match crate::engine::guarded(|| Ok(work())) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => Err(Error::from(panic).to_string()),
    }
}

/// Runs one piece of work at a time, and cancels it when a newer piece arrives. Each piece is given a `T`, in
/// which it can keep something for the next piece.
#[derive(Default)]
pub struct NewestWins<T> {
    newest: Control,
    /// A piece of work holds this lock for as long as it runs.
    kept: Arc<Mutex<T>>,
}

impl<T: Send + 'static> NewestWins<T> {
    pub fn start(&mut self, work: impl FnOnce(&mut T, &Control) + Send + 'static) {
        self.cancel();
        self.newest = Control::default();
        let control = self.newest.clone();
        let kept = self.kept.clone();
        let _ = spawn(Niceness::Awaited, move || {
            // Waiting in short spells lets work that is overtaken leave the queue.
            while !control.is_cancelled() {
                if let Some(mut kept) = kept.try_lock_for(CANCEL_CHECK_INTERVAL) {
                    work(&mut kept, &control);
                    return;
                }
            }
        });
    }

    pub fn cancel(&self) {
        self.newest.cancel();
    }
}
