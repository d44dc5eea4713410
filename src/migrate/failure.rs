//! A command that writes either refuses its source or fails at a step. These functions word both.

use crate::model::{Code, Fault, Finding};

pub fn refusal(cause: impl Into<String>) -> Finding {
    Finding::new(Code::Refused, cause)
}

/// Returns a function for `map_err`, whose fault says which step of writing failed.
pub fn failed_to<E: std::fmt::Display>(step: &str) -> impl Fn(E) -> Fault + '_ {
    move |error| Fault::output(format!("{step} failed: {error}"))
}
