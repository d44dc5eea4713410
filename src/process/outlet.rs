//! An ordinary write to a full pipe or a stopped terminal goes on waiting after a signal was caught, so
//! the process would not end. A write through an [`Outlet`] waits as long as it must while no signal has
//! come, and gives up soon after a signal.

use std::{
    io::{self, Write},
    os::fd::BorrowedFd,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
};

use super::signals;

/// Once a signal has come, a reader may pause for this long.
const PATIENCE_SECONDS: i64 = 2;
/// A pipe that is ready takes this many bytes without waiting.
const LARGEST_WRITE: usize = 4096;

/// After one write has given up, later writes do not wait at all.
static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

/// Standard output or standard error, unbuffered.
pub struct Outlet(BorrowedFd<'static>);

impl Outlet {
    pub fn output() -> Self {
        Self(rustix::stdio::stdout())
    }

    pub fn error() -> Self {
        Self(rustix::stdio::stderr())
    }

    /// Waits until a write would not block. Fails if a signal has come and the reader takes nothing.
    fn wait_until_writable(&self) -> io::Result<()> {
        loop {
            let seconds = if HAS_GIVEN_UP.load(Relaxed) { 0 } else { PATIENCE_SECONDS };
            let timeout = Timespec { tv_sec: seconds, tv_nsec: 0 };
            let ready_count = match poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], Some(&timeout)) {
                Ok(ready_count) => ready_count,
                Err(Errno::INTR) => continue,
                // The write itself shows whether anything is wrong with the stream.
                Err(_) => return Ok(()),
            };
            if ready_count > 0 {
                return Ok(());
            }
            if signals::exit_status().is_some() {
                HAS_GIVEN_UP.store(true, Relaxed);
                return Err(io::Error::other("nothing reads it"));
            }
        }
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_until_writable()?;
        let length = bytes.len().min(LARGEST_WRITE);
        Ok(rustix::io::write(self.0, &bytes[..length])?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
