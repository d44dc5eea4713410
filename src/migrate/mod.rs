//! Everything that writes: zips with their proof and receipt, new packages, and unpacked members.

mod builder;
mod deflate;
mod descriptor;
pub mod extract;
mod headers;
mod naming;
pub mod pack;
mod proof;
mod receipt;
pub mod repack;
mod resume;
mod splice;
mod stage;
mod writer;

pub use naming::leaves_folder_on_windows;

use crate::model::{Code, Fault, Finding};

fn refusal(cause: impl Into<String>) -> Finding {
    Finding::new(Code::Refused, cause)
}

/// Says which step of writing failed.
fn failed_to<E: std::fmt::Display>(step: &str) -> impl Fn(E) -> Fault + '_ {
    move |error| Fault::output(format!("{step} failed: {error}"))
}
