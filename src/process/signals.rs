//! Turns a signal into a cancellation, so that finished results are saved and partial files removed.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    flag,
};

use crate::{platform, threads::Control};

/// The signal that came, or zero.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on these signals no longer end the process, but show in [`exit_status`].
pub fn catch(signals: &[i32]) -> std::io::Result<()> {
    for &signal in signals {
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
    }
    // Past a file size limit, the write should fail like any other.
    flag::register(SIGXFSZ, Arc::default()).map(drop)
}

pub fn cancel(control: &Control) -> std::io::Result<()> {
    // A second Ctrl-C does not wait.
    flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, control.cancel_flag())?;
    let mut signals = vec![SIGINT, SIGTERM];
    // Under `nohup` a dropped connection must not end the run. Where that cannot be told, the signal is left alone.
    if platform::is_signal_ignored(SIGHUP) == Some(false) {
        signals.push(SIGHUP);
    }
    catch(&signals)?;
    signals.into_iter().try_for_each(|signal| flag::register(signal, control.cancel_flag()).map(drop))
}

/// The status that a shell would give for the signal that came.
pub fn exit_status() -> Option<u8> {
    Some(RECEIVED.load(Ordering::Relaxed) as u8).filter(|&signal| signal > 0).map(|signal| 128 + signal)
}
