//! A signal that would end the process is caught and turned into a cancellation, so that finished results
//! are saved and partial files are removed. The process then exits with the status that a shell would
//! have shown for that signal.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    flag,
};

use crate::{
    platform,
    threads::{Control, ending},
};

/// A shell gives a process that a signal ended this status, plus the number of the signal.
const SIGNAL_STATUS_BASE: u8 = 128;
const NO_SIGNAL: usize = 0;

/// The handlers store the number of the latest signal here.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(|| Arc::new(AtomicUsize::new(NO_SIGNAL)));

/// Keeps these signals from ending the process. They show in [`exit_status`] instead.
pub fn catch(signals: &[i32]) -> std::io::Result<()> {
    for &signal in signals {
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
        flag::register(signal, ending::flag())?;
    }
    // A write past the limit on file sizes should fail like any other write, and not end the process.
    let unread_flag = Arc::default();
    flag::register(SIGXFSZ, unread_flag)?;
    Ok(())
}

/// Makes an interrupt, a request to terminate and a hang-up cancel the job.
pub fn cancel_on_signal(control: &Control) -> std::io::Result<()> {
    // A second Ctrl-C finds the job cancelled already, and ends the process at once.
    let status = i32::from(SIGNAL_STATUS_BASE) + SIGINT;
    flag::register_conditional_shutdown(SIGINT, status, control.cancel_flag())?;

    let mut signals = vec![SIGINT, SIGTERM];
    // Under `nohup` a dropped connection must not end the run. So SIGHUP is left alone if it is ignored,
    // and also if the system cannot tell us whether it is.
    if platform::is_signal_ignored(SIGHUP) == Some(false) {
        signals.push(SIGHUP);
    }
    catch(&signals)?;
    for signal in signals {
        flag::register(signal, control.cancel_flag())?;
    }
    Ok(())
}

/// Returns the status that a shell would give for the signal that came, or `None` if no signal came.
pub fn exit_status() -> Option<u8> {
    match RECEIVED.load(Ordering::Relaxed) {
        NO_SIGNAL => None,
        signal => Some(SIGNAL_STATUS_BASE + signal as u8),
    }
}
