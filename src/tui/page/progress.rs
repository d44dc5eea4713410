//! One line tells how far a job has come. It is shown above the footer, and in a form while a plan is made.

use ratatui::text::Span;

use crate::{
    model::text,
    threads::Progress,
    tui::{
        state::Job,
        style::{ACCENT, MUTED, PLAIN},
        text::{number, span},
    },
};

/// Writes a job's bar, its count of packages, its speed and the time that is left.
pub fn progress(job: &Job, bar_width: usize) -> Vec<Span<'static>> {
    let progress = job.progress;
    if job.control.is_cancelled() {
        return vec![span("stopping…", MUTED)];
    }
    if progress.packages_total == 0 {
        return vec![span("starting…", MUTED)];
    }
    let share = share_done(progress);
    let filled = ((share * bar_width as f64) as usize).min(bar_width);
    let percent = (100.0 * share).floor();
    let count =
        format!(" {percent:>3.0}%  {}/{}", number(progress.packages_done), number(progress.packages_total));
    let mut spans = vec![
        span("━".repeat(filled), ACCENT),
        span("─".repeat(bar_width - filled), MUTED),
        span(count, PLAIN),
    ];

    if let Some(speed) = job.speed
        && let Some(time_left) = job.time_left()
    {
        let time_left = indicatif::HumanDuration(time_left);
        spans.push(span(format!("  {}/s  {time_left:#} left", text::size(speed as u64)), MUTED));
    }
    spans
}

/// A job is measured in bytes if it knows how many there are, and otherwise in packages.
fn share_done(progress: Progress) -> f64 {
    if progress.bytes_total > 0 {
        progress.bytes_done as f64 / progress.bytes_total as f64
    } else {
        progress.packages_done as f64 / progress.packages_total as f64
    }
}
