//! A preview shows the start of one member without unpacking the package. Nothing here is verified.
//!
//! `previewer` reads the member and decides whether it is a picture. `bytes` chooses a form for any other
//! member, and `highlight`, `table` and `hex` each write one such form.

mod bytes;
mod hex;
mod highlight;
mod previewer;
mod table;

pub use previewer::Previewer;
