//! While a job runs, a bar on standard error shows how many of its bytes have been read.
//! The bar appears only on a terminal, and only if the job takes a while. It is cleared when the job ends.

use std::{
    io::{self, IsTerminal},
    thread,
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::are_messages_held;
use crate::threads::Control;

/// The bar first appears after this time, and is then updated this often.
const UPDATE_INTERVAL: Duration = Duration::from_millis(150);
const BAR_TEMPLATE: &str = "{msg} [{wide_bar}] {bytes}/{total_bytes}, {binary_bytes_per_sec}, {eta} left";

/// Runs a job, and shows the progress that `control` counts. The job gets the bar, to suspend it while printing.
pub fn with_progress_bar<T>(control: &Control, job: impl FnOnce(&ProgressBar) -> T) -> T {
    let bar = ProgressBar::hidden();
    if !io::stderr().is_terminal() || are_messages_held() {
        return job(&bar);
    }
    let style = ProgressStyle::with_template(BAR_TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.set_style(style.progress_chars("=> "));

    // Nothing is ever sent on this channel. The sender is dropped when the job ends, even by a panic.
    let (job_running, job_ended) = crossbeam_channel::bounded::<()>(0);
    thread::scope(|scope| {
        // If no thread can be started, the job runs without a bar.
        let _ = thread::Builder::new().spawn_scoped(scope, || update_until(&job_ended, &bar, control));
        let result = job(&bar);
        drop(job_running);
        result
    })
}

fn update_until(job_ended: &Receiver<()>, bar: &ProgressBar, control: &Control) {
    while job_ended.recv_timeout(UPDATE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let progress = control.progress();
        bar.set_length(progress.bytes_total);
        bar.set_message(format!("{}/{} packages", progress.packages_done, progress.packages_total));
        bar.set_position(progress.bytes_done);
        if bar.is_hidden() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
    bar.finish_and_clear();
}
