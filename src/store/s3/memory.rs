//! A [`MemoryLimit`] bounds the bytes that all transfers hold at once, however many objects are open.

use parking_lot::{Condvar, Mutex};

pub struct MemoryLimit {
    limit: u64,
    used: Mutex<u64>,
    freed: Condvar,
}

/// The right to hold so many bytes. Dropping it gives them back.
pub struct Share {
    of: &'static MemoryLimit,
    bytes: u64,
}

impl MemoryLimit {
    pub const fn new(limit: u64) -> Self {
        Self { limit, used: Mutex::new(0), freed: Condvar::new() }
    }

    pub fn try_take(&'static self, bytes: u64) -> Option<Share> {
        let mut used = self.used.lock();
        if *used + bytes > self.limit {
            return None;
        }
        *used += bytes;
        Some(Share { of: self, bytes })
    }

    /// Waits until there is room. More than the whole limit is granted once nothing else is held.
    pub fn take(&'static self, bytes: u64) -> Share {
        let mut used = self.used.lock();
        while *used > 0 && *used + bytes > self.limit {
            self.freed.wait(&mut used);
        }
        *used += bytes;
        Share { of: self, bytes }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        *self.of.used.lock() -= self.bytes;
        self.of.freed.notify_all();
    }
}
