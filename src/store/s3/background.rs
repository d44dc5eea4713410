//! A request can hang until its time-out, and nothing can interrupt it. So a [`Background`] makes it on a thread
//! of its own, which a cancelled job need not wait for.

use std::{thread, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::{model::Fault, threads::Control};

const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub struct Background<T>(Receiver<T>);

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, result) = crossbeam_channel::bounded(1);
        // If the system gives no thread, the sender is dropped, which `wait` reports.
        let _ = thread::Builder::new().spawn(move || _ = sender.send(work()));
        Self(result)
    }

    /// Gives the result, once.
    pub fn wait(&self, control: &Control) -> Result<T, Fault> {
        self.wait_while(|| control.check())
    }

    /// Like [`Self::wait`], for as long as `check` passes.
    pub fn wait_while(&self, mut check: impl FnMut() -> Result<(), Fault>) -> Result<T, Fault> {
        loop {
            match self.0.recv_timeout(CANCEL_CHECK_INTERVAL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Fault::io("the thread that should ask the store for it has failed"));
                }
            }
        }
    }
}
