//! A task is what the user asks for, and a job is a task that is running on another thread. The state keeps
//! a handle on each job, through which it reads the job's progress and can cancel it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{row::PackageRow, ticket::Ticket};
use crate::{
    model::MemberPath,
    threads::{Control, Progress},
};

/// The speed is measured over spans of at least this length.
const SPEED_INTERVAL: Duration = Duration::from_millis(500);
/// The newest measurement counts this much in the speed that is shown, which keeps that figure steady.
const WEIGHT_OF_NEWEST: f64 = 0.2;

/// What a job does. The screen calls the job by this name.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum JobAction {
    /// Finds and describes the packages. The explorer starts this job itself.
    Scan,
    #[strum(to_string = "Verify all")]
    VerifyAll,
    Verify,
    Repack,
    /// Extracts one member or folder, or else everything.
    Extract(Option<MemberPath>),
    Accept,
    Export,
    /// Searches the members of all packages.
    Search,
}

#[derive(Clone)]
pub struct Task {
    pub action: JobAction,
    /// The packages to act on. An action on the whole collection has none.
    pub rows: Arc<[Arc<PackageRow>]>,
    /// What the user typed into the form: the destination, the reason or the words to search for.
    pub text: String,
}

impl Task {
    pub fn on_everything(action: JobAction) -> Self {
        Self { action, rows: Arc::default(), text: String::new() }
    }
}

/// How many bytes a job had read at some time.
#[derive(Clone, Copy)]
struct ProgressSample {
    time: Instant,
    bytes_done: u64,
}

pub struct Job {
    pub ticket: Ticket,
    pub action: JobAction,
    pub control: Control,
    /// The progress as it stood at the last frame.
    pub progress: Progress,
    /// The bytes read in a second, averaged over the last few seconds.
    pub speed: Option<f64>,
    last_sample: Option<ProgressSample>,
    /// The totals that are known before the job starts.
    foreseen: Progress,
}

impl Job {
    pub fn new(ticket: Ticket, task: &Task) -> Self {
        Self {
            ticket,
            action: task.action.clone(),
            control: Control::default(),
            progress: Progress::default(),
            speed: None,
            last_sample: None,
            foreseen: foreseen_totals(task),
        }
    }

    pub fn update_progress(&mut self, now: Instant) {
        self.progress = self.control.progress();
        self.progress.packages_total = self.progress.packages_total.max(self.foreseen.packages_total);
        self.progress.bytes_total = self.progress.bytes_total.max(self.foreseen.bytes_total);
        self.update_speed(ProgressSample { time: now, bytes_done: self.progress.bytes_done });
    }

    fn update_speed(&mut self, sample: ProgressSample) {
        let Some(earlier) = self.last_sample else {
            self.last_sample = Some(sample);
            return;
        };
        let elapsed = sample.time.duration_since(earlier.time);
        if elapsed < SPEED_INTERVAL {
            return;
        }
        self.last_sample = Some(sample);
        if sample.bytes_done == 0 {
            self.speed = None;
            return;
        }
        let newest = sample.bytes_done.saturating_sub(earlier.bytes_done) as f64 / elapsed.as_secs_f64();
        self.speed = match self.speed {
            Some(average) => Some((1.0 - WEIGHT_OF_NEWEST) * average + WEIGHT_OF_NEWEST * newest),
            None => Some(newest),
        };
    }

    /// Estimates the time that is left. A job that reads less than a byte in a second gets no estimate.
    pub fn time_left(&self) -> Option<Duration> {
        let speed = self.speed.filter(|&speed| speed >= 1.0)?;
        let bytes_left = self.progress.bytes_total.saturating_sub(self.progress.bytes_done);
        Duration::try_from_secs_f64(bytes_left as f64 / speed).ok()
    }
}

/// An extraction calls the engine once for each package, so the engine cannot know the totals of that job.
fn foreseen_totals(task: &Task) -> Progress {
    if !matches!(task.action, JobAction::Extract(_)) {
        return Progress::default();
    }
    let sizes = task.rows.iter().filter_map(|row| row.report.identity.size);
    Progress {
        packages_total: task.rows.len() as u64,
        bytes_total: sizes.fold(0, u64::saturating_add),
        ..Progress::default()
    }
}
