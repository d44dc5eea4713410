//! Baselines follow a collection. A new folder continues an old one if it holds packages of the old folder,
//! which has vanished, or if a link that led to the old folder leads to the new one. That is a relocation.
//!
//! Each path in the new folder is then held to the baseline at the same place in the old folder, and the rest
//! of the old folder is expected too. A relocation never retires the old paths, since they may only be
//! unmounted.

mod evidence;
mod index;
mod inheritance;
mod old_folder;
mod successors;
mod twin_count;

pub use index::Relocations;
pub use old_folder::has_vanished;
pub use successors::expected_under;
