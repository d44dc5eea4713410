//! The explorer puts the terminal into raw mode and draws on its alternate screen. A [`Screen`] stands for
//! those modes, and promises that they end when it is dropped or when its thread panics.

use std::{
    io::{self, BufWriter},
    mem::ManuallyDrop,
    sync::Once,
    thread,
};

use crossterm::{
    cursor::Show,
    event::{DisableBracketedPaste, EnableBracketedPaste},
    execute, queue,
    terminal::{
        self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
        LeaveAlternateScreen,
    },
};
use ratatui::{Frame, Terminal, backend::CrosstermBackend};

use crate::process::Outlet;

const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

/// The terminal in the explorer's modes. They end when this is dropped, or when its thread panics.
pub struct Screen {
    /// This is never dropped, because its `drop` would panic on a terminal that has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Outlet>>>>,
}

impl Screen {
    /// Takes over the terminal.
    pub fn enter() -> io::Result<Self> {
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(restore_when_this_thread_panics);

        let backend = CrosstermBackend::new(BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, Outlet::output()));
        // The screen exists before any mode changes, so that its `drop` undoes a change that fails halfway.
        let screen = Self { terminal: ManuallyDrop::new(Terminal::new(backend)?) };
        terminal::enable_raw_mode()?;
        execute!(Outlet::output(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)?;
        Ok(screen)
    }

    /// Draws one frame, and asks the terminal to show all of it at once.
    pub(super) fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(render)?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    /// Hands the terminal back to the shell, and takes it over again when the program is resumed.
    pub(super) fn suspend(self) -> io::Result<Self> {
        drop(self);
        // Ctrl-Z sends this signal outside raw mode. Where no shell could resume the program, nothing stops.
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        Self::enter()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore_when_this_thread_panics() {
    let owner = thread::current().id();
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // A worker's panic is caught and shown as a failure. Printing it would only garble the screen.
        if thread::current().id() == owner {
            restore();
            print_panic(panic);
        }
    }));
}

fn restore() {
    if !terminal::is_raw_mode_enabled().unwrap_or(false) {
        return;
    }
    // Errors are ignored, because a terminal that has hung up needs no restoring.
    let _ =
        execute!(Outlet::output(), EndSynchronizedUpdate, DisableBracketedPaste, LeaveAlternateScreen, Show);
    let _ = terminal::disable_raw_mode();
}
