//! A store that has stalled must not keep the process from ending. Once that has begun, each request has a few more
//! seconds. After one has gone unanswered, no other is sent, since nobody knows whether that one was carried out.
//! The bucket is then as a kill would have left it, which the next run clears up.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use super::{background::Background, request::Request};
use crate::{model::Fault, threads::ending};

const LAST_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Patience {
    is_used_up: AtomicBool,
}

impl Patience {
    /// Runs `exchange`, which sends the request and waits for its answer.
    pub fn wait_for<T: Send + 'static>(
        &self,
        request: &Request,
        exchange: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        if self.is_used_up.load(Relaxed) {
            return Err(Fault::cancelled());
        }
        let mut last_wait_began = None;
        Background::start(exchange).wait_while(|| {
            if !ending::has_begun() || last_wait_began.get_or_insert_with(Instant::now).elapsed() < LAST_WAIT
            {
                return Ok(());
            }
            // A part takes long on a slow line, and its upload is aborted whether or not it has arrived.
            if !request.is_for_part() {
                self.is_used_up.store(true, Relaxed);
            }
            Err(Fault::cancelled())
        })
    }
}
