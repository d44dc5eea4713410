//! What both front ends need of the process: its signals, and output that cannot outlast one.

mod outlet;
pub mod signals;

pub use outlet::Outlet;
