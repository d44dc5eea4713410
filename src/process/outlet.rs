//! A write to a full pipe or a stopped terminal goes on after a caught signal. These writes give up instead.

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

/// How long a reader may pause once a signal has come.
const PATIENCE_SECONDS: i64 = 2;
/// A pipe that is ready takes this much without waiting.
const PIECE: usize = 4096;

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
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            let tv_sec = if HAS_GIVEN_UP.load(Relaxed) { 0 } else { PATIENCE_SECONDS };
            match poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], Some(&Timespec { tv_sec, tv_nsec: 0 })) {
                Ok(0) if signals::exit_status().is_some() => {
                    HAS_GIVEN_UP.store(true, Relaxed);
                    return Err(io::Error::other("nothing reads it"));
                }
                Ok(0) | Err(Errno::INTR) => {}
                _ => return Ok(rustix::io::write(self.0, &bytes[..bytes.len().min(PIECE)])?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
