//! The explorer.

use std::path::PathBuf;

use crate::engine::{Engine, Error, Settings};

/// Runs the explorer on this terminal, and returns the exit status.
pub fn run(settings: Settings, paths: Vec<PathBuf>) -> Result<u8, Error> {
    Engine::new(settings).discover(&paths, &Default::default(), &mut |_| ())?;
    Err(Error::Usage("the explorer is not built yet".into()))
}
