//! These are the steps of `dispose` that need no ledger, and the only code that deletes a user's file.
//!
//! A [`Footprint`] names the files that are read, so that no other is ever deleted or relied on. [`Holdings`]
//! says what is kept of a source. A [`Withdrawal`] keeps other runs from relying on a source that is to be deleted.

mod aside;
mod cause;
mod footprint;
mod holdings;
mod mark;
mod second_mount;
mod withdrawal;

pub use aside::Aside;
pub use cause::{Cause, cannot_be, cause_at};
pub use footprint::Footprint;
pub use holdings::Holdings;
pub use mark::{Mark, spare_while_it_stays};
pub use withdrawal::{SeparateFolders, Withdrawal};
