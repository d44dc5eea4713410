//! All threads that work for the explorer share one context: the engine, the packages that have been found,
//! and the channel for answers.

use std::path::PathBuf;

use crossbeam_channel::Sender;

use super::found_packages::FoundPackages;
use crate::{engine::Engine, tui::message::Message};

/// One message holds no more rows than this, so that a key never waits long behind a message.
pub const MOST_ROWS_IN_MESSAGE: usize = 256;

pub struct WorkContext {
    pub engine: Engine,
    /// The paths that are explored.
    pub paths: Vec<PathBuf>,
    pub packages: FoundPackages,
    pub messages: Sender<Message>,
}

impl WorkContext {
    /// Sends a message, and waits for room if the channel is full.
    pub fn send(&self, message: Message) {
        // Nobody listens once the explorer has ended.
        let _ = self.messages.send(message);
    }

    /// Sends the items in as many messages as they need.
    pub fn send_in_batches<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        message_of: impl Fn(Vec<T>) -> Message,
    ) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let batch = items.by_ref().take(MOST_ROWS_IN_MESSAGE).collect();
            self.send(message_of(batch));
        }
    }
}
