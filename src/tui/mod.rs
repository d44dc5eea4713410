//! The explorer. `update` turns a message into effects and `view` draws the state; neither does I/O.
//! `work` carries out the effects on other threads, and answers with messages. The three share `page` and
//! `state`, and none knows another.

mod explorer;
mod layout;
mod look;
mod message;
mod page;
mod preview;
mod state;
mod terminal;
mod text;
mod update;
mod view;
mod work;

use std::path::PathBuf;

pub use explorer::Explorer;
pub use look::{Colours, Look};
pub use message::Request;
pub use terminal::Screen;

use crate::engine::{Error, Settings};

/// Runs the explorer on this terminal, and returns the exit status.
pub fn run(settings: Settings, paths: Vec<PathBuf>) -> Result<u8, Error> {
    let mut explorer = Explorer::start(settings, paths, Look::from_environment());
    let status = terminal::drive(&mut explorer);
    explorer.finish();
    status
}
