//! The one budget of cores, and the handle through which a job is watched and cancelled.

mod control;
mod cores;
mod pool;

pub use control::{Control, Meter, Progress};
pub use cores::Cores;
pub use pool::OrderedPool;
