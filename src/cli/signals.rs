//! Turns a signal into a cancellation, so that finished results are saved and partial files removed.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    flag,
};

use crate::source::Control;

/// The signal that came, if any.
pub struct Signals(Arc<AtomicUsize>);

/// Under `nohup` a dropped connection must not end the run. Where that cannot be told, the signal is left as it is.
fn hang_up_is_fatal() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 << (SIGHUP - 1) == 0)
}

impl Signals {
    pub fn cancel(control: &Control) -> std::io::Result<Self> {
        let received = Arc::default();
        for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up_is_fatal().then_some(SIGHUP)) {
            // A second Ctrl-C does not wait.
            if signal == SIGINT {
                flag::register_conditional_shutdown(signal, 128 + signal, control.cancel_flag())?;
            }
            flag::register_usize(signal, Arc::clone(&received), signal as usize)?;
            flag::register(signal, control.cancel_flag())?;
        }
        // Past a file size limit, the write should fail like any other.
        flag::register(SIGXFSZ, Arc::default())?;
        Ok(Self(received))
    }

    /// The status that a shell would give for the signal.
    pub fn exit_status(&self) -> Option<u8> {
        Some(self.0.load(Ordering::Relaxed) as u8).filter(|&signal| signal > 0).map(|signal| 128 + signal)
    }
}
