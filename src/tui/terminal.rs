//! The main loop runs an explorer on the real terminal. It feeds the explorer keys and pasted text, draws its
//! frames, and carries out its requests. However the loop ends, the terminal is restored first.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
    thread,
};

use crossbeam_channel::Sender;
use crossterm::{
    clipboard::CopyToClipboard,
    event::{self, Event, KeyCode},
    execute,
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use super::{explorer::Explorer, message::Request, picture::Graphics, screen::Screen};
use crate::{
    engine::Error,
    model::Fault,
    process::{Outlet, signals},
};

/// Each of these signals ends the explorer.
const ENDING_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
/// A program that a signal ends exits with this number plus the signal's.
const SIGNAL_STATUS_BASE: i32 = 128;

enum TerminalInput {
    Event(Event),
    Signal(i32),
}

/// Why the main loop ended.
enum LoopEnd {
    UserQuit,
    Signal(i32),
    NothingToExplore(Error),
}

/// Shows the explorer until it ends, and returns the exit status.
pub fn drive(explorer: &mut Explorer) -> Result<u8, Error> {
    let end = main_loop(explorer);
    // Jobs may take a while to stop. Another Ctrl-C does not wait for them.
    exit_at_next_interrupt().map_err(unusable_terminal)?;
    match end.map_err(unusable_terminal)? {
        LoopEnd::UserQuit => Ok(0),
        LoopEnd::Signal(signal) => Ok((SIGNAL_STATUS_BASE + signal) as u8),
        LoopEnd::NothingToExplore(error) => Err(error),
    }
}

fn unusable_terminal(error: io::Error) -> Fault {
    Fault::output(format!("the terminal cannot be used: {error}"))
}

fn exit_at_next_interrupt() -> io::Result<()> {
    let always = Arc::new(AtomicBool::new(true));
    signal_hook::flag::register_conditional_shutdown(SIGINT, SIGNAL_STATUS_BASE + SIGINT, always)?;
    Ok(())
}

fn main_loop(explorer: &mut Explorer) -> io::Result<LoopEnd> {
    let (sender, inputs) = crossbeam_channel::unbounded();
    forward_signals(sender.clone())?;
    let mut screen = Screen::enter()?;
    // The terminal answers this query on standard input, so no thread may be reading keys yet.
    explorer.set_graphics(Graphics::of_terminal());
    forward_events(sender)?;
    loop {
        // Keys that came together, as they do over a slow line, share a frame.
        if inputs.is_empty() {
            screen.draw(|frame| explorer.draw(frame))?;
        }
        match explorer.wait(&inputs) {
            Some(TerminalInput::Event(event)) => pass_on(event, explorer),
            Some(TerminalInput::Signal(signal)) => return Ok(LoopEnd::Signal(signal)),
            None => {}
        }
        for request in explorer.requests() {
            match request {
                Request::Copy(text) => execute!(Outlet::output(), CopyToClipboard::to_clipboard_from(text))?,
                Request::Suspend => screen = screen.suspend()?,
                Request::Quit => return Ok(LoopEnd::UserQuit),
                Request::Fail(error) => return Ok(LoopEnd::NothingToExplore(error)),
            }
        }
    }
}

fn pass_on(event: Event, explorer: &mut Explorer) {
    match event {
        Event::Key(key) if !key.is_release() => explorer.press(key),
        Event::Paste(text) => paste(&text, explorer),
        _ => {}
    }
}

fn paste(text: &str, explorer: &mut Explorer) {
    // Pasted text must never be taken for commands.
    if !explorer.takes_text() {
        return;
    }
    for character in text.chars().filter(|character| !character.is_control()) {
        explorer.press(KeyCode::Char(character).into());
    }
}

/// Starts a thread that passes signals to the main loop.
fn forward_signals(inputs: Sender<TerminalInput>) -> io::Result<()> {
    signals::catch(&ENDING_SIGNALS)?;
    let mut signals = Signals::new(ENDING_SIGNALS)?;
    thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            if inputs.send(TerminalInput::Signal(signal)).is_err() {
                return;
            }
        }
    })?;
    Ok(())
}

/// Starts a thread that passes the terminal's events to the main loop.
fn forward_events(inputs: Sender<TerminalInput>) -> io::Result<()> {
    thread::Builder::new().spawn(move || {
        while let Ok(event) = event::read() {
            if inputs.send(TerminalInput::Event(event)).is_err() {
                return;
            }
        }
        // A terminal that cannot be read has hung up.
        let _ = inputs.send(TerminalInput::Signal(SIGHUP));
    })?;
    Ok(())
}
