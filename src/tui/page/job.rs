//! How far a job has come.

use ratatui::text::Span;

use crate::{
    model::text,
    tui::{
        look::{ACCENT, MUTED, PLAIN},
        state::Job,
        text::{number, span},
    },
};

/// A bar that is filled to `share` of its width.
fn gauge(share: f64, width: usize) -> [Span<'static>; 2] {
    let filled = ((share * width as f64) as usize).min(width);
    [span("━".repeat(filled), ACCENT), span("─".repeat(width - filled), MUTED)]
}

/// A job's bar, count, speed and time left.
pub fn progress(job: &Job, bar: usize) -> Vec<Span<'static>> {
    let progress = job.progress;
    if job.control.is_cancelled() || progress.packages_total == 0 {
        return vec![span(if job.control.is_cancelled() { "stopping…" } else { "starting…" }, MUTED)];
    }
    let share = match progress.bytes_total {
        0 => progress.packages_done as f64 / progress.packages_total as f64,
        total => progress.bytes_done as f64 / total as f64,
    };
    let count = format!(
        " {:>3.0}%  {}/{}",
        (100.0 * share).floor(),
        number(progress.packages_done),
        number(progress.packages_total)
    );
    let pace = job.speed.zip(job.time_left()).map(|(speed, left)| {
        span(format!("  {}/s  {:#} left", text::size(speed as u64), indicatif::HumanDuration(left)), MUTED)
    });
    gauge(share, bar).into_iter().chain([span(count, PLAIN)]).chain(pace).collect()
}
