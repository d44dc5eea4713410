//! A source that cannot be proven stays, and its row gives the cause.

use std::{fmt::Display, path::Path};

use crate::model::text;

/// Why a source stays, as a sentence for its row.
pub type Cause = String;

/// Says something of a path, as in "out/a.tar is a link".
pub fn cause_at(path: &Path, predicate: impl Display) -> Cause {
    format!("{} {predicate}", text::from_path(path))
}

/// Returns a function for `map_err`, whose cause says what could not be done with a path.
pub fn cannot_be<'a, E: Display>(done: &'a str, path: &'a Path) -> impl Fn(E) -> Cause + 'a {
    move |error| cause_at(path, format!("cannot be {done}: {error}"))
}
