//! [`BackgroundWork`] starts each piece of work on a thread, and collects the answers in one channel.
//! Starting work never blocks. At the end it waits for every job that may write, so that none is cut off
//! halfway.

use std::{path::PathBuf, sync::Arc, thread::JoinHandle};

use crossbeam_channel::Receiver;

use super::{
    context::WorkContext,
    found_packages::FoundPackages,
    jobs, open, plan,
    spawning::{NewestWins, Niceness, guarded, in_background, spawn},
};
use crate::{
    engine::{Engine, Settings},
    threads::Control,
    tui::{
        message::{JobEnding, Message, OpenRequest, PreviewRequest, Work},
        preview::Previewer,
        state::{JobAction, Preview, Task, Ticket},
    },
};

/// When this many answers are waiting to be taken, the threads that send more have to wait.
const MOST_WAITING_MESSAGES: usize = 64;

pub struct BackgroundWork {
    pub results: Receiver<Message>,
    context: Arc<WorkContext>,
    /// The threads of the user's jobs, for which [`Self::finish`] waits.
    job_threads: Vec<JoinHandle<()>>,
    opening: NewestWins<()>,
    previewing: NewestWins<Previewer>,
}

impl BackgroundWork {
    pub fn new(settings: Settings, paths: Vec<PathBuf>) -> Self {
        let (messages, results) = crossbeam_channel::bounded(MOST_WAITING_MESSAGES);
        let context = WorkContext {
            engine: Engine::new(settings),
            paths,
            packages: FoundPackages::default(),
            messages,
        };
        Self {
            results,
            context: Arc::new(context),
            job_threads: Vec::new(),
            opening: NewestWins::default(),
            previewing: NewestWins::default(),
        }
    }

    pub fn settings(&self) -> &Settings {
        self.context.engine.settings()
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.context.paths
    }

    pub fn start(&mut self, work: Work) {
        match work {
            Work::Run(ticket, task, control) => self.start_job(ticket, task, control),
            Work::Plan(ticket, task, control) => self.start_plan(ticket, task, control),
            Work::Open(request) => self.start_opening(request),
            Work::Preview(request) => self.start_preview(request),
            Work::Discard(value) => in_background(move || drop(value)),
        }
    }

    fn start_job(&mut self, ticket: Ticket, task: Task, control: Control) {
        self.job_threads.retain(|thread| !thread.is_finished());
        let is_scan = task.action == JobAction::Scan;
        let niceness = if is_scan { Niceness::Awaited } else { Niceness::Job };
        let context = self.context.clone();
        let spawned = spawn(niceness, move || {
            let ending = guarded(|| jobs::run(&context, ticket, &task, &control));
            context.send(Message::JobEnded(ticket, ending.unwrap_or_else(JobEnding::failure)));
        });
        match spawned {
            // The scan only reads, so nothing has to wait for it at the end.
            Ok(_) if is_scan => {}
            Ok(thread) => self.job_threads.push(thread),
            Err(error) => {
                // This thread is the one that empties the channel, so it must not wait for room there.
                let ending = JobEnding::failure(error.to_string());
                let _ = self.context.messages.try_send(Message::JobEnded(ticket, ending));
            }
        }
    }

    fn start_plan(&self, ticket: Ticket, task: Task, control: Control) {
        let context = self.context.clone();
        in_background(move || {
            let plan = guarded(|| plan::plan(&context, &task, &control));
            context.send(Message::Planned(ticket, plan));
        });
    }

    fn start_opening(&mut self, request: OpenRequest) {
        let is_another_package = request.earlier.is_none();
        if is_another_package {
            // This cancels any preview from the package before, and frees the member that was kept from it.
            self.previewing.start(|previewer, _| *previewer = Previewer::default());
        }
        let context = self.context.clone();
        self.opening.start(move |(), control| {
            let ticket = request.ticket;
            let opened = guarded(|| open::open(&context, request, control));
            context.send(Message::Opened(ticket, opened.map(Box::new)));
        });
    }

    fn start_preview(&mut self, request: PreviewRequest) {
        let context = self.context.clone();
        self.previewing.start(move |previewer, control| {
            let preview = match guarded(|| previewer.preview(&context.engine, &request, control)) {
                Ok(preview) => preview,
                Err(cause) => Preview::unavailable(&cause, request.target.size),
            };
            context.send(Message::Previewed(request.ticket, preview));
        });
    }

    /// Waits for the user's jobs, which must have been cancelled.
    pub fn finish(self) {
        self.opening.cancel();
        self.previewing.cancel();
        // Without this, a job could wait for ever for room in the channel.
        drop(self.results);
        for thread in self.job_threads {
            let _ = thread.join();
        }
    }
}
