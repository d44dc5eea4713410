//! The real terminal: its modes, its keys and the signals that concern it.

use std::{
    io::{self, BufWriter},
    mem::ManuallyDrop,
    sync::{Arc, Once},
    thread,
};

use crossbeam_channel::Sender;
use crossterm::{
    clipboard::CopyToClipboard,
    cursor::Show,
    event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode},
    execute, queue,
    terminal::{
        self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
    },
};
use ratatui::{Terminal, backend::CrosstermBackend};
use ratatui_image::picker::{Picker, ProtocolType, cap_parser::QueryStdioOptions};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use super::{Explorer, Request};
use crate::{
    engine::Error,
    model::Fault,
    process::{Outlet, signals},
};

enum Input {
    Event(Event),
    Signal(i32),
}

/// The terminal in the explorer's modes. They end when this is dropped, or when its thread panics.
pub struct Screen {
    /// Its own `drop` would panic on a terminal that has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Outlet>>>>,
}

fn restore() {
    // A terminal that has hung up needs no restoring.
    if terminal::is_raw_mode_enabled().unwrap_or(false) {
        let _ = execute!(
            Outlet::output(),
            EndSynchronizedUpdate,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

impl Screen {
    /// Takes over the terminal.
    pub fn enter() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let (owner, report) = (thread::current().id(), std::panic::take_hook());
            // A worker's panic is caught and shown as a failure; printing it would only garble the screen.
            std::panic::set_hook(Box::new(move |panic| {
                if thread::current().id() == owner {
                    restore();
                    report(panic);
                }
            }));
        });
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, Outlet::output()));
        let screen = Self { terminal: ManuallyDrop::new(Terminal::new(backend)?) };
        terminal::enable_raw_mode()?;
        execute!(
            Outlet::output(),
            EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All),
            EnableBracketedPaste
        )?;
        Ok(screen)
    }

    fn draw(&mut self, explorer: &mut Explorer) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| explorer.draw(frame))?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    fn suspend(self) -> io::Result<Self> {
        drop(self);
        // As the key would outside raw mode. Where no shell could resume the program, nothing stops.
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        Self::enter()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// A way to draw pictures that is better than half blocks, if the terminal has one.
fn graphics() -> Option<Picker> {
    // In tmux the query would run `tmux set` and change the user's settings.
    let is_multiplexed = ["TERM", "TERM_PROGRAM"]
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .any(|value| value.starts_with("tmux") || value.starts_with("screen"));
    if is_multiplexed || terminal::window_size().ok()?.width == 0 {
        return None;
    }
    let options = QueryStdioOptions { timeout_ms: 1000, ..QueryStdioOptions::default() };
    Picker::from_query_stdio_with_options(options)
        .ok()
        .filter(|picker| picker.protocol_type() != ProtocolType::Halfblocks)
}

fn forward_signals(inputs: Sender<Input>) -> io::Result<()> {
    const ENDING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
    signals::catch(&ENDING)?;
    let mut signals = Signals::new(ENDING)?;
    let forward = move || signals.forever().try_for_each(|signal| inputs.send(Input::Signal(signal)));
    thread::Builder::new().spawn(forward).map(drop)
}

fn forward_events(inputs: Sender<Input>) -> io::Result<()> {
    let forward = move || {
        while event::read().is_ok_and(|event| inputs.send(Input::Event(event)).is_ok()) {}
        inputs.send(Input::Signal(SIGHUP))
    };
    thread::Builder::new().spawn(forward).map(drop)
}

/// Shows the explorer until it ends, and returns the exit status.
pub fn drive(explorer: &mut Explorer) -> Result<u8, Error> {
    let status = converse(explorer);
    // Jobs may take a while to stop. Another Ctrl-C does not wait for them.
    signal_hook::flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, Arc::new(true.into()))
        .and(status)
        .map_err(|error| Fault::output(format!("the terminal cannot be used: {error}")))?
}

fn converse(explorer: &mut Explorer) -> io::Result<Result<u8, Error>> {
    let (sender, inputs) = crossbeam_channel::unbounded();
    forward_signals(sender.clone())?;
    let mut screen = Screen::enter()?;
    explorer.draw_pictures_with(graphics());
    forward_events(sender)?;
    loop {
        // Keys that came together, as they do over a slow line, share a frame.
        if inputs.is_empty() {
            screen.draw(explorer)?;
        }
        match explorer.wait(&inputs) {
            Some(Input::Event(Event::Key(key))) if !key.is_release() => explorer.press(key),
            Some(Input::Event(Event::Paste(text))) if explorer.takes_text() => {
                text.chars()
                    .filter(|c| !c.is_control())
                    .for_each(|c| explorer.press(KeyCode::Char(c).into()));
            }

            Some(Input::Signal(signal)) => return Ok(Ok(128 + signal as u8)),
            Some(Input::Event(_)) | None => {}
        }
        for request in explorer.requests() {
            match request {
                Request::Copy(text) => execute!(Outlet::output(), CopyToClipboard::to_clipboard_from(text))?,
                Request::Suspend => screen = screen.suspend()?,
                Request::Quit => return Ok(Ok(0)),
                Request::Fail(error) => return Ok(Err(error)),
            }
        }
    }
}
