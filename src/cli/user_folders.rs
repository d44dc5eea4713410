//! The user's folders for data and for configuration follow the XDG convention, on every platform.

use std::{env, path::PathBuf};

pub fn data() -> Option<PathBuf> {
    folder("XDG_DATA_HOME", ".local/share")
}

pub fn config() -> Option<PathBuf> {
    folder("XDG_CONFIG_HOME", ".config")
}

/// The convention has a relative path in the variable ignored.
fn folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(env::home_dir()?.join(below_home)))
}
