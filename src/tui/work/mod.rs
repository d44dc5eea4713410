//! Carries out effects on other threads, and answers with messages.

mod export;
mod holdings;
mod jobs;
mod open;
mod plan;

use std::{
    path::PathBuf,
    sync::Arc,
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use self::holdings::Holdings;
use super::{
    message::{Ending, Message, Work},
    preview::Previewer,
    state::{Action, Preview},
};
use crate::{
    engine::{Engine, Error, Settings},
    threads::Control,
};

/// The most rows in one message, so that a key never waits long behind one.
const BATCH: usize = 256;

/// How far each kind of work stands back, so that keys come first and the scan last.
#[derive(Clone, Copy)]
enum Niceness {
    Glance = 3,
    Job = 10,
    Scan = 19,
}

/// What all workers share.
struct Context {
    engine: Engine,
    paths: Vec<PathBuf>,
    holdings: Holdings,
    messages: Sender<Message>,
}

impl Context {
    fn send(&self, message: Message) {
        // Nobody listens once the explorer has ended.
        let _ = self.messages.send(message);
    }

    fn send_all<T>(&self, items: impl IntoIterator<Item = T>, message: impl Fn(Vec<T>) -> Message) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            self.send(message(items.by_ref().take(BATCH).collect()));
        }
    }
}

/// Runs one piece of work at a time. A new one cancels the one before it.
#[derive(Default)]
struct Lane<T> {
    latest: Control,
    turn: Arc<Mutex<T>>,
}

impl<T: Send + 'static> Lane<T> {
    fn replace(&mut self, work: impl FnOnce(&mut T, &Control) + Send + 'static) {
        std::mem::take(&mut self.latest).cancel();
        let (control, turn) = (self.latest.clone(), self.turn.clone());
        let _ = spawn(Niceness::Glance, move || {
            while !control.is_cancelled() {
                // Waiting in short spells lets work that is overtaken leave the queue.
                if let Some(mut kept) = turn.try_lock_for(std::time::Duration::from_millis(100)) {
                    return work(&mut kept, &control);
                }
            }
        });
    }
}

fn spawn(niceness: Niceness, work: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    thread::Builder::new().spawn(move || {
        crate::platform::lower_thread_priority(niceness as i32);
        work();
    })
}

pub fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = spawn(Niceness::Job, work);
}

/// A fault of ours, or of a decoder's, ends that piece of work and nothing else.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, String> {
    crate::engine::guarded(|| Ok(work()))
        .unwrap_or_else(|fault| Err(fault.into()))
        .map_err(|error| error.to_string())
}

pub struct Workers {
    pub results: Receiver<Message>,
    context: Arc<Context>,
    jobs: Vec<JoinHandle<()>>,
    opening: Lane<()>,
    previewing: Lane<Previewer>,
}

impl Workers {
    pub fn new(settings: Settings, paths: Vec<PathBuf>) -> Self {
        let (messages, results) = crossbeam_channel::bounded(64);
        let context =
            Context { engine: Engine::new(settings), paths, holdings: Holdings::default(), messages };
        Self {
            results,
            context: Arc::new(context),
            jobs: Vec::new(),
            opening: Lane::default(),
            previewing: Lane::default(),
        }
    }

    /// What it was made with.
    pub fn origin(&self) -> (Settings, Vec<PathBuf>) {
        (self.context.engine.settings().clone(), self.context.paths.clone())
    }

    pub fn start(&mut self, work: Work) {
        let context = self.context.clone();
        match work {
            Work::Run(ticket, task, control) => {
                let is_scan = task.action == Action::Scan;
                let end = move |ending: Result<Ending, String>| {
                    let failure = |headline| Ending { headline, details: Vec::new(), is_trouble: true };
                    Message::Finished(ticket, ending.unwrap_or_else(failure))
                };
                let run = move || context.send(end(guarded(|| context.run(ticket, &task, &control))));
                self.jobs.retain(|job| !job.is_finished());
                // The scan only reads, so nothing has to wait for it at the end.
                match spawn(if is_scan { Niceness::Glance } else { Niceness::Job }, run) {
                    Ok(job) => self.jobs.extend((!is_scan).then_some(job)),
                    Err(error) => _ = self.context.messages.try_send(end(Err(error.to_string()))),
                }
            }
            Work::Plan(ticket, task, control) => {
                in_background(move || {
                    context.send(Message::Planned(ticket, guarded(|| context.plan(&task, &control))))
                });
            }
            Work::Open { ticket, row, earlier, look } => {
                if earlier.is_none() {
                    self.previewing.replace(|previewer, _| *previewer = Previewer::default());
                }
                self.opening.replace(move |(), control| {
                    let opened = guarded(|| context.open(ticket, &row, earlier, &look, control));
                    context.send(Message::Opened(ticket, opened.map(Box::new)));
                });
            }
            Work::Preview { ticket, contents, member, size, look } => {
                self.previewing.replace(move |previewer, control| {
                    let preview = guarded(|| {
                        previewer.load(&context.engine, &contents, member, control)?;
                        Ok(previewer.render(size, &look))
                    });
                    context.send(Message::Previewed(
                        ticket,
                        preview.unwrap_or_else(|cause| Preview::excuse(&cause, size)),
                    ));
                })
            }
            Work::Discard(value) => in_background(move || drop(value)),
        }
    }

    /// Waits for the jobs, which must have been cancelled.
    pub fn finish(self) {
        self.opening.latest.cancel();
        self.previewing.latest.cancel();
        drop(self.results);
        self.jobs.into_iter().for_each(|job| _ = job.join());
    }
}
