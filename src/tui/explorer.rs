//! An [`Explorer`] joins the state to the threads that work for it. It takes keys and draws frames, and knows
//! nothing of the terminal, so that tests can drive it on a screen in memory.
//!
//! A key is always taken before a waiting result, and an idle explorer draws nothing.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, at, never, select_biased};
use crossterm::event::KeyEvent;
use ratatui::{Frame, layout::Size};

use super::{
    look::Look,
    message::{Effect, Message, Request},
    picture::Graphics,
    state::{ExplorerState, Popup},
    update::{begin, update},
    view::view,
    work::{self, BackgroundWork},
};
use crate::engine::Settings;

/// Results gather for this long between frames, which spares a slow connection.
const FRAME_INTERVAL: Duration = Duration::from_millis(40);
/// The progress of jobs is drawn this often.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// A running explorer, which takes keys and draws frames.
pub struct Explorer {
    state: ExplorerState,
    work: BackgroundWork,
    requests: Vec<Request>,
    /// Before this time, results alone cause no frame.
    next_frame: Instant,
}

impl Explorer {
    /// Starts to search these paths.
    pub fn start(settings: Settings, paths: Vec<PathBuf>, look: Look) -> Self {
        let state = ExplorerState::new(&paths, &settings, look);
        let work = BackgroundWork::new(Settings { keep_listings: true, ..settings }, paths);
        let mut explorer = Self { state, work, requests: Vec::new(), next_frame: Instant::now() };
        let effects = begin(&mut explorer.state);
        explorer.perform(effects);
        explorer
    }

    /// Takes one key.
    pub fn press(&mut self, key: KeyEvent) {
        self.handle(Message::Key(key));
    }

    /// Draws the present state, at the frame's size.
    pub fn draw(&mut self, frame: &mut Frame) {
        let size = Size::from(frame.area());
        if size != self.state.size {
            self.handle(Message::Resize(size));
        }
        view(&self.state, frame.buffer_mut());
    }

    /// Takes in results until an input arrives, and returns that input. It returns `None` as soon as there is
    /// something new to draw. While nothing is under way, it sleeps.
    pub fn wait<T>(&mut self, inputs: &Receiver<T>) -> Option<T> {
        let mut frame_due = self.frame_due_without_results();
        while frame_due.is_none_or(|due| Instant::now() < due) {
            let timer = frame_due.map_or_else(never, at);
            select_biased! {
                recv(inputs) -> input => return input.ok(),
                recv(self.work.results) -> result => {
                    frame_due = match result {
                        Ok(message) => Some(self.take_result(message)),
                        Err(_) => Some(self.next_frame),
                    };
                }
                recv(timer) -> _ => {}
            }
        }
        self.handle(Message::Tick(Instant::now()));
        self.next_frame = Instant::now() + FRAME_INTERVAL;
        None
    }

    /// Whether nothing is under way, so that only a key can change the screen.
    pub fn is_idle(&self) -> bool {
        self.state.is_idle()
    }

    /// Takes the requests that the explorer has made since the last call.
    pub fn requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    /// Cancels all jobs, and waits until they have saved their results and removed their partial files.
    pub fn finish(self) {
        for job in &self.state.jobs {
            job.control.cancel();
        }
        self.work.finish();
    }

    pub(super) fn set_graphics(&mut self, graphics: Option<Graphics>) {
        self.state.look.graphics = graphics;
    }

    /// Whether a letter would be typed into a filter or a form, rather than taken for a command.
    pub(super) fn takes_text(&self) -> bool {
        self.state.is_filtering || matches!(self.state.popup, Some(Popup::Form(_)))
    }

    /// Returns when the next frame is due if no result arrives, or `None` if the screen will stay as it is.
    fn frame_due_without_results(&self) -> Option<Instant> {
        if self.state.packages.needs_refresh() {
            Some(self.next_frame)
        } else if self.state.shows_progress() {
            Some(Instant::now() + PROGRESS_INTERVAL)
        } else {
            None
        }
    }

    /// Handles a message from another thread, and returns when the frame that shows it is due.
    fn take_result(&mut self, message: Message) -> Instant {
        let user_is_waiting = matches!(message, Message::Opened(..) | Message::Previewed(..));
        self.handle(message);
        if user_is_waiting { Instant::now() } else { self.next_frame }
    }

    fn handle(&mut self, message: Message) {
        let effects = update(&mut self.state, message);
        self.perform(effects);
    }

    fn perform(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Work(work) => self.work.start(work),
                Effect::Cancel(control) => control.cancel(),
                Effect::Ask(request) => self.requests.push(request),
                Effect::Restart => self.restart(),
            }
        }
    }

    fn restart(&mut self) {
        let settings = self.work.settings().clone();
        let fresh = Self::start(settings, self.work.paths().to_vec(), self.state.look.clone());
        let earlier = std::mem::replace(self, fresh);
        work::in_background(move || earlier.finish());
    }
}
