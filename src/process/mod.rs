//! The command line and the explorer both have to end in good order when a signal comes. [`signals`]
//! catches the signal, and an [`Outlet`] keeps a blocked write from holding the process up afterwards.

mod outlet;
pub mod signals;

pub use outlet::Outlet;
