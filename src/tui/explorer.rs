//! Joins the state to the workers, whatever terminal shows it.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, at, never, select_biased};
use crossterm::event::KeyEvent;
use ratatui::{Frame, layout::Size};
use ratatui_image::picker::Picker;

use super::{
    Look,
    message::{Effect, Message, Request},
    state::{Popup, State},
    update::{begin, update},
    view::view,
    work::{self, Workers},
};
use crate::engine::Settings;

/// Results gather for this long between frames, which spares a slow connection.
const FRAME: Duration = Duration::from_millis(40);
/// How often progress is shown.
const TICK: Duration = Duration::from_millis(200);

/// A running explorer: keys in, frames out.
pub struct Explorer {
    state: State,
    workers: Workers,
    requests: Vec<Request>,
    /// Before this, results alone cause no frame.
    next_frame: Instant,
}

impl Explorer {
    /// Starts to search these paths.
    pub fn start(settings: Settings, paths: Vec<PathBuf>, look: Look) -> Self {
        let state = State::new(&paths, settings.ledger.is_some(), look);
        let workers = Workers::new(Settings { keep_listings: true, ..settings }, paths);
        let mut explorer = Self { state, workers, requests: Vec::new(), next_frame: Instant::now() };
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

    /// Takes in results until there is an input, or something new to draw. With nothing under way it just sleeps.
    pub fn wait<T>(&mut self, inputs: &Receiver<T>) -> Option<T> {
        let mut deadline = self.state.shows_progress().then(|| Instant::now() + TICK);
        if self.state.packages.needs_refresh() {
            deadline = Some(self.next_frame);
        }
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            select_biased! {
                recv(inputs) -> input => return input.ok(),
                recv(self.workers.results) -> message => {
                    let is_awaited = matches!(message, Ok(Message::Opened(..) | Message::Previewed(..)));
                    message.into_iter().for_each(|message| self.handle(message));
                    deadline = Some(if is_awaited { Instant::now() } else { self.next_frame });
                }
                recv(deadline.map_or_else(never, at)) -> _ => {}
            }
        }
        self.handle(Message::Tick(Instant::now()));
        self.next_frame = Instant::now() + FRAME;
        None
    }

    /// Whether nothing is under way, so that only a key can change the screen.
    pub fn is_idle(&self) -> bool {
        self.state.is_idle()
    }

    /// What it has asked for since the last call.
    pub fn requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    /// Cancels all jobs, and waits until they have saved their results and removed their partial files.
    pub fn finish(self) {
        self.state.jobs.iter().for_each(|job| job.control.cancel());
        self.workers.finish();
    }

    pub(super) fn draw_pictures_with(&mut self, picker: Option<Picker>) {
        self.state.look.picker = picker;
    }

    /// Pasted text must never be taken for commands.
    pub(super) fn takes_text(&self) -> bool {
        self.state.is_filtering || matches!(self.state.popup, Some(Popup::Form(_)))
    }

    fn handle(&mut self, message: Message) {
        let effects = update(&mut self.state, message);
        self.perform(effects);
    }

    fn perform(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Work(work) => self.workers.start(work),
                Effect::Cancel(control) => control.cancel(),
                Effect::Ask(request) => self.requests.push(request),
                Effect::Restart => {
                    let (settings, paths) = self.workers.origin();
                    let earlier =
                        std::mem::replace(self, Self::start(settings, paths, self.state.look.clone()));
                    work::in_background(move || earlier.finish());
                }
            }
        }
    }
}
