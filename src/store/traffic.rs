//! An object store bills for requests and for bytes, so both are counted, with every retry.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;

static REQUESTS: AtomicU64 = AtomicU64::new(0);
static BYTES_FETCHED: AtomicU64 = AtomicU64::new(0);
static BYTES_SENT: AtomicU64 = AtomicU64::new(0);

/// What has gone to and from object stores. The bytes are those of the bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Traffic {
    /// How many requests were sent.
    pub requests: u64,
    /// How many bytes were received.
    pub bytes_fetched: u64,
    /// How many bytes were sent.
    pub bytes_sent: u64,
}

impl Traffic {
    /// All the traffic of this process so far.
    pub fn so_far() -> Self {
        Self {
            requests: REQUESTS.load(Relaxed),
            bytes_fetched: BYTES_FETCHED.load(Relaxed),
            bytes_sent: BYTES_SENT.load(Relaxed),
        }
    }

    /// Whether no request was sent.
    pub fn is_empty(&self) -> bool {
        self.requests == 0
    }

    pub(super) fn count_request(bytes_sent: usize) {
        REQUESTS.fetch_add(1, Relaxed);
        BYTES_SENT.fetch_add(bytes_sent as u64, Relaxed);
    }

    pub(super) fn count_fetched(bytes: usize) {
        BYTES_FETCHED.fetch_add(bytes as u64, Relaxed);
    }
}
