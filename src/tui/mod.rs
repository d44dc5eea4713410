//! The explorer is the full-screen interface to a collection.
//!
//! `update` turns a message into a new state and a list of effects, and `view` draws the state. Neither does
//! any I/O. `work` carries out the effects on other threads, and answers with messages. These three share
//! `state` and `page`, and none of them imports another. `explorer` joins them, and `terminal` connects the
//! whole to a real terminal.

mod explorer;
mod layout;
mod look;
mod message;
mod page;
mod passage;
#[cfg_attr(not(feature = "pictures"), path = "no_picture.rs")]
mod picture;
mod preview;
mod screen;
mod state;
mod style;
mod terminal;
mod text;
mod update;
mod view;
mod work;

use std::path::PathBuf;

pub use explorer::Explorer;
pub use look::{Characters, Colours, Look};
pub use message::Request;
pub use screen::Screen;

use crate::{
    engine::{Error, Settings},
    threads::ending,
};

/// Runs the explorer on this terminal, and returns the exit status.
pub fn run(settings: Settings, paths: Vec<PathBuf>) -> Result<u8, Error> {
    let mut explorer = Explorer::start(settings, paths, Look::from_environment());
    let status = terminal::drive(&mut explorer);
    ending::begin();
    explorer.finish();
    status
}
