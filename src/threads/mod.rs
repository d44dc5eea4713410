//! A job runs on plain threads, and has one budget of [`Cores`] for all of them. A [`Control`] is the
//! handle through which the job is watched and cancelled. A [`Meter`] gives the work on one package its
//! access to both.

mod control;
mod cores;
pub mod ending;
mod pool;

pub use control::{Control, Meter, Progress};
pub use cores::Cores;
pub use pool::OrderedPool;
