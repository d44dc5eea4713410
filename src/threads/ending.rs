//! The process is *ending* once a signal has come or the explorer has been left. Its jobs are cancelled then. What
//! they still do, such as clearing up, cannot be cancelled, but must no longer wait long for anything.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

static HAS_BEGUN: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn begin() {
    HAS_BEGUN.store(true, Relaxed);
}

pub fn has_begun() -> bool {
    HAS_BEGUN.load(Relaxed)
}

/// Returns the flag behind [`begin`], for a signal handler to set.
pub fn flag() -> Arc<AtomicBool> {
    HAS_BEGUN.clone()
}
