//! `work` carries out the effects of `update` on other threads, and answers with messages. All of the
//! explorer's I/O on packages and on the ledger starts here, and goes through the engine.
//!
//! `background` starts each piece of work. `jobs` runs the user's tasks, `scan` finds the packages, `open`
//! reads the current package, and `plan` finds out what a task would do.

mod background;
mod context;
mod export;
mod found_packages;
mod job_log;
mod jobs;
mod open;
mod plan;
mod scan;
mod spawning;

pub use background::BackgroundWork;
pub use spawning::in_background;
