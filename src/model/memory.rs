//! Keeps a package within `ulimit -v`.
//!
//! A failed allocation ends the whole program, and the packages after it would get no row. So what
//! grows with a count that a package chooses is estimated first, and refused if it cannot fit.

use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};

use super::{Fault, text};

static ADDRESS_SPACE: LazyLock<Option<u64>> = LazyLock::new(|| getrlimit(Resource::As).current);

/// Fails if `what` would take more than half of the address space. The other half is for growing
/// tables, for the threads and for everything else that a package holds.
pub fn check_room(bytes: u64, what: &str) -> Result<(), Fault> {
    match *ADDRESS_SPACE {
        Some(cap) if bytes > cap / 2 => Err(Fault::limit(format!(
            "{what} would not fit in the {} of memory that ulimit -v allows",
            text::size(cap)
        ))),
        _ => Ok(()),
    }
}
