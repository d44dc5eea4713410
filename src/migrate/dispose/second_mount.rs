//! A second mount may answer names and content from a cache of its own, and so go on showing a source that has
//! gone. But it has to ask its storage to make, list and remove a folder of a new name.

use std::path::Path;

use super::cause::{Cause, cause_at};
use crate::store::{Location, leads_nowhere};

pub const SECOND_MOUNT: &str = "is the source's own folder under a second mount, so it holds no copy";

/// `hidden` is a new folder beside the source, and holds something. A folder of its name is made in `kept_folder`
/// too, and must turn out to be empty.
pub fn check_unseen_in(kept_folder: &Path, hidden: &Path) -> Result<(), Cause> {
    let probe = kept_folder.join(hidden.file_name().unwrap_or_default());
    let probe = Location::of(&probe);
    let listed = probe.make_folder().and_then(|()| match probe.names() {
        // A bucket makes no folder, and is always asked afresh.
        Err(error) if probe.is_remote() && leads_nowhere(&error) => Ok(Vec::new()),
        listed => listed,
    });
    if listed.as_ref().is_ok_and(|names| !names.is_empty()) {
        return Err(cause_at(kept_folder, SECOND_MOUNT));
    }
    let removed = probe.remove_empty_folder();
    listed.and(removed).map_err(|error| {
        cause_at(kept_folder, format!("cannot be written to, so it may be a second mount: {error}"))
    })
}
