//! What the user can set going, and how far it has come.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Row, Ticket};
use crate::{
    model::MemberPath,
    threads::{Control, Progress},
};

#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum Action {
    Scan,
    #[strum(to_string = "Verify all")]
    VerifyAll,
    Verify,
    Repack,
    /// One member or folder, or else everything.
    Extract(Option<MemberPath>),
    Accept,
    Export,
    Search,
}

#[derive(Clone)]
pub struct Task {
    pub action: Action,
    pub rows: Arc<[Arc<Row>]>,
    /// The destination, the reason or the words to search for.
    pub text: String,
}

impl Task {
    pub fn on_everything(action: Action) -> Self {
        Self { action, rows: Arc::default(), text: String::new() }
    }
}

pub struct Job {
    pub ticket: Ticket,
    pub action: Action,
    pub control: Control,
    pub progress: Progress,
    /// Bytes per second, over the last few seconds.
    pub speed: Option<f64>,
    sampled: Option<(Instant, u64)>,
    /// The packages and bytes in all, for a job whose engine calls each know of one package only.
    foreseen: (u64, u64),
}

impl Job {
    pub fn new(ticket: Ticket, task: &Task) -> Self {
        let rows = if matches!(task.action, Action::Extract(_)) { &*task.rows } else { &[] };
        let bytes = rows.iter().filter_map(|row| row.report.identity.size).fold(0, u64::saturating_add);
        Self {
            ticket,
            action: task.action.clone(),
            foreseen: (rows.len() as u64, bytes),
            control: Control::default(),
            progress: Progress::default(),
            speed: None,
            sampled: None,
        }
    }

    pub fn sample(&mut self, now: Instant) {
        self.progress = self.control.progress();
        self.progress.packages_total = self.progress.packages_total.max(self.foreseen.0);
        self.progress.bytes_total = self.progress.bytes_total.max(self.foreseen.1);
        let done = self.progress.bytes_done;
        let (then, before) = *self.sampled.get_or_insert((now, done));
        let seconds = now.duration_since(then).as_secs_f64();
        if seconds >= 0.5 {
            let speed = done.saturating_sub(before) as f64 / seconds;
            self.speed =
                Some(self.speed.map_or(speed, |earlier| 0.8 * earlier + 0.2 * speed)).filter(|_| done > 0);
            self.sampled = Some((now, done));
        }
    }

    pub fn time_left(&self) -> Option<Duration> {
        let left = self.progress.bytes_total.saturating_sub(self.progress.bytes_done);
        Duration::try_from_secs_f64(left as f64 / self.speed.filter(|&speed| speed >= 1.0)?).ok()
    }
}
