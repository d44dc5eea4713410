//! Under `ulimit -v`, a failed allocation would end the whole program, and the packages after it would get no
//! report. Anything that grows with a count that a package chooses is therefore estimated first, and the
//! package is refused if that would not fit.

use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};

use super::{fault::Fault, text};

/// The cap on the address space in bytes, if there is a cap.
static ADDRESS_SPACE: LazyLock<Option<u64>> = LazyLock::new(|| getrlimit(Resource::As).current);

/// Fails if `bytes` is more than half of the address space. The other half is for growing tables, for the
/// threads and for everything else that a package holds. `what` opens the message, as in "its members".
pub fn check_room(bytes: u64, what: &str) -> Result<(), Fault> {
    if let Some(cap) = *ADDRESS_SPACE
        && bytes > cap / 2
    {
        let message =
            format!("{what} would not fit in the {} of memory that ulimit -v allows", text::size(cap));
        return Err(Fault::limit(message));
    }
    Ok(())
}
