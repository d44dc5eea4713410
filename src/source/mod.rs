//! Access to storage and to the CPU. Every byte of a package is read through [`Source`].

mod control;
mod cores;
mod file;
mod pool;
mod span;
mod tap;

pub use control::{Control, Meter, Progress};
pub use cores::Cores;
pub use file::{Source, Stamp};
pub use pool::OrderedPool;
pub use span::{Span, read_buffered};
